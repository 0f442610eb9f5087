"""Process and thread pools. With one CPU or few items, work runs in the calling process."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, TypeVar

from kg.errors import KgError

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from multiprocessing.connection import Connection

Item = TypeVar("Item")
Output = TypeVar("Output")
WorkerGenerator = Generator[Any, Any, None]
_MIN_ITEMS_PER_WORKER = 250  # Fewer items do not offset the cost of a process.
_MAX_WORKER_COUNT = 16  # With more workers, the parent process is the bottleneck.


def get_cpu_count() -> int:
    """Return the number of usable CPUs, at most `_MAX_WORKER_COUNT`."""
    return min(
        len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1,
        _MAX_WORKER_COUNT,
    )


def parallel_map(function: Callable[[Item], Output], items: Sequence[Item]) -> list[Output]:
    """Apply `function` to `items` in worker processes, and return the results in order."""

    def map_shard(shard: Sequence[Item]) -> WorkerGenerator:
        yield [*map(function, shard)]

    with start_worker_pool(map_shard, items) as run_step:
        return interleave_shards(run_step(None))


def interleave_shards(shards: list[list[Output]]) -> list[Output]:
    """Merge the round-robin `shards` back into the order of the original items."""
    return [result for row in zip_longest(*shards) for result in row][: sum(map(len, shards))]


@contextmanager
def start_worker_pool(
    job: Callable[[Sequence[Item]], WorkerGenerator], items: Sequence[Item]
) -> Iterator[Callable[[object], list[Any]]]:
    """Run the generator function `job` on each shard of `items`, and yield a step function.

    A step sends one message to every generator and returns the values that they yield. Workers are
    forked, so they start immediately and no arguments are pickled. Forking is safe only on Linux,
    in a process without other threads.
    """
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    worker_count = (
        max(1, min(get_cpu_count(), len(items) // _MIN_ITEMS_PER_WORKER)) if can_fork else 1
    )
    local_generator, *worker_generators = (
        job(items[index::worker_count]) for index in range(worker_count)
    )
    with ExitStack() as stack:
        connections: list[Connection] = []
        for generator in worker_generators:
            connections.append(stack.enter_context(_fork_worker(generator, connections)))

        def run_step(message: object) -> list[Any]:
            for connection in connections:
                connection.send(message)
            return [local_generator.send(message), *map(_receive_result, connections)]

        yield run_step


@contextmanager
def _fork_worker(
    generator: WorkerGenerator, inherited_connections: "list[Connection]"
) -> "Iterator[Connection]":
    """Run `generator` in a child process, and yield the connection to it."""
    from multiprocessing.connection import Pipe

    parent_connection, child_connection = Pipe()
    if not (child_pid := os.fork()):
        try:
            # Close the inherited ends, so that the child gets EOF if the parent is killed.
            for connection in (parent_connection, *inherited_connections):
                connection.close()
            while True:
                child_connection.send((generator.send(child_connection.recv()), None))
        except Exception as error:  # noqa: BLE001  The parent raises it.
            child_connection.send((None, error))
        finally:
            os._exit(0)
    child_connection.close()
    try:
        yield parent_connection
    finally:
        parent_connection.close()
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(child_pid, 9)
            os.waitpid(child_pid, 0)


def _receive_result(connection: "Connection") -> Any:
    try:
        result, error = connection.recv()
    except (EOFError, OSError) as connection_error:
        raise KgError(
            "A worker process was killed, perhaps for lack of memory."
        ) from connection_error
    if error:
        raise error
    return result


@contextmanager
def start_thread_pool() -> "Iterator[Executor]":
    """Yield threads for work that releases the GIL, as Oxigraph and the SHACL engine do."""
    from concurrent.futures import ThreadPoolExecutor

    executor = ThreadPoolExecutor(2)
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def pause_garbage_collection() -> Iterator[None]:
    """Disable the collector. A build allocates millions of acyclic objects for it to scan."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
