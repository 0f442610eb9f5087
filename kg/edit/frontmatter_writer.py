"""Writing YAML frontmatter with python-frontmatter, in the style of the wiki's template."""

import json
import re
import sys
from collections.abc import Mapping

import frontmatter
import yaml

_PLAIN_TEXT = re.compile(r"[^\W\d_][\w -]*(?<! )")
_YAML_KEYWORD = re.compile("true|false|null|yes|no|on|off|y|n", re.IGNORECASE)


class _Dumper(yaml.SafeDumper):
    """A dumper that writes indented lists, empty values, double quotes and no aliases."""

    def ignore_aliases(self, _data: object) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        del indentless  # PyYAML sets it for a list that is the value of a key.
        super().increase_indent(flow, indentless=False)

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        """Escape only unprintable characters. PyYAML escapes emoji, but not invisible ones."""
        del split  # A value is never wrapped.
        escaped = "".join(
            character if character.isprintable() else f"\\U{ord(character):08x}"
            for character in json.dumps(text, ensure_ascii=False)
        )
        self.write_indicator(escaped, need_whitespace=True)


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    is_plain = _PLAIN_TEXT.fullmatch(text) and not _YAML_KEYWORD.fullmatch(text)
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=None if is_plain else '"')


def _represent_none(dumper: _Dumper, _value: None) -> yaml.ScalarNode:
    return dumper.represent_scalar("tag:yaml.org,2002:null", "")


_Dumper.add_representer(str, _represent_text)
_Dumper.add_multi_representer(str, _represent_text)  # Subclasses, such as a StrEnum.
_Dumper.add_representer(type(None), _represent_none)


def render_document(fields: Mapping[str, object], content: str) -> str:
    """Return `content` after a frontmatter block of `fields`, in order, with one final newline."""
    post = frontmatter.Post(content)
    post.metadata.update(fields)  # As keyword arguments, `content` and `handler` would collide.
    return frontmatter.dumps(post, Dumper=_Dumper, sort_keys=False, width=sys.maxsize) + "\n"
