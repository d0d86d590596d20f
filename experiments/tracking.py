"""Togneri and Deng (2004): the shipped trackers' error by class of phone, and their tracks in gaps."""

import functools
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

import voxtract
from benchmarks import peers
from experiments.output import Bench, slashed, table
from voxtract.api.train import Trained
from voxtract.arrays import Floats
from voxtract.dsp.grids import interpolate
from voxtract.engine.weight_set import WeightSet
from voxtract.formats.praat_objects import write_textgrid
from voxtract.phones.ipa import from_ipa
from voxtract.phones.label_sets import recognise
from voxtract.phones.resonances import PLACES, VOWELS
from voxtract.phones.targets import units
from voxtract.phones.tiers import Labels, Tier
from voxtract.simulator import gestures
from voxtract.simulator.speech import random_speech

METHODS = {
    "auto, labels": ({}, True),
    "auto": ({}, False),
    "ekf, labels": ({"method": "ekf"}, True),
    "ekf, labels, filter": ({"method": "ekf", "estimate": "filter"}, True),
    "ekf, labels, zero gain": ({"method": "ekf", "estimate": "zero-gain"}, True),
    "ekf": ({"method": "ekf"}, False),
    "lpc": ({"method": "lpc"}, False),
    "auto, labels, the simulator's targets": ({}, True),
    "ekf, labels, the simulator's targets": ({"method": "ekf"}, True),
}
_CLASSES = {
    "Vowels": ("vowel",),
    "Approximants": ("approximant",),
    "Nasals": ("nasal",),
    "Obstruents": ("fricative", "stop"),
}
_GAP = 0.08


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        by_class(Path(folder, "labels.TextGrid"))
        wrong_labels(bench, Path(folder, "labels.TextGrid"))
    steadiness(bench)
    gaps(bench)


def tracked(name: str, sound: voxtract.Sound, labels: Path | None, times: Floats, ceiling: float = 5500) -> Floats:
    """F1..F3 at `times`, by one of METHODS, by "praat", or by the default's "first pass" alone."""
    if name == "first pass":
        with patch("voxtract.tracking.methods.through_consonants", lambda tracks, *_: tracks):
            return tracked("auto", sound, None, times)
    if name == "praat":
        return peers.praat_formants_at(sound.samples, sound.rate, ceiling, times)
    options, labelled = METHODS[name]
    options = options | ({"model": with_simulators_targets()} if name.endswith("targets") else {})
    return interpolate(
        voxtract.formants(sound, labels=labels if labelled else None, trust_labels=True, jobs=1, **options).frequency[
            :, :3
        ],
        times / 0.01,
    )


@functools.cache
def with_simulators_targets() -> Trained:
    """The shipped phone model, which learnt from English, with the targets of the simulator's own language."""
    model, targets = WeightSet().tracker, {units(from_ipa(name))[0].key: shape[:3] for name, shape in VOWELS.items()}
    for place, labels in gestures._LABELS.items():
        for unit in (units(from_ipa(label))[0] for label in labels):
            targets[unit.key] = (unit.target[0], *PLACES[place][0][1:3])
    return Trained(replace(model, targets={**model.targets, **targets}), np.zeros(0), {})


def manners(tier: Tier, times: Floats) -> np.ndarray:
    known = recognise(tier.labels)
    return np.array([*(known[label].manner if known[label] else "" for label in tier.labels), ""])[tier.at(times)]


def by_class(labels: Path) -> None:
    names = *METHODS, "first pass", "praat"
    errors, classes, back = {name: [] for name in names}, [], []
    for seed in range(10**7, 10**7 + 120):  # no network was trained on these seeds
        speech = random_speech(seed, 4)
        if speech.voice.whisper or speech.voice.pitch > 300 or speech.voice.scale > 1.26:
            continue
        noise = 3e-4 * np.random.default_rng(seed).standard_normal(len(speech.samples))
        sound, times = (
            voxtract.Sound(speech.samples + noise, speech.rate),
            np.arange(0.05, len(noise) / speech.rate - 0.05, 0.01),
        )
        write_textgrid(Labels("", (speech.phones,)), labels)
        classes.append(manners(speech.phones, times))
        back.append(np.array(speech.phones.labels)[speech.phones.at(times)] == "u")
        for name in names:
            errors[name].append(
                np.abs(tracked(name, sound, labels, times, 5000 * speech.voice.scale) - speech.frequency(times)[:, :3])
            )
    chosen = [np.isin(np.concatenate(classes), own) for own in _CLASSES.values()]
    chosen += [np.concatenate(back), chosen[0] & ~np.concatenate(back)]
    rows = (
        [name, *(slashed(np.nanmean(np.concatenate(own)[each], 0)) for each in chosen)] for name, own in errors.items()
    )
    table(
        f"Mean error of F1 / F2 / F3 in Hz, in {len(classes)} simulated sentences",
        ["Method", *_CLASSES, "[u]", "Other vowels"],
        rows,
    )


