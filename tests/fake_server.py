"""A local mock of a model's endpoint, or any other server."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        key = self.headers.get("Authorization")
        self.server.requests.append(
            SimpleNamespace(key=key, path=self.path, body=body and json.loads(body))
        )
        reply, status, kind = self.server.replies.pop(0), 200, "application/json"
        if callable(reply):
            reply = reply()
        if isinstance(reply, int):
            reply, status = {"error": {"message": f"refused {key}"}}, reply
        if isinstance(reply, str):
            reply = {"choices": [{"message": {"role": "assistant", "content": reply}}]}
        if isinstance(reply, bytes):
            kind = "text/html; charset=utf-8"
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def fake_server():
    """Each of `replies` is a model's text, a status, a JSON object, or the bytes of a web page.

    It can also be a function that returns one of these, which is called during the request.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.replies, server.requests = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
