"""The read-only MCP tools. Each docstring is the tool description sent to the agent."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from kg.errors import KgError, UsageError
from kg.finding import SEVERITIES, Finding
from kg.graph.vocabulary import load_vocabulary
from kg.query.prepared import PreparedQuery
from kg.rdf.query_library import is_sparql
from kg.rdf.terms import get_display_name, get_local_name
from kg.server.views import resolve_query
from kg.utils.tables import to_printable_json
from kg.wiki import Wiki

MAX_REPLY_CHARACTERS = 24_000
_MAX_LINKS = 60


def format_rows(items: Sequence[object], truncation_hint: str, **extra_fields: object) -> str:
    """Return JSON with `extra_fields` and as many `items` as fit in a reply.

    If items are omitted, the key `cut` gives the counts and `truncation_hint`.
    """
    rows = []
    remaining_characters = MAX_REPLY_CHARACTERS - len(to_printable_json(extra_fields)) - 300
    for item in items:
        remaining_characters -= len(to_printable_json(item)) + len(", ")
        if remaining_characters < 0:
            break
        rows.append(item)
    reply = {**extra_fields, "rows": rows}
    if len(rows) < len(items):
        reply["cut"] = f"Only {len(rows)} of {len(items)} fit. {truncation_hint}"
    return to_printable_json(reply)


def search_pages(
    wiki: Wiki, words: str, top: int = 10, fields: dict[str, str] | None = None, folder: str = ""
) -> str:
    """Search the full text for `words`. Each hit has its path, section, line, a snippet, and
    whether the page is stale, outdated or superseded. `fields` filters by frontmatter, as in
    {"type": "concept"}."""
    hits = wiki.search(words, top=max(1, min(top, 100)), fields=fields or {}, folder=folder)
    return format_rows([hit._asdict() for hit in hits], "Lower `top`.")


def get_context(wiki: Wiki, topic: str, budget: int = 4000) -> str:
    """Return the text of the pages to read for `topic`, a page or a question, with the pages they
    depend on and those that criticize or supersede them, prerequisites first. This is the best
    first step for a question. `budget` is in tokens, at most 5000."""
    reading = wiki.context(topic, budget=min(budget, 5000))
    omitted = [{"path": page.path, "tokens": page.tokens} for page in reading.left_out[:20]]
    pages = [page._asdict() for page in reading.pages]
    truncation_hint = "Read the rest with `page`."
    return format_rows(
        pages, truncation_hint, did_not_fit=omitted, **({"cut": truncation_hint} if omitted else {})
    )


def read_page(wiki: Wiki, name: str, offset: int = 0) -> str:
    """Return a page's text, with its typed links and backlinks. `name` is its path, title, alias
    or id. If the text is truncated, call again with the `offset` given in the reply."""
    page = wiki.source(name)
    info = page.info
    text = page.text
    offset = max(offset, 0)
    reply: dict[str, object] = {"path": info.path, "title": info.title[:300], "type": info.type}
    notices = []
    for key, edges in (("links", info.links), ("backlinks", info.backlinks)):
        typed_first = sorted(edges, key=lambda edge: edge.kind == "wiki:mentions")
        reply[key] = [
            f"{get_local_name(edge.kind)} {edge.page}"[:120] for edge in typed_first[:_MAX_LINKS]
        ]
        if len(edges) > _MAX_LINKS:
            notices.append(f"Only {_MAX_LINKS} of {len(edges)} {key} are listed.")
    chunk = text[offset : offset + MAX_REPLY_CHARACTERS]
    while len(chunk) > 500 and len(to_printable_json([reply, chunk])) > MAX_REPLY_CHARACTERS - 400:
        chunk = chunk[: len(chunk) * 9 // 10]
    end = offset + len(chunk)
    if end < len(text):
        notices.append(f"The text has {len(text)} characters. Continue with offset={end}.")
    reply["text"] = chunk
    if notices:
        reply["cut"] = " ".join(notices)
    return to_printable_json(reply)


def prepare_query(
    wiki: Wiki, query: str, values: dict[str, str | int] | None = None
) -> Callable[[], str]:
    """Run a library query by name, such as impact, backlinks or stale-pages, with `values`
    for its parameters; or your own read-only SPARQL. `vocabulary` lists the library, the prefixes
    and the edges. A page is returned as its path."""
    try:
        resolved_query = resolve_query(wiki, query, query if is_sparql(query) else "")
    except KgError as error:
        raise UsageError(str(error).replace("`kg queries`", "`vocabulary`")) from error
    return partial(_execute_query, wiki.prepare(resolved_query, (), values or {}))


def _execute_query(prepared: PreparedQuery) -> str:
    rows = prepared.execute().rows
    hint = prepared.query.empty_hint
    extra_fields = {"hint": hint} if hint and not rows else {}
    return format_rows(rows, "Use LIMIT and OFFSET, or narrow the query.", **extra_fields)


def describe_vocabulary(wiki: Wiki) -> str:
    """List what a query can use: the library with its parameters, the frontmatter keys and their
    properties, the types in use, and the named graphs. Call this before you write SPARQL."""
    config = wiki.config
    keys = load_vocabulary(config).keys.values()
    return format_rows(
        [f"{query.usage}: {query.summary}" for query in wiki.queries()],
        "These are the library's queries.",
        prefixes="wiki: kg: field: type: page: file: dcterms: skos: rdf: rdfs: owl: xsd: sh:",
        notes=(
            "Prefixes need no declaration. A page is page:Its-Path, without the extension, and "
            "has kg:path, dcterms:title and kg:typeName. A body link is wiki:mentions. A key that "
            "is not listed here is field:its_name. The default graph includes inferred inverses."
        ),
        keys={key.name: get_display_name(key.predicate[1:-1], config.base) for key in keys},
        types={row["type"]: row["count"] for row in wiki.query("notes-by-type").rows[:60]},
        graphs={
            "kg:links": "?from ?edge ?to, as written",
            "kg:basis": "kg:restsOn, kg:isSource, kg:illustratedBy",
            "kg:locations": (
                "a node for each link: rdf:subject, rdf:predicate, rdf:object, kg:line, "
                "kg:section, kg:origin"
            ),
            "kg:dates": "kg:changedOn, kg:reviewedOn",
            "kg:freshness": "kg:staleOn, kg:outdatedBy, kg:outdatedChain, kg:isRetired",
            "kg:progress": "kg:waitsOn, kg:isClosed, kg:isDone, kg:urgency",
        },
    )


def _format_findings(findings: Sequence[Finding], **extra_fields: object) -> str:
    sorted_findings = sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))
    keys = ("rule", "severity", "path", "line", "message")
    rows = [{key: getattr(finding, key) for key in keys} for finding in sorted_findings]
    counts = Counter(finding.rule for finding in findings)
    return format_rows(
        rows, "Choose rules with `select`, or pages with `paths`.", counts=counts, **extra_fields
    )


def lint_wiki(wiki: Wiki, paths: list[str] | None = None, select: list[str] | None = None) -> str:
    """Report problems in the wiki, or in the pages and directories in `paths`: broken links, stale
    and outdated pages, cycles and more, most severe first. `select` takes rules or severities, and
    defaults to ["error", "warning"]. Orphans are "info"."""
    return _format_findings(wiki.lint(*paths or (), select=select or ("error", "warning")))


def verify_changes(wiki: Wiki, base: str = "HEAD") -> str:
    """Run this after editing and before committing. It returns only the errors and warnings that
    the working tree adds to the commit `base`, and the pages that the change makes outdated."""
    result = wiki.verify(base)
    impact = [finding.path for finding in result.impact]
    extra_fields = {"passed": not result.findings, "outdates": impact[:50], "outdated": len(impact)}
    return _format_findings(result.findings, **extra_fields)


def diff_graph(wiki: Wiki, base: str = "HEAD", target: str | None = None) -> str:
    """List the statements that were added or removed, and the pages that were renamed, from `base`
    to `target` or the working tree. Each is a git ref or a date (YYYY-MM-DD)."""
    return format_rows(wiki.diff(base, target).rows, "Compare commits that are closer together.")


def list_review_queue(wiki: Wiki, top: int = 20) -> str:
    """List the `top` pages to check next, each with its reasons and the pages to check it against.
    Pages that are outdated, contested or lack a newer source come first, then old pages."""
    if top < 1:
        raise UsageError(f"`top` must be at least 1, not {top}.")
    items = wiki.review_queue()
    return format_rows([item.to_json() for item in items[:top]], "Lower `top`.", total=len(items))


def list_ideas(wiki: Wiki, idea: str = "") -> str:
    """List the open ideas by score, with velocity, blockers and next action. With `idea`, an id or
    a name, return whether its trust tier lets you research or execute it. Check that before you do
    either."""
    if not idea:
        return format_rows(
            [open_idea._asdict() for open_idea in wiki.ideas()], "These have the highest scores."
        )
    permissions = {"research": wiki.may("research", idea), "execute": wiki.may("execute", idea)}
    return to_printable_json(
        {action: permission._asdict() for action, permission in permissions.items()}
    )


def find_insights(
    wiki: Wiki, select: list[str] | None = None, everything: bool = False, top: int = 10
) -> str:
    """Find insights across the ideas, or across all pages with `everything`, each with evidence
    and an action. `select` takes kinds: shared-blocker, cleared-blocker, deadlock, tension,
    shaky-ground, priority-inversion, neglected, duplicate, missing-link, bridge, skill-match.
    Writes nothing."""
    if top < 1:
        raise UsageError(f"`top` must be at least 1, not {top}.")
    insights = wiki.dream(select=select or (), everything=everything).insights
    rows = [
        insight._replace(pages=insight.pages[:20], evidence=insight.evidence[:5]).to_json()
        | {"page_count": len(insight.pages)}
        for insight in insights[:top]
    ]
    return format_rows(rows, "Lower `top`.", total=len(insights))


READ_TOOLS: dict[str, Callable[..., object]] = {
    "search": search_pages,
    "context": get_context,
    "page": read_page,
    "query": prepare_query,
    "vocabulary": describe_vocabulary,
    "lint": lint_wiki,
    "verify": verify_changes,
    "diff": diff_graph,
    "review_queue": list_review_queue,
    "ideas": list_ideas,
    "dream": find_insights,
}
