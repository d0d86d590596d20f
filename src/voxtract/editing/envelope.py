"""Giving a sound whose cycles were moved the spectral envelope that it had before."""

import numpy as np

from voxtract.arrays import Complexes, Floats, singles
from voxtract.dsp.bands import power_of, smoothed
from voxtract.dsp.stft import Stft

_BLUR, _UNDER = 1.9, 0.7  # harmonics
_ROUNDS = 2
_MOST_GAIN, _FLOOR = np.float32(np.log(30)), 1e-10  # of the power


def restored(stft: Stft, samples: Floats, wanted: Complexes, f0: Floats, old_f0: Floats) -> Floats:
    """`samples` with the envelope and the power of the `wanted` spectra, whose pitch is `old_f0`."""
    bins, old_bins = (each / stft.frequency[1] for each in (f0, old_f0))
    power = power_of(wanted)
    floor, total = np.float32(_FLOOR * power.max(initial=0) + 1e-36), power.sum(1, keepdims=True)
    goal = _log_harmonics(power, old_bins, floor)
    # Cycles that are cut apart leave an offset, and under the first harmonic there should be no more than there was.
    under = slice(int(_UNDER * np.minimum(bins, old_bins).max()) + 1)
    limited = singles(np.clip(2 - 2 * np.arange(under.stop) / (_UNDER * np.minimum(bins, old_bins)[:, None]), 0, 1))
    for _ in range(_ROUNDS):  # frames overlap, so one round goes only most of the way
        spectra = stft.spectra(samples)
        own = power_of(spectra)
        gain = smoothed(goal - _log_harmonics(own, bins, floor), _BLUR * bins, _BLUR * old_bins)
        gain = np.exp(np.minimum(gain, _MOST_GAIN, out=gain), out=gain)
        low = gain[:, under]
        low += limited[:, : low.shape[1]] * np.minimum(power[:, under] / (own[:, under] + floor) - low, 0)
        gain *= np.minimum((total + floor) / (np.einsum("fb,fb->f", own, gain)[:, None] + floor), 4)
        spectra *= np.sqrt(gain, out=gain)
        samples = stft.samples(spectra, len(samples))
    return samples


def _log_harmonics(power: Floats, bins: Floats, floor: np.float32) -> Floats:
    """The log power of the nearest harmonic, which are `bins` apart. Smoothed, it runs from each one to the next."""
    levels, first = smoothed(power, bins), np.minimum(np.round(bins).astype(int), power.shape[1] - 1)[:, None]
    low = levels[:, : first.max()]
    np.copyto(low, np.take_along_axis(levels, first, 1), where=np.arange(low.shape[1]) < first)
    levels = np.abs(levels, out=levels)
    levels += floor
    return np.log(levels, out=levels)
