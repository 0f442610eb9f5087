"""Starting the server."""

import socket
from collections.abc import Callable

import uvicorn

from kg.errors import UsageError
from kg.server.app import create_app
from kg.server.guard import is_loopback
from kg.wiki import Wiki

_MIN_TOKEN_CHARACTERS = 16


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.config.app.state.notifier.notify_clients()  # type: ignore[union-attr]
        await super().shutdown(sockets)


def run_server(
    wiki: Wiki,
    host: str,
    port: int,
    token: str | None,
    timeout_seconds: float,
    on_ready: Callable[[str], None],
) -> None:
    """Serve `wiki` on `host` and `port` until interrupted. Pass the base URL to `on_ready`.

    `token` is required unless `host` is loopback. `timeout_seconds` limits each query.
    """
    if not is_loopback(host) and len(token or "") < _MIN_TOKEN_CHARACTERS:
        raise UsageError(
            f"To listen on {host or 'all addresses'}, set KG_TOKEN to a secret of "
            f"{_MIN_TOKEN_CHARACTERS} or more characters."
        )
    is_ipv6 = ":" in host
    family = socket.AF_INET6 if is_ipv6 else socket.AF_INET
    url_host = f"[{host}]" if is_ipv6 else host
    try:
        listener = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        raise UsageError(
            f"Cannot listen on {url_host}:{port}: {error.strerror}. Try --port."
        ) from error
    # Without TCP_NODELAY, each response body waits 40 ms for the ACK of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    app = create_app(wiki, token, timeout_seconds)
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1, ws="none")
    on_ready(f"http://{url_host}:{listener.getsockname()[1]}")
    _Server(config).run([listener])
