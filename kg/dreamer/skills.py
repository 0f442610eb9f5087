"""The names and descriptions of agent skills, read from `SKILL.md` files."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kg.config import Config
from kg.errors import ConfigError
from kg.pages.frontmatter import read_frontmatter
from kg.pages.records import Scalar
from kg.utils.git_tracking import reject_escaping_symlink
from kg.utils.normalization import normalize_key
from kg.utils.optional_files import read_optional_text

_MAX_BODY_CHARACTERS = 500  # Of a skill without a description.


class Skill(NamedTuple):
    name: str
    description: str
    path: str  # Relative to the wiki root.
    line: int  # Of the description.


def load_skills(config: Config) -> Iterator[Skill]:
    """Yield the skills in the directories of `config.skills`, skipping unreadable files."""
    for directory in config.skills:
        if not directory.is_dir():
            raise ConfigError(f"kg.toml: `skills` contains {directory}, which is not a directory.")
        # Skills are often installed as symlinks, which `**` does not follow.
        for file in sorted({*directory.rglob("SKILL.md"), *directory.glob("*/SKILL.md")}):
            reject_escaping_symlink(file, directory, "Untrack the symlink.")
            if (text := read_optional_text(file)) is not None:
                yield _parse_skill(config.root, file, text)


def _parse_skill(root: Path, file: Path, text: str) -> Skill:
    # Only kg's reader has positions, and recovers values such as `description: Use when: x`.
    header = read_frontmatter(text)
    scalars = {
        normalize_key(entry.key): value
        for entry in header.entries
        for value in entry.values
        if type(value) is Scalar
    }
    fields = {key: scalar.text for key, scalar in scalars.items()}
    if not header.problems:
        fields |= _load_string_fields(text)
    description = fields.get("description", text[header.end :][:_MAX_BODY_CHARACTERS])
    offset = scalars["description"].offset if "description" in scalars else header.end
    return Skill(
        name=fields.get("name", file.parent.name),
        description=" ".join(description.split()),
        path=Path(os.path.relpath(file, root)).as_posix(),
        line=text.count("\n", 0, offset) + 1,
    )


def _load_string_fields(text: str) -> dict[str, str]:
    """Return the nonblank strings in the frontmatter of `text`, or none if it cannot be loaded."""
    import frontmatter
    import yaml

    try:
        metadata = frontmatter.loads(text).metadata
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
        # PyYAML raises built-in errors for a value that does not fit its tag, and `loads`
        # raises TypeError for a key that is not a string or is `content` or `handler`.
        return {}
    return {
        key: value for key, value in metadata.items() if isinstance(value, str) and value.strip()
    }
