"""Setting up an agent: rules, commands, the MCP entry and a start-up hook, all from policy.md."""

import json
import re
import shlex
from collections.abc import Callable, Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from kg.edit.change import Change, EditablePage
from kg.edit.frontmatter_writer import render_document
from kg.errors import EditError, UsageError
from kg.utils.files import read_text

_POLICY_MARKER = "<!-- kg:policy -->"
_OPERATION = re.compile(r"^## (\w+)\n\n(.*)\n\n((?:.+\n)+)", re.MULTILINE)


class _Operation(NamedTuple):
    """A section of policy.md that becomes a command or skill."""

    name: str
    description: str
    steps: str


def find_project_root(root: Path, working_directory: Path) -> Path:
    """Return the directory that an agent starts in: the repository of `root`, or else `root`."""
    candidates = [
        *([working_directory] if root.is_relative_to(working_directory) else []),
        root,
        *root.parents,
    ]
    return next(
        (path for path in candidates if (path / ".git").exists() and path != Path.home()), root
    )


class AgentSetup:
    """Plans the agent files in `project` for the wiki `name` at `root`."""

    def __init__(self, project: Path, root: Path, name: str) -> None:
        self.project = project
        self.wiki = root.relative_to(project).as_posix()
        self.wiki_option = f" --wiki {shlex.quote(self.wiki)}"
        template = read_text(Path(__file__).with_name("policy.md"))
        self.policy = template.format(
            wiki=self.wiki, schema=f"SCHEMA_{name}.md", option=self.wiki_option
        )

    def plan_changes(self, agent: str) -> list[Change]:
        """Return the changes that add the missing files and settings for `agent`."""
        planners = {
            "claude": self._plan_claude_files,
            "cursor": self._plan_cursor_files,
            "agents": self._plan_generic_files,
        }
        if agent not in planners:
            raise UsageError(f"The agent must be one of {', '.join(planners)}, not `{agent}`.")
        return [change for change in planners[agent]() if change.after != change.before]

    def _plan_claude_files(self) -> Iterator[Change]:
        command = f'cd "$CLAUDE_PROJECT_DIR" && kg brief{self.wiki_option}'
        yield self._plan_new_file(".claude/rules/wiki.md", self.policy)
        for operation in self._parse_operations():
            text = render_document(
                {"description": operation.description}, f"{operation.steps}\n$ARGUMENTS"
            )
            yield self._plan_new_file(f".claude/commands/kg-{operation.name}.md", text)
        yield self._plan_mcp_entry(".mcp.json", self.wiki)
        hook = {"hooks": [{"type": "command", "command": command}]}
        yield self._plan_json_update(
            ".claude/settings.json", lambda settings: _add_hook(settings, "SessionStart", hook)
        )

    def _plan_cursor_files(self) -> Iterator[Change]:
        yield self._plan_new_file(
            ".cursor/rules/wiki.mdc", render_document({"alwaysApply": True}, self.policy)
        )
        for operation in self._parse_operations():
            yield self._plan_new_file(
                f".cursor/commands/kg-{operation.name}.md",
                f"{operation.description}\n\n{operation.steps}",
            )
        yield self._plan_mcp_entry(".cursor/mcp.json", f"${{workspaceFolder}}/{self.wiki}")

        def update_settings(settings: dict[str, Any]) -> None:
            settings.setdefault("version", 1)
            _add_hook(
                settings, "sessionStart", {"command": f"kg brief{self.wiki_option} --format cursor"}
            )

        yield self._plan_json_update(".cursor/hooks.json", update_settings)

    def _plan_generic_files(self) -> Iterator[Change]:
        """Plan AGENTS.md and skills. There is no hook: the policy's first lines replace it."""
        source = EditablePage.read_or_new(self.project, "AGENTS.md")
        if _POLICY_MARKER not in source.text:
            yield source.plan_append(f"{_POLICY_MARKER}\n{self.policy.rstrip()}")
        for operation in self._parse_operations():
            fields = {"name": f"kg-{operation.name}", "description": operation.description}
            text = render_document(fields, operation.steps)
            yield self._plan_new_file(f".agents/skills/kg-{operation.name}/SKILL.md", text)
        yield self._plan_mcp_entry(".mcp.json", self.wiki)

    def _parse_operations(self) -> list[_Operation]:
        return [
            _Operation(name.lower(), description, steps)
            for name, description, steps in _OPERATION.findall(self.policy)
        ]

    def _plan_new_file(self, path: str, text: str) -> Change:
        return Change(path, "", "" if (self.project / path).exists() else text, is_new=True)

    def _plan_mcp_entry(self, path: str, wiki: str) -> Change:
        entry = {"command": "kg", "args": ["mcp", "--wiki", wiki]}
        return self._plan_json_update(
            path, lambda settings: settings.setdefault("mcpServers", {}).setdefault("kg", entry)
        )

    def _plan_json_update(
        self, path: str, update_settings: Callable[[dict[str, Any]], object]
    ) -> Change:
        """Return the change that `update_settings` makes to the JSON file at `path`."""
        source = EditablePage.read_or_new(self.project, path)
        try:
            old_settings = json.loads(source.text.strip() or "{}")
            settings = deepcopy(old_settings)
            update_settings(settings)
        except (ValueError, AttributeError, TypeError) as error:
            raise EditError(f"Cannot update {path}, so no file was written: {error}") from error
        if settings == old_settings:
            return source.plan_splices(())
        return source.plan_replacement(json.dumps(settings, indent=2, ensure_ascii=False) + "\n")


def _add_hook(settings: dict[str, Any], event: str, hook: object) -> None:
    hooks = settings.setdefault("hooks", {}).setdefault(event, [])
    if "kg brief" not in json.dumps(hooks):
        hooks.append(hook)
