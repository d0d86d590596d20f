"""The network's input: what one frame looks like, whatever the gain."""

import math

import numpy as np
import soxr

from voxtract.arrays import Bools, Floats, padded
from voxtract.dsp.frames import frames, power_spectra, sliding_max
from voxtract.kernel import kernel

RATE = 16000
HOP = 160
STEP = HOP / RATE
WIDTH = 512
FEATURES = 256
LEVEL_REACH = 100  # frames over which a frame's level is compared
LEVEL = 253  # the column that holds it; the user's hint follows
STRIDE = 4  # frames that the middle layers take as one; a second holds a whole number of them, so blocks agree

FINE_BINS = 192  # to 6 kHz; the rest is pooled
_LOW_BINS = 49  # to 750 Hz through a window twice as long, which resolves the lowest voices
_THINNING = 8
_FLOOR = 1e-9
_SILENT = 1e-30


def features(samples: Floats, tract_length: float | None = None) -> Floats:
    """(frames, FEATURES) from float32 samples at RATE; values lie within about -2 to 2."""
    power = power_spectra(frames(samples, WIDTH, HOP), WIDTH // 2)
    total = power.sum(1) + _SILENT
    level = (total - _SILENT) / sliding_max(total, LEVEL_REACH)
    out = _shares(power, _low_band(samples), padded(samples, HOP, HOP, np.float32), total, level)
    np.log(out, out=out)  # four times as fast as `log10`
    out *= 0.45 / math.log(10)
    out += 2
    out[:, LEVEL + 1 :] = 0 if tract_length is None else (2, 8 * np.log(15 / tract_length))
    return out


def silent(inputs: Floats) -> Bools:
    return inputs[:, LEVEL] < -2  # 90 dB down, or digital silence


def whole_strides(inputs: Floats) -> Floats:
    """With the last frame repeated up to a multiple of STRIDE."""
    return np.concatenate([inputs, *[inputs[-1:]] * (-len(inputs) % STRIDE)])


@kernel
def _shares(power: Floats, low: Floats, samples: Floats, total: Floats, level: Floats) -> Floats:
    """Each power over its frame's total, and then the frame's level. `samples` begin a hop early."""
    out = np.ones((len(power), FEATURES), np.float32)
    for k in range(len(power)):
        row, scale = out[k], np.float32(1) / total[k]
        for j in range(FINE_BINS):
            row[j] = power[k, j]
        for j in range(8):
            row[FINE_BINS + j] = power[k, FINE_BINS + 8 * j : FINE_BINS + 8 * j + 8].sum() / 8
        for j in range(_LOW_BINS):
            row[200 + j] = low[k, j]
        for j in range(4):  # the energy of each quarter places an onset within the frame
            quarter, energy = samples[k * HOP + j * (HOP // 2) :], np.float32(0)
            for n in range(HOP // 2):
                energy += quarter[n] * quarter[n]
            row[249 + j] = energy
        for j in range(LEVEL):
            row[j] = min(max(row[j] * scale, np.float32(_FLOOR)), np.float32(3))
        row[LEVEL] = max(level[k], _FLOOR)
    return out


def _low_band(samples: Floats) -> Floats:
    """On the scale of the short window's powers."""
    low = soxr.resample(padded(samples, 0, _THINNING, np.float32), _THINNING, 1, "MQ")
    return power_spectra(frames(low, 2 * WIDTH // _THINNING, HOP // _THINNING), _LOW_BINS) * (_THINNING**2 / 4)
