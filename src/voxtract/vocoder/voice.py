"""One channel of speech as parameters: glottal cycles, a model of the tract for each frame, noise, and gains."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from voxtract.arrays import Bools, Floats, Ints
from voxtract.dsp.grids import places_in_runs
from voxtract.once import once
from voxtract.tract.linear import Linear
from voxtract.tract.model import Layout, TractModel

# Functions marked @kernel read these constants, and naming that here makes their cache depend on this file too.
PULSES, NOISE = -1, -2  # what drives a frame; any other code is the number of a codeword
HIGHEST_RATE, MOST_BANDS = 48000, 80
SOURCES = ("lf", "rosenberg", "rosenberg-flow", "impulse")


def unvoiced_bands(voiced_bands: int) -> int:
    return round(0.75 * voiced_bands)


@dataclass(frozen=True)
class Scheme:
    """How a voice is to be played."""

    rate: int
    source: str  # the kind of pulse, from SOURCES
    overlapped: bool  # frames fade into each other; otherwise each takes over the last one's memory
    emphasis: float = 0  # the frames give y(t) - emphasis y(t-1)


@dataclass(frozen=True, eq=False)
class Voice:
    """Times are seconds. Change one with `dataclasses.replace` or `with_filters`."""

    closure: Floats  # of each cycle
    strength: Floats  # of its pulse
    shape: Floats  # of its pulse: Fant's Rd, from 0.3 (tense) to 2.7 (lax)
    time: Floats  # of each frame: its centre if frames overlap, and otherwise its start
    code: Ints
    layout: Ints  # (frames, 5): a `Layout` in each row
    weights: Floats  # of all frames, end to end
    noise: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # (voiced frames, bands): its share of the power
    gain: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # (steps of 10 ms, bands), in dB
    # Which of those steps are voiced. The others have fewer bands, which are finer at the bottom; see `unvoiced_bands`.
    gain_voiced: Bools = field(default_factory=lambda: np.zeros(0, bool))
    level: float = 1.0

    @property
    def voiced(self) -> Bools:
        return self.code == PULSES

    @once
    def offsets(self) -> Ints:
        """Where each frame's weights start, and the last one's end."""
        poles, inputs, hidden, delays, bias = self.layout.T.astype(np.int64)
        per_unit = 1 + poles + inputs + bias + np.where(delays == 1, hidden, delays)
        return np.concatenate([[0], np.cumsum(np.where(hidden > 0, hidden * per_unit, poles + inputs))])

    @once
    def _noise_rows(self) -> Ints:
        return np.cumsum(self.voiced) - 1

    def voicing(self, times: Floats) -> Floats:
        """1 at a voiced frame and 0 at another."""
        return np.interp(times, self.time, self.voiced)

    def filters(self) -> list[TractModel]:
        """The model of each frame."""
        weights = np.split(self.weights, self.offsets[1:-1])
        layouts = [Layout(*row) for row in self.layout.tolist()]
        return [(TractModel if each.hidden else Linear)(each, own) for each, own in zip(layouts, weights, strict=False)]

    def with_filters(self, filters: Sequence[TractModel]) -> Self:
        layout = np.array([each.layout for each in filters], np.int64).reshape(-1, len(Layout._fields))
        return replace(self, layout=layout, weights=np.concatenate([np.zeros(0), *(each.weights for each in filters)]))

    def frames(self, chosen: Ints) -> Self:
        """With these frames, which may repeat."""
        offsets = self.offsets
        frame, place = places_in_runs(np.diff(offsets)[chosen])
        return replace(
            self,
            time=self.time[chosen],
            code=self.code[chosen],
            layout=self.layout[chosen],
            weights=self.weights[offsets[chosen][frame] + place],
            noise=self.noise[self._noise_rows[chosen][self.code[chosen] == PULSES]] if self.noise.size else self.noise,
        )

    def between(self, start: float, end: float, delay: float = 0) -> Self:
        """The cycles and frames from `start` to before `end`, made later by `delay`."""
        cycles = slice(*np.searchsorted(self.closure, (start, end)))
        kept = self.frames(np.arange(*np.searchsorted(self.time, (start, end))))
        return replace(
            kept,
            closure=self.closure[cycles] + delay,
            strength=self.strength[cycles],
            shape=self.shape[cycles],
            time=kept.time + delay,
        )

    def around(self, start: float, end: float) -> Self:
        """All that sounds from `start` to `end`."""
        return self.between(start - 1.1, end + 1.1)

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> Self:
        """Of voices that have no noise or gains yet."""
        names = ("closure", "strength", "shape", "time", "code", "layout", "weights")
        arrays: dict[str, Any] = {name: np.concatenate([getattr(piece, name) for piece in pieces]) for name in names}
        return cls(**arrays)