def labelled(bench: Bench, folder: str) -> Iterator[tuple[voxtract.Sound, Path, Tier]]:
    for path in sorted((bench.data / folder).glob("*.TextGrid")):
        yield voxtract.read(path.with_suffix(".flac")), path, voxtract.read_labels(path).speakers()[0].phones


def steadiness(bench: Bench) -> None:
    names = "auto, labels", "auto", "ekf, labels", "ekf", "first pass", "praat"
    steps = {name: [] for name in names}
    for sound, path, phones in labelled(bench, "sentences"):
        times = np.arange(0, sound.duration, 0.01)
        inside = np.isin(manners(phones, times), _CLASSES["Obstruents"])
        for name in names:
            steps[name].append(np.abs(np.diff(tracked(name, sound, path, times), axis=0))[inside[1:] & inside[:-1]])
    rows = ((name, slashed(np.nanmean(np.concatenate(own), 0))) for name, own in steps.items())
    table("Mean step of F1 / F2 / F3 between frames of real obstruents, in Hz", ("Method", "Step"), rows)


def gaps(bench: Bench) -> None:
    """In the middle of each long diphthong, 80 ms are replaced by silence, and by noise at the vowel's level."""
    rows = []
    for filling in ("silence", "noise"):
        errors, covered = {"auto": [], "praat": []}, []
        for sound, _, phones in labelled(bench, "sentences"):
            glides = np.isin(phones.labels, ("AY", "AW", "OY", "EY", "OW")) & (phones.ends - phones.starts >= 0.16)
            for middle in (phones.starts + phones.ends)[glides] / 2:
                times, samples = np.round(middle, 2) + np.arange(-3, 4) * 0.01, sound.samples.copy()
                cut = slice(*(round((times[3] + side * _GAP / 2) * sound.rate) for side in (-1, 1)))
                samples[cut] = (
                    (filling == "noise")
                    * samples[cut].std()
                    * np.random.default_rng(0).standard_normal(cut.stop - cut.start)
                )
                damaged = voxtract.Sound(samples, sound.rate)
                for name, own in errors.items():
                    own.append(np.abs(tracked(name, damaged, None, times) - tracked(name, sound, None, times)))
                covered.append(
                    errors["auto"][-1] < 1.96 * interpolate(voxtract.formants(damaged).sd[:, :3], times / 0.01)
                )
        means = (slashed(np.nanmean(np.concatenate(own), 0)) for own in errors.values())
        rows.append((filling, len(covered), *means, slashed(100 * np.concatenate(covered).mean(0))))
    table(
        "Distance from the undamaged track, F1 / F2 / F3 in Hz",
        ("Filled with", "Glides", "voxtract", "Praat", "Within the bar, %"),
        rows,
    )


def wrong_labels(bench: Bench, scratch: Path) -> None:
    rows, rng = [], np.random.default_rng(0)
    for folder, vowels, consonants in (
        ("sentences", ("IY", "AA", "UW", "AE"), ("M", "S", "K", "W", "P")),
        ("languages", "iɑuæ", "mskwp"),
    ):
        for kind, pool in (("vowel", vowels), ("consonant", consonants)):
            moves = []
            for sound, path, phones in labelled(bench, folder):
                own = manners(phones, (phones.starts + phones.ends) / 2)
                swapped = own == "vowel" if kind == "vowel" else ~np.isin(own, ("vowel", "silence"))
                labels = [
                    rng.choice([each for each in pool if each != label]) if swap else label
                    for label, swap in zip(phones.labels, swapped, strict=True)
                ]
                write_textgrid(
                    Labels("", (replace(phones, labels=tuple(map(str, labels))),), end=sound.duration), scratch
                )
                times = (phones.starts[:, None] + (phones.ends - phones.starts)[:, None] * (0.2, 0.5, 0.8))[
                    own == "vowel"
                ]
                right, wrong = (tracked("auto, labels", sound, each, times.ravel())[:, :2] for each in (path, scratch))
                moves.append(100 * np.abs(wrong / right - 1).reshape(-1, 3, 2))
            rows.append((folder, kind, *(slashed(each, 2) for each in np.nanmean(np.concatenate(moves), 0))))
    table(
        "Mean movement of a vowel's F1 / F2 under wrong labels, in %",
        ("Recordings", "Wrong labels", "At 20 %", "50 %", "80 %"),
        rows,
    )
