"""Selecting the wiki files that the explorer may serve."""

from pathlib import Path

from kg.cache.snapshot import Snapshot
from kg.errors import UsageError
from kg.graph.iris import to_file_iri
from kg.pages.names import is_hidden
from kg.rdf.store import to_named_node
from kg.utils.git_ignore import find_ignored


def find_attachment(snapshot: Snapshot, path: str) -> Path:
    """Return the file at `path`, if it is inside the wiki, not private, and a page links to it."""
    root = snapshot.config.root
    listing = snapshot.files.listing
    real_path = listing.symlinks.get(path, path)
    is_servable = (
        real_path in listing.files
        and not (is_hidden(path) or is_hidden(real_path) or (root / real_path).is_symlink())
        and _is_linked(snapshot, real_path)
    )
    if not is_servable:
        raise UsageError(f"No page links to a file `{path}`.")
    if find_ignored(root, [path, real_path]):
        raise UsageError(f"`{path}` is a git-ignored file, which is never served.")
    return root / real_path


def _is_linked(snapshot: Snapshot, path: str) -> bool:
    return any(snapshot.store.quads_for_pattern(None, None, to_named_node(to_file_iri(path)), None))
