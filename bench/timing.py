"""Timing whole processes, and printing medians, ratios and peak memory."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

KG_EXECUTABLE = str(Path(sys.executable).with_name("kg"))


class Sample(NamedTuple):
    seconds: float
    megabytes: float


class Step(NamedTuple):
    name: str
    run: Callable[[], Sample]
    baselines: Sequence[str] = ()  # The steps whose summed time this one is compared with.


def time_command(command: list[str], valid_statuses: tuple[int, ...] = (0, 1)) -> Sample:
    """Time `command`, and exit unless it ends with one of `valid_statuses`. kg's 1 is findings."""
    with tempfile.TemporaryFile() as error_file:
        start_time = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=error_file)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start_time
        process.returncode = os.waitstatus_to_exitcode(status)
        error_file.seek(0)
        stderr = error_file.read().decode(errors="replace")
    if process.returncode not in valid_statuses or "Traceback" in stderr:
        sys.exit(f"{shlex.join(command)} exited {process.returncode}:\n{stderr[-2000:]}")
    return Sample(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def measure_steps(steps: Iterable[Step], run_count: int) -> None:
    """Run `steps` in turn `run_count` times, and print a line for each."""
    steps = list(steps)
    samples: dict[str, list[Sample]] = {step.name: [] for step in steps}
    for _ in range(run_count):
        for step in steps:
            samples[step.name].append(step.run())
    medians = {name: statistics.median(s.seconds for s in runs) for name, runs in samples.items()}
    for step in steps:
        megabytes = max(sample.megabytes for sample in samples[step.name])
        line = f"  {step.name:<32}{medians[step.name]:8.3f} s{megabytes:7.0f} MB"
        if step.baselines and all(name in medians for name in step.baselines):
            ratio = sum(medians[name] for name in step.baselines) / medians[step.name]
            line += f"{ratio:8.1f} times as fast as {' + '.join(step.baselines)}"
        print(line, flush=True)
