"""The marks of stops, beside those that people made in TIMIT and beside the simulator's truth.

python -m benchmarks.stops [FOLDER]

FOLDER holds TIMIT recordings as FLAC, with their labels in phn/. Each label is moved at random by about 15 ms first.
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

import voxtract
from benchmarks.arguments import folder_parser
from benchmarks.tables import heading, row
from training.conditions import record
from training.simulated_stops import speech_with_stops
from voxtract.arrays import Floats
from voxtract.dsp.conditioning import condition
from voxtract.engine.weight_set import WeightSet
from voxtract.network.features import RATE
from voxtract.phones.label_sets import from_arpabet
from voxtract.source.stops import find_stops

_LABEL_SD = 0.015  # seconds
_UNSEEN_SEED = 10**9  # far from those of training


def timit(folder: Path) -> Iterator[tuple[Floats, Floats]]:
    """The samples, and the closure, burst and vowel's onset of each stop that is released into a vowel."""
    for path in sorted(folder.glob("*.flac")):
        sound, stops = voxtract.read(path), []
        tier = voxtract.read_labels(folder / "phn" / f"{path.stem}.phn").speakers()[0].phones
        for n, (before, label) in enumerate(pairwise(tier.labels[:-1]), 1):
            following = from_arpabet(tier.labels[n + 1])
            if label in set("ptkbdg") and before.endswith("cl") and following and following.manner == "vowel":
                stops.append((tier.starts[n - 1], tier.starts[n], tier.ends[n]))
        yield condition(sound.samples, sound.rate, RATE), np.reshape(stops, (-1, 3))


def simulated(studio: bool) -> Iterator[tuple[Floats, Floats]]:
    for seed in range(_UNSEEN_SEED, _UNSEEN_SEED + 50):
        samples, stops, _ = speech_with_stops(seed)
        marks = np.array([(each.start, each.burst, each.vowel) for each in stops])
        recorded = record(samples[None], np.random.default_rng(seed), studio=studio)
        yield recorded.samples, marks[np.isfinite(marks).all(1)]


def errors(recordings: Iterator[tuple[Floats, Floats]]) -> Floats:
    """(stops, 3) in ms: of the closure's start, the burst and the vowel's onset."""
    rng, weights, found = np.random.default_rng(0), WeightSet.from_environment().networks, []
    for samples, truth in recordings:
        starts, ends = (truth[:, ::2] + rng.normal(0, _LABEL_SD, (len(truth), 2))).T
        marks = find_stops(samples, starts, np.maximum(ends, starts + 0.03), weights)
        found.append(np.stack([marks.closure, marks.burst, marks.vowel_onset], 1) - truth)
    return 1000 * np.concatenate(found)


def main() -> None:
    folder = folder_parser(__doc__, nargs="?").parse_args().folder
    material = {"simulated, studio": simulated(True), "simulated, any room": simulated(False)}
    heading("Speech", "Stops", "Mark", "Found", "Median error (ms)", "Within 5 ms", "10 ms", "20 ms")
    for name, recordings in (material | ({"TIMIT": timit(folder)} if folder else {})).items():
        closure, burst, vowel = errors(recordings).T
        for mark, own in {"closure": closure, "burst": burst, "vowel's onset": vowel, "lag": vowel - burst}.items():
            shares = [f"{100 * np.mean(np.abs(own) <= limit):.0f} %" for limit in (np.inf, 5, 10, 20)]
            row(name, len(own), mark, shares[0], f"{np.nanmedian(own):+.1f}", *shares[1:])


if __name__ == "__main__":
    main()
