"""Which edits of a page change its content."""

import pytest
from helpers import commit_all, make_page

QUERY_BLOCK = "Text.\n\n<!-- kg:query orphans -->\n{}<!-- /kg:query -->\n"
FORMATTING_EDITS = {
    "wrapping": ("Clay swells\nwhen wet.  \n", "Clay\nswells when wet.\n"),
    "CJK wrapping": ("黏土遇水膨胀，干燥后收缩。\n", "黏土遇水\n膨胀，干燥\n后收缩。\n"),
    "wrapped quote": ("> Clay swells when wet.\n", "> Clay swells\n> when wet.\n"),
    "wrapped link label": ("[the clay page](A.md)\n", "[the clay\npage](A.md)\n"),
    "wrapped inline code": ("Run `make all` now.\n", "Run `make\nall` now.\n"),
    "wrapped code in a list": (
        "- Run `make all` on $a + b_i$\n",
        "- Run `make\n  all` on $a +\n  b_i$\n",
    ),
    "wrapped pipes": ("MIT | 5 stars | Go\n", "MIT\n| 5 stars |\nGo\n"),
    "wrapped header": (
        "# C\n\n**By:** Ada\n**Updated:** 2026-01-01\n**Size:** 1\n",
        "# C\n\n**By:** Ada **Updated:**\n2026-01-01 **Size:** 1\n",
    ),
    "wrapped invalid table": ("|a|\n|---|---|\n|1|2|\n|3|4|\n", "|a| |---|---|\n|1|2| |3|4|\n"),
    "padded table row": ("|a|b|c|\n|-|-|-|\n|1|\n", "|a|b|c|\n|-|-|-|\n|1| | |\n"),
    "list markers": ("* a\n    + b\n\n1) c\n2) d\n", "- a\n  - b\n\n1. c\n1. d\n"),
    "emphasis markers": ("*a* and __b__, *[[A]]*\n", "_a_ and **b**, _[[A]]_\n"),
    "escapes": ("a_b * c [1] <5\n", "a\\_b \\* c \\[1\\] \\<5\n"),
    "table padding": ("a|b\n-|:-:\n1|2\n", "| a   |  b  |\n| --- | :-: |\n| 1   |  2  |\n"),
    "heading styles": ("Clay\n====\n\n## Use ##\n\n***\n", "# Clay\n\n## Use\n\n---\n"),
    "CRLF": (
        "---\nsize: 1\n---\na\n```\nb\n```\n",
        "---\r\nsize: 1\r\n---\r\na\r\n```\r\nb\r\n```\r\n",
    ),
    "key order and quotes": (
        make_page("size: big", "requires: [A, B]"),
        make_page("requires:", '  - "[[A]]"', "  - 'B'", 'size: "big"'),
    ),
    "tags": (make_page("tags: [a]", body="Clay. #a"), make_page("tags: [b]", body="Clay. #b #c")),
    "bookkeeping keys": ("Clay.", make_page("aliases: [C]", "up: A", "related: B", body="Clay.")),
    "header date": ("# C\n\n**Updated:** 2026-01-01\n\nc", "# C\n\n**Updated:** 2026-02-01\n\nc"),
    "see-also line": ("Clay.\n", "Clay.\n\nSee also: [[A]], [[B]]\n"),
    "wrapped see-also line": ("See also: [[A]], [[B]]\n", "See also: [[A]],\n[[B]]\n"),
    "see-also without a colon": ("Clay.\n", "Clay.\n\nSee also [[A]].\n"),
    "see-also section": ("c\n\n## Use\n\nu", "c\n\n## Related\n\n- [[A]]: why\n\n## Use\n\nu"),
    "rendered query": (QUERY_BLOCK.format(""), QUERY_BLOCK.format("- [[A]]\n")),
    "fence style": ("~~~py\nx = 1\n~~~\n", "```py\nx = 1\n```\n"),
    "indented code to fence": ("a\n\n    x = 1\n      y\n", "a\n\n```\nx = 1\n  y\n```\n"),
    "fence in a list": ("*   a\n\n    ```\n    x\n    ```\n", "- a\n\n  ```\n  x\n  ```\n"),
    "link spelling": ("[[a]] [B](B.md)\n", "[[A]] [B](./B.md)\n"),
    "autolink": ("At https://example.org/a now.\n", "At <https://example.org/a> now.\n"),
}
CONTENT_EDITS = {
    "word": ("Clay swells.", "Clay shrinks."),
    "CJK character": ("黏土膨胀。", "黏土收缩。"),
    "decimal": ("It is 1.5 m.", "It is 15 m."),
    "sign": ("-5 degrees", "5 degrees"),
    "operator": ("a * b", "a b"),
    "comparison": ("Use x > 5.", "Use x < 5."),
    "order": ("- a\n- b\n", "- b\n- a\n"),
    "task state": ("- [ ] a\n", "- [x] a\n"),
    "strikethrough": ("Use clay.", "~~Use clay.~~"),
    "table cell": ("a|b\n-|-\n1|2\n", "a|b\n-|-\n1|3\n"),
    "table column": ("|a|b|\n|-|-|\n|x| |\n", "|a|b|\n|-|-|\n| |x|\n"),
    "field": (make_page("size: 1"), make_page("size: 2")),
    "edge": (make_page("requires: A"), make_page("requires: B")),
    "header field": ("# C\n\n**Status:** draft\n\nc", "# C\n\n**Status:** active\n\nc"),
    "code indentation": ("```\nif a:\n    b\nc\n```\n", "```\nif a:\n    b\n    c\n```\n"),
    "math": ("$a + b$", "$a - b$"),
    "date in a section": ("a\n\n## U\n\n**Date:** 2026-01-01", "a\n\n## U\n\n**Date:** 2026-02-01"),
    "code markers": ("```\n* a\n```\n", "```\n- a\n```\n"),
    "inline code": ("`_a_`", "`*a*`"),
    "attribute in code": ("`os.path`", "`os.sep`"),
    "file name": ("Run setup.py now.", "Run build.py now."),
    "link label": ("[[A|safe]]", "[[A|unsafe]]"),
    "Markdown link label": ("[safe](A.md)", "[unsafe](A.md)"),
    "link target": ("[it](A.md)", "[it](B.md)"),
    "reference target": ("[it][r]\n\n[r]: A.md\n", "[it][r]\n\n[r]: B.md\n"),
    "URL": ("[it](https://example.org/1)", "[it](https://example.org/2)"),
    "reference URL": ("[it]\n\n[it]: https://example.org/1", "[it]\n\n[it]: https://example.org/2"),
    "footnote": ("a[^1]\n\n[^1]: safe\n", "a[^1]\n\n[^1]: unsafe\n"),
    "HTML link label": ('<a href="A.md">safe</a>', '<a href="A.md">unsafe</a>'),
    "after a see-also section": (
        "## Related\n\n[[A]]\n\n## U\n\na",
        "## Related\n\n[[A]]\n\n## U\n\nb",
    ),
    "sentence with a label": ("Similar to [[A]] (x) but safe", "Similar to [[A]] (x) but unsafe"),
    "after a tag": ("#clay is safe", "#clay is unsafe"),
    "after an inline date": ("[updated:: 2026-01-01] safe", "[updated:: 2026-01-01] unsafe"),
}


