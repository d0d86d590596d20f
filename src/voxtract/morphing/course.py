"""What each step of a continuum asks of the first recording."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from voxtract.arrays import Floats
from voxtract.editing.bursts import sparing
from voxtract.editing.spans import Spans, value_at
from voxtract.editing.stops import Stops, stretched_with_vot, with_lags, with_vot
from voxtract.editing.timing import TimeMap, stretched
from voxtract.morphing.profile import TRACKS, Profile
from voxtract.morphing.trajectory import Trajectory, from_scale
from voxtract.network.features import STEP
from voxtract.options.changes import BANDWIDTHS, FORMANT_LIMITS, Changes

_STILL = 1e-3  # Bark or semitones
_BAND = 0.46  # of the rate: a little under the highest target that editing/formants.py accepts


@dataclass(frozen=True, eq=False)
class Course:
    """A `share` runs from 0 at the first step to 1 at the last."""

    start: Profile
    spans: Spans
    ramp: float | None
    bursts: Floats
    stops: Stops
    bandwidths: Floats  # (frames, 4), of the first recording
    trajectory: Trajectory
    end_timing: TimeMap | None = None  # where each moment has gone at the last step
    end_duration: float | None = None  # or else how long each span is then
    end_vot: Floats | None = None  # for each stop
    others: Mapping[str, Any] = field(default_factory=dict)  # further changes, as they are at the last step

    def vot(self, share: float) -> Floats | None:
        return None if self.end_vot is None else self.stops.vot + share * (self.end_vot - self.stops.vot)

    def timing(self, share: float) -> TimeMap:
        rate, length, edges, vot = self.start.rate, len(self.start.samples), self.spans.edges, self.vot(share)
        if self.end_timing is None:
            own = np.diff(edges)[:, 0]
            seconds = None if self.end_duration is None else own + share * (self.end_duration - own)
            if vot is not None:
                return stretched_with_vot(self.spans, length, rate, None, seconds, self.bursts, self.stops, vot)
            return sparing(stretched(edges, length, rate, None, seconds), self.bursts, edges.ravel())
        fixed = np.union1d(self.end_timing.source[1:-1], np.round(edges * rate) / rate)
        inside, lengths = self.spans.distance((fixed[1:] + fixed[:-1]) / 2) == 0, np.diff(fixed)
        lengths += share * inside * (np.diff(self.end_timing.forward(fixed)) - lengths)
        even = TimeMap.through(fixed, np.round(np.r_[0, np.cumsum(lengths)] * rate) / rate)
        timing, lags = sparing(even, self.bursts, fixed), self.stops.vowel_onset - self.stops.burst
        if vot is not None:
            return with_vot(timing, self.stops, vot, rate)
        return timing if timing.unchanged else with_lags(timing, self.stops, lags, rate)

    def changes(self, share: float, correction: Floats | float = 0) -> Changes:
        """All but the timing."""
        wanted, unaided = self.trajectory.wanted(share, correction), self.trajectory.unaided(share)
        asked = {name: self._part_of(name, value, share) for name, value in self.others.items()}
        if (vot := self.vot(share)) is not None:
            asked["vot"] = self.stops.burst, vot
        return Changes(**asked, **track_changes(self.start, unaided, wanted - unaided), ramp=self.ramp)

    def _part_of(self, name: str, value: Any, share: float) -> Any:
        """A number or a contour, `share` of the way from no change. Factors and bandwidths move by equal ratios."""
        if name in BANDWIDTHS:
            times, own = np.arange(len(self.bandwidths)) * STEP, self.bandwidths[:, BANDWIDTHS.index(name)]
            return times, own * (value_at(value, times) / own) ** share
        if not isinstance(value, Real):
            return value[0], _part_of_number(name, value[1], share)
        return _part_of_number(name, float(value), share)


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


def _part_of_number(name: str, value: Any, share: float) -> Any:
    return value**share if name.endswith("_scale") else value * share
