"""Half-open ranges of text offsets."""

from bisect import bisect_right

Span = tuple[int, int]


def merge_spans(spans: list[Span]) -> list[Span]:
    """Return `spans` sorted, with overlapping ones merged."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def is_in_spans(spans: list[Span], offset: int) -> bool:
    """Return whether one of the sorted, disjoint `spans` contains `offset`."""
    index = bisect_right(spans, (offset + 1, 0))
    return index > 0 and offset < spans[index - 1][1]
