"""Detection of the editors whose link resolution differs from the default."""

from typing import NamedTuple

from kg.pages.discovery import Listing


class Editors(NamedTuple):
    """The editors that have their settings at the wiki root."""

    obsidian: bool  # A file at the root takes precedence over a sibling.
    logseq: bool  # An alias or a title is an exact link target.


def detect_editors(listing: Listing) -> Editors:
    """Return the editors whose settings are in `listing`."""
    return Editors(
        obsidian=".obsidian" in listing.directories, logseq="logseq/config.edn" in listing.files
    )
