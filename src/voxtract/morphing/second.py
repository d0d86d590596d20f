"""The second recording's part in a morph: it is changed back toward the first, to meet it at each step."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from voxtract.arrays import Floats
from voxtract.dsp.grids import interpolate, runs
from voxtract.editing.plan import ChannelMeasures, Plan
from voxtract.editing.prosody import Closures
from voxtract.editing.spans import Spans
from voxtract.editing.stops import Stops, with_lags
from voxtract.editing.timing import TimeMap
from voxtract.editing.voice_onset import PlacedSamples, aspiration_of
from voxtract.morphing.alignment import Alignment
from voxtract.morphing.course import Course, track_changes
from voxtract.morphing.profile import Profile
from voxtract.morphing.trajectory import Comparison, to_scale
from voxtract.network.features import STEP
from voxtract.options.changes import Changes

_CLEAR = 0.7  # periods between a closure of one recording's own and any that it takes from the other


@dataclass(frozen=True, eq=False)
class Second:
    profile: Profile
    measures: ChannelMeasures
    alignment: Alignment
    comparison: Comparison

    def plan(self, course: Course, share: float, correction: Floats | float, vary: Collection[str]) -> Plan:
        """Without a mover yet."""
        rate, (to_second, own_stops, stops) = self.profile.rate, self.alignment
        first_timing, knots = course.timing(share), np.union1d(to_second.source[1:-1], course.spans.edges)
        timing = TimeMap.through(*(np.round(each.forward(knots) * rate) / rate for each in (to_second, first_timing)))
        scale = self.comparison.tract_scale ** (share - 1) if "tract" in vary else 1
        changes: dict[str, object] = {"tract_scale": scale}
        if (vot := course.vot(share)) is not None:
            now = own_stops.retimed(first_timing)
            timing, changes["vot"] = with_lags(timing, stops, now.vowel_onset - now.burst, rate), (stops.burst, vot)

        short: Floats
        # How far the step still is from this recording, first on the frames of the other and then on its own.
        short = course.trajectory.wanted(share, correction) - to_scale(course.start.hertz) - self.comparison.difference
        short = np.column_stack([_filled(each) for each in short.T]) * self.comparison.comparable.any(0)
        own = to_scale(self.profile.hertz)
        wanted = own + interpolate(short, to_second.backward(self.profile.times) / STEP)
        wanted[:, :4] = np.sort(wanted[:, :4], 1)
        unaided = to_scale(self.profile.hertz / np.r_[[scale] * 4, 1])
        if {"voice", "envelope"} & set(vary):
            changes |= track_changes(self.profile, unaided, wanted - unaided)
        whole = Spans(np.array([[0, self.profile.duration]]))
        plan = Plan.of(self.measures._replace(stops=stops), Changes(**changes), whole, timing, rate)  # type: ignore[arg-type]
        return replace(plan, borrowed=aspirations(course.start, own_stops), averages="pitch" in vary)


def aspirations(profile: Profile, stops: Stops) -> list[Floats | None]:
    """Of each stop, unless the voice sounds through it."""
    sound = PlacedSamples(profile.samples, 0, profile.rate)
    return [
        aspiration_of(sound, burst, vowel) if vot > 0 else None
        for burst, vowel, vot in zip(stops.burst, stops.vowel_onset, stops.vot, strict=True)
    ]


def following(plan: Plan, leader: Closures) -> Plan:
    """With the `leader`'s closures wherever both are voiced, so that the two sound as one voice."""
    own = plan.closures
    if len(own.time) < 2 or len(leader.time) < 2:
        return plan
    firsts, lasts = runs(own.linked)
    if not len(firsts):
        return plan
    period = np.diff(own.time)
    trains = Spans.covering(np.c_[own.time[firsts] - period[firsts] / 2, own.time[lasts] + period[lasts - 1] / 2])
    train = trains.holding(leader.time, 0)
    taken, train = leader.time[train >= 0], train[train >= 0]
    cycle = np.interp(taken.clip(own.time[firsts][train], own.time[lasts][train]), own.time, own.cycle)
    cycles = np.c_[leader.time[:-1], leader.time[1:]][leader.linked]
    kept = Spans(cycles).distance(own.time) > _CLEAR * np.minimum(np.r_[period, np.inf], np.r_[np.inf, period])
    kept &= ~np.isin(own.time, taken)
    both = [
        np.r_[mine[kept], theirs] for mine, theirs in zip(own, (taken, cycle, own.train[firsts][train]), strict=True)
    ]
    order = np.lexsort((both[0], both[2]))
    rising = np.diff(np.maximum.accumulate(both[0][order]), prepend=-np.inf) > 1e-4
    return replace(plan, closures=Closures(*(each[order][rising] for each in both)), follows=True)


def _filled(values: Floats) -> Floats:
    known = np.flatnonzero(np.isfinite(values))
    return np.interp(np.arange(len(values)), known, values[known]) if len(known) else np.zeros(len(values))
