"""Characters inside links that the parser would read as other markup."""

import re

# A wikilink that contains `$`, or the text of an inline link that contains an unpaired one.
_LINK_WITH_DOLLAR = re.compile(r"\[\[[^\[\]$]*+\$[^\[\]]*+\]\]|\[[^\[\]$]*+\$[^\[\]$]*+\]\(")
# The anchor of a wikilink to a heading that contains a link: `[[Page#[text](url)]]`.
_ANCHOR_WITH_LINK = re.compile(
    r"(\[\[[^\[\]\n#|]*+#)((?=[^\[\]\n|]*+\[)(?:[^\[\]\n]*+\[[^\[\]\n]*+\])++)(?=[^\[\]\n]*+\]\])"
)
_BRACKET_AFTER_HASH = re.compile(r"#(?<![\n#]#)[^\[\]\n#|]*+\[")
_MASK_TABLE = str.maketrans("$[]", "\x01\x02\x03")
_UNMASK_TABLE = str.maketrans("\x01\x02\x03", "$[]")


def mask_link_characters(source: str) -> str:
    """Mask each `$` inside a link in `source`, and the brackets inside a wikilink's anchor."""
    if _BRACKET_AFTER_HASH.search(source):
        source = _ANCHOR_WITH_LINK.sub(
            lambda link: link[1] + link[2].translate(_MASK_TABLE), source
        )
    return _LINK_WITH_DOLLAR.sub(_mask_dollars, source) if "$" in source else source


def unmask_link_characters(target: str) -> str:
    """Return `target` with the characters that `mask_link_characters` replaced."""
    return target if target.isprintable() else target.translate(_UNMASK_TABLE)


def _mask_dollars(link: re.Match[str]) -> str:
    # Brackets that are lines apart are intervals or arrays in separate formulas.
    return link[0] if link[0].count("\n") > 1 else link[0].replace("$", "\x01")
