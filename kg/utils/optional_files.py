"""Read inputs whose failure must not stop a command: daily notes, skills and old reports."""

import logging
from pathlib import Path

from kg.errors import FileError
from kg.utils.files import read_text
from kg.utils.text import escape_control_characters


def read_optional_text(file: Path) -> str | None:
    """Return the text of `file`. If it is unreadable, log a warning and return None."""
    try:
        return read_text(file)
    except FileError as error:
        logging.getLogger("kg").warning(
            "%s The file was skipped.", escape_control_characters(str(error))
        )
        return None
