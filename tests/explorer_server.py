"""`kg serve` as a process of its own."""

import os
import subprocess
import sys
from contextlib import contextmanager

from helpers import TODAY


@contextmanager
def run_explorer(root, *options, **environment):
    command = [sys.executable, "-m", "kg", "serve", "--wiki", root, "--port", "0", *options]
    environment = os.environ | {"KG_CACHE_DIR": str(root.parent / "cache")} | environment
    with subprocess.Popen(
        [*command, "--today", str(TODAY)], env=environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stderr.readline().split()[-1].rstrip("/")
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()
