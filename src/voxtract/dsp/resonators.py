"""Second-order sections whose frequency and bandwidth move."""

import numpy as np

from voxtract.arrays import Floats, doubles
from voxtract.kernel import kernel


def resonate(samples: Floats, rate: int, frequency: Floats, bandwidth: Floats, hop: float) -> Floats:
    """Pass through a cascade of pole pairs, each with unit gain at 0 Hz.

    `frequency` and `bandwidth` are (points, pairs), with point k at sample `k * hop`.
    """
    return _resonate(doubles(samples), *_coefficients(frequency, bandwidth, rate), float(hop))


def antiresonate(samples: Floats, rate: int, frequency: Floats, bandwidth: Floats, hop: float) -> Floats:
    """The same with pairs of zeros."""
    return _antiresonate(doubles(samples), *_coefficients(frequency, bandwidth, rate), float(hop))


def _coefficients(frequency: Floats, bandwidth: Floats, rate: int) -> tuple[Floats, Floats]:
    frequency, bandwidth = np.broadcast_arrays(np.atleast_2d(frequency), np.atleast_2d(bandwidth))
    radius = np.exp(-np.pi / rate * bandwidth)
    return doubles(2 * radius * np.cos(2 * np.pi / rate * frequency)), doubles(-(radius**2))


@kernel
def _between(n: int, hop: float, points: int) -> tuple[int, int, float]:
    position = n / hop
    before = min(int(position), points - 1)
    return before, min(before + 1, points - 1), position - before


@kernel
def _resonate(x: Floats, first: Floats, second: Floats, hop: float) -> Floats:
    """y[n] = (1 - b - c) x[n] + b y[n-1] + c y[n-2] (Klatt 1980)."""
    out, past = np.empty(len(x)), np.zeros((first.shape[1], 2))
    for n in range(len(x)):
        i, j, share = _between(n, hop, len(first))
        y = x[n]
        for k in range(first.shape[1]):
            b = first[i, k] + share * (first[j, k] - first[i, k])
            c = second[i, k] + share * (second[j, k] - second[i, k])
            y = (1 - b - c) * y + b * past[k, 0] + c * past[k, 1]
            past[k, 1], past[k, 0] = past[k, 0], y
        out[n] = y
    return out


@kernel
def _antiresonate(x: Floats, first: Floats, second: Floats, hop: float) -> Floats:
    """y[n] = (x[n] - b x[n-1] - c x[n-2]) / (1 - b - c)."""
    out, past = np.empty(len(x)), np.zeros((first.shape[1], 2))
    for n in range(len(x)):
        i, j, share = _between(n, hop, len(first))
        y = x[n]
        for k in range(first.shape[1]):
            b = first[i, k] + share * (first[j, k] - first[i, k])
            c = second[i, k] + share * (second[j, k] - second[i, k])
            y, past[k, 1], past[k, 0] = (y - b * past[k, 0] - c * past[k, 1]) / (1 - b - c), past[k, 0], y
        out[n] = y
    return out
