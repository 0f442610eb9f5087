"""The public API. Each method imports what only it uses, to keep the start-up of a query short."""

from __future__ import annotations

import datetime
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.config import Config, load_config
from kg.errors import UsageError
from kg.query.executor import run_wiki_query
from kg.query.parameters import Argument, assign_arguments
from kg.rdf.query_library import Query, QueryLibrary, find_query, is_sparql
from kg.utils.text import escape_markdown
from kg.views.page_info import PageInfo, PageText, get_page_info, read_page_source

if TYPE_CHECKING:
    import rdflib

    from kg.cache.snapshot import Snapshot
    from kg.dreamer.report import Dream
    from kg.edit.change import Change
    from kg.finding import Finding
    from kg.graph.build_summary import Build, InferenceLevel, ProgressCallback
    from kg.history.commits import ResolvedCommit
    from kg.history.copy_pool import CopyScope
    from kg.history.diff_formats import Diff
    from kg.ideas.review import Advice
    from kg.ideas.trust import Action, Permission
    from kg.ideas.velocity import Idea
    from kg.lint.gate.comparison import VerifyResult
    from kg.lint.review_queue.records import ReviewItem
    from kg.lint.rule import Rule
    from kg.lint.runner import Findings
    from kg.publishing import Endpoint
    from kg.query.prepared import PreparedQuery
    from kg.query.result import Result
    from kg.remote.publish import Publication
    from kg.search.ranking import Hit
    from kg.search.reading_list import ReadingList
    from kg.staging.ask import Answer
    from kg.staging.items import StagedItem, StagingStatus
    from kg.staging.promote import Promotion
    from kg.staging.sources import SourceDocument
    from kg.suggest.model import Suggestion
    from kg.sync.push import PushResult
    from kg.validation.engines import Engine
    from kg.views.network import Network

PathLike = str | os.PathLike[str]


def _ignore_progress(stage: str, fraction: float) -> None:
    """Do nothing: the default progress callback."""


