"""Glottal closures against a `.gci` file beside each recording, which has a line for each closure's time in seconds."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks import peers
from benchmarks.accuracy import command, staging

_PEERS = {"praat": peers.praat_closures, "reaper": peers.reaper}
SYSTEMS = ("voxtract", *_PEERS)
_LONGEST_PERIOD = 0.02  # seconds


def by_cycle(marks: np.ndarray, truth: np.ndarray) -> Iterator[np.ndarray]:
    """For each true cycle, how far each mark within it lies from its closure."""
    for before, closure, after in zip(truth, truth[1:], truth[2:], strict=False):
        if after - before < 2 * _LONGEST_PERIOD:
            yield marks[(marks >= (before + closure) / 2) & (marks < (closure + after) / 2)] - closure


def score(data: Path, system: str, scratch: Path, condition: str = "clean", every: int = 1) -> dict:
    """A cycle is identified if it holds exactly one mark, and a mark is spurious if it is far from any cycle.

    Each recording's median delay is taken off first.
    """
    originals, cycles, spurious = staging.stage(data, scratch / "in", condition, every), [], 0
    if system == "voxtract":
        found = command.tables("cycles", scratch / "in", "time")
    else:
        found = {copy: _PEERS[system](*soundfile.read(copy)) for copy in originals}
    for copy, path in originals.items():
        truth = np.loadtxt(path.with_suffix(".gci"))
        marks = np.sort(found[copy]["time"]) if copy in found else np.zeros(1)
        distance = marks[:, None] - truth
        delay = np.median(distance[np.arange(len(marks)), np.abs(distance).argmin(1)])
        spurious += (np.abs(distance - delay).min(1) > _LONGEST_PERIOD).sum()
        cycles += by_cycle(marks - delay, truth)
    offsets = [own[0] for own in cycles if len(own) == 1]
    return {
        "identified_percent": 100 * len(offsets) / len(cycles),
        "spurious_percent": 100 * spurious / len(cycles),
        "timing_sd_ms": 1000 * np.std(offsets),
    }
