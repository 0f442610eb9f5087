"""The body syntaxes of other tools: HTML, MkDocs, Hugo, MDX, citations, footnotes and tags."""

import pytest

from kg.pages.anchors import collect_anchor_keys, has_anchor
from kg.pages.reader import parse_page


def list_targets(text, path="P.md"):
    return [link.target for link in parse_page(path, text).links]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See <A HREF='B.md#x'>b</A> and <img src=pics/a.png>.", ["B.md#x", "pics/a.png"]),
        ("<img src=a.png/> <img src=b.png />", ["a.png", "b.png"]),
        ('<div>\n<a title="1 > 0"\n   href = "R&amp;D.md">x</a>\n</div>', ["R&D.md"]),
        ('> é <a class="x"\n> href="B.md">x</a>', ["B.md"]),
        ('<a href="https://a.org/?a=1&copy=2">x</a>', ["https://a.org/?a=1&copy=2"]),
        ('<img src="//a.org/x.png">', ["https://a.org/x.png"]),
        ('<a href="B.md"><code>b</code></a>', ["B.md"]),
        ("""<a title="href='X.md'" data-src="Y.md" href="B.md">""", ["B.md"]),
        ('`<a href="B.md">` \\<a href="B.md">\n\n    <a href="B.md">', []),
        ('<!-- <a href="B.md"> -->\n\n<PRE>\n\n<a href="B.md">\n</PRE>', []),
        ('<div>\n`<a href="B.md">`\n</div>', []),
        ('<a href={url}>x</a> <a href="{{ site.url }}/a">y</a> <img src="$IMAGE">', []),
        ('<a href="#"></a><a href=""></a><a href="javascript:f()"></a><img src="data:x">', []),
    ],
)
def test_parse_page_reads_html_links(text, expected):
    assert list_targets(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("!!! tip\n\n    [b](B.md)\n\n    [[C]]\n\nText\n\n    [x](X.md)", ["B.md", "C"]),
        ('Text\n???+ note "On [a](A.md)"\n\n\t[b](B.md)', ["A.md", "B.md"]),
        ('=== "Tab"\n\n    ??? info inline end\n\n        [b](B.md)', ["B.md"]),
        ("1. Step\n\n    !!! note\n\n        [b](B.md)", ["B.md"]),
        ("!!! note\n\n    ```\n    [x](X.md)\n\n    [x](X.md)\n    ```\n\n    [b](B.md)", ["B.md"]),
        ("!!! note\n        [x](X.md)\n\n    Text\n\n        [x](X.md)", []),
        ("```\n!!! note\n\n    [x](X.md)\n```", []),
        ("!!! What a day, really!\n\n    [x](X.md)", []),
    ],
)
def test_parse_page_reads_admonition_bodies(text, expected):
    assert list_targets(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('[a]({{< ref "A.md#x" >}}) [b]({{% relref `B` %}}#y)', ["A.md#x", "B#y"]),
        (
            '[a]({{<ref lang="de" path="A b.md">}} "Title") [b]({{< ref B.md >}})',
            ["A b.md", "B.md"],
        ),
        ('[a][r]\n\n[r]: {{< ref "A.md" >}}\n[unused]: {{< ref "B.md" >}}', ["A.md", "B.md"]),
        ('<a href="{{< relref "A.md" >}}">a</a>', ["A.md"]),
        ('`{{< ref "A.md" >}}` {{</* ref "A.md" */>}} {{< reference "A.md" >}}', []),
    ],
)
def test_parse_page_reads_hugo_shortcodes(text, expected):
    assert list_targets(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A.^[a.md:3-4] B.^[raw/b c.pdf#p2]", ["a.md", "raw/b c.pdf#p2"]),
        ("^[a.md:1, 5-6, b.md#L3-L4; Soil Survey.md]", ["a.md", "b.md", "Soil Survey.md"]),
        ("^[some prose] ^[See README.md] ^[as said in a.md] ^[Node.js] ^[a.md, and more]", []),
        ("`^[a.md]` \\^[a.md] $x^[a.md]$", []),
        ("^[https://a.org/a.pdf]", ["https://a.org/a.pdf"]),
    ],
)
def test_parse_page_reads_citations(text, expected):
    assert list_targets(text) == expected


def test_parse_page_reads_mdx():
    text = (
        "import {\n  a, // [x](X.md)\n} from 'https://a.org/a.js'\nexport const b = [[1]]\n\n"
        '<Tabs>\n    <Tab href="A.md">\n        ```\n        [x](X.md)\n\n        [x](X.md)\n'
        "        ```\n\n        ## Usage\n\n        [b](B.md) {/* [x](X.md) */}\n    </Tab>\n"
        "</Tabs>\n\nWe\nimport [c](C.md).\n"
    )
    assert list_targets(text, "P.mdx") == ["A.md", "B.md", "C.md"]
    assert [*map(str.strip, parse_page("P.mdx", text).outline.headings)] == ["## Usage"]


