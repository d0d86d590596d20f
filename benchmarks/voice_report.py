"""`voxtract voice` against Praat on held vowels, and both against the simulator's truth.

python -m benchmarks.voice_report FOLDER_OF_HELD_VOWELS [PATTERN_OF_NAMES]

The pattern is "healthy*" unless it is given.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import parselmouth

import voxtract
from benchmarks import praat_voice
from benchmarks.arguments import folder_parser
from benchmarks.tables import heading, row
from voxtract.phones.resonances import VOWELS
from voxtract.simulator.gestures import Gesture
from voxtract.simulator.speakers import log_uniform, random_speaker
from voxtract.simulator.speech import Simulation, simulate
from voxtract.simulator.truth import true_measures

_VOICES = 120


def praat_on(path: Path) -> dict[str, float]:
    sound = parselmouth.Sound(str(path))
    return praat_voice.voice_report(sound) | {"cpps": praat_voice.cpps(sound)}


def against_praat(paths: list[Path]) -> None:
    reports, praats = [voxtract.voice(path) for path in paths], [praat_on(path) for path in paths]
    heading("Measure", "Recordings", "Praat's median", "Bias", "Median difference", "Largest", "Correlation")
    for name in (name for name in praats[0] if name != "voice_breaks"):
        pairs = np.array([(getattr(ours, name)[0], praat[name]) for ours, praat in zip(reports, praats, strict=True)])
        ours, praat = pairs[np.isfinite(pairs).all(1)].T
        figures = (np.median(praat), np.median(ours - praat), np.median(abs(ours - praat)), abs(ours - praat).max())
        correlation = np.corrcoef(ours, praat)[0, 1]
        row(name, f"{len(ours)} of {len(paths)}", *(f"{each:.3g}" for each in figures), f"{correlation:.3f}")


def held_vowels() -> Iterator[tuple[Simulation, np.ndarray]]:
    """By random speakers in Praat's range, with jitter from 0.1 to 5 %, in noise 30 to 50 dB down."""
    for seed in range(_VOICES):
        rng = np.random.default_rng(seed)
        voice = replace(random_speaker(rng), creak=0, whisper=False, vibrato=0, pitch_range=0.02, pitch_agility=0)
        voice = replace(voice, jitter=log_uniform(rng, 0.001, 0.05) / 1.4, shimmer=log_uniform(rng, 0.005, 0.1))
        if 85 < voice.pitch < 350:
            speech = simulate([Gesture(1.5, VOWELS[rng.choice(list(VOWELS))], voice=1)], voice, seed=seed)
            noise = speech.samples.std() * 10 ** (-rng.uniform(30, 50) / 20) * rng.standard_normal(len(speech.samples))
            yield speech, speech.samples + noise


def against_the_truth() -> None:
    found: dict[str, list[tuple[float, float, float]]] = {"jitter": [], "shimmer": []}
    for speech, samples in held_vowels():
        truth, ours = true_measures(speech), voxtract.voice(voxtract.Sound(samples, speech.rate))
        praat = praat_voice.voice_report(parselmouth.Sound(samples, speech.rate))
        for name, triples in found.items():
            triples.append((truth[name], getattr(ours, name)[0], praat[name]))
    heading("Simulated, in %", "Voices", "True median", "Bias", "Median error", "Mean error", "Nearer in")
    for name, triples in found.items():
        values = 100 * np.array(triples)[np.isfinite(triples).all(1)]
        errors = values[:, 1:] - values[:, :1]
        for n, (system, own) in enumerate(zip(("voxtract", "Praat"), errors.T, strict=True)):
            figures = (np.median(values[:, 0]), np.median(own), np.median(abs(own)), abs(own).mean())
            nearer = (abs(errors).argmin(1) == n).sum()
            row(f"{name}, {system}", f"{len(own)} of {len(triples)}", *(f"{each:.3f}" for each in figures), nearer)


if __name__ == "__main__":
    parser = folder_parser(__doc__)
    parser.add_argument("pattern", nargs="?", default="healthy*")
    options = parser.parse_args()
    against_praat(sorted(options.folder.glob(options.pattern)))
    against_the_truth()
