"""A `.rq` file: SPARQL under a header of `#+ key: value` lines."""

import re
from pathlib import Path
from typing import NamedTuple

from kg.utils.files import read_text

_HEADER = re.compile(r"^#\+[ \t]*([\w-]+)[ \t]*:(.*)", re.MULTILINE)


class QueryFile(NamedTuple):
    name: str
    text: str
    header: list[tuple[str, str]]

    def get_values(self, key: str) -> list[str]:
        """Return the value of each header line with `key`."""
        return [value for name, value in self.header if name == key]

    def get_value(self, key: str) -> str:
        """Return the values of the header lines with `key`, joined by spaces."""
        return " ".join(self.get_values(key))


def parse_query_file(name: str, text: str) -> QueryFile:
    """Parse the header of `text`, the source of the query `name`."""
    return QueryFile(
        name, text, [(key.lower(), value.strip()) for key, value in _HEADER.findall(text)]
    )


def read_query_file(path: Path) -> QueryFile:
    """Read the query file at `path`, and name it after the file's stem."""
    return parse_query_file(path.stem, read_text(path))
