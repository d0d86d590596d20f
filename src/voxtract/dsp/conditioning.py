"""Bringing any recording to one rate, level and baseline."""

import numpy as np
import soxr

from voxtract.arrays import Floats, singles
from voxtract.kernel import kernel

_PIECES_PER_SECOND = 100
_BASELINE_REACH = 6  # pieces


def condition(samples: Floats, rate: int, new_rate: int) -> Floats:
    """Float32 at `new_rate` with a peak near 1, less any offset or drift below about 10 Hz."""
    level = _remove_baseline(singles(samples), rate, unit_gain(samples))
    if rate == new_rate:
        return level
    resampled = soxr.resample(level, rate, new_rate)
    return resampled if len(resampled) else level[:1]


def without_baseline(samples: Floats, rate: int, new_rate: int) -> Floats:
    """As `condition`, but at the recording's own level."""
    level = condition(samples, rate, new_rate)
    level /= unit_gain(samples)
    return level


def unit_gain(samples: Floats) -> float:
    """The gain that `condition` applies: a power of two, so that no rounding depends on it."""
    return 2.0 ** -int(np.frexp(max(float(samples.max()), -float(samples.min())))[1])


@kernel
def _remove_baseline(samples: Floats, rate: int, gain: float) -> Floats:
    """The baseline is a triangular average of 10 ms pieces. Its short memory leaves no seam between blocks."""
    pieces = (len(samples) * _PIECES_PER_SECOND + rate - 1) // rate
    sums, sizes = np.empty(pieces), np.empty(pieces)
    for k in range(pieces):
        piece = samples[k * rate // _PIECES_PER_SECOND : (k + 1) * rate // _PIECES_PER_SECOND]
        total = 0.0
        for n in range(len(piece)):
            total += piece[n]
        sums[k], sizes[k] = total, len(piece)
    out, before = np.empty(len(samples), np.float32), 0.0
    for k in range(pieces + 1):
        total = size = 0.0
        for j in range(max(k - _BASELINE_REACH, 0), min(k + _BASELINE_REACH, pieces)):
            weight = _BASELINE_REACH - abs(j + 0.5 - k)
            total += weight * sums[j]
            size += weight * sizes[j]
        if k > 0:
            first, stop = (k - 1) * rate // _PIECES_PER_SECOND, k * rate // _PIECES_PER_SECOND
            piece, target, slope = samples[first:stop], out[first:stop], (total / size - before) / (stop - first)
            for n in range(len(piece)):
                value = gain * (piece[n] - before - slope * n)
                target[n] = value if abs(value) > 1e-12 else 0.0  # a constant leaves silence, not rounding error
        before = total / size
    return out
