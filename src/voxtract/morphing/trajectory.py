"""The path of the formants and the pitch through the steps: even in Bark, and in semitones."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple, Self

import numpy as np

from voxtract.arrays import Bools, Floats, Ints
from voxtract.dsp.filters import gaussian
from voxtract.dsp.grids import both_sides, interpolate
from voxtract.dsp.scales import bark, from_bark
from voxtract.editing import creak
from voxtract.editing.prosody import new_pitch
from voxtract.editing.spans import Spans, value_at
from voxtract.editing.timing import TimeMap
from voxtract.errors import RefusalError
from voxtract.morphing.profile import TRACKS, Profile
from voxtract.network.features import STEP
from voxtract.options.changes import CONTOURED, Changes
from voxtract.options.sounds import OVER, ContinuumOptions

_SMOOTHING = 2.0  # frames
_INFERRED_WEIGHT = 0.1  # of a frame that is not measured in both recordings, against one that is
_ROOM = 1.0  # Bark. Formants that are closer merge into one loud peak, which only a real word may ask for.
_NEAR_FULL = 0.9


class Comparison(NamedTuple):
    """The second recording's tracks against the first's, on the first's frames and within the part that changes."""

    hertz: Floats  # (frames, TRACKS)
    comparable: Bools  # the same shape: measured in both
    difference: Floats  # the same shape, on the scales of `to_scale`: smoothed, and with its gaps filled
    tract_scale: float

    @property
    def shared(self) -> list[str]:
        """The tracks that can be measured in both."""
        return [name for n, name in enumerate(TRACKS) if self.comparable[:, n].any()]

    @classmethod
    def of(cls, start: Profile, end: Profile, alignment: TimeMap, spans: Spans) -> Self:
        times = start.times
        path, inside = alignment.forward(times) / STEP, spans.distance(times) == 0
        hertz = interpolate(end.hertz, path)
        raw = to_scale(hertz) - to_scale(start.hertz)
        known = np.isfinite(raw) & inside[:, None]
        comparable, difference = start.measured & both_sides(end.measured, path) & known, np.zeros(raw.shape)
        for n in np.flatnonzero(comparable.any(0)):
            # Through consonants the inferred tracks stand in, so that a vowel's move is not carried into them.
            weight = np.where(comparable[:, n], 1, _INFERRED_WEIGHT * known[:, n] * (TRACKS[n] != "pitch"))
            sums, weights = (
                gaussian(each, _SMOOTHING)[weight > 0] for each in (weight * np.nan_to_num(raw[:, n]), weight)
            )
            difference[:, n] = np.interp(times, times[weight > 0], sums / weights)
        # The median passes over a formant that is far off for another reason, such as the vowel.
        ratios = [
            np.median((start.hertz / hertz)[comparable[:, n], n]) for n in np.flatnonzero(comparable[:, :4].any(0))
        ]
        scale = np.exp(np.median(np.log(ratios or [1])))
        return cls(hertz, comparable, difference, float(np.clip(scale, *CONTOURED["tract_scale"][1:3])))


