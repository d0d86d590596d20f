"""Clocks for work in this process and for whole commands. They need Linux."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

CORES = sorted(os.sched_getaffinity(0))


@contextlib.contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Holds every thread, so that no library's own threads help."""
    for thread in Path("/proc/self/task").iterdir():
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread.name), CORES[:count])
    yield
    os.sched_setaffinity(0, CORES)


def seconds(work: Callable[[], object], repeats: int = 3, cores: int = 1) -> float:
    times = []
    with on_cores(cores):
        for _ in range(repeats):
            began = time.perf_counter()
            work()
            times.append(time.perf_counter() - began)
    return min(times)


def process(*arguments: object, module: str = "voxtract", **environment: str) -> tuple[float, float]:
    """Seconds and peak megabytes of a command. A small parent starts it, as a child inherits its parent's peak."""
    parent = (
        "import resource, subprocess as s, sys, time; t = time.perf_counter();"
        "done = s.run(sys.argv[1:], stdout=s.DEVNULL, stderr=s.PIPE, text=True);"
        "done.returncode and sys.exit(done.stderr);"
        "print(time.perf_counter() - t, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    command = [sys.executable, "-c", parent, sys.executable, "-m", module, *map(str, arguments)]
    elapsed, megabytes = subprocess.check_output(command, env=os.environ | environment).split()
    return float(elapsed), float(megabytes)


def heading(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
