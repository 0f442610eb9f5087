"""Publishing a wiki to a SPARQL server, and running queries and scans on that server."""

import datetime
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Protocol

from kg.cache.cache import Cache, retry_on_corrupt_cache
from kg.config import Config
from kg.dreamer.remote import build_activity_graph, run_remote_scans
from kg.dreamer.report import Dream, mark_new_insights
from kg.errors import UsageError
from kg.ideas.velocity import Activity
from kg.lint.runner import collect_parse_findings
from kg.pages.discovery import get_wiki_name
from kg.query.parameters import Argument, assign_arguments
from kg.query.result import Result
from kg.rdf.query_library import Query, find_query
from kg.remote.client import SparqlClient
from kg.remote.dataset import RemoteDataset
from kg.remote.publish import Publication, collect_graphs, publish_graphs, remove_wiki
from kg.utils.parallel import pause_garbage_collection


@retry_on_corrupt_cache
@pause_garbage_collection()
def publish_wiki(
    config: Config, url: str, name: str, replace: bool, today: datetime.date
) -> Publication:
    """Update the wiki `name` on the server at `url`. With `replace`, send every triple."""
    with closing(SparqlClient(url)) as client:
        name = _choose_name(config, name)
        with Cache(config).open_snapshot(today) as snapshot:
            if not snapshot.pages:
                raise UsageError(f"{config.root} has no page to publish.")
            activity = build_activity_graph(Activity(snapshot, today))
            graphs = collect_graphs(snapshot) | {"activity": activity}
            findings = collect_parse_findings(snapshot.files.listing, snapshot.pages)
        publication = publish_graphs(client, graphs, config.base, name, replace)
    unreadable = [finding for finding in findings if finding.rule == "unreadable"]
    return publication._replace(unreadable=unreadable)


def unpublish_wiki(config: Config, url: str, name: str) -> None:
    """Remove the wiki `name` from the server at `url`."""
    with closing(SparqlClient(url)) as client:
        remove_wiki(client, _choose_name(config, name))


def _choose_name(config: Config, requested_name: str = "") -> str:
    name = requested_name or config.name or get_wiki_name(config.root)
    if not all(character.isalnum() or character in "-_." for character in name):
        raise UsageError(f"A wiki's name has only letters, digits, `-`, `_` and `.`, not `{name}`.")
    return name


class _LocalWiki(Protocol):
    @property
    def config(self) -> Config: ...
    @property
    def today(self) -> datetime.date: ...


class Endpoint:
    """All wikis on the server at `url`. The local `wiki` supplies queries, a name and the date."""

    def __init__(self, wiki: _LocalWiki, url: str) -> None:
        self._wiki = wiki
        self._url = url

    @contextmanager
    def _open_dataset(self) -> Iterator[RemoteDataset]:
        with closing(SparqlClient(self._url)) as client:
            config = self._wiki.config
            yield RemoteDataset(client, _choose_name(config), config.base)

    def query(
        self, query: str | os.PathLike[str], /, *values: Argument, **named: Argument
    ) -> Result:
        """Run `query`, a name, a `.rq` path or SPARQL, with `values` and `named` as arguments."""
        return self.run(find_query(self._wiki.config, query), values, named)

    def run(
        self, query: Query, values: Sequence[Argument] = (), named: Mapping[str, Argument] = {}
    ) -> Result:
        """Run a loaded `query`, with `values` by position and `named` by name."""
        arguments = assign_arguments(query, values, named)
        with self._open_dataset() as dataset:
            return dataset.to_result(dataset.evaluate_query(query, arguments, self._wiki.today))

    def dream(self, *, select: Iterable[str] = (), everything: bool = False) -> Dream:
        """Return the insights of the kinds in `select`, except those that need pages' text."""
        config = self._wiki.config
        today = self._wiki.today
        with self._open_dataset() as dataset:
            insights = run_remote_scans(dataset, config, select, everything, today)
        return Dream(today, mark_new_insights(insights, config.root, today), [])
