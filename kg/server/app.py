"""The web application: its routes and error responses."""

import json
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

import anyio
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from kg.errors import KgError, QueryError, UsageError
from kg.server import views
from kg.server.change_notifier import ChangeNotifier
from kg.server.guard import AccessGuard
from kg.server.sparql_protocol import NotAcceptableError, handle_sparql, read_body
from kg.server.workers import DEFAULT_TIMEOUT_SECONDS, ResourceLimitError, WorkerPool
from kg.utils.tables import to_printable_json
from kg.views.page_html import IMAGE_EXTENSIONS
from kg.wiki import Wiki

_STATIC_DIRECTORY = Path(__file__).parent / "static"
_EXPLORER_ROUTES = (
    "/",
    "/page/{_:path}",
    "/search",
    "/graph",
    "/queries",
    "/queries/{_}",
    "/ideas",
)
_STATUS_BY_ERROR_TYPE: dict[type, int] = {
    QueryError: 400,
    UsageError: 400,
    NotAcceptableError: 406,
    ResourceLimitError: 503,
}
_TEXT_EXTENSIONS = (
    ".md",
    ".txt",
    ".csv",
    ".tsv",
    ".json",
    ".html",
    ".htm",
    ".xml",
    ".yaml",
    ".js",
    ".py",
)


def create_app(
    wiki: Wiki, token: str | None = None, timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS
) -> Starlette:
    """Return the app for `wiki`. It requires `token`, if set, and limits each query's duration."""
    app = Starlette(
        routes=[
            Route("/sparql", handle_sparql, methods=["GET", "POST"]),
            Route("/api/changes", _handle_changes),
            Route("/api/findings", _handle_findings),
            Route("/api/query", _handle_query, methods=["POST"]),
            Route("/api/{view}", _handle_view),
            Route("/file/{path:path}", _handle_file),
            Mount("/static", StaticFiles(directory=_STATIC_DIRECTORY)),
            *(Route(route, _handle_explorer) for route in _EXPLORER_ROUTES),
        ],
        middleware=[Middleware(AccessGuard, token=token)],
        exception_handlers={KgError: _handle_error},
        lifespan=_run_background_tasks,
    )
    app.state.wiki = wiki
    app.state.workers = WorkerPool(timeout_seconds)
    app.state.notifier = ChangeNotifier()
    app.state.lint_lock = anyio.Lock()
    app.state.lint_cache_key = None
    app.state.lint_report = None
    return app


@asynccontextmanager
async def _run_background_tasks(app: Starlette) -> AsyncIterator[None]:
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(app.state.notifier.watch_directory, app.state.wiki.root)
        tasks.start_soon(_warm_cache, app)
        yield
        tasks.cancel_scope.cancel()


async def _warm_cache(app: Starlette) -> None:
    with suppress(KgError):  # The first request reports the error.
        await app.state.workers.run_read(app.state.wiki.revision)


def _create_json_response(value: object) -> Response:
    return Response(to_printable_json(value), media_type="application/json")


async def _handle_error(request: Request, error: Exception) -> Response:
    if request.url.path.startswith("/api/"):
        return _create_json_response(
            {"error": str(error)}
        )  # Status 200: the explorer displays the message.
    return PlainTextResponse(f"{error}\n", _STATUS_BY_ERROR_TYPE.get(type(error), 500))


async def _handle_explorer(_: Request) -> Response:
    return FileResponse(_STATIC_DIRECTORY / "index.html")


async def _handle_view(request: Request) -> Response:
    if (view := views.VIEWS.get(request.path_params["view"])) is None:
        raise HTTPException(404)
    state = request.app.state
    return _create_json_response(
        await state.workers.run_read(partial(view, state.wiki, dict(request.query_params)))
    )


async def _handle_query(request: Request) -> Response:
    try:
        payload = json.loads(await read_body(request))
        name = str(payload.get("name") or "")
        text = str(payload.get("text") or "")
        output_format = str(payload.get("format") or "")
        values = {key: str(value) for key, value in payload.get("values", {}).items()}
    except (ValueError, AttributeError, RecursionError) as error:
        raise HTTPException(400, "The request body must be a JSON object.") from error
    state = request.app.state
    prepare_query = partial(views.prepare_query, state.wiki, name, text, values, output_format)
    return _create_json_response(await state.workers.run_query(prepare_query))


async def _handle_findings(request: Request) -> Response:
    state = request.app.state
    async with state.lint_lock:
        key = await state.workers.run_read(partial(views.get_lint_cache_key, state.wiki))
        if key != state.lint_cache_key:
            state.lint_report = await state.workers.run_read(partial(views.LintReport, state.wiki))
            state.lint_cache_key = key
    return _create_json_response(state.lint_report.get_view(request.query_params))


async def _handle_changes(request: Request) -> Response:
    state = request.app.state
    version = await state.notifier.wait_for_change(request.query_params.get("after"))
    return _create_json_response(
        {"mark": version, "name": state.wiki.root.name, "today": state.wiki.today}
    )


async def _handle_file(request: Request) -> Response:
    state = request.app.state
    with suppress(UsageError):
        file = await state.workers.run_read(
            partial(state.wiki.attachment, request.path_params["path"])
        )
        extension = file.suffix.lower()
        media_type = mimetypes.guess_type(file.name)[0] if extension in IMAGE_EXTENSIONS else None
        media_type = media_type or (
            "text/plain" if extension in _TEXT_EXTENSIONS else "application/octet-stream"
        )
        # An SVG may contain scripts.
        policy = "sandbox; default-src 'none'; style-src 'unsafe-inline'"
        return FileResponse(
            file, media_type=media_type, headers={"content-security-policy": policy}
        )
    raise HTTPException(404)
