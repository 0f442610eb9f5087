"""Running tasks in worker processes, because only a kill can interrupt Oxigraph."""

import signal
import sys
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import anyio
from anyio import to_process

from kg.errors import KgError

T = TypeVar("T")
DEFAULT_TIMEOUT_SECONDS = 30
_MAX_QUERY_MEMORY_BYTES = 4 * 2**30
_MAX_CONCURRENT_TASKS = 4
_MAX_CONCURRENT_QUERIES = 8


class ResourceLimitError(KgError):
    """A task exceeded its time or memory limit."""


class WorkerPool:
    """Worker processes. Queries have a separate limit, so slow ones cannot starve other tasks."""

    def __init__(self, timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS) -> None:
        self._timeout_seconds = timeout_seconds
        self._task_limiter = anyio.CapacityLimiter(_MAX_CONCURRENT_TASKS)
        self._query_limiter = anyio.CapacityLimiter(_MAX_CONCURRENT_QUERIES)

    async def run_read(self, task: Callable[[], T]) -> T:
        """Run `task` in a worker, which is killed if the caller is cancelled."""
        async with self._task_limiter:
            return await _run_in_worker(task)

    async def run_write(self, task: Callable[[], T]) -> T:
        """Run `task` in a worker to completion, even if the caller is cancelled."""
        async with self._task_limiter:
            return await _run_in_worker(task, cancellable=False)

    async def run_query(self, prepare: Callable[[], Callable[[], T]]) -> T:
        """Run the task that `prepare` returns. The timeout excludes `prepare`'s cache update."""
        async with self._query_limiter:
            task = await _run_in_worker(prepare)
            with anyio.move_on_after(self._timeout_seconds):
                return await _run_in_worker(partial(_run_with_limits, task, self._timeout_seconds))
        raise ResourceLimitError(
            f"The query was stopped after {self._timeout_seconds:g} s. Narrow it."
        )


async def _run_in_worker(task: Callable[[], T], cancellable: bool = True) -> T:
    try:
        limiter = anyio.CapacityLimiter(1)
        return await to_process.run_sync(task, cancellable=cancellable, limiter=limiter)
    except (anyio.BrokenWorkerProcess, MemoryError) as error:
        raise ResourceLimitError(
            "The request is too deeply nested or needs too much memory. Narrow it."
        ) from error


def _run_with_limits(task: Callable[[], T], timeout_seconds: float) -> T:
    """Run `task` under OS memory and time limits, which apply even if the server is killed."""
    if sys.platform != "linux":
        return task()
    import resource

    original_limits = resource.getrlimit(resource.RLIMIT_DATA)
    memory_limit = min(
        limit
        for limit in (_MAX_QUERY_MEMORY_BYTES, *original_limits)
        if limit != resource.RLIM_INFINITY
    )
    resource.setrlimit(resource.RLIMIT_DATA, (memory_limit, original_limits[1]))
    signal.alarm(int(timeout_seconds) + 5)
    try:
        return task()
    finally:
        signal.alarm(0)
        resource.setrlimit(resource.RLIMIT_DATA, original_limits)
