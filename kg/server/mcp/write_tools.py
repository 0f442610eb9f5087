"""The tools that `kg mcp --write` adds. None promotes: only a person may do that."""

from collections.abc import Callable
from pathlib import Path

from kg.errors import UsageError
from kg.pages.names import is_hidden
from kg.server.mcp.read_tools import format_rows
from kg.staging.sources import SourceDocument, fetch_source
from kg.utils.git_ignore import find_ignored
from kg.utils.tables import to_printable_json
from kg.wiki import Wiki


def create_page(
    wiki: Wiki,
    title: str,
    type: str,
    body: str = "",
    edges: dict[str, list[str]] | None = None,
    description: str = "",
) -> str:
    """Create a page, with its backlinks, its index line and a log entry. Search first.
    `body` is Markdown. `edges` names pages by key, as in {"up": ["Parent"], "requires": ["X"]}.
    Call `verify` afterwards."""
    changes = wiki.new(title, type, edges or {}, description=description, body=body)
    return to_printable_json(
        {"path": changes[0].path, "also_changed": [change.path for change in changes[1:]]}
    )


def ingest_source(
    wiki: Wiki, source: str = "", text: str = "", title: str = "", url: str = ""
) -> str:
    """Store a source under raw/, and stage a summary for a person to promote. Pass `source`, a
    file in the project; or the source's own `text` and `title`, with the `url` that it came
    from. This tool fetches nothing from the web."""
    if bool(source) == bool(text) or (text and not title):
        raise UsageError("Pass either `source`, or `text` and `title`.")
    document = (
        _read_project_file(wiki, source)
        if source
        else SourceDocument(f"{title}.txt", text.encode())
    )
    staged = wiki.ingest(document._replace(url=url), title=title)
    if isinstance(staged, str):
        return to_printable_json({"already_ingested_as": staged})
    return to_printable_json({"staged": staged.path, "target": staged.target})


def _read_project_file(wiki: Wiki, source: str) -> SourceDocument:
    """Read the project file `source`. raw/ gets pushed, so private files are refused."""
    from kg.scaffold.agents import find_project_root

    project = find_project_root(wiki.root, Path.cwd().resolve())
    requested_path = project / source
    for path in (requested_path, *requested_path.parents):
        if path.is_symlink() and path.parent.resolve().is_relative_to(project):
            raise UsageError(f"`source` must not pass through a symlink, and {path} is one.")
    file = requested_path.resolve()
    if not file.is_relative_to(project) or is_hidden(file.relative_to(project).as_posix()):
        raise UsageError(f"`source` must be a file in {project}, and not a dot-file.")
    # The project may ignore the wiki as a whole, which says nothing about the files in it.
    root = wiki.root if file.is_relative_to(wiki.root) else project
    if find_ignored(root, [file.relative_to(root).as_posix()]):
        raise UsageError(f"`source` must not be a git-ignored file, and `{source}` is one.")
    return fetch_source(str(file))


def append_log_entry(wiki: Wiki, verb: str, subject: str, notes: list[str] | None = None) -> str:
    """Append an entry to the wiki's log, after you have edited pages. `verb` is one word, such as
    update or lint. `notes` describe what changed."""
    return to_printable_json({"path": wiki.log(verb, subject, *notes or ()).path})


def list_staged_items(wiki: Wiki, name: str = "") -> str:
    """List the staged items that a person has yet to promote or reject. With `name`, return the
    diff that promoting that item would apply."""
    if name:
        return format_rows(wiki.staged_change(name).diff().splitlines(), "Read the staged file.")
    rows = [status.item._asdict() | {"obstacle": status.obstacle} for status in wiki.staging()]
    return format_rows(rows, "")


WRITE_TOOLS: dict[str, Callable[..., object]] = {
    "new": create_page,
    "ingest": ingest_source,
    "log": append_log_entry,
    "staging": list_staged_items,
}
