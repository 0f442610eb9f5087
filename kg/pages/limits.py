"""Size limits for a page and its frontmatter."""

MAX_PAGE_BYTES = 32 * 2**20
MAX_FRONTMATTER_BYTES = 2**20
MAX_NESTING_DEPTH = 64
MAX_VALUE_COUNT = 100_000


class LimitError(Exception):
    """Part of a page exceeds a limit. The message names the limit."""


def check_depth(depth: int) -> None:
    """Raise LimitError if `depth` exceeds `MAX_NESTING_DEPTH`."""
    if depth > MAX_NESTING_DEPTH:
        raise LimitError(f"exceeds the nesting limit of {MAX_NESTING_DEPTH} levels")


class ValueBudget:
    """Counts a page's values as aliases are expanded."""

    def __init__(self) -> None:
        self.value_count = 0
        self.character_count = 0

    def count_value(self, text: str = "") -> None:
        """Count one value and the characters of its `text`. Raise LimitError above a limit."""
        self.value_count += 1
        self.character_count += len(text)
        if self.value_count > MAX_VALUE_COUNT:
            raise LimitError(f"exceeds the limit of {MAX_VALUE_COUNT:,} values")
        if self.character_count > MAX_PAGE_BYTES:
            raise LimitError("expands beyond the limit of 32 MB for a page")
