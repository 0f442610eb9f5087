"""Page names that are encoded in a file name: Logseq namespaces and Zettelkasten ids."""

import re
from urllib.parse import unquote

from kg.pages.names import get_stem

# A timestamp with at least the hour and minute, so that a year or a date is not an id.
_ZETTELKASTEN_ID = re.compile(r"(\d{8}[T-]\d{4}(?:\d\d)?|\d{10,17})[ _-]", re.ASCII)


def list_encoded_names(path: str) -> list[str]:
    """Return the names, other than its stem, that the file name of the page `path` encodes."""
    stem = get_stem(path)
    names = []
    if "___" in stem or "%" in stem:
        names.append(unquote(stem.replace("___", "/")))
    if match := _ZETTELKASTEN_ID.match(stem):
        names.append(match[1])
    return names
