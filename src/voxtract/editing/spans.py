"""Where in the original a change applies, and the values that it asks for there."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from voxtract.arrays import Floats, Ints, doubles
from voxtract.errors import RefusalError
from voxtract.kernel import kernel
from voxtract.options.changes import CONTOURED, Changes

_FAR_TOO_LONG = 50  # times the recording


@dataclass(frozen=True, eq=False)
class Spans:
    edges: Floats  # (spans, 2) in seconds, in order and apart or touching

    def distance(self, times: Floats) -> Floats:
        """To the nearest span; 0 within one."""
        return _distances(doubles(self.edges), doubles(times))

    @classmethod
    def covering(cls, edges: Floats) -> "Spans":
        """From (start, end) pairs in any order, which may overlap."""
        edges = edges[np.argsort(edges[:, 0])]
        edges[:, 1] = np.maximum.accumulate(edges[:, 1])
        edges[1:, 0] = np.maximum(edges[1:, 0], edges[:-1, 1])
        return cls(edges[edges[:, 1] > edges[:, 0]])

    def holding(self, times: Floats, reach: float) -> Ints:
        """The span of each time, or -1 if none is within `reach`."""
        nearest = np.searchsorted((self.edges[1:, 0] + self.edges[:-1, 1]) / 2, times)
        return np.where(self.distance(times) <= reach, nearest, -1)

    def weight(self, times: Floats, full: float, none: float) -> Floats:
        """1 up to `full` seconds from a span, falling to 0 at `none`."""
        return np.minimum(np.maximum(none - self.distance(times), 0) / (none - full), 1)

    def share(self, start: int, stop: int, rate: int, full: float, none: float) -> Floats | float:
        """The `weight` of these samples; one number if they all have it."""
        if ((self.edges[:, 0] - full <= start / rate) & (self.edges[:, 1] + full >= stop / rate)).any():
            return 1.0
        if not ((self.edges[:, 0] - none < stop / rate) & (self.edges[:, 1] + none > start / rate)).any():
            return 0.0
        return self.weight(np.arange(start, stop) / rate, full, none)


def value_at(target: Any, times: Floats, otherwise: Floats | float = 0) -> Floats:
    """Of a number, or of a (times, values) contour, which is held beyond its ends. None gives `otherwise`."""
    if target is None or isinstance(target, Real):
        return np.zeros(len(times)) + (otherwise if target is None else float(target))
    return np.interp(times, *target)


def turning_points(target: Any) -> Floats:
    """Times so close that a contour hardly changes from one to the next; none for a number."""
    if target is None or isinstance(target, Real):
        return np.zeros(0)
    return np.linspace(target[0][:-1], target[0][1:], 9)[:, np.diff(target[1]) != 0].ravel()


@kernel
def _distances(edges: Floats, times: Floats) -> Floats:
    out = np.empty(len(times))
    for n in range(len(times)):
        after, beyond = 0, len(edges)  # the first span that starts later, by bisection
        while after < beyond:
            middle = (after + beyond) // 2
            after, beyond = (after, middle) if edges[middle, 0] > times[n] else (middle + 1, beyond)
        since = times[n] - edges[after - 1, 1] if after else np.inf
        out[n] = max(min(since, edges[after, 0] - times[n] if after < len(edges) else np.inf), 0)
    return out


def check_contours(changes: Changes, duration: float) -> None:
    """One in milliseconds, or on the time axis of another recording, would pass for a level value."""
    for name, quantity in CONTOURED.items():
        if isinstance(contour := getattr(changes, name), tuple) and np.ptp(contour[1]):
            first, last = contour[0][[0, -1]]
            if first > duration or last > _FAR_TOO_LONG * duration:
                raise RefusalError(
                    f"it ends at {duration:g} s, but the contour of {quantity.words} runs from {first:g} to {last:g}: "
                    "give its times in seconds from the start of the recording"
                )
