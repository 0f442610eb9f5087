"""The exceptions that kg raises."""

from collections.abc import Sequence

from kg.finding import Finding


class KgError(Exception):
    """The base class. The message names the cause and can be shown to a user."""

    exit_status = 2


class UsageError(KgError):
    """An argument is invalid, or names something that does not exist."""


class ConfigError(KgError):
    """kg.toml, or an ontology that it names, is invalid."""


class ShapesError(KgError):
    """A shapes file is invalid, or the validator could not finish."""


class QueryError(KgError):
    """A query, its header or one of its parameter values is invalid."""


class EditError(KgError):
    """An edit was refused, and no page has changed."""

    exit_status = 1


class GateError(EditError):
    """A change was rejected because it adds `findings`."""

    def __init__(self, message: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = list(findings)


class GitError(KgError):
    """A push failed for a reason other than a merge conflict."""

    exit_status = 3


class FileError(KgError):
    """A file that kg needs could not be read or written."""


class RemoteError(KgError):
    """A server was unreachable, or rejected the request."""


class ModelError(RemoteError):
    """A language model returned no usable reply."""
