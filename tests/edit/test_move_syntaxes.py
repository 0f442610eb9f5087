"""`kg mv` and `kg lint --fix` on the link syntaxes and page names of other tools."""

import pytest
from helpers import make_page


def move_page(notes, name, destination):
    result = notes.run("mv", name, destination)
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<A HREF='B.md?a=1&amp;b=2#x'>b</A>", "<A HREF='d/new%20b.md?a=1&amp;b=2#x'>b</A>"),
        ("<p>\n<a\n href=./&#66;.md>b</a>", "<p>\n<a\n href=./d/new%20b.md>b</a>"),
        ('[b]({{< ref "/B#x" >}})', '[b]({{< ref "/d/new b#x" >}})'),
        ("[b]({{% relref path=B.md %}}#x)", '[b]({{% relref path="new b.md" %}}#x)'),
        ('[b] [b]\n\n[b]: {{< ref "./B" >}}', '[b] [b]\n\n[b]: {{< ref "./d/new b" >}}'),
        ("^[B.md:3-4, A.md; B.md]", "^[new%20b.md:3-4, A.md; new%20b.md]"),
        ("!!! tip\n\n    [b]\n\n    [b]: B.md", "!!! tip\n\n    [b]\n\n    [b]: d/new%20b.md"),
        ("[[B#[B](https://a.org)|B]]", "[[new b#[B](https://a.org)|B]]"),
    ],
)
def test_move_rewrites_links_to_the_page(notes, before, after):
    notes.write(A=before, B="")
    move_page(notes, "B", "d/new b")
    assert notes.read("A.md") == after


def test_move_rewrites_relative_links_of_the_page(notes):
    template = (
        '<X>\r\n\r\n    <img src="{0}a b.png"> [b]({0}B.md) ^[B.md] <a href="/B.md">b</a>\r\n'
        '    [b]({{{{< ref "B.md" >}}}}) [c]({{{{< ref "{0}Gone.md" >}}}})\r\n\r\n</X>\r\n'
    )
    notes.write({"A.mdx": template.format(""), "a b.png": ""}, B="")
    move_page(notes, "A", "d/")
    assert notes.read("d/A.mdx") == template.format("../")


@pytest.mark.parametrize(
    ("path", "field", "destination", "before", "after"),
    [
        ("d/B.md", "permalink: /help/go/", "e/C.md", "[b](/help/go/)", "[b](/help/go/)"),
        ("d/B.md", "permalink: /d/B/", "e/C.md", "[b](/d/B/)", "[b](/d/B/)"),
        ("d/B.md", "slug: go", "d/C.md", "[b](/d/go/) [[go]]", "[b](/d/go/) [[go]]"),
        ("d/B.md", "slug: go", "e/B.md", "[b](/d/go/#x) [b](d/go)", "[b](/e/go/#x) [b](e/go)"),
        ("d/b.md", "slug: b", "d/c.md", "[b](d/b.md)", "[b](d/c.md)"),
        ("p/a___b.md", "", "p/a___c.md", "[[a/b]]", "[[a/c]]"),
        ("p/a___b.md", "", "p/c.md", "[[a/b]]", "[[c]]"),
        ("202601020304 B.md", "", "202601020304 C.md", "[[202601020304]]", "[[202601020304]]"),
        ("202601020304 B.md", "", "202601020305 B.md", "[[202601020304]]", "[[202601020305]]"),
        ("202601020304 B.md", "", "C.md", "[[202601020304|b]]", "[[C|b]]"),
        ("d/_index.md", "", "e/", '[d](d/) {{< ref "/d" >}}', '[d](e/) {{< ref "/e" >}}'),
        ("B.mdx", "", "C", "[b](B.mdx) [[B]]", "[b](C.mdx) [[C]]"),
    ],
)
def test_move_keeps_the_form_of_a_page_name(notes, path, field, destination, before, after):
    notes.write({path: make_page(field)}, A=before)
    move_page(notes, path, destination)
    assert notes.read("A.md") == after


def test_move_writes_a_namespace_in_a_logseq_graph(notes):
    notes.write({"logseq/config.edn": "{}", "pages/b.md": ""}, A="[[b]]")
    move_page(notes, "b", "pages/a___b.md")
    assert notes.read("A.md") == "[[a/b]]"


def test_fix_keeps_the_syntax_of_a_link(notes):
    notes.write(
        A='<a href="Other">b</a> ^[Other.md:1] [b]({{< ref "Other" >}}) [[Other#[v](u)]]',
        B=make_page("title: Other"),
    )
    notes.run("lint", "--fix")
    assert notes.read("A.md") == (
        '<a href="B">b</a> ^[B.md:1] [b]({{< ref "B" >}}) [[B#[v](u)|Other#[v](u)]]'
    )


@pytest.mark.parametrize(
    "template",
    [
        "**Sources**: `{0}`",
        "**Sources**: `raw/a.txt`, **`{0}`** (page 3)",
        "**Sources**: raw/a.txt, {0} | **Status**: draft",
        "**Sources**: _{0}_\\\n**Status**: draft",
        "## Sources\n- `{0}`: the method\n- **{0}**\n\nNot `sources/paper.md`.",
        "requires:: {0}",
        "requires:: paper_2, {0} <!-- why -->",
        '- requires:: "{0}" ^block',
        "It (requires:: {0}) and [extends:: {0}].",
    ],
)
def test_move_rewrites_paths_without_link_markup_in_the_body(notes, template):
    files = {"sources/paper.md": "", "raw/a.txt": ""}
    notes.write(files, A=template.format("sources/paper.md"), paper_2="")
    move_page(notes, "sources/paper.md", "sources/study.md")
    assert notes.read("A.md") == template.format("sources/study.md")


def test_move_rewrites_the_name_in_an_inline_field(notes):
    notes.write(A="requires:: B_B, B", B="", B_B="")
    move_page(notes, "B", "C")
    assert notes.read("A.md") == "requires:: B_B, C"


@pytest.mark.parametrize("template", ["**Sources**: `{}raw/a.txt`", "## Sources\n- `{}raw/a.txt`"])
def test_move_rewrites_relative_source_paths_of_the_page(notes, template):
    notes.write({"d/e/A.md": template.format("../../"), "raw/a.txt": ""})
    move_page(notes, "A", "d/")
    assert notes.read("d/A.md") == template.format("../")


def test_move_of_a_file_names_the_next_steps(notes):
    notes.write({"raw/a b.txt": ""}, Citing="**Sources**: `raw/a b.txt`")
    result = notes.run("mv", "raw/a b.txt", "raw/c.txt")
    assert result.exit_code == 2
    assert "Move it with `git mv`, then correct the broken links" in result.output
