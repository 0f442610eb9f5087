"""Rewriting a query for a server that stores several wikis and may truncate results."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from kg.errors import QueryError
from kg.query.parameters import SPARQL_TOKEN, bind_parameters

_QUERY_FORMS = ("SELECT", "ASK", "CONSTRUCT", "DESCRIBE")
_KEYWORDS_THAT_NEED_A_VARIABLE = ("BOUND", "AS", "GRAPH", "VALUES")


class _Token(NamedTuple):
    match: re.Match[str]
    depth: int  # The number of enclosing pairs of braces.


def _tokenize_query(text: str) -> Iterator[_Token]:
    """Yield the tokens of `text`, except comments."""
    depth = 0
    for match in SPARQL_TOKEN.finditer(text):
        if match[0] == "}":
            depth -= 1
        if not match[0].startswith("#"):
            yield _Token(match, depth)
        if match[0] == "{":
            depth += 1


def inline_parameters(text: str, bindings: Mapping[str, str]) -> str:
    """Substitute `bindings` for variables in `text` where that is equivalent, or else use VALUES.

    Virtuoso returns wrong rows for a property path or a date that is bound by VALUES.
    """
    pieces = []
    offset = 0
    previous_word = ""
    scopes = ["SELECT"]  # For each open brace: SELECT for a subquery, or else the preceding word.
    for token in _tokenize_query(text):
        match = token.match
        word = match[0].upper()
        if word == "{":
            scopes.append(previous_word)
        elif word == "}":
            scopes.pop()
        elif word == "SELECT":
            scopes[-1] = word if scopes[-1] != "MINUS" else "MINUS SELECT"
        elif match["variable"] and match[0][1:] in bindings:
            needs_variable = (
                scopes[-1] == "SELECT"
                or previous_word in _KEYWORDS_THAT_NEED_A_VARIABLE
                or any(scope.startswith("MINUS") for scope in scopes)
            )
            if not needs_variable:
                pieces += [text[offset : match.start()], f" {bindings[match[0][1:]]} "]
                offset = match.end()
        if match["word"] or match["brace"]:
            previous_word = word
        elif previous_word != "VALUES":  # VALUES applies to its whole variable list.
            previous_word = ""
    text = "".join([*pieces, text[offset:]])
    remaining = {token.match[0][1:] for token in _tokenize_query(text) if token.match["variable"]}
    selects_all = re.search(r"select\s+(?:\w+\s+)?\*", text, re.IGNORECASE)
    return bind_parameters(
        text, {name: term for name, term in bindings.items() if name in remaining or selects_all}
    )


def rewrite_same_term_tests(text: str) -> str:
    """Replace each `!sameTerm(?a, ?b)` in `text` with an equivalent expression.

    In Virtuoso, the subject of a quad is never `sameTerm` as its object.
    """
    pattern = rf"!sameTerm\((\?\w+),\s*(\?\w+)\)|{SPARQL_TOKEN.pattern}"
    replacement = r"(\1 != \2 || (isLiteral(\1) && !sameTerm(\1, \2)))"
    return re.sub(
        pattern,
        lambda match: match.expand(replacement) if match[1] else match[0],
        text,
        flags=SPARQL_TOKEN.flags,
    )


def expand_graph_patterns(text: str, get_graphs: Callable[[str], list[str]]) -> str:
    """Replace each `GRAPH name { … }` in `text` with a union over `get_graphs(name)`, if any."""
    tokens = list(_tokenize_query(text))
    pieces = []
    offset = 0
    for index, token in enumerate(tokens[:-2]):
        is_unexpanded_graph = token.match[0].upper() == "GRAPH" and token.match.start() >= offset
        if is_unexpanded_graph and (graphs := get_graphs(tokens[index + 1].match[0])):
            start = tokens[index + 2].match.start()
            end = next(
                later.match.end() for later in tokens[index + 3 :] if later.depth == token.depth
            )
            body = expand_graph_patterns(text[start:end], get_graphs)
            branches = [f"GRAPH {graph} {body}" for graph in graphs]
            union = (
                "{ { " + " } UNION { ".join(branches) + " } }" if len(branches) > 1 else branches[0]
            )
            pieces += [text[offset : token.match.start()], union]
            offset = end
    return "".join([*pieces, text[offset:]])


class QueryParts(NamedTuple):
    """A query, split so that its body can be nested in another query."""

    prologue: str
    body: str
    form: str
    is_ordered: bool
    is_distinct: bool

    def build_count_query(self) -> str:
        """Build a query that counts the rows of this one."""
        return f"{self.prologue}SELECT (COUNT(*) AS ?kg_rows) WHERE {{ {{ {self.body}\n}} }}"

    def build_page_query(self, columns: list[str], offset: int, limit: int) -> str:
        """Build a query that selects `columns` of `limit` rows, starting at `offset`."""
        variables = " ".join(f"?{column}" for column in columns)
        body = self.body
        # Sort in a subquery, because Virtuoso sorts only 10,000 rows under a LIMIT.
        if not self.is_ordered:
            body = f"SELECT {variables} WHERE {{ {{ {body}\n}} }} ORDER BY {variables}"
        modifiers = f"OFFSET {offset} LIMIT {limit}"
        return f"{self.prologue}SELECT {variables} WHERE {{ {{ {body}\n}} }} {modifiers}"


def split_query(text: str) -> QueryParts:
    """Split the valid query `text` into its prologue and body. Raise QueryError if it uses FROM."""
    top_level = [token.match for token in _tokenize_query(text) if token.depth == 0]
    words = [match[0].upper() for match in top_level]
    form_index = next(index for index, word in enumerate(words) if word in _QUERY_FORMS)
    if "FROM" in words:
        raise QueryError("FROM is not allowed on a server, where kg sets the dataset. Use GRAPH.")
    body_offset = top_level[form_index].start()
    return QueryParts(
        prologue=text[:body_offset],
        body=text[body_offset:],
        form=words[form_index],
        is_ordered="ORDER" in words,
        is_distinct=words[form_index + 1] == "DISTINCT",
    )
