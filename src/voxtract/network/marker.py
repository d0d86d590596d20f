"""The third network, which looks at the waveform and says where the glottis closes."""

import numpy as np

from voxtract.arrays import Floats, padded, singles
from voxtract.dsp.frames import frames, sliding_max
from voxtract.dsp.grids import interpolate
from voxtract.kernel import kernel
from voxtract.network.features import HOP, RATE
from voxtract.network.weights import Weights

TOKEN = 16  # samples between the network's rows
CELLS = 4  # outputs for each row; cell j of all rows together lies at sample j * CELL
CELL = TOKEN // CELLS
MARKER_FEATURES = 84
_THINNING = 4
_SNIPPET, _LOW = 24, 32  # samples of the residual, and of the thinned speech
_SMOOTHING = np.hanning(31)
_PIECE, _REACH = 2000, 32  # rows


def closure_density(samples: Floats, residual: Floats, f0: Floats, voicing: Floats, weights: Weights) -> Floats:
    """The expected number of closures in each cell."""
    inputs = marker_features(samples, residual, f0, voicing)
    density = np.zeros((len(inputs), CELLS), np.float32)
    near_voice = sliding_max(voicing, 4) > 0.02
    rows = np.flatnonzero(near_voice[np.minimum((np.arange(len(inputs)) * TOKEN + HOP // 2) // HOP, len(f0) - 1)])
    for first in range(0, len(rows), _PIECE):  # in pieces that fit the cache
        lead = min(first, _REACH)
        piece = rows[first - lead : first + _PIECE + _REACH]
        density[piece[lead:][:_PIECE]] = weights.run("marker", inputs[piece])[0][lead:][:_PIECE]
    return density.ravel()


def marker_features(samples: Floats, residual: Floats, f0: Floats, voicing: Floats) -> Floats:
    """Snippets of the residual, of its mean a period before and after, and of the speech below 2 kHz."""
    samples, residual = singles(samples), singles(residual)
    positions = np.arange(len(samples) // TOKEN + 1) * (TOKEN / HOP)
    low = _thinned(padded(samples, 3, 3, np.float32))
    levels = _level(residual, TOKEN, len(positions)), _level(low, TOKEN // _THINNING, len(positions))
    periods = interpolate(RATE / f0, positions)
    wider = padded(residual, _SNIPPET // 2, _SNIPPET, np.float32), padded(low, _LOW // 2, _LOW, np.float32)
    out = _snippets(*wider, *levels, periods, len(samples))
    log_levels = np.log(levels)
    out[:, 80], out[:, 81] = 2 * np.log(periods / 100), 2 * interpolate(voicing, positions)
    out[:, 82] = (log_levels[0] - log_levels[1]) / 2 + 1
    out[0, 83], out[1:, 83] = 0, (10 * (log_levels[1, 1:] - log_levels[1, :-1])).clip(-3, 3)
    return out


@kernel
def _snippets(residual: Floats, low: Floats, level: Floats, low_level: Floats, periods: Floats, length: int) -> Floats:
    """Rows whose snippets are filled in. Each signal begins half a snippet early."""
    out, limit = np.empty((len(periods), MARKER_FEATURES), np.float32), np.float32(8)
    for k in range(len(out)):
        lag, row, gain, low_gain = round(periods[k]), out[k], np.float32(1 / level[k]), np.float32(1 / low_level[k])
        own, slow = residual[k * TOKEN :], low[k * (TOKEN // _THINNING) :]
        before, after = residual[max(k * TOKEN - lag, 0) :], residual[min(k * TOKEN + lag, length) :]
        for n in range(_SNIPPET):
            row[n] = min(max(own[n] * gain, -limit), limit)
        for n in range(_SNIPPET):
            row[_SNIPPET + n] = min(max((before[n] + after[n]) * (gain * np.float32(0.5)), -limit), limit)
        for n in range(_LOW):
            row[2 * _SNIPPET + n] = min(max(slow[n] * low_gain, -limit), limit)
    return out


@kernel
def _thinned(x: Floats) -> Floats:
    """Every fourth sample, through a triangle. `x` has three more samples each side."""
    out = np.empty((len(x) - 3) // _THINNING, np.float32)
    for k in range(len(out)):
        near = x[_THINNING * k :]
        out[k] = (near[0] + near[6] + 2 * (near[1] + near[5]) + 3 * (near[2] + near[4]) + 4 * near[3]) / 16
    return out


def _level(signal: Floats, hop: int, count: int) -> Floats:
    """The rms over about 20 ms around each row."""
    pieces = frames(signal, hop, hop)[:count]
    power = np.convolve(padded(np.einsum("ij,ij->i", pieces, pieces), 15, 15), _SMOOTHING / (15 * hop), "valid")
    return np.sqrt(power + 1e-24)
