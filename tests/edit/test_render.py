import pytest
from helpers import make_page

import kg
from kg.edit.change import apply_changes

BLOCK = "<!-- kg:query notes-by-tag x -->{}<!-- /kg:query -->"
TABLE = "\n\n| note | title | type |\n| --- | --- | --- |\n| [B](../B.md) | B | untyped |\n\n"


def test_render_fills_a_block_and_changes_no_other_byte(notes):
    def format_page(content):
        return "\ufeff" + f"é\n\n{BLOCK.format(content)}\n\nend".replace("\n", "\r\n")

    notes.write({"d/A.md": format_page("\n*No results.*\n")}, B=make_page("tags: x"))
    assert notes.run("render", "--check").exit_code == 1
    assert "+| [B](../B.md)" in notes.run("render", "--diff").stdout
    assert notes.read("d/A.md") == format_page("\n*No results.*\n")
    assert notes.run("render").exit_code == 0
    assert notes.read("d/A.md") == format_page(TABLE)
    assert notes.run("render", "--check").exit_code == 0


def test_render_output_is_not_compiled(notes):
    notes.write(A=BLOCK.format("\n[[B]] #tag\n") + "\n\n[[C]]", B="", C="")
    assert notes.get_objects("page:A", "wiki:mentions") == {"page:C"}
    assert notes.get_objects("page:A", "wiki:tag") == set()


def test_render_ignores_a_marker_in_code(notes):
    assert notes.write(A=f"```\n{BLOCK.format('')}\n```").wiki.render() == []


def test_render_supports_blockquotes_the_current_page_and_sparql(notes):
    notes.write(
        A="> <!-- kg:query backlinks . --mermaid -->\n> <!-- /kg:query -->",
        B="[[A]]\n\n<!-- kg:query\nSELECT (1 + 1 AS ?n) {}\n-->\n<!-- /kg:query -->",
    ).wiki.render()
    assert '>   n0 -->|"mentions"| n1\n' in notes.read("A.md")
    assert "| 2 |" in notes.read("B.md")
    assert notes.wiki.render() == []


@pytest.mark.parametrize(
    "text",
    [
        "<!-- kg:query hub-notes -->\nmine\n" + BLOCK.format(""),
        "<!-- kg:query nope -->\n<!-- /kg:query -->",
        "<!-- kg:query ASK { service <http://127.0.0.1:9/> {} } -->\n<!-- /kg:query -->",
    ],
)
def test_render_reports_an_invalid_block_and_writes_nothing(notes, text):
    notes.write(A=BLOCK.format(""), Z="\n" + text)
    with pytest.raises(kg.QueryError, match=r"Z\.md:2"):
        notes.wiki.render()
    assert notes.read("A.md") == BLOCK.format("")


def test_apply_changes_rejects_a_modified_page(notes):
    changes = notes.write(A=BLOCK.format("")).wiki.render(write=False)
    with pytest.raises(kg.EditError):
        apply_changes(notes.write(A="newer").root, changes)
    assert notes.read("A.md") == "newer"
