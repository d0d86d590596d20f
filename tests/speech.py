"""Signals with known answers."""

from pathlib import Path

import numpy as np
import pytest
from scipy import signal

from voxtract import Sound
from voxtract.phones.resonances import NEUTRAL, VOWELS
from voxtract.synthesis.gestures import Gesture
from voxtract.synthesis.simulator import simulate
from voxtract.synthesis.voices import Voice

DATA = Path(__file__).parents[2] / "shared" / "data"
needs_recordings = pytest.mark.skipif(not DATA.is_dir(), reason="the real recordings in ../shared/data are absent")

MAN = Voice()
WOMAN = Voice(pitch=210, formant_scale=(1.17,) * 4, bandwidths=(70, 95, 140, 190))
CHILD = Voice(pitch=280, formant_scale=(1.35,) * 4, bandwidths=(80, 110, 160, 220))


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
