"""Whole-file reads and writes, with errors that name the file."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from kg.errors import EditError, FileError

_PACKAGE_DIRECTORY = Path(__file__).parent.parent
# ontology/, shapes/ and queries/ are inside the package in a wheel, and beside it in a checkout.
DATA_DIRECTORY = (
    _PACKAGE_DIRECTORY / "data"
    if (_PACKAGE_DIRECTORY / "data").is_dir()
    else _PACKAGE_DIRECTORY.parent
)


def read_text(path: Path) -> str:
    """Return the UTF-8 text of `path`, without a byte order mark. Raise FileError on failure."""
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise FileError(f"{path} is not UTF-8. Save it as UTF-8.") from error
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error


def write_atomically(path: Path, content: Iterable[str] | bytes) -> None:
    """Replace `path` with `content`, so that no reader or crash sees a partial file."""
    temporary_file = path.with_name(f".kg-{os.urandom(6).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary_file.open("xb") as file:
                if path.exists():
                    temporary_file.chmod(path.stat().st_mode)
                file.writelines(
                    [content] if isinstance(content, bytes) else map(str.encode, content)
                )
            temporary_file.replace(path)
        finally:
            temporary_file.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}.") from error


def resolve_write_path(root: Path, path: str) -> Path:
    """Return `root / path`. Raise EditError if `..` or a symlink redirects `path`."""
    resolved_path = Path(os.path.realpath(root / path))
    if resolved_path != root / path or not resolved_path.is_relative_to(root):
        raise EditError(
            f"Cannot write {path}: the path must be inside the wiki, without `..` or symlinks."
        )
    return resolved_path


def remove_file(path: Path) -> None:
    """Delete `path` if it exists."""
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"Cannot replace {path}: {error.strerror}.") from error


def dump_versioned_json(version: int, content: Mapping[str, object]) -> str:
    """Return `content` as JSON text whose `format` key is `version`."""
    return json.dumps({"format": version, **content}, indent=1) + "\n"


def read_versioned_json(file: Path, max_version: int) -> dict[str, Any]:
    """Parse `file`. Raise FileError if it is corrupt or its format exceeds `max_version`."""
    try:
        content: dict[str, Any] = json.loads(read_text(file))
        if content["format"] > max_version:
            raise FileError(f"A newer kg wrote {file}. Upgrade kg.")
    except (ValueError, KeyError, TypeError) as error:
        raise create_corrupt_file_error(file) from error
    return content


def create_corrupt_file_error(file: Path) -> FileError:
    """Return the error for a stored `file` that cannot be parsed."""
    return FileError(f"{file} is not as kg wrote it. Restore it, or delete it.")
