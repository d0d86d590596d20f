"""The voice measures against the simulator's known values, and against Praat on real speech.

python -m benchmarks.voice FOLDER_OF_SPEECH
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call

import voxtract
from benchmarks.arguments import folder_parser
from benchmarks.tables import heading, row
from voxtract.engine.finding import find
from voxtract.phones.resonances import NEUTRAL, VOWELS
from voxtract.simulator.gestures import Gesture
from voxtract.simulator.speakers import random_speaker
from voxtract.simulator.speech import simulate
from voxtract.simulator.truth import true_measures

Pairs = dict[str, list[tuple[float, float]]]


def against_the_simulator(plain: bool) -> Pairs:
    """Held vowels by random speakers under 300 Hz. `plain` takes out side branches, interaction and breath."""
    pairs: Pairs = defaultdict(list)
    for seed in range(150):
        rng = np.random.default_rng(seed)
        voice = replace(random_speaker(rng), creak=0, whisper=False, vibrato=0, pitch_range=0.02, pitch_agility=0)
        if plain:
            voice = replace(voice, side_branches=(), glottal_damping=0, breath=0.005)
        if voice.pitch > 300 or voice.return_quotient == 0:
            continue
        vowel = Gesture(1, VOWELS[rng.choice(list(VOWELS))], voice=1)
        speech = simulate([Gesture(0.1, NEUTRAL), vowel, Gesture(0.1, NEUTRAL)], voice, seed=seed)
        sound = voxtract.Sound(speech.samples + 3e-5 * rng.standard_normal(len(speech.samples)), speech.rate)
        features, marks = voxtract.features(sound, start=0.2, end=1), voxtract.cycles(sound, start=0.2, end=1).time
        for name, truth in true_measures(speech).items():
            known = getattr(features, name)[np.isfinite(getattr(features, name))]
            if len(known):
                pairs[name].append((np.mean(known) if name in ("jitter", "shimmer") else np.median(known), truth))
        if len(marks):
            offsets = marks - speech.closures[np.abs(marks[:, None] - speech.closures).argmin(1)]
            pairs["closure, ms"].append((1000 * np.median(offsets), 0))
    return pairs


def against_praat(folder: Path) -> Pairs:
    """Frame by frame where both find a voice; jitter for each file, from the same closures."""
    pairs: Pairs = defaultdict(list)
    for found in find([folder]):
        ours, praat = voxtract.features(found.path), parselmouth.Sound(str(found.path))
        pitch, harmonicity, intensity = (
            praat.to_pitch_ac(0.005, 60),
            praat.to_harmonicity_cc(0.005, 75, 0.01, 3),
            praat.to_intensity(100, 0.002),
        )
        for k in np.flatnonzero(np.isfinite(ours.f0))[::10]:
            time, f0 = ours.time[k], float(ours.f0[k])
            if not abs(pitch.get_value_at_time(time) / f0 - 1) < 0.1 or not harmonicity.get_value(time) > 0:
                continue
            window = praat.extract_part(time - 0.02, time + 0.02, parselmouth.WindowShape.HANNING)
            query = ("Get peak prominence", f0 / 1.2, f0 * 1.2, "None", 0.001, 0.032, "Straight", "Least squares")
            pairs["f0"].append((f0, pitch.get_value_at_time(time)))
            pairs["intensity"].append((ours.intensity[k], intensity.get_value(time)))
            pairs["hnr"].append((ours.hnr[k], harmonicity.get_value(time)))
            pairs["cpp"].append((ours.cpp[k], call(call(window.to_spectrum(), "To PowerCepstrum"), *query)))
        cycles, points = voxtract.cycles(found.path), call("Create empty PointProcess", "marks", 0, praat.xmax)
        for mark in cycles.time:
            call(points, "Add point", mark)
        regular = cycles.jitter < 2 * 0.3 / 2.3  # Praat leaves out periods that differ by a factor over 1.3
        mean = np.average(cycles.jitter[regular], weights=cycles.period[regular])
        pairs["jitter"].append((mean, call(points, "Get jitter (local)", 0, 0, 0.0001, 1 / 30, 1.3)))
    return pairs


def report(title: str, pairs: Pairs) -> None:
    print(f"\n{title}")
    heading("Measure", "Typical value", "Bias", "Difference", "Correlation")
    for name, values in pairs.items():
        ours, theirs = np.array(values)[np.isfinite(values).all(1)].T
        correlation = f"{np.corrcoef(ours, theirs)[0, 1]:.3f}" if theirs.std() else ""
        figures = (np.median(theirs), np.median(ours - theirs), np.median(np.abs(ours - theirs)))
        row(name, *(f"{figure:.3g}" for figure in figures), correlation)


if __name__ == "__main__":
    folder = folder_parser(__doc__).parse_args().folder
    report("Plain simulated voices", against_the_simulator(plain=True))
    report("Simulated voices with side branches, interaction and breath", against_the_simulator(plain=False))
    report("Praat, on real speech", against_praat(folder))
