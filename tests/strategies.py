from helpers import make_page
from hypothesis import strategies as st

NAMES = ["A", "B", "C", "D", "E"]
TYPES = ["concept", "project", "moc", "source-summary", "author-note", "area", "theory-note", "odd"]
EDGES = [
    *("up", "area", "source", "extends", "supports", "supportedBy", "criticizes", "requires"),
    *("related", "author", "affiliation", "partOf", "blocked_by"),
]

_target = st.sampled_from([*(f'"[[{n}]]"' for n in [*NAMES, "Gone"]), "https://e.org/", "words"])
_line = st.one_of(
    st.sampled_from(TYPES).map("type: {}".format),
    st.builds("{}: {}".format, st.sampled_from(EDGES), _target),
    st.builds("{}: {}".format, st.sampled_from(EDGES), _target),
    st.sampled_from(["status: live", "status: 3", "title: [x, y]", "score: 0.80", "score: 7"]),
)
wikis = st.dictionaries(
    st.sampled_from(NAMES).map("{}.md".format),
    st.lists(_line, min_size=1, max_size=6).map(lambda lines: make_page(*lines)),
    min_size=2,
)

_PIECES = [
    *"\"'\\<>{}|^`#%&*!?@:,-[]()$ \t\n\r\x00\x01\x85\u2028\ufeff\ufffeé缓😀",
    *("[[", "]]", "](", "---\n", "+++\n", "%%", "<!--", "-->", "$$", "```", "::", "..", "/", "- "),
    *("https://", "http://[", "mailto:", "%zz", "%ff", "a", "1", "\\ud800", "&a ", "*a", "<div>"),
    *("title: ", "source: ", "tags: ", "type: ", "created: ", "2026-01-01", "\n  k: ", " = "),
]
adversarial_text = st.lists(st.sampled_from(_PIECES), max_size=24).map("".join)
adversarial_pages = st.one_of(
    adversarial_text,
    st.builds(
        "---\ntitle: {}\n{}: {}\n---\n[[{}]]".format,
        adversarial_text,
        adversarial_text,
        adversarial_text,
        adversarial_text,
    ),
    st.builds("---\nsource: https://{}\ntype: {}\n---\n[a](<{}>)".format, *[adversarial_text] * 3),
    st.builds("+++\nup = '{}'\n{}\n+++\n".format, adversarial_text, adversarial_text),
)
