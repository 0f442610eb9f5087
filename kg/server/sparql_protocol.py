"""`/sparql`: the query operation of the SPARQL 1.1 Protocol."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple
from urllib.parse import parse_qs

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from kg.errors import KgError
from kg.rdf.query_library import parse_query
from kg.wiki import Wiki

_MAX_BODY_BYTES = 2**20
_READ_ONLY_MESSAGE = "This endpoint is read-only. To change the graph, edit a page."


class NotAcceptableError(KgError):
    """The client accepts none of the media types available for the result."""


class _Preference(NamedTuple):
    """The rank of a media range in an Accept header. Greater is preferred."""

    quality: float
    negated_index: int


async def read_body(request: Request) -> bytes:
    """Return the body of `request`. Raise HTTP 413 if it exceeds the size limit."""
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _MAX_BODY_BYTES:
            raise HTTPException(413, "The request body must be at most 1 MB.")
    return body


async def handle_sparql(request: Request) -> Response:
    """Run the query in `request`, and return the result in the negotiated media type."""
    try:
        parameters = await _read_parameters(request)
    except UnicodeDecodeError as error:
        raise HTTPException(400, "The request is not UTF-8.") from error
    if "update" in parameters:
        raise HTTPException(403, _READ_ONLY_MESSAGE)
    if len(parameters.get("query", ())) != 1:
        raise HTTPException(400, "The request must have exactly one `query` parameter.")
    state = request.app.state
    accept = ",".join(request.headers.getlist("accept"))
    default_graphs = parameters.get("default-graph-uri", [])
    named_graphs = parameters.get("named-graph-uri", [])
    media_type, body = await state.workers.run_query(
        partial(
            _prepare_query, state.wiki, parameters["query"][0], accept, default_graphs, named_graphs
        )
    )
    return Response(body, headers={"vary": "Accept"}, media_type=media_type)


async def _read_parameters(request: Request) -> dict[str, list[str]]:
    parameters = parse_qs(request.scope["query_string"].decode(), errors="strict")
    if request.method != "POST":
        return parameters
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == "application/x-www-form-urlencoded":
        body_parameters = parse_qs((await read_body(request)).decode(), errors="strict")
    elif media_type in ("application/sparql-query", "application/sparql-update"):
        body_parameters = {media_type.partition("-")[2]: [(await read_body(request)).decode()]}
    else:
        raise HTTPException(
            415,
            "Content-Type must be application/x-www-form-urlencoded or application/sparql-query.",
        )
    return {
        name: parameters.get(name, []) + body_parameters.get(name, [])
        for name in parameters | body_parameters
    }


def _prepare_query(
    wiki: Wiki, text: str, accept: str, default_graphs: list[str], named_graphs: list[str]
) -> Callable[[], tuple[str, bytes]]:
    """Return a function that runs the query `text` and returns the media type and the body."""
    prepared = wiki.prepare(parse_query(text), dated=bool(default_graphs or named_graphs))
    negotiate = partial(negotiate_media_type, accept)
    return partial(prepared.serialize, negotiate, default_graphs, named_graphs)


def negotiate_media_type(accept: str, media_types: Sequence[str]) -> str:
    """Return the one of `media_types` that the Accept header `accept` prefers.

    The most specific media range that matches a type sets its quality.
    """
    preferences = {}
    for index, entry in enumerate((accept.strip() or "*/*").lower().split(",")):
        match = re.search(r";\s*q\s*=\s*(\d(?:\.\d*)?)", entry)
        quality = float(match[1]) if match else 1
        preferences[entry.partition(";")[0].strip()] = _Preference(quality, -index)

    def get_preference(media_type: str) -> _Preference:
        for media_range in (media_type, f"{media_type.partition('/')[0]}/*", "*/*"):
            if media_range in preferences:
                return preferences[media_range]
        return _Preference(0, 0)

    best_type = max(media_types, key=get_preference)
    if not get_preference(best_type).quality:
        raise NotAcceptableError(f"The Accept header must allow one of {', '.join(media_types)}.")
    return best_type
