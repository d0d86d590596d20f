"""Which time of the original each time of the result comes from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from voxtract.arrays import Floats
from voxtract.editing.spans import Spans, turning_points, value_at
from voxtract.errors import RefusalError
from voxtract.once import once
from voxtract.options.changes import DURATION_SCALES
from voxtract.phones.tiers import Labels

_MOST_TRIES, _NEAR_ENOUGH = 50, 2e-4  # seconds
_FAR = 1e4  # seconds beyond the ends, over which time runs unchanged


@dataclass(frozen=True, eq=False)
class TimeMap:
    """Straight between rising knots, in seconds."""

    source: Floats
    target: Floats

    @classmethod
    def through(cls, source: Floats, target: Floats) -> Self:
        """These knots run from the start of the sound to its end."""
        kept = np.concatenate([[True], source[1:] - source[:-1] > 1e-9])
        return cls(*(np.concatenate([[-_FAR], each[kept], [each[-1] + _FAR]]) for each in (source, target)))

    @property
    def duration(self) -> float:
        return float(self.target[-2])

    @once
    def unchanged(self) -> bool:
        return bool(np.abs(self.source - self.target).max() < 1e-9)

    def forward(self, times: Floats | float) -> Floats:
        return np.asarray(np.interp(times, self.source, self.target))

    def backward(self, times: Floats | float) -> Floats:
        return np.asarray(np.interp(times, self.target, self.source))

    def slope(self, times: Floats) -> Floats:
        """The factor on time at these times of the original."""
        return (np.diff(self.target) / np.diff(self.source))[np.searchsorted(self.source, times, "right") - 1]

    def after(self, earlier: "TimeMap") -> "TimeMap":
        """To the same result, from a sound that has already been through the `earlier` map."""
        knots = np.union1d(self.source[1:-1], earlier.source[1:-1])
        return TimeMap.through(earlier.forward(knots), self.forward(knots))

    def with_lengths(self, pieces: Floats, lengths: Floats, rate: int) -> "TimeMap":
        """Each (start, end) of the original lasts so long instead, and what follows moves by whole samples."""
        edges = np.round(pieces * rate) / rate
        edges[:, 1] = np.maximum(edges[:, 1], edges[:, 0] + 1 / rate)
        if not len(edges):
            return self
        inner = self.source[1:-1]
        knots = np.union1d(inner[(Spans.covering(edges).distance(inner) > 0) | (inner == 0)], edges)
        added = np.round((np.maximum(lengths, 1 / rate) - np.diff(self.forward(edges))[:, 0]) * rate) / rate
        shift = np.r_[0, np.cumsum(added)][np.searchsorted(edges[:, 1], knots, "right")]
        return TimeMap.through(knots, self.forward(knots) + shift)

    def retimed(self, labels: Labels) -> Labels:
        tiers = [replace(tier, starts=self.forward(tier.starts), ends=self.forward(tier.ends)) for tier in labels.tiers]
        end = self.duration if labels.end is None else float(self.forward(labels.end))
        return replace(labels, tiers=tuple(tiers), end=end)


def stretched(spans: Floats, length: int, rate: int, scale: Any, duration: Floats | float | None) -> TimeMap:
    """Each of the (start, end) `spans` by `scale`, or to `duration`. What lies between moves by whole samples."""
    if scale is None and duration is None:
        return TimeMap.through(*np.array([(0, length / rate)] * 2))
    if len(points := turning_points(scale)):
        knots = np.union1d(spans, points)
        spans = np.c_[knots[:-1], knots[1:]][Spans(spans).distance((knots[1:] + knots[:-1]) / 2) == 0]
    edges = np.clip(np.round(spans * rate), 0, length)
    old = edges[:, 1] - edges[:, 0]
    new = old * value_at(scale, spans.mean(1), 1) if duration is None else np.where(old > 0, duration * rate, 0)
    factors = new[old > 0] / old[old > 0]
    if len(wrong := factors[(factors < DURATION_SCALES[0] - 1e-3) | (factors > DURATION_SCALES[1] + 1e-3)]):
        limits = "from {:g} to {:g}".format(*DURATION_SCALES)
        raise RefusalError(f"that duration would scale time by {wrong[0]:.2f}, and the factor must be {limits}")
    added = np.round(np.concatenate([[0], np.cumsum(new - old)]))
    moved = edges + np.stack([added[:-1], added[1:]], 1)
    return TimeMap.through(np.r_[0, edges.ravel(), length] / rate, np.r_[0, moved.ravel(), length + added[-1]] / rate)


def lasting(spans: Floats, duration: Floats | float, timing_for: Callable[[Floats], TimeMap]) -> TimeMap:
    """The map in which each span has its `duration`, if `timing_for` some durations adds time of its own to them."""
    asked = duration + np.zeros(len(spans))
    for _ in range(_MOST_TRIES):
        timing = timing_for(asked)
        excess = np.diff(timing.forward(spans))[:, 0] - duration
        if np.abs(excess).max() < _NEAR_ENOUGH:
            return timing
        asked = asked - excess
    raise RefusalError("that duration cannot be had together with that VOT, which takes up the time")