class Wiki:
    """A directory of Markdown pages. Every method answers from the files as they are now."""

    def __init__(self, path: PathLike | None = None, *, today: datetime.date | None = None) -> None:
        """Open the wiki at `path`, or find it as the command line does. `today` fixes the date."""
        if path == "":
            raise UsageError("The wiki's path is empty.")
        self._path = None if path is None else Path(path).expanduser().absolute()
        self._working_directory = Path.cwd()
        self._today = today
        self.root = self.config.root

    @property
    def config(self) -> Config:
        """The current settings of kg.toml."""
        return load_config(self._path, self._working_directory)

    @property
    def today(self) -> datetime.date:
        return self._today or datetime.date.today()

    def _open_snapshot(self, *, dated: bool = False) -> AbstractContextManager[Snapshot]:
        return Cache(self.config).open_snapshot(self.today if dated else None)

    # Building and checking

    def build(
        self,
        out: PathLike = "build",
        *,
        infer: InferenceLevel = "default",
        validate: bool = True,
        shapes: Sequence[PathLike] = (),
        engine: Engine | None = None,
        refresh_spec: bool = False,
        progress: ProgressCallback = _ignore_progress,
    ) -> Build:
        """Compile the wiki, and write the graph files and the validation report to `out`."""
        from kg.build import BuildOptions, build_wiki

        files = [*map(Path, shapes)]
        options = BuildOptions(Path(out), infer, validate, files, engine, refresh_spec, progress)
        return build_wiki(self.config, options)

    def validate(
        self,
        shapes: Sequence[PathLike] = (),
        *,
        engine: Engine | None = None,
        infer: InferenceLevel = "default",
    ) -> list[Finding]:
        """Return every SHACL result of kg's shapes, those of kg.toml, and the files `shapes`."""
        from kg.validation.results import validate_wiki

        return validate_wiki(self.config, [*map(Path, shapes)], engine, infer)

    @retry_on_corrupt_cache
    def lint(
        self, *paths: PathLike, select: Iterable[str] = (), ignore: Iterable[str] = ()
    ) -> Findings:
        """Return the findings in `paths`, or in all pages, of the rules in `select` - `ignore`."""
        from kg.lint.runner import lint_paths

        with self._open_snapshot(dated=True) as snapshot:
            return lint_paths(snapshot, paths, select, ignore, self.today)

    @retry_on_corrupt_cache
    def review_queue(self) -> list[ReviewItem]:
        """Return the pages to review, with reasons: those with evidence, then those only old."""
        from kg.lint.review_queue.ranking import build_review_queue

        with self._open_snapshot(dated=True) as snapshot:
            return build_review_queue(snapshot, self.today)

    def rules(self) -> list[Rule]:
        """Return the lint rules, including the user's."""
        from kg.lint.registry import load_rules

        return list(load_rules(self.config).values())

    def verify(
        self,
        base: str = "HEAD",
        *,
        select: Iterable[str] = (),
        ignore: Iterable[str] = (),
        staged: bool = False,
    ) -> VerifyResult:
        """Return the findings that the working tree, or with `staged` the index, adds to `base`."""
        from kg.lint.gate.verify import STAGED, verify_change

        target = STAGED if staged else None
        return verify_change(self.config, base, select, ignore, self.today, target)

    # Queries

    def query(self, query: PathLike, /, *values: Argument, **named: Argument) -> Result:
        """Run `query`, a name, a `.rq` path or SPARQL, with `values` and `named` as arguments."""
        return self.run(self.load_query(query), values, named)

    def load_query(self, query: PathLike) -> Query:
        """Return `query`, a name, a `.rq` path or SPARQL, in the form that `run` takes."""
        return find_query(self.config, query)

    def run(
        self, query: Query, values: Sequence[Argument] = (), named: Mapping[str, Argument] = {}
    ) -> Result:
        """Run `query`, one of `queries()`, with `values` by position and `named` by name."""
        return run_wiki_query(self.config, query, values, named, self.today)

    def prepare(
        self,
        query: Query,
        values: Sequence[Argument] = (),
        named: Mapping[str, Argument] = {},
        *,
        dated: bool = False,
    ) -> PreparedQuery:
        """Bind an untrusted `query` to a copy of the graph. `dated` updates the named graphs."""
        from kg.query.prepared import prepare_query

        arguments = assign_arguments(query, values, named)
        return prepare_query(self.config, query, arguments, self.today, dated)

    def queries(self) -> list[Query]:
        """Return the query library, including the user's queries."""
        return QueryLibrary(self.config.queries).load_queries()

    @retry_on_corrupt_cache
    def path(self, start: str, end: str, *, directed: bool = False) -> Result:
        """Return the shortest chain of links from `start` to `end`, or a result without rows."""
        from kg.query.shortest_path import find_shortest_path

        with self._open_snapshot() as snapshot:
            return find_shortest_path(snapshot, start, end, directed)

    def export(self, form: Literal["nquads", "trig", "graphml"] = "nquads") -> str:
        """Return the dataset that queries see, in the format `form`."""
        from kg.query.export import export_dataset

        return export_dataset(self.config, form, self.today)

    def to_rdflib(self) -> rdflib.Dataset:
        """Return the dataset that queries see, with kg's prefixes bound."""
        from kg.query.export import export_to_rdflib

        return export_to_rdflib(self.config, self.today)

    def report(self, form: Literal["md", "html"] = "md", *, folder: PathLike | None = None) -> str:
        """Return a report in `form`. Markdown links are relative to `folder`, or the wiki root."""
        from kg.lint.review_queue.ranking import build_queue_section
        from kg.query.report import build_report

        directory = Path(folder or self.root)
        return build_report(self.config, form, directory, self.today, build_queue_section)

    # History

    def at_revision(self, revision: str | datetime.date) -> Wiki:
        """Return this wiki, read-only, in the commit that `revision` names: a git REF or a date."""
        from kg.history.commits import resolve_revision

        return _RevisionWiki(self, resolve_revision(self.root, revision))

    def diff(
        self, base: str | datetime.date = "HEAD", target: str | datetime.date | None = None
    ) -> Diff:
        """Return the statements that differ from `base` to `target`, or to the working tree."""
        from kg.history.diff import diff_revisions

        return diff_revisions(self.config, base, target)

    # Pages

    @retry_on_corrupt_cache
    def page(self, name: str) -> PageInfo:
        """Return the page that a link to `name` would resolve to."""
        with self._open_snapshot() as snapshot:
            return get_page_info(snapshot, name)

    @retry_on_corrupt_cache
    def source(self, name: str) -> PageText:
        """Return the page `name` with its Markdown text."""
        with self._open_snapshot() as snapshot:
            return read_page_source(snapshot, name)

    @retry_on_corrupt_cache
    def html(self, name: str) -> PageText:
        """Return the page `name` with its body as HTML, whose links use /page/ and /file/."""
        from kg.views.page_html import render_page_html

        with self._open_snapshot() as snapshot:
            info = get_page_info(snapshot, name)
            return PageText(info, render_page_html(snapshot, info.path))

    @retry_on_corrupt_cache
    def attachment(self, path: str) -> Path:
        """Return the file at `path`, if it is inside the wiki and a page links to it."""
        from kg.views.attachments import find_attachment

        with self._open_snapshot() as snapshot:
            return find_attachment(snapshot, path)

    @retry_on_corrupt_cache
    def network(self, *, around: str = "", depth: int = 1, impact: str = "") -> Network:
        """Return all pages, those within `depth` of `around`, or those that rest on `impact`."""
        from kg.views.network import build_network

        with self._open_snapshot() as snapshot:
            return build_network(snapshot, around, depth, impact)

    @retry_on_corrupt_cache
    def revision(self) -> str:
        """Return a token that changes whenever the graph, or a date in it, may have changed."""
        with self._open_snapshot(dated=True) as snapshot:
            return snapshot.revision.hex()

    # Search

    @retry_on_corrupt_cache
    def search(
        self,
        *words: str,
        top: int = 10,
        fields: Mapping[str, str] = {},
        folder: str = "",
        under: str = "",
        semantic: bool = False,
        rerank: bool = False,
    ) -> list[Hit]:
        """Return the `top` pages that match `words`. `fields` filters, as in `{"tag": "x"}`."""
        from kg.search.ranking import SearchRequest, search_pages

        request = SearchRequest(words, top, fields, folder, under, semantic, rerank)
        with self._open_snapshot(dated=True) as snapshot:
            return search_pages(snapshot, request, self.today)

    @retry_on_corrupt_cache
    def suggest(self, page: str | None = None, *, top: int = 5) -> list[Suggestion]:
        """Return the `top` most likely missing links of `page`, or of each page."""
        from kg.suggest.model import prepare_suggestions

        with self._open_snapshot() as snapshot:
            compute_suggestions = prepare_suggestions(snapshot, page, top)
        return compute_suggestions()  # Training takes long, and needs no lock.

    @retry_on_corrupt_cache
    def context(self, topic: str, *, budget: int = 4000) -> ReadingList:
        """Return the pages to read on `topic`, a page or a question, within `budget` tokens."""
        from kg.search.reading_list import build_reading_list

        with self._open_snapshot(dated=True) as snapshot:
            return build_reading_list(snapshot, topic, budget, self.today)

    @retry_on_corrupt_cache
    def brief(self, budget: int = 2000) -> str:
        """Return the index, the latest log entries and what needs attention, in `budget` tokens."""
        from kg.scaffold.brief import build_brief

        with self._open_snapshot(dated=True) as snapshot:
            return build_brief(snapshot, budget, self.today)

    # Ideas

    @retry_on_corrupt_cache
    def ideas(self) -> list[Idea]:
        """Return the open ideas, sorted by score."""
        from kg.ideas.velocity import Activity

        with self._open_snapshot(dated=True) as snapshot:
            return Activity(snapshot, self.today).rank_open_ideas()

    @retry_on_corrupt_cache
    def review_ideas(self) -> list[Advice]:
        """Return whether to keep, shelve or kill each open idea, with the reasons."""
        from kg.ideas.review import review_ideas

        with self._open_snapshot(dated=True) as snapshot:
            return review_ideas(snapshot, self.today)

    @retry_on_corrupt_cache
    def may(self, action: Action, idea: str) -> Permission:
        """Return whether an agent may take `action` on `idea` without approval."""
        from kg.ideas.trust import check_permission

        with self._open_snapshot(dated=True) as snapshot:
            return check_permission(snapshot, action, idea)

    def nightly(self) -> str:
        """Save today's velocity snapshot, once. Return the text added to `_suggestions.md`."""
        from kg.dreamer.nightly import plan_nightly_run
        from kg.edit.suggestions import update_suggestions

        return update_suggestions(self.config, plan_nightly_run, self.today)

    def scan_today(self) -> str:
        """Add the new mentions in today's daily note to `_suggestions.md`, and return them."""
        from kg.dreamer.nightly import plan_daily_scan
        from kg.edit.suggestions import update_suggestions

        return update_suggestions(self.config, plan_daily_scan, self.today)

    def dream(
        self, *, select: Iterable[str] = (), everything: bool = False, model: str = ""
    ) -> Dream:
        """Return insights of the kinds in `select` on ideas or, with `everything`, on all pages."""
        from kg.dreamer.runner import run_dreamer

        return run_dreamer(self.config, self.today, select, everything, model)

    # Edits. With `write=False`, each returns its changes and applies none.

    def fix(self, findings: Iterable[Finding], *, write: bool = True) -> list[Change]:
        """Apply the safe fixes for `findings`, which come from `lint`."""
        from kg.edit.fix import plan_fixes
        from kg.edit.transaction import run_edit

        return run_edit(self.config, partial(plan_fixes, findings=list(findings)), write=write)

    def move(self, page: str, destination: PathLike, *, write: bool = True) -> list[Change]:
        """Move `page` to `destination` so that every link keeps its target, or raise EditError."""
        from kg.edit.move import move_page

        return move_page(self.config, page, os.fspath(destination), write)

    def review(self, *pages: str, write: bool = True) -> list[Change]:
        """Set the verified date of `pages` to today."""
        from kg.edit.review import plan_review
        from kg.edit.transaction import run_edit

        return run_edit(self.config, lambda s: plan_review(s, [*pages], self.today), write=write)

    def render(self, *pages: str, write: bool = True) -> list[Change]:
        """Update the query results in `pages`, or in all pages."""
        from kg.edit.render import render_pages

        return render_pages(self.config, [*pages], self.today, write)

    def new(
        self,
        title: str,
        type: str,
        edges: Mapping[str, Sequence[str]] = {},
        *,
        tags: Sequence[str] = (),
        description: str = "",
        body: str = "",
        folder: str = "",
        write: bool = True,
    ) -> list[Change]:
        """Create the page `title`, first in the result, with backlinks, index and log entries."""
        from kg.edit.new import PageDraft, create_page

        fields = {"description": description, "tags": [*tags]}
        draft = PageDraft(title, type, edges, fields, body, folder)
        return create_page(self.config, draft, self.today, write)

    def log(self, verb: str, subject: str, *notes: str) -> Change:
        """Append a `verb | subject` entry to the log, with a line for each of `notes`."""
        from kg.edit.log import NewLogEntry, plan_log_entry
        from kg.edit.transaction import run_edit

        entry = NewLogEntry(self.today, verb, subject, [*map(escape_markdown, notes)])
        return run_edit(self.config, lambda snapshot: [plan_log_entry(snapshot, entry)])[0]

    def init(self, *, ideas: bool = False, agents: Sequence[str] = ()) -> list[Path]:
        """Write the template's missing files, and those for `ideas` and `agents`. Return them."""
        from kg.scaffold.init import initialize_wiki

        return initialize_wiki(self.config, self.today, ideas, agents)

    # Staging

    def ingest(
        self, source: PathLike | SourceDocument, *, title: str = "", model: str = ""
    ) -> StagedItem | str:
        """Store `source`, a file or URL, and stage its summary. Return the path of an old one."""
        from kg.staging.ingest import ingest_source
        from kg.staging.sources import SourceDocument, fetch_source

        document = source if isinstance(source, SourceDocument) else fetch_source(str(source))
        return ingest_source(self.config, document, title, model, self.today)

    def distill(self, folder: PathLike, *, model: str = "") -> list[StagedItem]:
        """Stage a page or an update for each topic of today's notes in `folder`."""
        from kg.staging.distill import distill_notes

        return distill_notes(self.config, Path(folder), model, self.today)

    def ask(self, question: str, *, budget: int = 4000, model: str = "") -> Answer:
        """Return the reading list for `question` and, with a `model`, a staged answer."""
        from kg.staging.ask import answer_question

        return answer_question(self.config, question, budget, model, self.today)

    def staging(self) -> list[StagingStatus]:
        """Return each staged item, with the obstacle to promoting it, if it has one."""
        from kg.staging.items import list_staging_statuses

        return list_staging_statuses(self.config)

    def staged_change(self, name: str) -> Change:
        """Return the change that promoting the staged item `name` would make to its page."""
        from kg.staging.items import find_staged_item, to_change

        return to_change(self.config, find_staged_item(self.root, name))

    def promote(self, name: str) -> Promotion:
        """Move the staged item `name` into the wiki. Raise GateError if it adds a finding."""
        from kg.staging.promote import promote_item

        return promote_item(self.config, name, self.today)

    def reject(self, name: str, reason: str) -> str:
        """Reject the staged item `name`, log `reason`, and return the item's new path."""
        from kg.staging.promote import reject_and_log

        return reject_and_log(self.config, name, reason, self.today)

    # Remotes

    def push(
        self, message: str = "", *, base: str | None = None, retries: int = 30, model: str = ""
    ) -> PushResult:
        """Verify and push, merging others' commits. With a `message`, commit the wiki first."""
        from kg.sync.push import push_wiki

        return push_wiki(self.config, message, base, retries, model, self.today)

    def publish(self, url: str, *, name: str = "", replace: bool = False) -> Publication:
        """Update the wiki `name` on the server at `url`. With `replace`, send every triple."""
        from kg.publishing import publish_wiki

        return publish_wiki(self.config, url, name, replace, self.today)

    def unpublish(self, url: str, *, name: str = "") -> None:
        """Remove the wiki `name` from the server at `url`."""
        from kg.publishing import unpublish_wiki

        unpublish_wiki(self.config, url, name)

    def at(self, url: str) -> Endpoint:
        """Return the SPARQL server at `url`, for queries and scans across its wikis."""
        from kg.publishing import Endpoint

        return Endpoint(self, url)


