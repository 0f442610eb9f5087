"""Compile a Markdown wiki into a validated RDF graph. Start at `kg.Wiki(path)`."""

from importlib import import_module
from typing import TYPE_CHECKING

from kg.errors import (
    ConfigError,
    EditError,
    FileError,
    GateError,
    GitError,
    KgError,
    QueryError,
    RemoteError,
    ShapesError,
    UsageError,
)
from kg.finding import Finding, Fix

if TYPE_CHECKING:
    from kg.config import Config
    from kg.dreamer.insight import Evidence, Insight
    from kg.dreamer.report import Dream
    from kg.edit.change import Change
    from kg.graph.build_summary import Build
    from kg.history.diff_formats import Diff
    from kg.ideas.review import Advice
    from kg.ideas.trust import Permission
    from kg.ideas.velocity import Idea
    from kg.lint.gate.comparison import VerifyResult
    from kg.lint.review_queue.records import ReviewItem, ReviewReason
    from kg.lint.rule import Rule
    from kg.lint.runner import Findings
    from kg.publishing import Endpoint
    from kg.query.prepared import PreparedQuery
    from kg.query.result import Result
    from kg.rdf.query_library import Parameter, Query
    from kg.remote.publish import Publication
    from kg.search.ranking import Hit
    from kg.search.reading_list import ReadingItem, ReadingList
    from kg.staging.ask import Answer
    from kg.staging.items import StagedItem, StagingStatus
    from kg.staging.promote import Promotion
    from kg.suggest.model import Suggestion
    from kg.sync.merge import Conflict
    from kg.sync.push import PushResult
    from kg.views.network import Network
    from kg.views.page_info import Edge, PageInfo, PageText
    from kg.wiki import Wiki

# Imported on first use: some of these modules load numpy or an HTTP client.
_LAZY_EXPORTS = {
    "Advice": "kg.ideas.review",
    "Answer": "kg.staging.ask",
    "Build": "kg.graph.build_summary",
    "Change": "kg.edit.change",
    "Config": "kg.config",
    "Conflict": "kg.sync.merge",
    "Diff": "kg.history.diff_formats",
    "Dream": "kg.dreamer.report",
    "Edge": "kg.views.page_info",
    "Endpoint": "kg.publishing",
    "Evidence": "kg.dreamer.insight",
    "Findings": "kg.lint.runner",
    "Hit": "kg.search.ranking",
    "Idea": "kg.ideas.velocity",
    "Insight": "kg.dreamer.insight",
    "Network": "kg.views.network",
    "PageInfo": "kg.views.page_info",
    "PageText": "kg.views.page_info",
    "Parameter": "kg.rdf.query_library",
    "Permission": "kg.ideas.trust",
    "PreparedQuery": "kg.query.prepared",
    "Promotion": "kg.staging.promote",
    "Publication": "kg.remote.publish",
    "PushResult": "kg.sync.push",
    "Query": "kg.rdf.query_library",
    "ReadingItem": "kg.search.reading_list",
    "ReadingList": "kg.search.reading_list",
    "Result": "kg.query.result",
    "ReviewItem": "kg.lint.review_queue.records",
    "ReviewReason": "kg.lint.review_queue.records",
    "Rule": "kg.lint.rule",
    "StagedItem": "kg.staging.items",
    "StagingStatus": "kg.staging.items",
    "Suggestion": "kg.suggest.model",
    "VerifyResult": "kg.lint.gate.comparison",
    "Wiki": "kg.wiki",
}

__all__ = [
    "Advice",
    "Answer",
    "Build",
    "Change",
    "Config",
    "ConfigError",
    "Conflict",
    "Diff",
    "Dream",
    "Edge",
    "EditError",
    "Endpoint",
    "Evidence",
    "FileError",
    "Finding",
    "Findings",
    "Fix",
    "GateError",
    "GitError",
    "Hit",
    "Idea",
    "Insight",
    "KgError",
    "Network",
    "PageInfo",
    "PageText",
    "Parameter",
    "Permission",
    "PreparedQuery",
    "Promotion",
    "Publication",
    "PushResult",
    "Query",
    "QueryError",
    "ReadingItem",
    "ReadingList",
    "RemoteError",
    "Result",
    "ReviewItem",
    "ReviewReason",
    "Rule",
    "ShapesError",
    "StagedItem",
    "StagingStatus",
    "Suggestion",
    "UsageError",
    "VerifyResult",
    "Wiki",
]


def __getattr__(name: str) -> object:
    if name not in _LAZY_EXPORTS:
        raise AttributeError(f"module 'kg' has no attribute {name!r}")
    return getattr(import_module(_LAZY_EXPORTS[name]), name)
