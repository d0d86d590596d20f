"""What each step of a continuum asks of the first recording."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from voxtract.arrays import Floats
from voxtract.editing.bursts import sparing
from voxtract.editing.spans import Spans
from voxtract.editing.stops import Stops, with_lags, with_vot
from voxtract.editing.timing import TimeMap, stretched
from voxtract.morphing.profile import TRACKS, Profile
from voxtract.morphing.trajectory import Trajectory, from_scale
from voxtract.options.changes import FORMANT_LIMITS, Changes

_STILL = 1e-3  # Bark or semitones
_BAND = 0.46  # of the rate


@dataclass(frozen=True, eq=False)
class Course:
    """A `share` runs from 0 at the first step to 1 at the last."""

    start: Profile
    spans: Spans
    ramp: float | None
    bursts: Floats
    stops: Stops
    trajectory: Trajectory
    end_timing: TimeMap | None = None  # where each moment has gone at the last step
    end_scale: float = 1.0  # or else a factor on the duration
    end_vot: Floats | None = None  # for each stop
    others: Mapping[str, Any] = field(default_factory=dict)  # further changes, as they are at the last step

    def vot(self, share: float) -> Floats | None:
        return None if self.end_vot is None else self.stops.vot + share * (self.end_vot - self.stops.vot)

    def timing(self, share: float) -> TimeMap:
        rate, fixed, vot = self.start.rate, self.spans.edges.ravel(), self.vot(share)
        if self.end_timing is None:
            even = stretched(self.spans.edges, len(self.start.samples), rate, 1 + share * (self.end_scale - 1), None)
        else:
            fixed = np.union1d(self.end_timing.source[1:-1], np.round(fixed * rate) / rate)
            inside, lengths = self.spans.distance((fixed[1:] + fixed[:-1]) / 2) == 0, np.diff(fixed)
            lengths += share * inside * (np.diff(self.end_timing.forward(fixed)) - lengths)
            even = TimeMap.through(fixed, np.round(np.r_[0, np.cumsum(lengths)] * rate) / rate)
        timing = sparing(even, self.bursts, fixed)
        if vot is not None:
            return with_vot(timing, self.stops, vot, rate)
        return (
            timing
            if timing.unchanged
            else with_lags(timing, self.stops, self.stops.vowel_onset - self.stops.burst, rate)
        )

    def changes(self, share: float, correction: Floats | float = 0) -> Changes:
        """All but the timing."""
        wanted, unaided = self.trajectory.wanted(share, correction), self.trajectory.unaided(share)
        asked = {name: _part_of(name, value, share) for name, value in self.others.items()}
        if (vot := self.vot(share)) is not None:
            asked["vot"] = self.stops.burst, vot
        return Changes(**asked, **track_changes(self.start, unaided, wanted - unaided), ramp=self.ramp)


def track_changes(profile: Profile, tracks: Floats, distance: Floats) -> dict[str, Any]:
    """Contours that move `tracks` by `distance`. Both are (frames, TRACKS), on the scales of `to_scale`."""
    hertz, changes = (
        from_scale(tracks + distance).clip(FORMANT_LIMITS[0], min(_BAND * profile.rate, FORMANT_LIMITS[1])),
        {},
    )
    for n in np.flatnonzero((np.abs(distance) > _STILL).any(0)):
        known = np.isfinite(hertz[:, n])
        # F0 is moved and not replaced, so that the voice keeps its own unevenness from cycle to cycle.
        name, values = ("pitch_semitones", distance) if TRACKS[n] == "pitch" else (TRACKS[n], hertz)
        changes[name] = profile.times[known], values[known, n]
    return changes


def _part_of(name: str, value: Any, share: float) -> Any:
    if not isinstance(value, Real):
        return value[0], _part_of_number(name, value[1], share)
    return _part_of_number(name, float(value), share)


def _part_of_number(name: str, value: Any, share: float) -> Any:
    return value**share if name.endswith("_scale") else value * share
