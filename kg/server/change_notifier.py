"""Notifying open explorers of file changes. Query results do not depend on this."""

import logging
import os
from pathlib import Path

import anyio
import watchfiles

_LONG_POLL_TIMEOUT_SECONDS = 25


class ChangeNotifier:
    """A random version token that is replaced on every file change, for long polling."""

    def __init__(self) -> None:
        self._start_version()

    async def watch_directory(self, root: Path) -> None:
        """Notify the waiting clients whenever a file under `root` changes."""
        changes = watchfiles.awatch(root, debounce=200, step=30, ignore_permission_denied=True)
        try:
            async for _ in changes:
                self.notify_clients()
        except (OSError, RuntimeError) as error:
            logging.getLogger("kg").warning("Open views will not refresh automatically: %s", error)

    def notify_clients(self) -> None:
        """Wake the waiting clients, and start a new version."""
        self._changed.set()
        self._start_version()

    async def wait_for_change(self, known_version: str | None) -> str:
        """Return the current version once it differs from `known_version`, or on timeout."""
        if known_version == self._version:
            with anyio.move_on_after(_LONG_POLL_TIMEOUT_SECONDS):
                await self._changed.wait()
        return self._version

    def _start_version(self) -> None:
        self._version = os.urandom(4).hex()
        self._changed = anyio.Event()
