"""Fetching the complete result of a query from a server that may limit the row count."""

from collections.abc import Mapping

import pyoxigraph as ox

from kg.errors import RemoteError
from kg.query.executor import ResultTable, to_boolean_table, to_table, to_triples_table
from kg.rdf.terms import get_lexical_form
from kg.remote.client import SparqlClient
from kg.remote.rewrite import split_query

DatasetParameters = Mapping[str, list[str]]  # `default-graph-uri` and `named-graph-uri`.


def fetch_all_rows(client: SparqlClient, text: str, dataset: DatasetParameters) -> ResultTable:
    """Run the query `text` on `dataset`, and return every row.

    A server may silently truncate a result, so a second query counts the rows. If some are
    missing, the result is fetched again in pages.
    """
    parts = split_query(text)
    if parts.form in ("CONSTRUCT", "DESCRIBE"):
        return _fetch_triples(client, text, dataset)
    table = _fetch_table(client, text, dataset)
    rows = table.rows
    if parts.form == "ASK" and table.kind == "select":  # Virtuoso returns true as a row.
        return to_boolean_table(any(get_lexical_form(str(row[0])) != "0" for row in rows))
    if table.kind == "ask" or not rows:
        return table
    count_table = _fetch_table(client, parts.build_count_query(), dataset)
    row_count = int(get_lexical_form(str(count_table.rows[0][0])))
    page_size = len(rows)
    if row_count > page_size:
        rows = []
        for offset in range(0, row_count, page_size):
            page_query = parts.build_page_query(table.columns, offset, page_size)
            rows += _fetch_table(client, page_query, dataset).rows
    if len(rows) != row_count:
        raise RemoteError(
            f"{client.urls.query} counted {row_count:,} rows but returned {len(rows):,}. "
            "If a wiki was being published, retry the query."
        )
    # Virtuoso's DISTINCT treats a computed string and an equal constant as different.
    return table._replace(rows=[*dict.fromkeys(rows)] if parts.is_distinct else rows)


def _fetch_table(client: SparqlClient, text: str, dataset: DatasetParameters) -> ResultTable:
    response = client.send_query(text, "application/sparql-results+json", dataset)
    try:
        return to_table(ox.parse_query_results(response.content, ox.QueryResultsFormat.JSON))
    except SyntaxError as error:
        raise RemoteError(f"{client.urls.query} did not return SPARQL results: {error}") from error


def _fetch_triples(client: SparqlClient, text: str, dataset: DatasetParameters) -> ResultTable:
    response = client.send_query(text, "text/turtle", dataset)
    if "X-SPARQL-MaxRows" in response.headers:
        raise RemoteError(
            f"{client.urls.query} truncated the graph. Use SELECT, which is paginated."
        )
    try:
        return to_triples_table(
            quad.triple for quad in ox.parse(response.content, ox.RdfFormat.TURTLE)
        )
    except SyntaxError as error:
        raise RemoteError(f"{client.urls.query} did not return Turtle: {error}") from error
