"""One sound from two that already have the same timing, glottal closures and formants.

What is left to step is the rest of the envelope, the spectra of the noises, the level, and the fine structure of the
voice. The envelope is worked out by itself and put on a mix of the two fine structures, so no peak is there twice.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from voxtract.arrays import Complexes, Floats, Ints, padded, singles
from voxtract.dsp.bands import power_of, smoothed
from voxtract.dsp.filters import gaussian
from voxtract.dsp.stft import Stft
from voxtract.morphing.profile import LOWEST_HISS

_LOUDNESS = 0.3  # loudness grows as this power of the intensity (Stevens's law); steps are even in it
_BLUR, _NOISE_BLUR = 1.5, 300.0  # harmonics; Hz
_QUANTILES = np.linspace(0.1, 0.9, 5)  # of a noise's amplitude spectrum, which are brought together
_TILT_TERMS, _TILT_BAND = 3, (1, 5000.0)  # of a polynomial in log frequency, from this harmonic to these Hz
_FLOOR = 1e-10  # of the greatest power
_MOMENT, _ECHO = 0.002, 4.0  # seconds; a ratio of powers
_LOW_BAND = 6e-5  # seconds of smoothing, which pass up to about 2 kHz
_MARGIN = 2  # hops


class Side(NamedTuple):
    """One of the two sounds. All but `samples` have a value for each frame."""

    samples: Floats
    f0: Floats
    voiced: Floats  # from 0 to 1
    obstruent: Floats  # the probability of a fricative or a stop


def blend(own: Side, other: Side, rate: int, share: Floats, parts: Collection[str]) -> Floats:
    """For each frame, `share` of the way from one sound to the `other` in these `parts`."""
    first, second, f0 = own.samples, other.samples, np.where(own.voiced >= other.voiced, own.f0, other.f0)
    noisy = np.clip(2 * np.maximum(own.obstruent, other.obstruent) - 0.5, 0, 1)
    stft = Stft(rate)
    margin = _MARGIN * stft.hop
    f0, noisy, share = (np.pad(each, _MARGIN, "edge")[:, None] for each in (f0, noisy, share))
    spectra = [stft.spectra(padded(each, margin, margin)) for each in (first, second)]
    width = np.maximum(_BLUR * f0, _NOISE_BLUR * noisy)[:, 0] / stft.frequency[1]

    def envelope(values: Complexes) -> Floats:
        power = np.abs(smoothed(power_of(values), width, width), dtype=np.float64)
        return power + (_FLOOR * power.max() + 1e-30)

    envelopes = [envelope(each) for each in spectra]
    hiss = noisy * ("frication" in parts)
    wanted = _stepped_envelope(envelopes[0], envelopes[1], stft.frequency, f0, noisy, share, parts)

    # Each fine structure counts by its loudness, so that the background of a pause is not raised into a voice.
    mixed = share * (hiss + (1 - noisy) * ("voice" in parts))
    weights = [weight * each**_LOUDNESS for weight, each in zip((1 - mixed, mixed), envelopes, strict=True)]
    weights = [each / (weights[0] + weights[1]) for each in weights]
    flat = [(each / np.sqrt(power)).astype(np.complex64) for each, power in zip(spectra, envelopes, strict=True)]
    turn, leads = _phase_difference(*flat), mixed <= 0.5
    carrier = weights[0] * flat[0] * np.where(leads, 1, turn.conj()) + weights[1] * flat[1] * np.where(leads, turn, 1)
    carrier = carrier.astype(np.complex64)
    lost = (weights[0] * envelope(flat[0]) + weights[1] * envelope(flat[1])) / envelope(carrier)
    carrier *= singles(np.sqrt(wanted * lost))
    return _without_echo(stft.samples(carrier, len(first) + 2 * margin)[margin:-margin], first, second, rate)


def _without_echo(made: Floats, first: Floats, second: Floats, rate: int) -> Floats:
    """A frame spreads a burst over its whole length. No moment may be much louder than it is in either sound."""
    sounds, out = (made, first, second), np.zeros(len(made))
    lows = [gaussian(each, _LOW_BAND * rate) for each in sounds]
    for band in (lows, [each - low for each, low in zip(sounds, lows, strict=True)]):  # a voice bar would hide an echo
        own, *others = (gaussian(np.square(each), _MOMENT * rate) + 1e-30 for each in band)
        out += band[0] * np.sqrt(np.minimum(_ECHO * np.maximum(*others) / own, 1))
    return out


def _stepped_envelope(
    first: Floats, second: Floats, frequency: Floats, f0: Floats, noisy: Floats, share: Floats, parts: Collection[str]
) -> Floats:
    levels = [each.sum(1, keepdims=True) for each in (first, second)]
    first, second, hiss = first / levels[0], second / levels[1], noisy * ("frication" in parts)
    difference = np.log(second / first)
    tilt = _tilt(difference, frequency, f0)
    voiced = tilt * ("voice" in parts) + (difference - tilt) * ("envelope" in parts)
    second = first * np.exp(hiss * difference + (1 - noisy) * voiced)
    second /= second.sum(1, keepdims=True)
    rows = np.flatnonzero((hiss * share * (1 - share))[:, 0] > 1e-3)
    if len(rows):
        first, second = _brought_together(first, second, frequency, rows, share[:, 0])
    if "intensity" not in parts:
        levels[1] = levels[0] * (levels[1] / levels[0]) ** hiss
    # Each frequency is stepped by itself, with its level. A level of the whole may be that of a mere rumble.
    return _between(first * levels[0], second * levels[1], share)


def _between(first: Floats, second: Floats, share: Floats) -> Floats:
    return ((1 - share) * first**_LOUDNESS + share * second**_LOUDNESS) ** (1 / _LOUDNESS)


def _tilt(difference: Floats, frequency: Floats, f0: Floats) -> Floats:
    """The smooth part of each row, which is put down to the glottal pulse and not to the tract."""
    lowest = np.median(f0) * _TILT_BAND[0]
    inside = (frequency >= lowest) & (frequency <= _TILT_BAND[1])
    basis = np.vander(np.log(frequency.clip(lowest, _TILT_BAND[1]) / 1000), _TILT_TERMS)
    weight = inside / np.sqrt(frequency.clip(lowest))  # each octave counts alike
    return (difference * weight) @ np.linalg.pinv(basis * weight[:, None]).T @ basis.T


def _brought_together(
    first: Floats, second: Floats, frequency: Floats, rows: Ints, share: Floats
) -> tuple[Floats, Floats]:
    """Each noise spectrum warped in frequency toward the other, so that a peak between them is one peak."""
    upper, warped = frequency >= LOWEST_HISS, (first.copy(), second.copy())
    sums = [np.cumsum(_over_time(np.sqrt(each[:, upper])), 1) for each in (first, second)]
    for k in rows:
        own = [
            np.r_[0, LOWEST_HISS, np.interp(_QUANTILES * each[k, -1], each[k], frequency[upper]), frequency[-1]]
            for each in sums
        ]
        common = own[0] + share[k] * (own[1] - own[0])
        for spectra, knots in zip(warped, own, strict=True):
            spectra[k] = np.interp(np.interp(frequency, common, knots), frequency, spectra[k])
    return warped


def _phase_difference(first: Complexes, second: Complexes) -> Complexes:
    """The turn that puts each harmonic of `second` in phase with that of `first`, so that their sum loses none."""
    cross = _over_time(_over_time(first * second.conj())) + np.float32(1e-20)
    return cross / np.abs(cross)


def _over_time(values: Any) -> Any:
    around = np.pad(values, ((1, 1), (0, 0)), "edge")
    return (around[:-2] + values + around[2:]) / 3
