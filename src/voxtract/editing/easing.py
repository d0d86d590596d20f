"""How a change sets in and dies away at the edges of its spans."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from voxtract.arrays import Bools, Floats
from voxtract.dsp.grids import interpolate
from voxtract.editing.spans import Spans
from voxtract.network.features import STEP
from voxtract.options.changes import RAMP
from voxtract.source.marks import joined

_ABRUPT = 0.008  # seconds outside an edge without a ramp, which is just enough to spare a click
_BESIDE = np.array((-0.015, 0.015))  # seconds from each edge, where the sound outside is judged


@dataclass(frozen=True, eq=False)
class Ease:
    """The share of a change that is made at each time of the original."""

    knots: Floats  # (spans, 4): where it starts to rise, is full, starts to fall, and is gone

    @classmethod
    def of(cls, spans: Spans, ramp: float | None, duration: float, carries_on: Callable[[Floats], Bools]) -> Self:
        """Unless the `ramp` is given, only an edge that the sound `carries_on` through has one."""
        if spans.edges[0, 0] < 1e-6 and spans.edges[0, 1] > duration - 1e-6:  # the whole has no edges to ease
            return cls(np.array([[-_ABRUPT, 0, duration, duration + _ABRUPT]]))
        apart = spans.edges[1:, 0] - spans.edges[:-1, 1] > 1e-6
        edges = np.c_[spans.edges[np.r_[True, apart], 0], spans.edges[np.r_[apart, True], 1]]
        eased = (edges > 1e-6) & (edges < duration - 1e-6)
        if ramp is None:
            eased &= carries_on((edges + _BESIDE).ravel()).reshape(-1, 2)
        lengths = eased * (
            np.minimum(RAMP, np.diff(edges) / 4) if ramp is None else np.minimum(ramp, np.diff(edges) / 2)
        )
        outer = (edges + np.where(lengths > 0, 0, (-_ABRUPT, _ABRUPT))).T
        between = (edges[1:, 0] + edges[:-1, 1]) / 2
        starts, ends = np.maximum(outer[0], np.r_[-np.inf, between]), np.minimum(outer[1], np.r_[between, np.inf])
        return cls(np.c_[starts, edges + lengths * (1, -1), ends])

    def __call__(self, times: Floats) -> Floats:
        return np.interp(times, self.knots.ravel(), np.full(self.knots.shape, (0.0, 1, 1, 0)).ravel())


class Easing(NamedTuple):
    voice: Ease  # of pitch, voice quality and the tract's length
    formants: Ease
    intensity: Ease

    @classmethod
    def of(cls, spans: Spans, ramp: float | None, duration: float, marks: Floats, observed: Floats | None) -> Self:
        """`observed` is the probability of each formant in each frame."""

        def voiced(times: Floats) -> Bools:
            return np.r_[False, joined(marks), False][np.searchsorted(marks, times)]

        def resonant(times: Floats) -> Bools:
            return voiced(times) if observed is None else interpolate(observed, times / STEP).max(1) > 0.5

        return cls(*(Ease.of(spans, ramp, duration, each) for each in (voiced, resonant, np.isfinite)))
