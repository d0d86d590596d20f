"""The bursts of stops, which keep their own speed and their own spectrum through an edit."""

import numpy as np

from voxtract.arrays import Floats
from voxtract.dsp.frames import frames
from voxtract.dsp.grids import interpolate
from voxtract.editing.spans import Spans
from voxtract.editing.timing import TimeMap
from voxtract.network.features import RATE, STEP

BEFORE_BURST, AFTER_BURST = 0.004, 0.016  # seconds that belong to a burst, which is marked where it is under way
_BURST_HOP, _BURST_RISE, _BURST_QUIET = 32, 16.0, 10  # samples; a ratio of powers; hops
_BURST_FADE, _LONGEST_BURST = 0.003, 0.025  # seconds


def find_bursts(samples: Floats, marks: Floats, stop: Floats) -> Floats:
    """The times of sudden rises of the upper spectrum that end a stop, or are no glottal closure.

    `samples` are at RATE, and `stop` is the probability of that manner in each frame.
    """
    pieces = frames(np.diff(samples, prepend=samples[:1]), _BURST_HOP, _BURST_HOP)
    power = np.einsum("ij,ij->i", pieces, pieces).astype(np.float64)
    power = np.convolve(power, (0.5, 0.5))[1:]
    quiet = frames(power, _BURST_QUIET, 1).max(1)[: len(power)]
    before = np.concatenate([np.full(_BURST_QUIET // 2 + 2, np.inf), quiet])[: len(power)]
    rising = power > _BURST_RISE * before + 1e-5 * power.max()
    times = np.flatnonzero(rising & ~np.roll(rising, 1)) * (_BURST_HOP / RATE)
    unmarked = np.r_[marks, np.inf][np.searchsorted(marks, times - 0.004)] > times + 0.004
    return times[unmarked | (interpolate(stop, times / STEP - 1) > 0.5)]


def sparing(even: TimeMap, bursts: Floats, fixed: Floats) -> TimeMap:
    """With each burst in its place but at its own speed; the sound around it makes up the difference.

    Knots that are in the way go, unless they are among the `fixed` times.
    """
    if not len(bursts):
        return even
    kept = Spans(np.c_[bursts, bursts]).distance(even.source) > 2.1 * (BEFORE_BURST + AFTER_BURST)
    kept |= Spans.covering(np.r_[fixed, 0, even.source[-2]][:, None] + (-1e-3, 1e-3)).distance(even.source) == 0
    even = TimeMap(even.source[kept], even.target[kept])
    piece = np.searchsorted(even.source, bursts) - 1
    slope = (np.diff(even.target) / np.diff(even.source))[piece]
    room = 2 * (BEFORE_BURST + AFTER_BURST) * np.maximum(1 / slope, 1)
    before = np.maximum(even.source[piece], np.r_[-np.inf, bursts[:-1]])
    spared = bursts[(np.abs(slope - 1) > 0.02) & (bursts - before > room) & (even.source[piece + 1] - bursts > room)]
    sides = np.array((-BEFORE_BURST, AFTER_BURST))
    source, target = (
        np.concatenate([knots, (times[:, None] + sides).ravel()])
        for knots, times in ((even.source, spared), (even.target, even.forward(spared)))
    )
    return TimeMap(np.sort(source), np.sort(target))


def clear_of_bursts(times: Floats, bursts: Floats, marks: Floats) -> Floats:
    """0 from just before each burst until it has died away or the voice starts, and 1 a little further off."""
    near = bursts[slice(*np.searchsorted(bursts, (times[0] - 0.1, times[-1] + 0.1)))]
    voice = np.r_[marks, np.inf][np.searchsorted(marks, near + 2 * _BURST_FADE)]
    ends = np.minimum(near + _LONGEST_BURST, voice - _BURST_FADE)
    return 1 - Spans(np.c_[near - _BURST_FADE, ends]).weight(times, 0, _BURST_FADE)
