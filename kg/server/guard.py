"""Access control, and the response headers that stop page content from running in a browser."""

import base64
import ipaddress
import secrets
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SECURITY_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-cache",
}
_DATA_PATH_PREFIXES = ("/sparql", "/api/", "/file/")


def is_loopback(host: str) -> bool:
    """Return whether `host` is `localhost` or a loopback IP address."""
    with suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host.lower() == "localhost"


class AccessGuard:
    """ASGI middleware that checks Host, Origin and the token, and adds the security headers."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app = app
        self.token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        rejection = self._check_request(scope) if scope["type"] == "http" else None
        await (rejection or self.app)(scope, receive, send_with_headers)

    def _check_request(self, scope: Scope) -> Response | None:
        """Return the error response for the request `scope`, or None if it is allowed."""
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        origin = headers.get("origin")
        hostname = host if host.endswith("]") else host.rpartition(":")[0] or host
        # Without a token, any other hostname may be DNS rebinding by a web page.
        if not (self.token or is_loopback(hostname)):
            return PlainTextResponse("The Host must be localhost or a loopback address.\n", 403)
        is_cross_site = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if origin not in (None, f"http://{host}", f"https://{host}") or (
            is_cross_site and scope["path"].startswith(_DATA_PATH_PREFIXES)
        ):
            return PlainTextResponse("Requests from other sites are refused.\n", 403)
        if self.token and not secrets.compare_digest(_parse_token(headers), self.token.encode()):
            challenge = {"www-authenticate": 'Basic realm="kg", charset="UTF-8"'}
            return PlainTextResponse(
                "Send the token as a Bearer token or a Basic password.\n", 401, challenge
            )
        return None


def _parse_token(headers: Headers) -> bytes:
    """Return the Basic password or the Bearer token in the Authorization header of `headers`."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.strip().encode("latin-1")
