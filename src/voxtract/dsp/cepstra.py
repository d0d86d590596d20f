"""Cepstral coefficients, without the one that holds the level."""

import functools

import numpy as np

from voxtract.arrays import Floats, singles
from voxtract.dsp.bands import mel_bands
from voxtract.dsp.frames import frames, power_spectra
from voxtract.dsp.prediction import pre_emphasise, predictors

_BANDS, _FLOOR = 26, 1e-6


def mel_cepstra(samples: Floats, rate: int, hop: int, count: int = 13) -> Floats:
    """MFCCs 1 to `count`, of 25 ms windows that are centred on every `hop`th sample."""
    width = round(0.025 * rate)
    size = 1 << width.bit_length()
    power = power_spectra(frames(singles(pre_emphasise(samples, 0.97)), width, hop), size // 2 + 1, size)
    levels = mel_bands(_BANDS, size // 2 + 1, rate / 2, 700).sums(power)
    levels = np.log(levels / (levels.sum(1, keepdims=True) + np.float32(1e-30)) + np.float32(_FLOOR))
    return np.einsum("fb,cb->fc", levels, _cosines(count))


def prediction_cepstra(samples: Floats, hop: int, width: int, order: int) -> Floats:
    """Coefficients 1 to `order` of the cepstrum of a linear predictor of that order (Rabiner and Schafer 1978)."""
    a = np.nan_to_num(predictors(samples, hop, width, order))
    cepstra = np.zeros(a.shape)
    for n in range(1, order + 1):
        cepstra[:, n] = -a[:, n] - sum(k / n * cepstra[:, k] * a[:, n - k] for k in range(1, n))
    return cepstra[:, 1:]


@functools.cache
def _cosines(count: int) -> Floats:
    return singles(
        np.sqrt(2 / _BANDS) * np.cos(np.pi / _BANDS * np.outer(np.arange(1, count + 1), np.arange(_BANDS) + 0.5))
    )
