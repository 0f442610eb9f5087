"""Real SPARQL servers, each as a process of its own."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ROW_LIMIT = 300


def _find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def _run_server(command, port, directory):
    with subprocess.Popen(command, cwd=directory, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def run_oxigraph(directory):
    port = _find_free_port()
    program = Path(sys.executable).with_name("oxigraph")
    return _run_server([program, "serve", "--bind", f"127.0.0.1:{port}"], port, directory)


@contextmanager
def run_virtuoso(program, directory):
    """Run Virtuoso with its default password, `dba` for the user `dba`."""
    port = _find_free_port()
    (directory / "virtuoso.ini").write_text(
        f"[Parameters]\nServerPort = 127.0.0.1:{_find_free_port()}\nDisableUnixSocket = 1\n"
        f"NumberOfBuffers = 20000\n[HTTPServer]\nServerPort = 127.0.0.1:{port}\n"
        f"[SPARQL]\nResultSetMaxRows = {ROW_LIMIT}\n"
    )
    with _run_server([program, "+foreground"], port, directory) as url:
        yield f"{url}/sparql-auth"