class _CopyWiki(Wiki):
    """The copy of a commit that `config` describes, for one call of a method of `wiki`."""

    def __init__(self, wiki: Wiki, config: Config) -> None:
        self.root = wiki.root
        self._today = wiki.today
        self._config = config

    @property
    def config(self) -> Config:
        return self._config


class _RevisionWiki(Wiki):
    """`wiki` in `commit`. The methods in _REVISION_METHODS read a copy, and the others refuse."""

    def __init__(self, wiki: Wiki, commit: ResolvedCommit) -> None:
        vars(self).update(vars(wiki))
        self._commit = commit

    @property
    def today(self) -> datetime.date:
        return self._today or self._commit.day or datetime.date.today()

    def load_query(self, query: PathLike) -> Query:
        """Prefer the commit's query of that name, so that a query written since can also run."""
        if isinstance(query, str) and not is_sparql(query):
            for candidate in self.queries():
                if candidate.name == query:
                    return candidate
        return super().load_query(query)

    def _call_on_copy(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        from kg.history.copy_pool import open_commit_config

        if name not in _REVISION_METHODS:
            raise UsageError(
                f"`{name}` needs the working tree, but this is a read-only view of commit "
                f"{self._commit.short_id}."
            )
        with open_commit_config(self.config, self._commit, _REVISION_METHODS[name]) as config:
            return getattr(_CopyWiki(self, config), name)(*args, **kwargs)


def _redirect_to_copy(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call_on_copy(self: _RevisionWiki, /, *args: Any, **kwargs: Any) -> Any:
        return self._call_on_copy(method.__name__, *args, **kwargs)

    return call_on_copy


# How much of the commit each method reads.
_REVISION_METHODS: dict[str, CopyScope] = {
    **dict.fromkeys(("rules", "queries"), "settings"),
    **dict.fromkeys(("validate", "run", "path", "export", "to_rdflib", "report"), "links"),
    **dict.fromkeys(("page", "source", "html", "network", "revision"), "links"),
    **dict.fromkeys(("search", "suggest", "context"), "links"),
    **dict.fromkeys(("lint", "review_queue"), "sources"),
}
_INHERITED_METHODS = {"query", "load_query", "at_revision"}
for _name, _method in vars(Wiki).items():
    if callable(_method) and not _name.startswith("_") and _name not in _INHERITED_METHODS:
        setattr(_RevisionWiki, _name, _redirect_to_copy(_method))
