"""Fixed filters without phase."""

import numpy as np

from voxtract.arrays import Floats, doubles, padded
from voxtract.kernel import kernel


def gaussian(samples: Floats, sd: float) -> Floats:
    """A weighted average with a spread of `sd` samples, and zeros beyond the ends."""
    reach = int(np.ceil(3 * sd))
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sd) ** 2)
    return _convolve(padded(samples, reach, reach), taps / taps.sum())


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
def _convolve(x: Floats, taps: Floats) -> Floats:
    out = np.zeros(len(x) - len(taps) + 1)
    for first in range(0, len(out), 2048):
        target = out[first : first + 2048]
        for j in range(len(taps)):
            tap, source = taps[j], x[first + j :]
            for n in range(len(target)):
                target[n] += tap * source[n]
    return out