@dataclass(frozen=True, eq=False)
class Trajectory:
    """On the frames of the first recording. The arrays but `stepped` are (frames, TRACKS)."""

    start: Floats  # in Hz
    stepped: Bools  # for each track
    distance: Floats  # on the scales of `to_scale`
    side_effect: Floats  # the factor that the other changes put on each track at the last step
    comparable: Bools  # where a step can be held to its target
    reach: Floats  # how far each frame takes part in the change, if that is made around one point; otherwise 1
    gaps: Floats | None = None  # (frames, 3) in Bark, that neighbouring formants keep by giving way

    @classmethod
    def toward_recording(cls, start: Profile, end: Comparison, settled: Bools, vary: Collection[str]) -> Self:
        """`settled` says where a change is made in full."""
        stepped, ones = np.isin(TRACKS, list(vary)), np.ones(start.hertz.shape)
        own, other = (np.diff(bark(each[:, :4])) for each in (start.hertz, end.hertz))
        side_effect = ones / np.r_[[end.tract_scale if "tract" in vary else 1] * 4, 1]
        gaps = np.fmin(np.fmin(own, other), _ROOM)
        return cls(start.hertz, stepped, end.difference, side_effect, end.comparable & settled, ones, gaps)

    @classmethod
    def toward_targets(
        cls, start: Profile, spans: Spans, settled: Bools, goal: Changes, options: ContinuumOptions
    ) -> Self:
        """A number is for the mean of a track, which keeps its shape, or for its value at one point."""
        times, own, comparable = start.times, to_scale(start.hertz), start.measured & settled
        stepped = np.array([getattr(goal, name) is not None for name in TRACKS])
        stepped[-1] |= goal.final_rise is not None
        distance, reach, points = np.zeros(own.shape), np.ones(own.shape), list[int]()
        for n in np.flatnonzero(stepped).tolist():
            rows: Ints = np.flatnonzero(comparable[:, n])
            if not len(rows):
                raise RefusalError(f"{TRACKS[n]} cannot be measured in the part that is to be changed")
            if isinstance(target := getattr(goal, TRACKS[n]), Real):
                if options.at is not None:
                    rows = _nearest(rows, options.at, start.duration, TRACKS[n])
                    points += rows.tolist() * (TRACKS[n] != "pitch")
                    reach[:, n] = np.maximum(1 - np.abs(times - times[rows]) / (options.over or OVER), 0)
                distance[:, n] = reach[:, n] * (_scaled(float(target), n) - own[rows, n].mean())
            elif TRACKS[n] != "pitch":
                distance[:, n] = np.nan_to_num(_scaled(value_at(target, times), n) - own[:, n])
            if TRACKS[n] == "pitch" and not (isinstance(target, Real) and goal.final_rise is None):
                rows = np.flatnonzero(np.isfinite(own[:, n]) & (spans.distance(times) == 0))
                f0, span = start.hertz[rows, n] * 2 ** (distance[rows, n] / 12), spans.holding(times[rows], 0)
                tune = Changes(
                    pitch=None if isinstance(target, Real) else target,
                    final_rise=goal.final_rise,
                    final_duration=goal.final_duration,
                )
                wanted = new_pitch(times[rows], f0, span, tune, np.full(len(rows), STEP), start.sonorant)
                distance[:, n] = np.interp(times, times[rows], _scaled(wanted, n) - own[rows, n])
                if target is None:
                    heard = start.sonorant | ~start.sonorant[comparable[:, n]].any()
                    size = np.abs(distance[:, n]) * heard
                    reach[:, n] = size / (size[comparable[:, n]].max() + 1e-9)
        tract, lowering = value_at(goal.tract_scale, times, 1), creak.LOWERING ** value_at(goal.creak, times)
        side_effect = np.column_stack([1 / tract] * 4 + [lowering])
        made = cls(start.hertz, stepped, distance, side_effect, comparable, reach.clip(0, 1))
        # An edit lets a formant give way over so few frames, and the point would be missed.
        _refuse_crossing(from_scale(made.wanted(1))[points, :4])
        return made

    @property
    def judged(self) -> Bools:
        """Where the means of the table are taken."""
        return self.comparable & (self.reach >= _NEAR_FULL)

    def unaided(self, share: float) -> Floats:
        """The tracks that the other changes alone would give, on the scales of `to_scale`."""
        return to_scale(self.start * self.side_effect**share)

    def wanted(self, share: float, correction: Floats | float = 0) -> Floats:
        """The tracks at `share` of the way from the first step to the last, on the scales of `to_scale`."""
        values = to_scale(self.start) + share * self.distance + correction * self.reach
        values = np.where(self.stepped, values, self.unaided(share))
        if self.gaps is not None and self.stepped[:4].any():
            for n in np.flatnonzero(~self.stepped[:3])[::-1]:  # a formant gives way downward, and then upward
                values[:, n] = np.minimum(values[:, n], values[:, n + 1] - self.gaps[:, n])
            for n in range(3):
                values[:, n + 1] = np.maximum(values[:, n + 1], values[:, n] + self.gaps[:, n] * ~self.stepped[n + 1])
        return values


def to_scale(hertz: Floats) -> Floats:
    """Bark for the formants and semitones for the pitch, along the last axis."""
    return np.concatenate([bark(hertz[..., :4]), 12 * np.log2(hertz[..., 4:])], -1)


def from_scale(values: Floats) -> Floats:
    return np.concatenate([from_bark(values[..., :4]), 2 ** (values[..., 4:] / 12)], -1)


def _scaled(hertz: Floats | float, track: int) -> Floats:
    return to_scale(np.multiply.outer(hertz, np.ones(len(TRACKS))))[..., track]


def _refuse_crossing(hertz: Floats) -> None:
    for row, n in np.argwhere(np.diff(hertz) <= 0):
        lower, upper = hertz[row, n : n + 2]
        raise RefusalError(
            f"F{n + 1} would lie above F{n + 2} there, {lower:.0f} Hz against {upper:.0f} Hz: give both a target"
        )


def _nearest(rows: Ints, at: float | str, duration: float, name: str) -> Ints:
    """The one of these frames that is meant."""
    if isinstance(at, str):
        return rows[:1] if at == "onset" else rows[-1:]
    if not at <= duration or np.abs(rows * STEP - at).min() > 3 * STEP:
        raise RefusalError(f"{name} cannot be measured at {at:g} s, within the part that is to be changed")
    return rows[np.abs(rows * STEP - at).argmin()][None]
