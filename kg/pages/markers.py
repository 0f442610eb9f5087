"""A fast test for the markers of syntaxes that most pages do not use."""


def has_marker(text: str, marker: str) -> bool:
    """Return whether `text` contains `marker`."""
    # A search for one character is many times faster than a search for several.
    return marker[0] in text and marker in text