def is_outdated_by_edit(notes, old, new, target="Base"):
    notes.write(A="a", B="b", Base=old, Plan=make_page(f'requires: "[[{target}]]"'))
    commit_all(notes.root, "2026-11-01")
    return "Plan.md:2" in notes.write(Base=new).get_locations("outdated")


@pytest.mark.parametrize("name", FORMATTING_EDITS)
def test_formatting_and_bookkeeping_are_not_content(notes, name):
    assert not is_outdated_by_edit(notes, *FORMATTING_EDITS[name])


@pytest.mark.parametrize("name", CONTENT_EDITS)
def test_content_edit_outdates_a_dependent(notes, name):
    assert is_outdated_by_edit(notes, *CONTENT_EDITS[name])


@pytest.mark.parametrize(
    ("anchor", "old", "new", "expected"),
    [
        ("^price", "40", "55", True),
        ("^price", "Old", "New", False),
        ("^price", " ^price", "", True),
        ("Price", "Net", "Gross", True),
        ("Price", "Old", "New", False),
        ("Price", "## Price", "## Cost", True),
    ],
)
def test_edge_with_an_anchor_rests_on_that_part(notes, anchor, old, new, expected):
    text = "## Price\n\nIt costs 40. ^price\n\n### Tax\n\nNet.\n\n## History\n\nOld.\n"
    assert is_outdated_by_edit(notes, text, text.replace(old, new), f"Base#{anchor}") == expected


@pytest.mark.parametrize(
    "link",
    [
        "[[A]] [[A#Use|label]] ![[A]]",
        "[A](A.md) [label](A.md#use 'Title')",
        "[label][r] [r]\n\n[r]: A.md",
        '<a href="A.md">label</a>',
        "| [[A\\|label]] |\n|-|",
        "requires:: [[A]]",
    ],
)
@pytest.mark.parametrize(("page", "destination"), [("A", "sub/New Name"), ("Base", "sub/Base")])
def test_move_changes_no_content(notes, link, page, destination):
    text = f"Clay swells when it is wet, and shrinks when it dries.\n\n{link}\n"
    notes.write(A="## Use\n\na\n", Base=text, Plan=make_page("requires: Base"))
    commit_all(notes.root, "2025-01-01")
    notes.wiki.move(page, destination)
    commit_all(notes.root, "2026-12-01")
    assert [finding.rule for finding in notes.get_findings("stale", "outdated")] == ["stale"] * 3


def test_outdated_shows_only_the_changed_content_lines(notes):
    old = make_page("tags: [a]", body="* Same item\n\nThe limit is 10.\n")
    new = make_page("tags: [b]", body="- Same item\n\nThe limit is 99.\n\nSee also: [[A]]\n")
    assert is_outdated_by_edit(notes, old, new)
    [finding] = notes.get_findings("outdated")
    lines = [line for line in finding.message.splitlines() if line.startswith(("- ", "+ "))]
    assert lines == ["- The limit is 10.", "+ The limit is 99."]
