"""Running a query on the cached graph."""

import datetime
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import pyoxigraph as ox

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.errors import QueryError
from kg.query.parameters import (
    SPARQL_TOKEN,
    Argument,
    assign_arguments,
    bind_parameters,
    to_parameter_terms,
)
from kg.query.result import Result
from kg.query.result_set import Node, ResultKind
from kg.rdf.query_library import Query
from kg.rdf.terms import expand_curie, get_prefixes, make_typed_literal

if TYPE_CHECKING:
    from concurrent.futures import Executor

_COMMENT_LINE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_DATE_DEPENDENT_GRAPH = re.compile(
    r"(?<![?$:/-])\b(?:graph|from)(?!\s+kg:(?:links|basis|locations|ontology)\s)", re.IGNORECASE
)
_GRAPH_KEYWORD = re.compile("graph|from(?:named)?|named", re.IGNORECASE)
_GRAPHS_WITHOUT_LOCATIONS = {
    name
    for kind in ("links", "basis", "dates", "freshness", "progress", "activity", "ontology")
    for name in (f"kg:{kind}", expand_curie(f"kg:{kind}"))
}
_SERVICE_KEYWORD = re.compile("(servic)e", re.IGNORECASE)
_UPDATE_KEYWORD = re.compile(r"\b(?:insert|delete|load|clear|drop)\b", re.IGNORECASE)
_PARSER_ERROR = re.compile(r"error at (?P<line>\d+):(?P<column>\d+): (?P<detail>.*)", re.DOTALL)

T = TypeVar("T")
RawResult = ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples


class Solutions(NamedTuple):
    """The result of a SELECT query, with terms as N-Triples text."""

    columns: list[str]
    rows: list[dict[str, str]]  # A row has no key for an unbound variable.


class ResultTable(NamedTuple):
    """The result of a query of any form, with terms as Oxigraph objects."""

    kind: ResultKind
    columns: list[str]
    rows: list[Sequence[Node | None]]


class DatasetDescription(NamedTuple):
    """The graphs that replace a query's dataset, as FROM and FROM NAMED would."""

    default_graphs: list[ox.NamedNode]
    named_graphs: list[ox.NamedNode]


def needs_dates(query: Query) -> bool:
    """Return whether `query` may read a date-dependent graph, whose update can require git."""
    return bool(_DATE_DEPENDENT_GRAPH.search(_COMMENT_LINE.sub("", query.source.text)))


def needs_locations(query: Query) -> bool:
    """Return whether `query` may read `kg:locations`: by any name, or through a variable."""
    tokens = [match[0] for match in SPARQL_TOKEN.finditer(query.source.text) if match[0][0] != "#"]
    for token, next_token in pairwise(tokens):
        if keyword := _GRAPH_KEYWORD.match(token):
            graph_name = token[keyword.end() :] or next_token
            if graph_name.lower() != "named" and graph_name not in _GRAPHS_WITHOUT_LOCATIONS:
                return True
    return False


def _get_store(snapshot: Snapshot, query: Query) -> ox.Store:
    if needs_locations(query):
        snapshot.require_locations()
    return snapshot.store


def run_query(snapshot: Snapshot, query: Query, bindings: Mapping[str, str]) -> Result:
    """Run `query` on `snapshot`. `bindings` maps parameter names to N-Triples terms."""
    table = evaluate_query(snapshot, query, bindings)
    paths = get_page_paths(snapshot, table.rows)
    return Result(table.kind, table.columns, table.rows, paths, snapshot.config.base)


def evaluate_query(snapshot: Snapshot, query: Query, bindings: Mapping[str, str]) -> ResultTable:
    """Run `query` with `bindings` on `snapshot`, without resolving IRIs to page paths."""
    base = snapshot.config.base
    if not query.allows_service and uses_service(query.source.text, get_prefixes(base)):
        raise QueryError(
            f"{query.name}: SERVICE is not allowed in a query file of the wiki, or the query is "
            "not valid. To run a file that you trust: kg query - < FILE"
        )
    return execute_sparql(_get_store(snapshot, query), base, query, bindings, to_table)


