"""From a filter's poles to resonances."""

import numpy as np

from voxtract.arrays import Complexes, Floats
from voxtract.kernel import kernel


def resonances(poles: Complexes, rate: float) -> tuple[Floats, Floats]:
    """Frequency and bandwidth in Hz. A pole outside the unit circle has a negative bandwidth."""
    return np.angle(poles) * rate / (2 * np.pi), -np.log(np.abs(poles) + 1e-300) * rate / np.pi


def upper_half(poles: Complexes) -> Complexes:
    """Of each row, one pole of each conjugate pair, in order of frequency; then NaN."""
    return _upper_half(np.require(poles, np.complex128, ["C", "W"]))


@kernel
def _upper_half(poles: Complexes) -> Complexes:
    out, keys = np.full((len(poles), poles.shape[1] // 2), complex(np.nan, 0)), np.empty(poles.shape[1])
    for k in range(len(poles)):
        for i in range(len(keys)):  # less the cotangent rises with the angle, and is quicker
            keys[i] = -poles[k, i].real / poles[k, i].imag if poles[k, i].imag > 1e-4 else np.nan
        for i in range(len(keys)):
            if not np.isnan(keys[i]):
                place = 0
                for j in range(len(keys)):
                    place += (keys[j] < keys[i]) | ((keys[j] == keys[i]) & (j < i))
                if place < out.shape[1]:
                    out[k, place] = poles[k, i]
    return out
