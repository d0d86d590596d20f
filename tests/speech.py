"""Signals with known answers."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import parselmouth
import pytest
import soundfile
from click.testing import CliRunner
from scipy import signal

from voxtract import Sound
from voxtract.cli.main import main
from voxtract.formats.praat_objects import write_textgrid
from voxtract.phones.resonances import NEUTRAL, VOWELS
from voxtract.phones.tiers import Labels, Tier
from voxtract.simulator.gestures import Gesture
from voxtract.simulator.speakers import Speaker
from voxtract.simulator.speech import simulate

DATA = Path(os.environ.get("VOXTRACT_DATA", Path(__file__).parents[2] / "shared" / "data"))
needs_recordings = pytest.mark.skipif(not DATA.is_dir(), reason="VOXTRACT_DATA names no folder of real recordings")

MAN = Speaker()
WOMAN = Speaker(pitch=210, formant_scale=(1.17,) * 4, bandwidths=(70, 95, 140, 190))
CHILD = Speaker(pitch=280, formant_scale=(1.35,) * 4, bandwidths=(80, 110, 160, 220))


def vowels(voice=MAN, symbols="ɑiuɛ", duration=0.25, rate=16000, seed=0):
    """Joined vowels, with 0.3 s of silence each side."""
    pause = Gesture(0.3, NEUTRAL)
    middle = [Gesture(duration, VOWELS[symbol], voice=1, transition=0.08) for symbol in symbols]
    return simulate([pause, *middle, pause], voice, rate=rate, seed=seed)


def sound(simulation, noise=1e-4):
    hiss = noise * np.random.default_rng(0).standard_normal(len(simulation.samples))
    return Sound(simulation.samples + hiss, simulation.rate)


def inside(simulation, times, margin=0.05):
    """Which times lie well within the voice."""
    return simulation.voiced(times - margin) & simulation.voiced(times + margin)


def all_pole(frequencies, bandwidths, rate=16000):
    poles = np.exp((2j * np.pi * np.array(frequencies) - np.pi * np.array(bandwidths)) / rate)
    return np.poly([*poles, *poles.conj()]).real


def pulse_train_vowel(f0, frequencies, bandwidths, duration=0.5, rate=16000):
    """Made without the simulator: equal harmonics, a falling slope, and a fixed filter."""
    time = np.arange(round(duration * rate)) / rate
    source = sum(np.cos(2 * np.pi * k * f0 * time) for k in range(1, int(0.49 * rate / f0)))
    return signal.lfilter([1], np.convolve(all_pole(frequencies, bandwidths, rate), [1, -0.9]), source)


def egg_of(closures, length, rate, contact=0.45):
    """Rises at each closure, and falls more slowly after `contact` of the period."""
    time, egg = np.arange(length) / rate, np.zeros(length)
    for closure, period in zip(closures, np.diff(closures, append=2 * closures[-1] - closures[-2]), strict=True):
        near = slice(max(int((closure - 0.01) * rate), 0), int((closure + 0.04) * rate))
        period = min(period, 0.02)
        egg[near] += np.tanh((time[near] - closure) / 0.00012) - np.tanh(
            (time[near] - closure - contact * period) / 0.0005
        )
    return egg


def nearest(times, marks):
    """For each time, the signed distance to the nearest mark."""
    distance = marks[None] - times[:, None]
    return distance[np.arange(len(times)), np.abs(distance).argmin(1)]


def say(voice=WOMAN, rate=16000, seed=0, shapes=None):
    """The words "bad" and "seam", with their phones labelled. `shapes` gives other resonances, by label."""
    lips, ridge = (240, 1100, 2150, 3250), (240, 1700, 2650, 3600)
    gestures = [
        Gesture(0.25, NEUTRAL),
        Gesture(0.07, lips, voice_bar=0.1, label="B"),
        Gesture(0.008, lips, frication=0.1, onset=0.002, label="B"),
        Gesture(0.242, VOWELS["æ"], voice=1, label="AE1"),
        Gesture(0.07, ridge, label="D"),
        Gesture(0.01, ridge, frication=0.3, onset=0.002, label="D"),
        Gesture(0.12, ridge, frication=0.15, hiss=5500, label="S"),
        Gesture(0.23, VOWELS["i"], voice=1, label="IY0"),
        Gesture(0.1, lips, murmur=0.4, voice=0.1, nasality=1, damping=1.6, label="M"),
        Gesture(0.25, NEUTRAL),
    ]
    gestures = [replace(each, shape=(shapes or {}).get(each.label, each.shape)) for each in gestures]
    return simulate(gestures, voice, rate=rate, seed=seed)


def chat(voice=MAN, syllables=14, seed=0):
    """Labelled syllables in an order and rhythm of their own, so that they fit no other seed's sound."""
    rng, ridge, gestures = np.random.default_rng(seed), (240, 1700, 2650, 3600), [Gesture(0.4, NEUTRAL)]
    for _ in range(syllables):
        length, (symbol, label) = rng.uniform(0.07, 0.16), rng.choice([("æ", "AE1"), ("i", "IY1"), ("ɑ", "AA1")])
        gestures += [
            [Gesture(length, ridge, frication=0.15, hiss=5500, label="S")],
            [Gesture(length, ridge, murmur=0.4, voice=0.1, nasality=1, damping=1.6, label="N")],
            [Gesture(0.06, ridge, label="T"), Gesture(0.02, ridge, frication=0.3, onset=0.002, label="T")],
        ][rng.integers(3)]
        gestures.append(Gesture(rng.uniform(0.08, 0.18), VOWELS[symbol], voice=1, label=str(label)))
        gestures += [Gesture(rng.uniform(0.15, 0.4), NEUTRAL)] * (rng.random() < 0.3)
    return simulate([*gestures, Gesture(0.4, NEUTRAL)], voice, rate=16000, seed=seed)


def moved(tier, offset, name=None):
    return replace(tier, name=name or tier.name, starts=tier.starts + offset, ends=tier.ends + offset)


def relabel(path, *tiers, **extent):
    path.with_suffix(".TextGrid").unlink(missing_ok=True)
    write_textgrid(Labels("", tiers, **extent), path.with_suffix(".TextGrid"))


WORDS = Tier.of("words", [(0.25, 0.65, "bad"), (0.65, 1.1, "seam")])


def save(path, simulation, *tiers, **settings):
    """The sound, and beside it a TextGrid of these tiers or of its own."""
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, sound(simulation).samples, simulation.rate, **settings)
    duration = len(simulation.samples) / simulation.rate
    write_textgrid(Labels("", tiers or (WORDS, simulation.phones), end=duration), path.with_suffix(".TextGrid"))
    return path


def praat_f0(audio, start, end, floor=60, ceiling=600):
    found = parselmouth.Sound(audio.samples.T.astype(float), audio.rate).to_pitch_ac(
        0.005, floor, pitch_ceiling=ceiling
    )
    return np.array([found.get_value_at_time(time) for time in np.arange(start, end, 0.01)])


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
