"""Creating a page with the fields and sections that its type requires."""

import datetime
import posixpath
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kg.cache.snapshot import Snapshot
from kg.config import Config
from kg.edit.bookkeeping import plan_bookkeeping
from kg.edit.change import Change
from kg.edit.log import NewLogEntry
from kg.edit.page_format import (
    check_page_path,
    find_special_page,
    format_edge_value,
    render_page,
    to_page_name,
)
from kg.edit.transaction import run_edit
from kg.errors import EditError, UsageError
from kg.pages.names import get_stem, strip_extension
from kg.rdf.terms import expand_curie, get_lexical_form
from kg.utils.fuzzy_match import find_close_matches, format_suggestions
from kg.utils.normalization import normalize_name, to_kebab_case

_IDEA_DEFAULTS = {
    "status": "draft",
    "trust": "approval-required",
    "priority": "medium",
    "next_action": None,
}


class PageDraft(NamedTuple):
    title: str
    type: str
    edges: Mapping[str, Sequence[str]] = {}  # Names of pages or files, by edge key.
    fields: Mapping[str, object] = {}
    body: str = ""
    directory: str = ""


class _PageType(NamedTuple):
    class_iri: str | None  # None: the type is not in the ontology.
    name: str


def build_page_path(snapshot: Snapshot, title: str, directory: str = "") -> str:
    """Return the path for a page `title` in `directory`, in the wiki's usual letter case."""
    stems = [get_stem(path) for path in snapshot.by_path]
    uses_lowercase = "template" not in snapshot.conventions and sum(map(str.islower, stems)) > max(
        3, len(stems) * 0.8
    )
    name = to_page_name(title).lower() if uses_lowercase else to_page_name(title)
    path = posixpath.normpath(posixpath.join(directory, f"{name}.md"))
    check_page_path(snapshot.config, path)
    return path


def find_conflicting_page(snapshot: Snapshot, path: str) -> str:
    """Return the page whose normalized path equals that of `path`, or "" if there is none."""
    normalized_path = normalize_name(strip_extension(path))
    return next(
        (
            other_path
            for other_path in snapshot.by_path
            if normalize_name(strip_extension(other_path)) == normalized_path
        ),
        "",
    )


def plan_new_page(snapshot: Snapshot, draft: PageDraft, today: datetime.date) -> Change:
    """Return the change that creates the page for `draft`, dated `today`."""
    is_idea = normalize_name(draft.type) == "idea"
    directory = draft.directory
    if not directory and is_idea and "ideas" in snapshot.files.listing.directories:
        directory = "ideas"
    path = build_page_path(snapshot, draft.title, directory)
    if conflicting_path := find_conflicting_page(snapshot, path):
        raise EditError(f"Cannot create {path}: the page {conflicting_path} already exists.")
    return Change(path, "", render_draft(snapshot, draft, path, today), is_new=True)


def render_draft(snapshot: Snapshot, draft: PageDraft, path: str, today: datetime.date) -> str:
    """Return the text of the page for `draft` at `path`, dated `today`."""
    page_type = _resolve_type(snapshot, draft.type)
    name = page_type.name
    required_keys = _get_requirements(snapshot, page_type.class_iri, "kg:requiredField")
    sections = _get_requirements(snapshot, page_type.class_iri, "kg:requiredSection")
    # In frontmatter a link cannot be escaped, so such a title is only the page's heading.
    is_plain_text = "[[" not in draft.title and "](" not in draft.title
    fields: dict[str, object] = {"title": draft.title if is_plain_text else "", "type": name}
    if name == "idea":
        fields |= {"id": f"idea-{to_page_name(draft.title).lower()}", **_IDEA_DEFAULTS}
    fields |= {key: today if key.endswith("_at") else None for key in required_keys}
    fields |= _format_edges(snapshot, draft, path) | (
        {"status": "draft"} if name == "project" else {}
    )
    if (
        name == "source-summary" and not fields["up"]
    ):  # Its shape requires `up`; a root links to itself.
        fields["up"] = f"[[{get_stem(path)}]]"
    fields |= {"created": today, "last_touched" if name == "idea" else "updated": today}
    missing_headings = [
        f"## {section}" for section in sections if f"# {section}".lower() not in draft.body.lower()
    ]
    return render_page(
        fields | dict(draft.fields), draft.title, "\n\n".join([draft.body, *missing_headings])
    )


def _get_requirements(snapshot: Snapshot, class_iri: str | None, predicate: str) -> list[str]:
    if class_iri is None:
        return []
    values = snapshot.vocabulary.graph.get_objects(class_iri, expand_curie(predicate))
    return [get_lexical_form(value) for value in values]


def _resolve_type(snapshot: Snapshot, name: str) -> _PageType:
    """Return the type `name`, which must be in the ontology or in use in the wiki."""
    if normalize_name(name) in (types := snapshot.vocabulary.types):
        return _PageType(*types[normalize_name(name)])
    used_types = {
        get_lexical_form(o) for _, _, o in snapshot.by_predicate[expand_curie("kg:typeName")]
    }
    if to_kebab_case(name) not in used_types:
        known_types = sorted({type_name for _, type_name in types.values()} | used_types)
        hint = (
            format_suggestions(find_close_matches(name, known_types))
            or f" Use one of {', '.join(known_types)}."
        )
        raise UsageError(f"There is no type `{name}`.{hint}")
    return _PageType(None, to_kebab_case(name))


def _format_edges(snapshot: Snapshot, draft: PageDraft, path: str) -> dict[str, object]:
    """Return the edges of `draft` by key, as links from `path`. `up` has a default."""
    default_parents = [find_special_page(snapshot, kind) for kind in ("home", "index", "readme")]
    if normalize_name(draft.type) == "idea" and "Ideas.md" in snapshot.by_path:
        default_parents.insert(0, "Ideas.md")
    targets = {"up": [*filter(None, default_parents)][:1]}
    for name, pages in draft.edges.items():
        key = snapshot.vocabulary.keys.get(normalize_name(name))
        if key is None or not key.is_edge:
            raise UsageError(f"`{name}` is not an edge key, such as `up` or `requires`.")
        if pages:
            targets[key.name] = [snapshot.lookup.find_file(page).path for page in pages]
    return {
        key: [format_edge_value(snapshot.resolver, path, target) for target in dict.fromkeys(paths)]
        for key, paths in targets.items()
    }


def create_page(
    config: Config, draft: PageDraft, today: datetime.date, write: bool
) -> list[Change]:
    """Create the page for `draft`, first in the result, with backlinks, index and log entries."""
    edges = {
        key: [value] if isinstance(value, str) else value for key, value in draft.edges.items()
    }
    entry = NewLogEntry(today, "create", draft.title)

    def plan_changes(snapshot: Snapshot) -> list[Change]:
        change = plan_new_page(snapshot, draft._replace(edges=edges), today)
        return plan_bookkeeping(snapshot, change, entry)

    return run_edit(config, plan_changes, write=write)
