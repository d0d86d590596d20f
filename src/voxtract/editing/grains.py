"""Cutting a signal into cycles and laying them out anew.

PSOLA does so with the speech (Burrows 1996, section 3.11.1), and the default with the residual of linear prediction.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats, Ints, doubles, padded
from voxtract.dsp.grids import runs
from voxtract.editing.prosody import Closures
from voxtract.editing.timing import TimeMap
from voxtract.kernel import kernel

_STEP, _LONGEST = 0.005, 0.05  # seconds between grains where there is no voice, and the most that one may reach
_BLEND = 0.7  # the share of positions between two cycles that mix both; more would average the breath noise away
_TAPS, _PHASES = 8, 256
_COSINE = tuple(map(np.float32, (1.2335, 0.2526, 0.0191)))  # cos(pi / 2 * x) as a polynomial in x squared


class Grains(NamedTuple):
    """In seconds. Each is the signal around `source`, in a raised-cosine window around `place`."""

    place: Floats
    source: Floats
    before: Floats  # the window's reach: for a cycle, to the original's neighbouring closures
    after: Floats
    weight: Floats
    power: Floats  # of the window: 1, or 1/2 for a noise that is unrelated to its neighbours

    def between(self, start: float, end: float) -> "Grains":
        near = slice(*np.searchsorted(self.place, (start - 0.2, end + 0.2)))
        return Grains(*(each[near] for each in self))


def lay_out(old: Closures, closures: Closures, timing: TimeMap, blend: bool) -> Grains:
    """A grain for each new closure, or two to `blend` its neighbours in the original; and others between the trains."""
    marks, (firsts, lasts) = doubles(old.time), map(np.ascontiguousarray, runs(old.linked))
    new = Closures(doubles(closures.time), doubles(closures.cycle), closures.train.astype(np.int64))
    cycles = _cycles(marks, firsts, lasts, new, blend)
    fillers = _fillers(marks, timing.forward(marks), firsts, lasts, new, timing.duration)
    place, before, after, earliest, latest = fillers.T
    ones = np.ones(len(place))
    source, power = (place, ones) if timing.unchanged else _scattered(place, timing, earliest, latest)
    columns = np.concatenate([np.array((place, source, before, after, ones, power)), cycles.T], 1)
    return Grains(*columns[:, np.argsort(columns[0], kind="stable")])


def moved(signal: Floats, origin: int, grains: Grains, first: int, length: int, rate: int) -> Floats:
    """`length` samples from sample `first`; `signal` starts at sample `origin`."""
    times = (
        grains.place * rate - first,
        grains.source * rate - origin + _TAPS,
        grains.before * rate,
        grains.after * rate,
    )
    table = doubles(np.stack([*times, grains.weight, grains.power], 1))
    return _add(padded(signal, _TAPS, _TAPS, np.float32), table, length, _interpolator())


def psola(signal: Floats, origin: int, grains: Grains, first: int, length: int, rate: int, overlap_add: str) -> Floats:
    """Hann windows of twice the original period, added in one of three ways (Moulines and Charpentier 1990)."""
    power = np.full(len(grains.place), 2.0 if overlap_add == "least-squares" else 1.0)
    grains = grains._replace(power=power)
    out = moved(signal, origin, grains, first, length, rate)
    if overlap_add == "simplified":
        return out
    windows = moved(np.ones(len(signal)), origin, grains, first, length, rate)
    return out / np.maximum(windows, 0.25)  # between cycles that are far apart, there is nothing to restore


def _scattered(places: Floats, timing: TimeMap, earliest: Floats, latest: Floats) -> tuple[Floats, Floats]:
    """Noise that is repeated at a steady lag rings, so where time is stretched each grain is taken a little astray."""
    source, piece = timing.backward(places), np.searchsorted(timing.target, places) - 1
    slope = (np.diff(timing.target) / np.diff(timing.source))[piece]
    low, high = np.maximum(timing.source[piece], earliest) + _STEP, np.minimum(timing.source[piece + 1], latest) - _STEP
    reach = np.clip((high - low) / 2, _STEP / 3, 2 * _STEP) * np.maximum(1 - 1 / slope, 0)
    centre = np.where(high - low > 2 * reach, np.clip(source, low + reach, high - reach), (low + high) / 2)
    astray = centre + reach * np.random.default_rng(0).uniform(-1, 1, len(places))
    return np.where(slope > 1.05, astray, source), np.where(np.abs(slope - 1) > 0.05, 0.5, 1)


@functools.cache
def _interpolator() -> Floats:
    """Row p gives the signal p / _PHASES of a sample past the tap before the middle."""
    distance = np.arange(_TAPS) - (_TAPS // 2 - 1) - np.arange(_PHASES + 1)[:, None] / _PHASES
    taps = np.sinc(distance) * np.cos(np.pi * distance / (_TAPS + 2))
    return (taps / taps.sum(1, keepdims=True)).astype(np.float32)


@kernel
def _cycles(marks: Floats, firsts: Ints, lasts: Ints, new: Closures, blend: bool) -> Floats:
    """A row of `Grains` for each. `firsts` and `lasts` are the marks at the ends of the trains."""
    out, count = np.ones((2 * len(new.time), 6)), 0
    for k in range(len(new.time)):
        lower = math.floor(new.cycle[k] + (1e-4 if blend else 0.5))
        first, last = firsts[new.train[k]], lasts[new.train[k]]
        # Where cycles are passed over, each must still count for something, or the voice comes out rougher than it was.
        mixed = 1 if new.cycle[k] - (new.cycle[k - 1] if k else 0) > 1 else _BLEND
        share = min(max((new.cycle[k] - lower - 0.5) / mixed + 0.5, 0), 1) * blend
        for cycle, weight in ((lower, 1 - share), (lower + 1, share)):
            if weight > 0:
                row, before, after = out[count], max(cycle - 1, first), min(cycle, last - 1)
                row[0], row[1], row[4] = new.time[k], marks[cycle], weight
                row[2], row[3], count = marks[before + 1] - marks[before], marks[after + 1] - marks[after], count + 1
    return out[:count]


@kernel
def _fillers(marks: Floats, moved_marks: Floats, firsts: Ints, lasts: Ints, new: Closures, duration: float) -> Floats:
    """The grains between the trains, which keep clear of the pulses of both the original and the result.

    Each row is a place, the reach before and after it, and the times of the original that it must come from between.
    """
    out, count = np.empty((int(duration / _STEP) + 2 * len(new.time) + 8, 5)), 0
    for k in range(len(new.time) + 1):
        if 0 < k < len(new.time) and new.train[k] == new.train[k - 1]:
            continue
        previous, start, earliest = -1.0, -2 * _STEP, -np.inf
        following, end, latest = duration + 1, duration + 2 * _STEP, np.inf
        if k > 0:
            previous, last = new.time[k - 1], lasts[new.train[k - 1]]
            start, earliest = max(previous, moved_marks[last]) + marks[last] - marks[last - 1], marks[last]
        if k < len(new.time):
            following, first = new.time[k], firsts[new.train[k]]
            end, latest = min(following, moved_marks[first]) - marks[first + 1] + marks[first], marks[first]
        steps = round((end - start) / _STEP) if end > start else -1
        step = (end - start) / max(steps, 1)
        for n in range(min(steps + 1, len(out) - count)):
            row, place, count = out[count], start + n * step, count + 1
            before, after = step if n else place - previous, step if n < steps else following - place
            row[0], row[1], row[2] = place, min(max(before, 1e-5), _LONGEST), min(max(after, 1e-5), _LONGEST)
            row[3], row[4] = earliest, latest
    return out[:count]


@kernel
def _add(x: Floats, grains: Floats, length: int, interpolator: Floats) -> Floats:
    out, one = np.zeros(length, np.float32), np.float32(1)
    for k in range(len(grains)):
        place, source, before, after, weight, power = grains[k]
        start = max(math.ceil(place - before), 0, math.ceil(place + _TAPS - source))
        stop = min(math.ceil(place + after), length, math.floor(place + len(x) - _TAPS - source))
        if stop <= start:
            continue
        position, target = source + start - place + 1e-6, out[start:stop]
        taps, read = interpolator[int((position % 1) * _PHASES + 0.5)], x[int(position) - (_TAPS // 2 - 1) :]
        a, b, c, d, e, f, g, h = taps[0], taps[1], taps[2], taps[3], taps[4], taps[5], taps[6], taps[7]
        offset, rise, fall = np.float32(start - place), np.float32(-1 / before), np.float32(1 / after)
        for n in range(len(target)):
            value = a * read[n] + b * read[n + 1] + c * read[n + 2] + d * read[n + 3]
            value += e * read[n + 4] + f * read[n + 5] + g * read[n + 6] + h * read[n + 7]
            distance = offset + np.float32(np.int32(n))
            distance = max(distance * rise, distance * fall)
            square = distance * distance
            root = one - square * (_COSINE[0] - square * (_COSINE[1] - square * _COSINE[2]))
            hann = root * root
            target[n] += np.float32(weight) * value * (root if power < 1 else hann if power == 1 else hann * hann)
    return out
