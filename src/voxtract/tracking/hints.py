"""A user's hint, which confines each formant to a range whatever the network believes."""

from collections.abc import Sequence

import numpy as np

from voxtract.arrays import Floats
from voxtract.dsp.grids import interpolate
from voxtract.network.acoustic_model import FramePosteriors
from voxtract.network.outputs import FORMANT_BINS, FORMANT_SCALES
from voxtract.phones.resonances import REFERENCE_TRACT_CM

_REFERENCE_RANGES = np.array(((170, 1000), (550, 2650), (1300, 3400), (2750, 4150)))
_LEEWAY = 1.2  # a rough value may be out by this factor
_OTHER_LABEL, _ANYWHERE = 0.01, 1e-5  # prior odds that a peak has the wrong number, or was missed


def confine(
    posteriors: FramePosteriors, tract_length: float | None, near: Sequence[float | None] | None
) -> FramePosteriors:
    """Where a hint rules out the network's choice, a peak that it took for another formant comes next."""
    if tract_length is None and near is None:
        return posteriors
    limits = _ranges(tract_length, () if near is None else near)
    bins, confined = np.arange(FORMANT_BINS, dtype=float), np.empty_like(posteriors.formants)
    below = np.pad(posteriors.formants.cumsum(2), ((0, 0), (0, 0), (1, 0))).transpose(1, 2, 0)  # at each bin's edge
    for n, (scale, (low, high)) in enumerate(zip(FORMANT_SCALES, limits, strict=True)):
        odds = posteriors.formants[:, n] + _ANYWHERE
        for other, theirs in enumerate(FORMANT_SCALES):
            if other != n:
                edges = theirs.position(scale.hertz(np.arange(FORMANT_BINS + 1) - 0.5)) + 0.5
                odds += _OTHER_LABEL * np.diff(interpolate(below[other], edges), axis=0).T
        first, last = np.clip(np.round(scale.position(np.array((low, high)))), 0, FORMANT_BINS - 1)
        odds *= (bins >= min(first, last)) & (bins <= max(first, last))
        confined[:, n] = odds / odds.sum(1, keepdims=True)
    return posteriors.with_formants(confined)


def _ranges(tract_length: float | None, near: Sequence[float | None]) -> Floats:
    """(4, 2): the lowest and highest frequency of each formant."""
    limits = (
        np.tile((0.0, np.inf), (4, 1))
        if tract_length is None
        else _REFERENCE_RANGES * REFERENCE_TRACT_CM / tract_length
    )
    given = [(n, value) for n, value in enumerate(near) if value is not None]
    for n, value in given:
        limits[n] = value / _LEEWAY, value * _LEEWAY
    for n, value in given:
        for other in range(4):
            theirs = dict(given).get(other)
            if other < n:
                limits[other, 1] = min(limits[other, 1], value if theirs is None else (value + theirs) / 2)
            elif other > n:
                limits[other, 0] = max(limits[other, 0], value * 1.03 if theirs is None else (value + theirs) / 2)
    return limits
