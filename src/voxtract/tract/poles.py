"""From a filter's poles to resonances."""

import numpy as np

from voxtract.arrays import Complexes, Floats


def resonances(poles: Complexes, rate: float) -> tuple[Floats, Floats]:
    """Frequency and bandwidth in Hz. A pole outside the unit circle has a negative bandwidth."""
    return np.angle(poles) * rate / (2 * np.pi), -np.log(np.abs(poles) + 1e-300) * rate / np.pi


def upper_half(poles: Complexes) -> Complexes:
    """Of each row, one pole of each conjugate pair, in order of frequency; then NaN."""
    angle = np.where(poles.imag > 1e-4, np.angle(poles), np.nan)
    order = np.argsort(angle, 1)[:, : poles.shape[1] // 2]
    return np.take_along_axis(np.where(np.isnan(angle), np.nan, poles), order, 1)
