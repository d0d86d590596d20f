"""Fixed filters without phase."""

import math

import numpy as np

from voxtract.arrays import Floats, doubles, padded
from voxtract.kernel import kernel


def gaussian(samples: Floats, sd: float) -> Floats:
    """A weighted average with a spread of `sd` samples, and zeros beyond the ends."""
    reach = math.ceil(3 * sd)
    return _gaussian(padded(samples, reach, reach), reach, float(sd))


def highpass(samples: Floats, pole: float) -> Floats:
    """(1 - 1/z) / (1 - pole/z), forward and backward: Burrows (1996), equation 3.53."""
    once = integrate(np.diff(samples, prepend=samples[:1]), pole)[::-1]
    return integrate(np.diff(once, prepend=once[:1]), pole)[::-1]


def integrate(samples: Floats, pole: float) -> Floats:
    """1 / (1 - pole/z), forward only."""
    return _integrate(doubles(samples), float(pole))


@kernel
def _integrate(x: Floats, pole: float) -> Floats:
    out, y = np.empty(len(x)), 0.0
    for n in range(len(x)):
        y = (x[n] + 1e-200) + pole * y  # a decay into denormal numbers would be slow
        out[n] = y
    return out


@kernel
def _gaussian(x: Floats, reach: int, sd: float) -> Floats:
    out, taps, total = np.empty(len(x) - 2 * reach), np.empty(reach + 1), -1.0
    for j in range(reach + 1):
        taps[j] = math.exp(-0.5 * (j / sd) ** 2)
        total += 2 * taps[j]
    for first in range(0, len(out), 1024):
        target, middle = out[first : first + 1024], x[first + reach :]
        for n in range(len(target)):
            target[n] = middle[n] * (1 / total)
        for j in range(1, reach + 1):
            tap, before, after = taps[j] / total, x[first + reach - j :], middle[j:]
            for n in range(len(target)):
                target[n] += tap * (before[n] + after[n])
    return out
