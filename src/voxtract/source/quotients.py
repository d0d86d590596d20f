"""How long the folds touch in each cycle, from the EGG."""

from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats, Ints, doubles
from voxtract.dsp.filters import gaussian
from voxtract.kernel import kernel
from voxtract.network.features import RATE
from voxtract.source.egg import COARSE, FINE, slope, summits
from voxtract.source.marks import joined

CONTACT_THRESHOLD = 0.25  # of a cycle's range


class Quotients(NamedTuple):
    """For the cycle that begins at each closure; NaN where no closure follows."""

    by_derivative: Floats  # from the closure to the steepest fall, over the period
    by_threshold: Floats  # the share of the period spent above CONTACT_THRESHOLD


def contact_quotients(signal: Floats, marks: Floats) -> Quotients:
    links, out = np.flatnonzero(joined(marks)), np.full((2, len(marks)), np.nan)
    if len(links):
        starts, ends, falling = marks[links] * RATE, marks[links + 1] * RATE, -slope(signal, COARSE)
        steepest, out[1, links] = _contacts(gaussian(signal, FINE), doubles(falling), starts, ends)
        out[0, links] = (summits(falling, steepest, 0) - starts) / (ends - starts)
    return Quotients(*out)


@kernel
def _contacts(signal: Floats, falling: Floats, starts: Floats, ends: Floats) -> tuple[Ints, Floats]:
    steepest, shares = np.empty(len(starts), np.int64), np.empty(len(starts))
    for k in range(len(starts)):
        first, last, period = int(starts[k]) + 1, int(ends[k]), ends[k] - starts[k]
        steepest[k], top, bottom = first, first, last
        for n in range(first, last + 1):
            steepest[k] = n if falling[n] > falling[steepest[k]] else steepest[k]
            top = n if signal[n] > signal[top] and n < first + 0.7 * period else top
        for n in range(top, last + 1):
            bottom = n if signal[n] < signal[bottom] else bottom
        level = signal[bottom] + CONTACT_THRESHOLD * (signal[top] - signal[bottom])
        earliest = max(first - int(0.5 * period), 0)
        shares[k] = (_crossing(signal, top, bottom, level) - _crossing(signal, top, earliest, level)) / period
    return steepest, shares


@kernel
def _crossing(signal: Floats, start: int, stop: int, level: float) -> float:
    """Where the signal first drops under `level` on the way from `start` to `stop`, or NaN."""
    step = 1 if stop > start else -1
    for n in range(start + step, stop + step, step):
        if signal[n] < level:
            return n - step * (level - signal[n]) / (signal[n - step] - signal[n])
    return np.nan
