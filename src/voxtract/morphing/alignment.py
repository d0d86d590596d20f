"""Which moment of one recording stands for each moment of another: by their phones, bursts and onsets of voice."""

from typing import NamedTuple

import numpy as np

from voxtract.arrays import Bools, Floats
from voxtract.dsp.grids import interpolate
from voxtract.dsp.warping import warping_path
from voxtract.editing.bursts import AFTER_BURST
from voxtract.editing.plan import ChannelMeasures
from voxtract.editing.stops import Stops
from voxtract.editing.timing import TimeMap
from voxtract.morphing.profile import Profile
from voxtract.network.features import STEP
from voxtract.phones.ipa import MANNERS

_SHORTEST_SEGMENT = 3  # frames
_SAME_STOP = 0.06  # seconds by which the warping may miss the onset of a vowel
_CLEAR_OF_STOPS = 0.025  # seconds; nearer than that, a change of manner is only a rougher sign of the same landmark
_STEEPEST = 6.0  # a factor on time that two landmarks may ask for between them


class Alignment(NamedTuple):
    timing: TimeMap  # from the first recording to the second; between its knots, time runs evenly
    first_stops: Stops
    second_stops: Stops  # one for each of those


def align(first: Profile, second: Profile, first_found: ChannelMeasures, second_found: ChannelMeasures) -> Alignment:
    """Both are at one rate."""
    path, manner = warping_path(first.features, second.features), first.manners.argmax(1)
    edges = np.flatnonzero(np.diff(manner)) + 1
    edges = edges[np.diff(edges, append=len(manner)) >= _SHORTEST_SEGMENT]
    # Where a sound has no counterpart, only one of its edges can be pinned. The one beside a vowel matters more.
    edges = edges[np.argsort(first.sonorant[edges] == first.sonorant[edges - 1], kind="stable")]
    boundaries = (np.c_[edges, path[edges]] - 0.5) * STEP

    first_stops, second_stops = first_found.stops, second_found.stops
    expected = np.interp(first_stops.vowel_onset + STEP, first.times, path * STEP) - STEP
    own, other = np.nonzero(np.abs(expected[:, None] - second_stops.vowel_onset) < _SAME_STOP)
    single = (np.diff(own, prepend=-1) > 0) & (np.diff(other, prepend=-1) > 0)
    stops = first_stops.only(own[single]), second_stops.only(other[single])
    bursts, vowels, closures = (
        np.c_[getattr(stops[0], name), getattr(stops[1], name)] for name in ("burst", "vowel_onset", "closure")
    )
    starts = np.minimum(bursts, np.c_[stops[0].voice_onset, stops[1].voice_onset])
    # The bursts of stops that no vowel follows must meet too, or a middle step would have both.
    releases = _paired(_releases(first, first_found.bursts), _releases(second, second_found.bursts), first.times, path)
    releases = releases[~_near(releases, starts, vowels)]
    boundaries = boundaries[~_near(boundaries, np.r_[starts, releases], np.r_[vowels, releases + AFTER_BURST])]
    closures = closures[stops[0].after_pause + stops[1].after_pause == 0]

    knots = np.array([(0, 0), (first.duration, second.duration)])
    for landmarks, steepest in (
        (np.r_[bursts, vowels], np.inf),
        (np.r_[releases, releases + AFTER_BURST, closures, boundaries], _STEEPEST),
    ):
        for landmark in np.round(landmarks * first.rate) / first.rate:
            knots = _with_knot(knots, landmark, steepest)
    return Alignment(TimeMap.through(*knots.T), *stops)


def _releases(profile: Profile, bursts: Floats) -> Floats:
    """The bursts that end a closure."""
    return bursts[interpolate(profile.manners[:, MANNERS.index("stop")], bursts / STEP - 1) > 0.5]


def _paired(first: Floats, second: Floats, times: Floats, path: Floats) -> Floats:
    """(pairs, 2) of the times that are each other's nearest along the warping `path`."""
    apart = np.abs(np.interp(first, times, path * STEP)[:, None] - second)
    nearest = np.minimum(apart.min(0, initial=_SAME_STOP), apart.min(1, initial=_SAME_STOP)[:, None])
    own, other = np.nonzero(apart == nearest)
    return np.c_[first[own], second[other]]


def _near(pairs: Floats, starts: Floats, ends: Floats) -> Bools:
    """Whether each pair of times lies in or beside a stop, in either recording."""
    within = (pairs[:, None] > starts - _CLEAR_OF_STOPS) & (pairs[:, None] < ends + _CLEAR_OF_STOPS)
    return within.sum((1, 2)) > 0


def _with_knot(knots: Floats, new: Floats, steepest: float) -> Floats:
    """Unless it is out of order. The silence before or after the speech may be of any length."""
    place = int(np.searchsorted(knots[:, 0], new[0]).clip(1, len(knots) - 1))
    pieces = np.array([new - knots[place - 1], knots[place] - new])
    inner = pieces[[place > 1, place < len(knots) - 1]]
    if (pieces <= 0).any() or (inner.max(1) > steepest * inner.min(1)).any():
        return knots
    return np.insert(knots, place, new, 0)
