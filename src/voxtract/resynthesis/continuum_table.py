"""Each step of a continuum, measured afresh against its targets."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from voxtract.arrays import Floats
from voxtract.dsp.grids import interpolate
from voxtract.editing.spans import Spans, value_at
from voxtract.morphing.differences import hiss_times, level
from voxtract.morphing.profile import TRACKS, Profile, centre_of_gravity, spectral_distance
from voxtract.network.features import STEP
from voxtract.resynthesis.continuum import ContinuumPlan
from voxtract.sound import Recording
from voxtract.source.stops import find_stops

_BY_FRAME = 6.0  # per cent, by which the typical frame of a track may be off
_CLOSURE = 0.06  # seconds before a burst, or before its prevoicing, in which a stop is looked for
_WHOLE_SPECTRUM = {"frication", "envelope", "voice"}


class Measure(NamedTuple):
    unit: str
    decimals: int
    below: float  # how far it may be from its target
    above: float
    relative: bool = False  # whether those are in per cent

    def limits(self, target: Any) -> tuple[Any, Any]:
        size = np.abs(target) / 100 if self.relative else 1
        return target - self.below * size, target + self.above * size


MEASURES = {
    **dict.fromkeys(("F1", "F2", "F3", "F4", "f0"), Measure("Hz", 1, 3, 3, relative=True)),
    "duration": Measure("s", 4, 3, 3, relative=True),
    "vot": Measure("s", 4, 0.003, 0.003),
    "centre_of_gravity": Measure("Hz", 1, 5, 5, relative=True),
    "intensity": Measure("dB", 2, 1, 1),
    "harmonicity": Measure("dB", 2, 2, np.inf),
    "h1_h2": Measure("dB", 2, 3, 3),
    "distance_from_b": Measure("share of A's", 3, 0.3, 0.3),
}


class _Row(NamedTuple):
    measure: str
    stepped: bool
    target: float
    achieved: float
    by_frame: float = np.nan  # the median error in per cent


def verify(plan: ContinuumPlan, sounds: Sequence[Recording]) -> tuple[pl.DataFrame, tuple[Floats, ...]]:
    """The table of targets against what was achieved, and each step's tracks of both."""
    tracks, rows, first_level = [], list[dict[str, Any]](), np.nan
    for number, (share, sound) in enumerate(zip(plan.shares, sounds, strict=True), 1):
        found = plan.profile(sound)
        tracks.append(plan.tracks(share, found))
        own = [*_of_tracks(plan, tracks[-1]), *_of_timing(plan, share, found), *_of_spectra(plan, share, found)]
        if "intensity" in plan.stepped:  # against the first step, since all may have been scaled down
            own_level = level(found, Spans(plan.course.timing(share).forward(plan.settled.edges)))
            first_level = own_level if number == 1 else first_level
            own.append(_Row("intensity", True, _wanted_gain(plan, share), own_level - first_level))
        rows += [{"file": sound.name, "step": number, **_judged(row)} for row in own]
    return pl.DataFrame(rows).fill_nan(None), tuple(tracks)


def _wanted_gain(plan: ContinuumPlan, share: float) -> float:
    """In dB. That of a contour depends on where the recording is loud."""
    start = plan.course.start
    gain = 10 ** (share * value_at(plan.gain, np.arange(len(start.samples)) / start.rate) / 20)
    return level(start._replace(samples=start.samples * gain), plan.settled) - level(start, plan.settled)


def _judged(row: _Row) -> dict[str, Any]:
    measure, target, achieved = MEASURES[row.measure], float(row.target), float(row.achieved)
    low, high = measure.limits(target)
    return {
        "measure": row.measure,
        "stepped": row.stepped,
        "target": round(target, measure.decimals) + 0.0,
        "achieved": round(achieved, measure.decimals) + 0.0,
        "error_percent": round(100 * (achieved / target - 1), 2) if measure.relative else np.nan,
        "frame_error_percent": round(float(row.by_frame), 2),
        "missed": bool(np.isfinite(target) and not low - 1e-9 <= achieved <= high + 1e-9)
        or bool(row.by_frame > _BY_FRAME),
    }


def _of_tracks(plan: ContinuumPlan, tracks: Floats) -> Iterator[_Row]:
    """The tracks that are not stepped have targets too: to stay where they were."""
    scaled = bool(plan.stepped & {"tract", "tract_scale"})
    for n, name in enumerate(TRACKS):
        pair, stepped = tracks[:, plan.course.trajectory.judged[:, n], n], name in plan.stepped
        stepped |= scaled and name != "pitch"
        if pair.size and (stepped or name != "f4"):
            measure, both = "f0" if name == "pitch" else name.upper(), pair[:, np.isfinite(pair[1])]
            if both.size:
                yield _Row(
                    measure, stepped, both[0].mean(), both[1].mean(), 100 * np.median(np.abs(both[1] / both[0] - 1))
                )
            else:
                yield _Row(measure, stepped, pair[0].mean(), np.nan)


def _of_timing(plan: ContinuumPlan, share: float, found: Profile) -> Iterator[_Row]:
    timing = plan.course.timing(share)
    changed = float(np.diff(timing.forward(plan.course.spans.edges)).mean())
    achieved = changed + found.duration - timing.duration
    yield _Row("duration", "duration" in plan.stepped, changed, achieved, 100 * abs(achieved / changed - 1))
    if (vot := plan.course.vot(share)) is not None:
        stops = plan.course.stops.retimed(timing)
        starts = np.maximum(stops.burst + np.minimum(vot, -_CLOSURE), stops.closure)
        marks = find_stops(found.conditioned, starts, stops.vowel_onset, plan.editor.weights.networks)
        for target, own in zip(vot, marks.vot, strict=True):
            yield _Row("vot", True, target, own)


def _of_spectra(plan: ContinuumPlan, share: float, found: Profile) -> Iterator[_Row]:
    if not (second := plan.second):
        return
    start, spans, timing = plan.course.start, plan.course.spans, plan.course.timing(share)
    voiced = start.times[second.comparison.comparable[:, -1]]
    for each in plan.differences:
        target = each.first + share * (each.second - each.first)
        if each.option == "frication" and "frication" in plan.stepped:
            yield _Row(
                each.measure, True, target, centre_of_gravity(found, timing.forward(hiss_times(start, second, spans)))
            )
        elif each.option == "voice" and "voice" in plan.stepped:
            if each.measure == "h1_h2" and plan.stepped & {"pitch", "f1", "tract"}:
                continue  # it then depends on where the harmonics lie under F1
            values = interpolate(getattr(found, each.measure), timing.forward(voiced) / STEP)
            yield _Row(each.measure, True, target, float(np.nanmean(values)) if np.isfinite(values).any() else np.nan)
    times = start.times[start.spoken & (spans.distance(start.times) == 0)]
    tracks = set(second.comparison.shared) - {"f4"}
    if plan.stepped >= _WHOLE_SPECTRUM | tracks and len(times):
        theirs = second.profile, second.alignment.timing.forward(times)
        if apart := spectral_distance(start, times, *theirs):
            # A spectrum whose peaks are on their way is far from both ends, so only the ends have a target.
            yield _Row(
                "distance_from_b",
                True,
                1 - share if share in (0, 1) else np.nan,
                spectral_distance(found, timing.forward(times), *theirs) / apart,
            )
