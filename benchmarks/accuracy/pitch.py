"""F0 against a `.f0ref` file beside each recording, which has a line every 15 ms: Hz, or 0 where there is no voice."""

from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from benchmarks import peers
from benchmarks.accuracy import command, staging

by_praat = partial(peers.praat_pitch, floor=60, ceiling=500, step=0.005)
_PEERS = {"praat": by_praat, "swiftf0": peers.swift_pitch}
SYSTEMS = ("voxtract", *_PEERS)
_STEP = 0.015


def nearest_f0(table: peers.Table, times: np.ndarray) -> np.ndarray:
    midpoints = (table["time"][1:] + table["time"][:-1]) / 2
    return np.nan_to_num(table["f0"][np.searchsorted(midpoints, times)])


def score(data: Path, system: str, scratch: Path, condition: str = "clean", every: int = 1) -> dict:
    """A frame is wrong if its voicing is, or if F0 is off by over 20 %. The fine error is of the other voiced ones."""
    originals = staging.stage(data, scratch / "in", condition, every)
    if system == "voxtract":
        tracks = command.tables("pitch", scratch / "in", "time", "f0")
    else:
        tracks = {copy: _PEERS[system](*soundfile.read(copy)) for copy in originals}
    truths = {copy: np.loadtxt(path.with_suffix(".f0ref")) for copy, path in originals.items()}
    found = np.concatenate([nearest_f0(tracks[copy], _STEP * np.arange(len(own))) for copy, own in truths.items()])
    truth = np.concatenate(list(truths.values()))
    both, voicing = (truth > 0) & (found > 0), (truth > 0) != (found > 0)
    ratio = found[both] / truth[both]
    gross = np.abs(ratio - 1) > 0.2
    return {
        "frame_error_percent": 100 * (voicing.sum() + gross.sum()) / len(truth),
        "voicing_error_percent": 100 * voicing.mean(),
        "gross_percent": 100 * gross.mean(),
        "fine_cents": np.abs(1200 * np.log2(ratio[~gross])).mean(),
    }
