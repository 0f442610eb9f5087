"""Creating the files of a new wiki. An existing file is kept or extended."""

import datetime
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from kg.config import Config, load_config
from kg.edit.change import Change, EditablePage, Splice, apply_changes
from kg.edit.index import plan_missing_index_entry
from kg.edit.log import NewLogEntry
from kg.edit.page_format import render_page
from kg.edit.transaction import lock_for_editing, run_edit
from kg.graph.vocabulary import load_vocabulary
from kg.pages.discovery import get_wiki_name, list_wiki_files
from kg.pages.names import find_template_names, get_stem, is_navigation
from kg.scaffold.agents import AgentSetup, find_project_root
from kg.scaffold.schema_pages import render_edge_types_page, render_schema_page

_DEFAULT_SETTINGS = """\
# Settings for kg. All are optional.
exclude = ["raw/"] # Sources can be linked to, but are no pages.
"""
_EXISTING_WIKI_SETTINGS = (
    'conventions = ["ideas"] # Add "template" to hold every page to the schema.\n'
)
_IDEAS_BODY = """\
What might be worth doing. Add one with `kg new "TITLE" --type idea`, rank them with `kg ideas`, and
look across them with `kg dream`. Daily notes go in `memory/YYYY-MM-DD.md`."""


def plan_scaffold(config: Config, today: datetime.date, has_ideas: bool) -> list[Change]:
    """Return the changes that add the template's missing files, with ideas if `has_ideas`."""
    pages = list_wiki_files(config).pages
    name = get_wiki_name(config.root)
    root_stems = {get_stem(path).lower(): get_stem(path) for path in pages if "/" not in path}
    # An existing index or log is used instead of the template's.
    index, log = (
        root_stems.get(f"{kind}_{name}".lower()) or root_stems.get(kind, f"{kind}_{name}")
        for kind in ("index", "log")
    )
    changes = [
        Change(path, "", text, is_new=True)
        for path, text in _render_template_files(config, today, has_ideas, index, log)
        if not os.path.lexists(config.root / path)
    ]
    attributes = EditablePage.read_or_new(config.root, ".gitattributes")
    existing_rules = [line.split() for line in attributes.text.split("\n")]
    merge_rules = [f"{stem.replace(f'_{name}', '_*')}.md merge=union" for stem in (index, log)]
    if lines := [
        line for line in [*merge_rules, "raw/** -text"] if line.split() not in existing_rules
    ]:
        changes.append(attributes.plan_append("\n".join(lines)))
    has_existing_pages = not find_template_names(pages) and any(
        not is_navigation(path, frozenset()) for path in pages
    )
    return [*changes, *_plan_settings(config, has_ideas, has_existing_pages)]


def _render_template_files(
    config: Config, today: datetime.date, has_ideas: bool, index: str, log: str
) -> Iterator[tuple[str, str]]:
    """Yield the path and text of each template file. `index` and `log` are page names."""
    name = get_wiki_name(config.root)
    vocabulary = load_vocabulary(config)
    up = {"up": f"[[Home_{name}]]"}
    index_fields = {"type": "index", **up}
    reference_fields = {"type": "reference", **up}
    home = (
        f"The [index]({index}) lists every page, the [log]({log}) records each change, "
        f"and the [schema](SCHEMA_{name}) says how to write a page."
    )
    entries = f"- [Home](Home_{name})"
    if has_ideas:
        entries += "\n- [Ideas](Ideas)"
    first_log_entry = NewLogEntry(today, "create", "The wiki").to_markdown(config.root)
    redirect = f"<!-- redirect: GitHub opens a wiki at this file -->\nSee [Home](Home_{name}).\n"
    yield f"Home_{name}.md", render_page({"type": "index"}, name, home)
    yield "Home.md", redirect
    yield f"{index}.md", render_page(index_fields, "Index", entries)
    yield f"{log}.md", render_page(index_fields, "Log", first_log_entry)
    yield (
        "Edge-Types.md",
        render_page(reference_fields, "Edge types", render_edge_types_page(vocabulary)),
    )
    yield (
        f"SCHEMA_{name}.md",
        render_page(reference_fields, "Schema", render_schema_page(vocabulary, index, log)),
    )
    if has_ideas:
        yield "Ideas.md", render_page({"type": "moc", **up}, "Ideas", _IDEAS_BODY)
        yield from ((f"{directory}/.gitkeep", "") for directory in ("ideas", "memory"))


def _plan_settings(config: Config, has_ideas: bool, has_existing_pages: bool) -> Iterator[Change]:
    """Create or extend kg.toml, unless that would shadow one in a parent directory."""
    if config.file and config.file.parent != config.root:
        return
    source = EditablePage.read_or_new(config.root, "kg.toml")
    content = source.plan_splices(()).after if config.file else _DEFAULT_SETTINGS
    if has_existing_pages and config.conventions is None:
        splice = Splice(0, 0, _EXISTING_WIKI_SETTINGS)
        content = EditablePage("kg.toml", content).plan_splices([splice]).after
    if has_ideas:
        content = _add_ideas_settings(config, EditablePage("kg.toml", content)).after
    change = source.plan_replacement(content)
    if change.after != change.before:
        yield change


def _add_ideas_settings(config: Config, source: EditablePage) -> Change:
    """Add an `[ideas]` table to `source` and exclude `memory/`, unless it configures ideas."""
    if re.search(r"^\s*\[?ideas\b", source.text, re.MULTILINE):
        return source.plan_splices(())
    end = len(source.text)
    splices = [Splice(end, end, '\n[ideas]\nmemory = "memory"\n')]
    if match := re.search(r"^exclude *= *\[", source.text, re.MULTILINE):
        splices.append(Splice(match.end(), match.end(), '"memory/", '))
    elif not config.exclude:
        splices.append(Splice(0, 0, 'exclude = ["memory/"]\n'))
    return source.plan_splices(splices)


def initialize_wiki(
    config: Config, today: datetime.date, has_ideas: bool, agents: Sequence[str]
) -> list[Path]:
    """Write the template's files that the wiki lacks, and those of `agents`. Return their paths."""
    root = config.root
    project = find_project_root(root, Path.cwd().resolve())
    setup = AgentSetup(project, root, get_wiki_name(root))
    with lock_for_editing(config):
        agent_changes = {
            change.path: change for agent in agents for change in setup.plan_changes(agent)
        }
        wiki_changes = plan_scaffold(config, today, has_ideas)
        apply_changes(root, wiki_changes)
        apply_changes(project, [*agent_changes.values()])
    paths = [
        *(root / change.path for change in wiki_changes),
        *(project / path for path in agent_changes),
    ]
    if root / "Ideas.md" in paths:
        # The settings are read again, because kg.toml may have just been written.
        run_edit(
            load_config(root, root), lambda snapshot: plan_missing_index_entry(snapshot, "Ideas.md")
        )
    return paths
