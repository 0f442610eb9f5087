"""Rows as an aligned text table, or as JSON."""

import datetime
import json
from typing import Any

from kg.utils.text import escape_control_characters

_MAX_COLUMN_WIDTH = 72  # In terminal cells. Longer values overflow their column.


def format_value(value: object) -> str:
    """Return `value` as cell text: lower-case booleans, ISO dates, and "" for None."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.date):
        return value.isoformat()
    return "" if value is None else str(value)


def is_number(value: object) -> bool:
    """Return whether `value` is an int or a float, but not a bool."""
    return type(value) in (int, float)


def _get_display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def format_text_table(column_names: list[str], rows: list[dict[str, Any]]) -> str:
    """Return `rows` as aligned columns under `column_names`. Numbers align right."""
    columns = []
    for name in column_names:
        values = [row[name] for row in rows]
        cells = [name, *(escape_control_characters(format_value(value)) for value in values)]
        width = min(max(map(_get_display_width, cells)), _MAX_COLUMN_WIDTH)
        cell_format = "{1}{0}" if values and all(map(is_number, values)) else "{0}{1}"
        cells.insert(1, "-" * width)
        columns.append(
            [cell_format.format(cell, " " * (width - _get_display_width(cell))) for cell in cells]
        )
    return "".join("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))


def format_json_array(rows: list[Any]) -> str:
    """Return `rows` as a JSON array with one element on each line."""
    lines = (to_printable_json(row) for row in rows)
    return "[" + ",\n ".join(lines) + "]\n"


def to_printable_json(value: object) -> str:
    """Serialize `value` as JSON, ASCII-escaped if it contains an unprintable character."""
    text = json.dumps(value, ensure_ascii=False, default=format_value)
    return text if text.isprintable() else json.dumps(value, default=format_value)
