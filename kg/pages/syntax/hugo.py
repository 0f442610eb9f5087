"""Hugo's `ref` and `relref` shortcodes."""

import re

from kg.pages.records import Link

_SHORTCODE = re.compile(
    r"""\{\{[<%]\s*+(?:rel)?ref(?P<arguments>\s(?:"[^"\n]*+"|`[^`\n]*+`|[^"`{}<>%])*+)[>%]\}\}"""
)
_ARGUMENT = re.compile(r"""(?:(\w++)\s*+=\s*+)?(?:"([^"]*+)"|`([^`]*+)`|([^\s"`]++))""")
# The braces keep a masked shortcode in an HTML attribute from being read as a path.
_PLACEHOLDER = re.compile(r"\{\{ref(\d{1,9})x*\}\}")


class Shortcodes:
    """The shortcodes of `source`, a text that starts at `base_offset` in its page."""

    def __init__(self, source: str, base_offset: int) -> None:
        self.links: list[Link] = []
        self._base_offset = base_offset
        self._used_indexes: set[int] = set()
        # A link destination cannot contain the spaces of a shortcode.
        self.masked_source = _SHORTCODE.sub(self._mask_shortcode, source)

    def _mask_shortcode(self, shortcode: re.Match[str]) -> str:
        placeholder = f"{{{{ref{len(self.links)}".ljust(len(shortcode[0]) - 2, "x") + "}}"
        for argument in _ARGUMENT.finditer(shortcode.string, *shortcode.span("arguments")):
            value_group = argument.lastindex or 0
            target = argument[value_group]
            if argument[1] in (None, "path") and target and len(placeholder) == len(shortcode[0]):
                start, end = (self._base_offset + offset for offset in shortcode.span())
                path_start = self._base_offset + argument.start(value_group)
                path_span = (path_start, path_start + len(target.partition("#")[0]))
                self.links.append(
                    Link("markdown", target, start, end, syntax="hugo", path_span=path_span)
                )
                return placeholder
        return shortcode[0]

    def resolve_placeholder(self, link: Link) -> Link:
        """Return `link` with the target of the shortcode that its destination starts with."""
        placeholder = _PLACEHOLDER.match(link.target)
        if not placeholder or (index := int(placeholder[1])) >= len(self.links):
            return link
        self._used_indexes.add(index)
        shortcode = self.links[index]
        _, separator, anchor = link.target.partition("#")
        return shortcode._replace(
            target=shortcode.target + separator + anchor, offset=link.offset, end=link.end
        )

    def list_unused_links(self) -> list[Link]:
        """Return the shortcodes that are not the destination of a Markdown link."""
        return [link for index, link in enumerate(self.links) if index not in self._used_indexes]
