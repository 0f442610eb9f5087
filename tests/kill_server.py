"""Runs kg commands in forked children that are killed before a chosen write.

It is a separate process because a child of one that has opened an Oxigraph store can deadlock.
Each input line is a JSON list of a directory, a write index and the command's arguments. Each
output line says whether the child was killed.
"""

import importlib
import itertools
import json
import os
import signal
import sys

_PRELOADED_MODULES = (
    *("cli.commands.mv", "cli.commands.lint", "cli.commands.promote", "edit.move", "edit.fix"),
    *("edit.transaction", "staging.promote", "lint.runner"),
)


def run_killed(directory, write_index, function):
    """Run `function` in a child that is killed before a write. Return whether it was killed."""
    counter = itertools.count()

    def kill_at_write(event, arguments):
        is_write = event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir") or (
            event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        )
        is_inside = is_write and str(arguments[0]).startswith(str(directory))
        if is_inside and next(counter) == write_index:
            os.kill(os.getpid(), signal.SIGKILL)

    if not (child := os.fork()):
        try:
            sys.stdout = sys.stderr
            sys.addaudithook(kill_at_write)
            function()
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def serve_requests():
    from functools import partial

    from kg.cli import cli

    for name in _PRELOADED_MODULES:
        importlib.import_module(f"kg.{name}")
    for line in sys.stdin:
        directory, write_index, arguments = json.loads(line)
        print(json.dumps(run_killed(directory, write_index, partial(cli, arguments))), flush=True)


if __name__ == "__main__":
    serve_requests()
