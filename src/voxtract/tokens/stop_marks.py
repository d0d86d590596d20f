"""The marks of stops as tiers of points, to be checked in Praat and given back; and those of the review page."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from voxtract.arrays import Floats
from voxtract.engine.annotation import Annotation, SpeakerLabels
from voxtract.errors import InputError
from voxtract.phones.tiers import Labels, Tier
from voxtract.tokens.context import named_tier
from voxtract.tokens.intervals import Intervals

MARKS = ("closure", "prevoicing", "burst", "vowel onset")  # the tiers, and the columns of an array of marks
CLOSURE, PREVOICING, BURST, VOWEL_ONSET = range(len(MARKS))
UNMOVED = 1e-4  # seconds: a mark this near to voxtract's own has not been moved
_APART = 1e-5  # Praat keeps only one of two points at the same time
_FARTHEST = 0.25  # seconds from a mark to its stop's label
_NAMED_STOP = re.compile(r"\S+ (\d+\.\d+)")  # a point's text: the label and its start


def with_marks(annotation: Annotation, intervals: Intervals, marks: Floats) -> Labels:
    """The recording's labels, and after them each speaker's tiers of marks, in place of any earlier ones."""
    tiers = []
    for index, speaker in enumerate(annotation.speakers):
        for name, times in zip(MARKS, marks.T, strict=True):
            rows = np.flatnonzero((intervals.speaker_index == index) & np.isfinite(times))
            rows = rows[np.argsort(times[rows], kind="stable")]
            steps = _APART * np.arange(len(rows))
            places = (np.maximum.accumulate(times[rows] - steps) + steps).round(7)
            texts = tuple(f"{intervals.label[n]} {intervals.start[n]:.3f}" for n in rows)
            tiers.append(Tier(f"{speaker.name} - {name}" if speaker.name else name, places, places, texts, points=True))
    names = {each.name for each in tiers}
    kept = (each for each in annotation.labels.tiers if not (each.points and each.name in names))
    return replace(annotation.labels, tiers=(*kept, *tiers))


def given_marks(given: Labels, annotation: Annotation, intervals: Intervals) -> Floats:
    """(intervals, MARKS), with NaN where there is none. Marks of stops that are not among these are passed over."""
    marks, any_tier = np.full((len(intervals), len(MARKS)), np.nan), False
    for index, speaker in enumerate(annotation.speakers):
        tiers = [named_tier(given, name, speaker.name) for name in MARKS]
        if not any(tiers):
            continue
        of_labels, any_tier = np.full((len(speaker.phones), len(MARKS)), np.nan), True
        for name, tier, target in zip(MARKS, tiers, of_labels.T, strict=True):
            if tier is None or not tier.points:
                raise InputError(given.name, f"it needs a tier of points called '{name}', even an empty one")
            for label, time in _stops_meant(given.name, tier, speaker):
                if np.isfinite(target[label]):
                    both = f"at {target[label]:.3f} and {time:.3f} s"
                    raise InputError(given.name, f"in tier '{tier.name}', the points {both} are of one stop")
                target[label] = time
        _check_order(given.name, of_labels)
        own = intervals.speaker_index == index
        marks[own] = of_labels[intervals.label_index[own]]
    if not any_tier:
        raise InputError(given.name, f"it has none of the tiers of marks that --textgrids writes: {', '.join(MARKS)}")
    return marks


def with_reviewed(marks: Floats, reviewed: Floats) -> Floats:
    """`reviewed` has a burst and a voice onset for each row of `marks`, or NaN where that one stays.

    A voice onset before the burst is prevoicing. Any other mark that is then out of order is dropped.
    """
    closure, prevoicing, burst, vowel = marks.T
    burst, voice = np.where(np.isnan(reviewed[:, 0]), burst, reviewed[:, 0]), reviewed[:, 1]
    prevoicing = np.where(np.isnan(voice), prevoicing, voice)
    vowel = np.where(np.isnan(voice) | (voice < burst), vowel, voice)
    in_order = np.column_stack([closure <= burst, prevoicing < burst, np.isfinite(burst), vowel >= burst])
    changed = np.where(in_order, np.column_stack([closure, prevoicing, burst, vowel]), np.nan)
    return np.where(np.isfinite(reviewed).any(1, keepdims=True), changed, marks)


def _stops_meant(name: str, tier: Tier, speaker: SpeakerLabels) -> Iterator[tuple[int, float]]:
    """For each point, its stop's place among the labels. A point that names no stop is of the nearest."""
    stops = np.flatnonzero([phone is not None and phone.manner == "stop" for phone in speaker.phones])
    starts, ends = speaker.tier.starts[stops], speaker.tier.ends[stops]
    for time, text in zip(tier.starts.tolist(), tier.labels, strict=True):
        near = slice(np.searchsorted(ends, time - _FARTHEST), np.searchsorted(starts, time + _FARTHEST))
        if near.start >= near.stop:
            raise InputError(name, f"in tier '{tier.name}', the point at {time:.3f} s is near no stop of the labels")
        named = _NAMED_STOP.fullmatch(text.strip())
        distance = (
            np.abs(starts[near] - float(named[1])) if named else np.maximum(starts[near] - time, time - ends[near])
        )
        yield int(stops[near][distance.argmin()]), time


def _check_order(name: str, marks: Floats) -> None:
    for earlier, later in ((CLOSURE, BURST), (PREVOICING, BURST), (BURST, VOWEL_ONSET)):
        if (wrong := marks[:, earlier] > marks[:, later] + UNMOVED).any():
            first, second = (f"{MARKS[n]} at {marks[wrong.argmax(), n]:.3f} s" for n in (earlier, later))
            raise InputError(name, f"the {first} must come before its stop's {second}")