def submit_query(
    executor: "Executor", snapshot: Snapshot, query: Query, today: datetime.date
) -> Callable[[], Solutions]:
    """Submit the rule or scan `query` to `executor`. Return a function that waits for its rows."""
    base = snapshot.config.base
    reject_service(query, base)
    bindings = bind_default_arguments(snapshot, query, today)
    store = _get_store(snapshot, query)
    future = executor.submit(execute_sparql, store, base, query, bindings, _to_solutions)
    return future.result


def bind_default_arguments(
    snapshot: Snapshot, query: Query, today: datetime.date
) -> dict[str, str]:
    """Return the default value of each parameter of `query`, as an N-Triples term."""
    return to_parameter_terms(assign_arguments(query, (), {}), snapshot.lookup, today)


def _to_solutions(raw_result: RawResult) -> Solutions:
    if not isinstance(raw_result, ox.QuerySolutions):
        return Solutions([], [])
    # A single call, which releases the GIL. TSV abbreviates only numbers and booleans.
    tsv = raw_result.serialize(None, ox.QueryResultsFormat.TSV) or b""
    header, *lines = tsv.decode().split("\n")
    columns = header.replace("?", "").split()
    rows = [
        {
            name: cell if cell[0] in '<"_' else make_typed_literal(cell)
            for name, cell in zip(columns, line.split("\t"), strict=False)
            if cell
        }
        for line in lines[:-1]
    ]
    return Solutions(columns, rows)


def execute_sparql(
    store: ox.Store,
    base: str,
    query: Query,
    bindings: Mapping[str, str],
    read_result: Callable[[RawResult], T],
    dataset: DatasetDescription | None = None,
) -> T:
    """Run `query` with `bindings` on `dataset` in `store`, and return what `read_result` returns.

    Oxigraph evaluates lazily, so errors raised inside `read_result` are translated too.
    """
    prefixes = get_prefixes(base)
    text = query.source.text
    options: dict[str, Any] = {}
    if dataset is not None:
        options = {"default_graph": dataset.default_graphs, "named_graphs": dataset.named_graphs}
    try:
        return read_result(
            store.query(bind_parameters(text, bindings), prefixes=prefixes, **options)
        )
    except (SyntaxError, UnicodeError) as error:
        message = (
            _find_syntax_error(text, prefixes) or f"{error}. Is a parameter also assigned with AS?"
        )
        raise QueryError(f"{query.name}: {message}") from error
    except (OSError, RuntimeError) as error:
        if "not supported" in str(error) or uses_service(text, prefixes):
            raise QueryError(f"{query.name}: {error}") from error
        raise  # The store is corrupt, which the cache handles.


def to_table(raw_result: RawResult) -> ResultTable:
    """Convert `raw_result` to a table."""
    if isinstance(raw_result, ox.QuerySolutions):
        columns = [variable.value for variable in raw_result.variables]
        return ResultTable("select", columns, [tuple(row) for row in raw_result])
    if isinstance(raw_result, ox.QueryBoolean):
        return to_boolean_table(bool(raw_result))
    return to_triples_table(raw_result)


def to_boolean_table(answer: bool) -> ResultTable:
    """Convert the `answer` of an ASK query to a table with one cell."""
    return ResultTable("ask", ["answer"], [[ox.Literal(answer)]])


def to_triples_table(triples: Iterable[ox.Triple]) -> ResultTable:
    """Convert `triples` to a sorted table without duplicates."""
    rows: list[Sequence[Node | None]] = [
        (triple.subject, triple.predicate, triple.object)
        for triple in sorted(set(triples), key=str)
    ]
    return ResultTable("graph", ["subject", "predicate", "object"], rows)


