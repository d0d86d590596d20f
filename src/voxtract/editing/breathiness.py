"""A laxer and breathier voice, or a tenser one."""

import functools

import numpy as np

from voxtract.arrays import Complexes, Floats, singles
from voxtract.dsp.bands import power_of
from voxtract.dsp.stft import Stft
from voxtract.source.pulses import Pulses, excitation, lf_shape
from voxtract.vocoder.rendering import mix_noise

_LAXEST = 2.5  # Fant's Rd at a breathiness of 1; a modal voice has 1
_POINTS = 512  # samples in one period of the LF pulse
_BREATH, _BREATH_FROM = 0.7, 3000.0  # the share of the power that is noise at a breathiness of 1, from this Hz up


def change_voice(stft: Stft, spectra: Complexes, f0: Floats, breathiness: Floats, first: int) -> None:
    """Filter by the ratio of a laxer or tenser LF pulse to a modal one, and add breath."""
    rows = np.flatnonzero(breathiness)
    own, amount = spectra[rows], breathiness[rows, None]
    power, harmonic = power_of(own), stft.frequency / f0[rows, None]
    lax, tense = (
        np.interp(harmonic, np.arange(1, _POINTS // 8), _pulse_levels(rd) - _pulse_levels(1))
        for rd in (_LAXEST, 1 / _LAXEST)
    )
    own *= singles(np.exp(np.where(amount > 0, lax, tense) * np.abs(amount)))
    _keep_power(own, power)
    spectra[rows] = own
    share = _BREATH * np.maximum(amount, 0) * np.minimum(stft.frequency / _BREATH_FROM, 1) ** 2
    mix_noise(stft, spectra, rows, share, f0[rows], first)


@functools.cache
def _pulse_levels(rd: float) -> Floats:
    """The log amplitude of each harmonic."""
    ones = np.ones(3)
    train = excitation(Pulses(np.arange(1.0, 4), ones, ones, *lf_shape(rd * ones)), 4 * _POINTS, _POINTS).derivative
    return np.log(np.abs(np.fft.rfft(train[_POINTS : 2 * _POINTS]))[1 : _POINTS // 8])


def _keep_power(spectra: Complexes, power: Floats) -> None:
    spectra *= np.sqrt(power.sum(1, keepdims=True) / (power_of(spectra).sum(1, keepdims=True) + np.float32(1e-36)))
