"""How far apart two alike stretches of a waveform lie, to a fraction of a sample."""

import math

import numpy as np

from voxtract.arrays import Floats, doubles, padded
from voxtract.dsp.prediction import correlate, dot
from voxtract.kernel import kernel

_TAPS = 8  # each side, for interpolating a correlation


def best_lags(
    samples: Floats, centres: Floats, lags: Floats, widths: Floats, leeway: Floats | float
) -> tuple[Floats, Floats]:
    """For each centre, the lag within a share `leeway` of `lags` that correlates best, and that correlation.

    The two stretches are `widths` samples long, and lie half a lag each side of the centre. The lag is NaN where the
    best is at the end of the range.
    """
    margin = int(np.max(lags * (1 + leeway) + widths, initial=0)) + 4 * _TAPS
    return _best_lags(*map(doubles, (padded(samples, margin, margin), centres + margin, lags, widths, lags * leeway)))


@kernel
def _best_lags(x: Floats, centres: Floats, lags: Floats, widths: Floats, reaches: Floats) -> tuple[Floats, Floats]:
    found, correlations = np.empty(len(centres)), np.empty(len(centres))
    for k in range(len(centres)):
        width, reach = int(widths[k]), int(reaches[k]) + 2
        lowest, start = max(round(lags[k]) - reach, 2) - _TAPS, round(centres[k] - (lags[k] + width) / 2)
        curve, first = np.empty(2 * (reach + _TAPS) + 1), x[start : start + width]
        own, other = dot(first, first), dot(x[start + lowest : start + lowest + width], x[start + lowest :])
        entering, leaving = x[start + lowest + width :], x[start + lowest :]
        correlate(first, leaving, curve)
        for i in range(len(curve)):
            curve[i] /= math.sqrt(max(own * other, 1e-300))
            other += entering[i] ** 2 - leaving[i] ** 2
        best = _TAPS
        for i in range(_TAPS, len(curve) - _TAPS):
            best = i if curve[i] > curve[best] else best
        offset, correlations[k] = _summit(curve[best - _TAPS : best + _TAPS + 1])
        found[k] = lowest + best + offset if _TAPS < best < len(curve) - _TAPS - 1 else np.nan
    return found, correlations


@kernel
def _summit(curve: Floats) -> tuple[float, float]:
    """The offset and height of the peak at the middle of `curve`: a parabola, then a finer one on sinc interpolates."""
    offset, step, height = 0.0, 1.0, curve[_TAPS]
    before, after = curve[_TAPS - 1], curve[_TAPS + 1]
    for finer in range(2):
        if finer:
            step = 0.1
            before, height, after = (
                _between(curve, offset - step),
                _between(curve, offset),
                _between(curve, offset + step),
            )
        bend = 2 * height - before - after
        shift = min(max((after - before) / (2 * bend), -1.0), 1.0) if bend > 0 else 0.0
        offset, height = offset + step * shift, height + (after - before) * shift / 4
    return offset, min(height, 1.0)


@kernel
def _between(curve: Floats, offset: float) -> float:
    total = weights = 0.0
    for i in range(len(curve)):
        distance = i - _TAPS - offset + 1e-9
        # The sine of the sinc is the same for each tap, but for its sign, and cancels.
        weight = (1 - 2 * (i % 2)) / distance * max(1 - (distance / _TAPS) ** 2, 0.0) ** 4
        total += weight * curve[i]
        weights += weight
    return total / weights
