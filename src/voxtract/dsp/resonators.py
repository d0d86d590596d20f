"""Second-order sections whose frequency and bandwidth move."""

import numpy as np

from voxtract.arrays import Floats, doubles
from voxtract.kernel import kernel


def resonate(samples: Floats, rate: int, frequency: Floats, bandwidth: Floats, hop: float) -> Floats:
    """Pass through a cascade of pole pairs, each with unit gain at 0 Hz.

    `frequency` and `bandwidth` are (points, pairs), with point k at sample `k * hop`.
    """
    return _cascade(doubles(samples), *_coefficients(frequency, bandwidth, rate), float(hop), False)


def antiresonate(samples: Floats, rate: int, frequency: Floats, bandwidth: Floats, hop: float) -> Floats:
    """The same with pairs of zeros."""
    return _cascade(doubles(samples), *_coefficients(frequency, bandwidth, rate), float(hop), True)


def _coefficients(frequency: Floats, bandwidth: Floats, rate: int) -> tuple[Floats, Floats]:
    frequency, bandwidth = np.broadcast_arrays(np.atleast_2d(frequency), np.atleast_2d(bandwidth))
    radius = np.exp(-np.pi / rate * bandwidth)
    return doubles(2 * radius * np.cos(2 * np.pi / rate * frequency)), doubles(-(radius**2))


@kernel
def _cascade(x: Floats, first: Floats, second: Floats, hop: float, inverse: bool) -> Floats:
    """y[n] = (1 - b - c) x[n] + b y[n-1] + c y[n-2] (Klatt 1980), or the same solved for x."""
    out, past = np.empty(len(x)), np.zeros((first.shape[1], 2))
    for n in range(len(x)):
        i = min(int(n / hop), len(first) - 1)
        j, share, value = min(i + 1, len(first) - 1), n / hop - i, x[n]
        for k in range(first.shape[1]):
            b = first[i, k] + share * (first[j, k] - first[i, k])
            c = second[i, k] + share * (second[j, k] - second[i, k])
            ringing = b * past[k, 0] + c * past[k, 1]
            y = value if inverse else (1 - b - c) * value + ringing
            value = (y - ringing) / (1 - b - c) if inverse else y
            past[k, 1], past[k, 0] = past[k, 0], y
        out[n] = value
    return out
