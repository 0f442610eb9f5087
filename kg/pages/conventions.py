"""Detection of the template's conventions."""

from collections.abc import Iterable

from kg.config import Config
from kg.pages.names import find_template_names


def uses_template(config: Config, page_paths: Iterable[str]) -> bool:
    """Return whether `config` sets the template's conventions, or else `page_paths` imply them."""
    if config.conventions is not None:
        return "template" in config.conventions
    return bool(find_template_names(page_paths))
