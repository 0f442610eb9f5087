"""The explorer's views, as JSON values. Each runs in a worker and takes the URL parameters."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import islice

from kg.dreamer.report import REPORT_INSIGHT_COUNT
from kg.errors import UsageError
from kg.finding import Finding
from kg.pages.discovery import list_wiki_files
from kg.query.prepared import PreparedQuery
from kg.rdf.query_library import Query, QueryLibrary, parse_query
from kg.wiki import Wiki

Parameters = Mapping[str, str]
_MAX_TABLE_ROWS = 1000
_MAX_FINDINGS = 200
_MAX_SEARCH_HITS = 30


def get_page_view(wiki: Wiki, parameters: Parameters) -> object:
    """Return the metadata and HTML of the page `name`."""
    page = wiki.html(parameters.get("name", ""))
    return page.info._asdict() | {"html": page.text}


def get_search_view(wiki: Wiki, parameters: Parameters) -> object:
    """Return the top hits for the search text `q`."""
    hits = wiki.search(*parameters.get("q", "").split(), top=_MAX_SEARCH_HITS)
    return [hit._asdict() for hit in hits]


def get_graph_view(wiki: Wiki, parameters: Parameters) -> object:
    """Return the link network, limited by `around` and `depth` or by `impact`."""
    depth = parameters.get("depth", "1")
    if depth not in ("1", "2", "3"):
        raise UsageError(f"`depth` must be 1, 2 or 3, not {depth!r}.")
    network = wiki.network(
        around=parameters.get("around", ""), depth=int(depth), impact=parameters.get("impact", "")
    )
    return network._asdict() | {"places": network.layout() if "layout" in parameters else None}


def get_queries_view(wiki: Wiki, _: Parameters) -> object:
    """Return the query library."""
    return [
        {
            "name": query.name,
            "summary": query.summary,
            "parameters": [parameter._asdict() for parameter in query.parameters],
            "text": query.source.text,
        }
        for query in wiki.queries()
    ]


def get_ideas_view(wiki: Wiki, _: Parameters) -> object:
    """Return the open ideas."""
    return [idea._asdict() for idea in wiki.ideas()]


def get_dream_view(wiki: Wiki, parameters: Parameters) -> object:
    """Return the top insights: across all pages if `all` is set, or else across the ideas."""
    insights = wiki.dream(everything="all" in parameters).insights
    return {
        "count": len(insights),
        "insights": [insight.to_json() for insight in insights[: 2 * REPORT_INSIGHT_COUNT]],
    }


VIEWS = {
    "page": get_page_view,
    "search": get_search_view,
    "graph": get_graph_view,
    "queries": get_queries_view,
    "ideas": get_ideas_view,
    "dream": get_dream_view,
}


class LintReport:
    """All findings, cached so that each view can filter them without running lint again."""

    def __init__(self, wiki: Wiki) -> None:
        # Lint refuses a wiki without pages, but the explorer can wait for the first one.
        findings = wiki.lint() if list_wiki_files(wiki.config).pages else []
        self.findings = [finding._replace(fix=None) for finding in findings]
        self.summaries = {rule.name: rule.summary for rule in wiki.rules()}

    def get_view(self, parameters: Parameters) -> object:
        """Return the findings for `path` or `rule` in `parameters`, or else the totals."""
        if "path" in parameters:
            return _serialize_findings(
                finding for finding in self.findings if finding.path == parameters["path"]
            )
        if "rule" in parameters:
            if parameters["rule"] not in self.summaries:
                raise UsageError(f"There is no rule `{parameters['rule']}`.")
            return _serialize_findings(
                finding for finding in self.findings if finding.rule == parameters["rule"]
            )
        pages = defaultdict[str, set[str]](set)
        for finding in self.findings:
            pages[finding.severity].add(finding.path)
        counts = Counter((finding.rule, finding.severity) for finding in self.findings)
        return {
            "pages": {severity: sorted(paths) for severity, paths in pages.items()},
            "rules": [
                {
                    "rule": rule,
                    "severity": severity,
                    "count": count,
                    "summary": self.summaries.get(rule),
                }
                for (rule, severity), count in counts.most_common()
            ],
        }


def _serialize_findings(findings: Iterable[Finding]) -> object:
    return [finding._asdict() for finding in islice(findings, _MAX_FINDINGS)]


def get_lint_cache_key(wiki: Wiki) -> object:
    """Return a value that changes whenever the findings of `wiki` may change."""
    config = wiki.config
    files = [
        file for path in (*config.shapes, *config.queries) for file in (path, *path.rglob("*.rq"))
    ]
    revision = wiki.revision()
    change_times = [file.stat().st_ctime_ns for file in files if file.exists()]
    return revision, wiki.today, config, change_times


def resolve_query(wiki: Wiki, name: str, text: str) -> Query:
    """Parse `text`, or load the library query `name`. Clients may not load a query by path."""
    return parse_query(text) if text else QueryLibrary(wiki.config.queries).load_query(name)


def prepare_query(
    wiki: Wiki, name: str, text: str, values: Parameters, output_format: str
) -> Callable[[], object]:
    """Return a function that runs the query `text` or `name` with the parameter `values`."""
    prepared = wiki.prepare(resolve_query(wiki, name, text), (), values)
    return partial(_execute_query, prepared, output_format)


def _execute_query(prepared: PreparedQuery, output_format: str) -> object:
    """Run `prepared`. Return rows, all of them if `output_format` is "all", or formatted text."""
    result = prepared.execute()
    if output_format and output_format != "all":
        return {"text": result.format(output_format)}
    terms = result.terms[: None if output_format else _MAX_TABLE_ROWS]
    rows = [[result.to_value(cell) for cell in row] for row in terms]
    pages = {result.paths.get(getattr(cell, "value", "")) for row in terms for cell in row}
    return {
        "kind": result.kind,
        "columns": result.columns,
        "rows": rows,
        "pages": sorted(filter(None, pages)),
        "count": len(result),
        "hint": "" if rows else prepared.query.empty_hint,
    }
