"""Clocks for functions and for whole commands. They need Linux."""

import contextlib
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

CORES = sorted(os.sched_getaffinity(0))
_MOST_RUNS = 3
_ENOUGH_SECONDS = 4  # a run that takes this long is not repeated

# A small parent starts each command, since a child inherits its parent's peak of memory.
_PARENT = """
import resource, subprocess, sys, time
began = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
if done.returncode:
    print(done.stderr, file=sys.stderr)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(done.returncode)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float = 0  # at the peak

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


def processor() -> str:
    """Its name, and the widest vector instructions that it has, on which the networks' speed depends."""
    about = dict(re.findall(r"^(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M))
    flags = about.get("flags", "").split()
    vectors = " with AVX-512" if "avx512f" in flags else " with AVX2" if "avx2" in flags else ""
    family = f" (family {about['cpu family']}, model {about['model']})" if "cpu family" in about else ""
    return about.get("model name", os.uname().machine) + family + vectors


@contextlib.contextmanager
def on_cores(count: int) -> Iterator[None]:
    """A process that is started within this sees only so many cores, and sizes its pools of threads by them."""
    os.sched_setaffinity(0, CORES[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORES)


def best(run: Callable[[], Cost]) -> Cost:
    costs = [run()]
    while len(costs) < _MOST_RUNS and sum(cost.seconds for cost in costs) < _ENOUGH_SECONDS:
        costs.append(run())
    return min(costs)


def of_function(work: Callable[[], object]) -> Cost:
    began = time.perf_counter()
    work()
    return Cost(time.perf_counter() - began)


def of_process(module: str, *arguments: object, output: Path | None = None, **environment: str) -> Cost:
    arguments += ("-o", output) if output else ()
    command = [sys.executable, "-c", _PARENT, sys.executable, "-m", module, *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, env=os.environ | environment, check=False)
    # A batch that refuses a recording exits with 1, but writes the rest. Its message has been shown.
    if not (done.returncode == 1 and output and output.is_file()):
        done.check_returncode()
    return Cost(*map(float, done.stdout.split()))
