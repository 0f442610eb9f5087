import datetime

import frontmatter
from hypothesis import example, given
from hypothesis import strategies as st

from kg.edit.page_format import render_page
from kg.utils.text import escape_control_characters


def test_render_page_writes_the_template_style():
    date = datetime.date(2027, 1, 1)
    fields = {
        "title": "Café 中 🙂",
        "up": ["[[A]]"],
        "tags": ["b c", "no"],
        "content": None,
        "description": "",
        "related": [],
        "summary": "long, " * 30,
        "created": date,
        "updated": date,
    }
    assert render_page(fields, "Title", "Body\n") == (
        '---\ntitle: "Café 中 🙂"\nup: "[[A]]"\ntags:\n  - b c\n  - "no"\ncontent:\n'
        f'summary: "{"long, " * 29}long,"\ncreated: 2027-01-01\nupdated: 2027-01-01\n'
        "---\n\n# Title\n\nBody\n"
    )


@given(st.text(min_size=1))
@example("x\n---\ntype: y")
@example("2027-01-01")
@example("Null")
@example("{content} \ufeff\uffff")
def test_render_page_keeps_any_title_as_text(title):
    post = frontmatter.loads(render_page({"title": title}, "Title", ""))
    assert post.metadata == {"title": escape_control_characters(" ".join(title.split()))}