def test_parse_page_gives_exact_link_spans():
    markups = [
        '<a href="A.md">é</a>',
        '[é]({{< ref "B" >}})',
        "^[c.md:1",
        "d.md]",
        "[[E#[v](https://a.org)|é]]",
    ]
    text = '---\ntitle: é\n---\n!!! note "é"\n\n    ' + ", ".join(markups)
    assert [text[link.offset : link.end] for link in parse_page("P.md", text).links] == markups


def test_frontmatter_values_have_no_body_syntax():
    page = parse_page("P.md", "---\nnote: '^[a.md] <img src=\"b.png\"> [[C]]'\n---\n")
    assert [link.target for link in page.entries[0].values[0].links] == ["C"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A[^1] **b[^lost]** c[^Lab]: d\n\n> [^lab]: Text", ["[^1]", "[^lost]"]),
        ("A[^1]\n\n```\n[^1]: Code\n```", ["[^1]"]),
        ("A[^1]\n\n!!! note\n\n    [^1]: Text", []),
        ("`[^x]` \\[^x] [^x](B.md) <!-- [^x] -->", []),
        ("Use [^a-z], [^A-Za-z0-9_], [^abc], [^/], [^x]+ or [^x]*.", []),
    ],
)
def test_parse_page_reports_undefined_footnotes(text, expected):
    assert [problem.subject for problem in parse_page("P.md", text).problems] == expected


def test_parse_page_reads_tags_with_marks_and_emoji():
    text = "#हिन्दी। #👩🏽‍💻 #a❤️, #标签，文 #1✅ #️⃣ #b→c #d—e"
    tags = [name for name, _ in parse_page("P.md", text).tags]
    assert tags == ["हिन्दी", "👩🏽‍💻", "a❤️", "标签", "b", "d"]


@pytest.mark.parametrize(
    ("heading", "anchor", "expected"),
    [
        ('<H2 class="x">\n  Set <em>up</em>\n</H2>', "set-up", True),
        ("`<h2>Set up</h2>`", "set-up", False),
        ("## [Usage][ref] ![logo](a.png)", "usage", True),
        ("## Sécurité\n## Sécurité", "securite_1", True),
        ("## Đường đi", "duong-di", True),
        ("## Größe", "groe", True),
        ("## bán", "bàn", False),
        ("## दिन", "दान", False),
        ("## ⚠️ Limits", "limits", True),
    ],
)
def test_has_anchor_matches_rendered_headings(heading, anchor, expected):
    keys = collect_anchor_keys(parse_page("P.md", heading).outline)
    assert has_anchor(keys, anchor) is expected


def test_outline_is_sorted_by_offset():
    outline = parse_page("P.md", "# A\n\n<h2>B</h2>\n\n## C\n").outline
    assert outline.headings == ["# A\n", "<h2>B</h2>", "## C\n"]
    assert outline.heading_offsets == [0, 5, 17]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('Go!<a href="B.md#É" onclick="f()">b</a>', 'Go!<a href="/page/B.md#h-e">b</a>'),
        ("<img src='a b.png' onerror='f()'>", '<img src="/file/a%20b.png" alt="a b.png">'),
        ('<a href="javascript:f()">b</a>', "&lt;a href="),
        ('<a href="B.md"><script>f()</script></a>', '<a href="/page/B.md">&lt;script&gt;'),
        ("<a href='https://a.org/)\"x'>b</a>", '<a href="https://a.org/%29%22x">b</a>'),
        ('[b][r]\n\n[r]: {{< ref "B" >}}', '<a href="/page/B.md">b</a>'),
        ('<a href="{{< ref "B" >}}">b</a>', '<p><a href="/page/B.md">b</a></p>'),
        ("^[B.md:1-2, B.md]", '[<a href="/page/B.md">B.md:1-2</a>, <a href="/page/B.md">B.md</a>]'),
        ('!!! tip "T"\n\n    [b](B.md)', 'Tip:</strong> T</p>\n<p><a href="/page/B.md">b</a>'),
        ("```\n!!! tip\n```", "<code>!!! tip\n"),
        ("<h2>\nSécurité</h2>", '<h2 id="h-securite">Sécurité</h2>'),
        ("## [Usage][r]\n\n[r]: B.md", '<h2 id="h-usage">'),
        ("[[B#[V](https://a.org)|v]]", '<a href="/page/B.md#h-v">v</a>'),
    ],
)
def test_html_shows_each_syntax_safely(notes, text, expected):
    notes.write({"a b.png": ""}, A=text, B="")
    assert expected in notes.wiki.html("A").text


def test_html_shows_mdx_without_scripts_or_indented_code(notes):
    notes.write({"A.mdx": "import X from 'x'\n\n<X>\n\n    [b](B.md)\n\n</X>\n"}, B="")
    html = notes.wiki.html("A").text
    assert '<a href="/page/B.md">b</a>' in html
    assert "import" not in html


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Text\n{: #own}", ["own"]),
        ("Text { #own }", ["own"]),
        ("<a id=one></a><a\nname='two'></a>", ["one", "two"]),
        ('<a data-id="one" grid="two"></a> ?name=three', []),
    ],
)
def test_parse_page_collects_the_ids_of_elements_and_attribute_lists(text, expected):
    assert parse_page("P.md", text).outline.ids == expected
