"""The third network, which looks at the waveform and says where the glottis closes."""

import numpy as np

from voxtract.arrays import Floats, singles
from voxtract.dsp.frames import frames
from voxtract.dsp.grids import interpolate
from voxtract.network.features import HOP, RATE
from voxtract.network.weights import Weights

TOKEN = 16  # samples between the network's rows
CELLS = 4  # outputs for each row; cell j of all rows together lies at sample j * CELL
CELL = TOKEN // CELLS
MARKER_FEATURES = 84
_PIECE, _REACH = 2000, 32  # rows


def closure_density(samples: Floats, residual: Floats, f0: Floats, voicing: Floats, weights: Weights) -> Floats:
    """The expected number of closures in each cell."""
    inputs = marker_features(samples, residual, f0, voicing)
    density = np.zeros((len(inputs), CELLS), np.float32)
    near_voice = np.convolve(np.pad(voicing > 0.02, 4), np.ones(9), "valid") > 0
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
    periods = interpolate(RATE / f0, positions)
    centres, lags = np.arange(len(positions)) * TOKEN, np.round(periods).astype(int)
    snippets = frames(residual, 24, 1)
    low = np.convolve(np.pad(samples, 3), np.array((1, 2, 3, 4, 3, 2, 1), np.float32) / 16, "valid")[::4]
    levels = _level(residual, TOKEN, len(positions)), _level(low, TOKEN // 4, len(positions))
    out = np.empty((len(positions), MARKER_FEATURES), np.float32)
    out[:, :24] = snippets[::TOKEN] / levels[0]
    out[:, 24:48] = (snippets[np.maximum(centres - lags, 0)] + snippets[np.minimum(centres + lags, len(samples))]) / (
        2 * levels[0]
    )
    out[:, 48:80] = frames(low, 32, TOKEN // 4)[: len(out)] / levels[1]
    np.clip(out[:, :80], -8, 8, out=out[:, :80])
    out[:, 80], out[:, 81] = 2 * np.log(periods / 100), 2 * interpolate(voicing, positions)
    out[:, 82:83] = np.log(levels[0] / levels[1]) / 2 + 1
    out[:, 83] = np.clip(np.diff(np.log(levels[1][:, 0]), prepend=np.log(levels[1][0])) * 10, -3, 3)
    return out


def _level(signal: Floats, hop: int, count: int) -> Floats:
    """The rms over about 20 ms around each row, as a column."""
    pieces = frames(signal, hop, hop)[:count]
    power = np.convolve(np.pad(np.einsum("ij,ij->i", pieces, pieces), 15), np.hanning(31) / (15 * hop), "valid")
    return np.sqrt(power + 1e-24).astype(np.float32)[:, None]
