"""Loading queries: built-in files, the user's files, and SPARQL text."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, cast, get_args

from kg.config import Config
from kg.errors import ConfigError, QueryError
from kg.rdf.query_file import QueryFile, parse_query_file, read_query_file
from kg.utils.files import DATA_DIRECTORY
from kg.utils.fuzzy_match import find_close_matches, format_suggestions
from kg.utils.git_tracking import reject_escaping_symlink

ParameterKind = Literal["page", "text", "integer", "date"]
_PARAMETER = re.compile(r"[?$]?([A-Za-z_]\w*)\s+(\w+)(?:\s*=\s*(.*))?", re.ASCII)
QueryKind = Literal["query", "rule", "scan", "inference"]
_BUILTIN_DIRECTORIES: dict[QueryKind, Path] = {
    "query": DATA_DIRECTORY / "queries",
    "rule": DATA_DIRECTORY / "queries/lint",
    "scan": DATA_DIRECTORY / "queries/dream",
    "inference": DATA_DIRECTORY / "queries/infer",
}
# The header key that gives a user's file its kind. A file with neither is a query.
_KIND_HEADERS: dict[QueryKind, str] = {"rule": "severity", "scan": "insight"}


class Parameter(NamedTuple):
    name: str
    kind: ParameterKind
    default: str | None

    def __str__(self) -> str:
        if self.default is None:
            return f"{self.name}=<{self.kind}>"
        return f"[{self.name}={self.default}]"


class Query(NamedTuple):
    name: str
    summary: str
    parameters: list[Parameter]
    source: QueryFile
    allows_service: bool = False  # True only if the user supplied it, not the wiki.

    @property
    def empty_hint(self) -> str:
        """What a result without rows means, and what would fill it. It can be empty."""
        return self.source.get_value("empty")

    @property
    def usage(self) -> str:
        return " ".join([self.name, *map(str, self.parameters)])


def to_query(source: QueryFile) -> Query:
    """Return the query in `source`. Raise QueryError if a `#+ param` line is invalid."""
    parameters = [_parse_parameter(source.name, line) for line in source.get_values("param")]
    names = [parameter.name for parameter in parameters]
    for name in names:
        if names.count(name) > 1:
            raise QueryError(f"{source.name} declares the parameter `{name}` twice. Remove one.")
    return Query(source.name, source.get_value("summary"), parameters, source)


def _parse_parameter(query_name: str, line: str) -> Parameter:
    match = _PARAMETER.fullmatch(line)
    if not match or match[2] not in get_args(ParameterKind):
        raise QueryError(
            f"{query_name}: cannot parse `#+ param: {line}`. Write `NAME KIND` or "
            "`NAME KIND = DEFAULT`, where KIND is page, text, integer or date."
        )
    default = match[3] and re.sub(r"""^(["'])(.*)\1$""", r"\2", match[3])
    return Parameter(match[1], cast(ParameterKind, match[2]), default)


class QueryLibrary:
    """The built-in `.rq` files, and those in `user_paths`, which replace ones of the same kind."""

    def __init__(self, user_paths: Sequence[Path] = ()) -> None:
        self._user_paths = user_paths

    def load_queries(self, kind: QueryKind = "query") -> list[Query]:
        """Return the queries of `kind`, sorted by name."""
        return [to_query(read_query_file(file)) for file in self._list_files(kind).values()]

    def load_query(self, name: str, other_names: Iterable[str] = ()) -> Query:
        """Return the query, scan or user's rule `name`. An error also suggests `other_names`."""
        files = {file.stem: file for file in self._list_user_files()}
        files |= self._list_files("scan") | self._list_files("query")
        if name not in files:
            hint = format_suggestions(find_close_matches(name, [*files, *other_names]))
            raise QueryError(f"There is no query `{name}`.{hint} `kg queries` lists them.")
        return to_query(read_query_file(files[name]))

    def _list_files(self, kind: QueryKind) -> dict[str, Path]:
        files = sorted(_BUILTIN_DIRECTORIES[kind].glob("*.rq"))
        files += [file for file in self._list_user_files() if kind in _read_kinds(file)]
        return dict(sorted({file.stem: file for file in files}.items()))

    def _list_user_files(self) -> Iterator[Path]:
        for path in self._user_paths:
            if not path.exists():
                raise ConfigError(f"kg.toml: `queries` names {path}, which does not exist.")
            for file in sorted(path.rglob("*.rq")) if path.is_dir() else [path]:
                reject_escaping_symlink(file, path, "Replace the symlink with a copy of the file.")
                yield file


def _read_kinds(file: Path) -> list[QueryKind]:
    source = read_query_file(file)
    return [kind for kind, key in _KIND_HEADERS.items() if source.get_values(key)] or ["query"]


def parse_query(text: str) -> Query:
    """Parse the SPARQL `text` that the user typed or piped."""
    return to_query(parse_query_file("query", text.removeprefix("\ufeff")))._replace(
        allows_service=True
    )


def is_sparql(text: str) -> bool:
    """Return whether `text` is SPARQL rather than the name or path of a query."""
    return "{" in text or bool(
        re.match(r"\s*(select|ask|construct|describe|prefix|base)\s", text, re.I)
    )


def find_query(config: Config, query: str | os.PathLike[str]) -> Query:
    """Load `query`, which is a name in the library of `config`, a file path or SPARQL text."""
    if isinstance(query, str) and is_sparql(query):
        return parse_query(query)
    if not isinstance(query, str) or query.lower().endswith((".rq", ".sparql")):
        file = Path(query)
        return to_query(read_query_file(file))._replace(
            allows_service=not _is_wiki_file(config, file)
        )
    return QueryLibrary(config.queries).load_query(query)


def _is_wiki_file(config: Config, file: Path) -> bool:
    """Return whether `file` is in the wiki, in its `queries`, or in a repository around it."""
    start_directories = [config.root, config.file.parent] if config.file else [config.root]
    repositories = [
        directory
        for start in start_directories
        for directory in (start, *start.parents)
        if os.path.exists(directory / ".git")
    ]
    directories = [*map(os.path.realpath, (config.root, *config.queries, *repositories))]
    # A symlink is checked at both its own location and its target.
    locations = (Path(os.path.realpath(path)) for path in (file, file.parent))
    return any(path.is_relative_to(directory) for path in locations for directory in directories)