def get_page_paths(snapshot: Snapshot, rows: Iterable[Sequence[Node | None]]) -> dict[str, str]:
    """Return the path of each page that occurs in `rows`, by IRI."""
    iris = {node.value for row in rows for node in row if type(node) is ox.NamedNode}
    return snapshot.page_cache.get_paths(
        iri for iri in iris if iri.startswith(snapshot.config.base)
    )


def check_syntax(query: Query, base: str) -> None:
    """Raise QueryError if `query` is invalid or uses SERVICE."""
    # The syntax check runs the query on an empty store, where Oxigraph would still call a SERVICE.
    reject_service(query, base)
    if message := _find_syntax_error(query.source.text, get_prefixes(base)):
        raise QueryError(f"{query.name}: {message}")


def reject_service(query: Query, base: str) -> None:
    """Raise QueryError if the untrusted `query` uses SERVICE, which can send data to any URL."""
    if uses_service(query.source.text, get_prefixes(base)):
        raise QueryError(f"{query.name}: SERVICE is not allowed here, or the query is not valid.")


def uses_service(text: str, prefixes: dict[str, str]) -> bool:
    """Return whether `text` uses the SERVICE keyword, or contains that word and is invalid.

    Every occurrence of the word is misspelt, which causes a syntax error only at the keyword.
    """
    text = re.sub(r"\\(?:u|U0000)00([4-7][0-9A-Fa-f])", _unescape_letter, text)
    return bool(
        _SERVICE_KEYWORD.search(text)
        and _find_syntax_error(_SERVICE_KEYWORD.sub(r"\1x", text), prefixes)
    )


def _unescape_letter(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if character.isalpha() else escape[0]


def _find_syntax_error(text: str, prefixes: dict[str, str]) -> str | None:
    try:
        ox.Store().query(text, prefixes=prefixes)
    except UnicodeError:
        return "the query is not UTF-8."
    except SyntaxError as error:
        return _explain_syntax_error(text, str(error), prefixes)
    return None


def _explain_syntax_error(text: str, parser_message: str, prefixes: dict[str, str]) -> str:
    """Rewrite `parser_message` to name the likely cause, or to show its position in `text`."""
    match = _PARSER_ERROR.match(parser_message)
    if match is None:
        return parser_message
    code = re.sub(r"""<[^<>\s]*>|"[^"\n]*"|'[^'\n]*'|#.*""", " ", text)
    declared = {*prefixes, "_", *re.findall(r"prefix\s+([\w-]*):", code, re.IGNORECASE)}
    for prefix in re.findall(r"(?<![\w:-])([\w-]+):", code):
        if prefix not in declared:
            return f"the prefix `{prefix}:` is not declared. Known: {', '.join(sorted(prefixes))}."
    has_query_form = re.search("select|ask|construct|describe", code, re.IGNORECASE)
    if _UPDATE_KEYWORD.search(code) and not has_query_form:
        return "queries can only read the graph. To change it, edit a page."
    # Keep the parser's first sentence, and drop its list of every character that could follow.
    sentence = re.search(r"\b[A-Z]\w+(?: [\w*]+){3,}", match["detail"])
    reason = f" ({sentence[0]})" if sentence else ""
    line = int(match["line"])
    column = int(match["column"])
    source_line = f"{text}\n".split("\n")[line - 1].replace("\t", " ").rstrip()
    excerpt = f"  {source_line}\n  {' ' * (column - 1)}^"
    return f"syntax error at or before line {line}, column {column}{reason}:\n{excerpt}"


@retry_on_corrupt_cache
def run_wiki_query(
    config: Config,
    query: Query,
    values: Sequence[Argument],
    named: Mapping[str, Argument],
    today: datetime.date,
) -> Result:
    """Run `query` on the wiki, with its parameters' `values` by position and `named` by name."""
    arguments = assign_arguments(query, values, named)
    date = today if needs_dates(query) else None
    with Cache(config).open_snapshot(date, with_locations=needs_locations(query)) as snapshot:
        return run_query(snapshot, query, to_parameter_terms(arguments, snapshot.lookup, today))
