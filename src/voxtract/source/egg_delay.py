"""The delay from glottis to microphone, and one row of closures from both."""

from typing import NamedTuple

import numpy as np

from voxtract.arrays import Bools, Floats, Ints
from voxtract.dsp.filters import gaussian
from voxtract.dsp.grids import places_in_runs
from voxtract.source.marks import joined

LONGEST_DELAY = 0.02  # seconds, either way: seven metres, or files that do not quite start together
_USUAL_DELAY = 0.001
_BIN = 0.0001
_HOP, _REACH = 0.25, 0.75  # seconds between estimates, and each side of one
_LEAST_PAIRS = 6
MATCH = 0.0006
_LEAST_COVER = 0.6  # the share of a voiced stretch's cycles that the EGG must give, to be used there


class Merged(NamedTuple):
    marks: Floats  # at the microphone
    from_egg: Bools
    egg_index: Ints  # for each mark that is, its number among those given


def delays(egg: Floats, speech: Floats) -> Floats:
    """For each EGG mark, how much later the speech's marks come around then; all NaN if they do not go together."""
    first, stop = np.searchsorted(speech, egg - LONGEST_DELAY), np.searchsorted(speech, egg + LONGEST_DELAY)
    owner, place = places_in_runs(stop - first)
    times = egg[owner]
    lags = speech[first[owner] + place] - times
    if len(lags) == 0:
        return np.full(len(egg), np.nan)
    overall = _votes(lags) / len(egg)
    known = []
    for centre in np.unique(np.round(egg / _HOP)) * _HOP:
        near = slice(*np.searchsorted(times, (centre - _REACH, centre + _REACH)))
        count = len(np.unique(owner[near]))
        # A steady voice fits as well a whole period off, so the whole recording's usual lag counts too.
        mode = (_votes(lags[near]) + count * overall).argmax() * _BIN - LONGEST_DELAY
        agreeing = np.abs(lags[near] - mode) < MATCH
        if agreeing.sum() >= max(0.35 * count, _LEAST_PAIRS):
            known.append((np.median(times[near][agreeing]), np.median(lags[near][agreeing])))
    return np.interp(egg, *np.array(sorted(known)).T) if known else np.full(len(egg), np.nan)


def _votes(lags: Floats) -> Floats:
    centres = np.arange(-LONGEST_DELAY, LONGEST_DELAY + _BIN / 2, _BIN)
    counts = np.bincount(np.round((lags + LONGEST_DELAY) / _BIN).astype(int), minlength=len(centres))
    return gaussian(counts * 1.0, 2.5) / (1 + np.abs(centres - _USUAL_DELAY) / 0.012)


def merge(egg: Floats, speech: Floats) -> Merged:
    """The EGG's marks (already delayed), and the speech's in any stretch of voice where the EGG shows too few."""
    trusted, needed = np.ones(len(egg), bool), np.zeros(len(speech), bool)
    for train in np.split(np.arange(len(speech)), np.flatnonzero(~joined(speech)) + 1):
        if len(train) < 4:
            continue
        gaps = np.gradient(speech[train])
        covered = distance(speech[train], egg) < 0.75 * gaps
        if covered.mean() < _LEAST_COVER:
            inside = slice(*np.searchsorted(egg, (speech[train[0]] - gaps[0] / 2, speech[train[-1]] + gaps[-1] / 2)))
            trusted[inside], needed[train] = False, True
        elif covered.any():  # fill a hole in the middle, but let the EGG say where the voice begins and ends
            first, last = np.flatnonzero(covered)[[0, -1]]
            needed[train[first:last]] = ~covered[first:last]
    marks = np.r_[egg[trusted], speech[needed]]
    order = np.argsort(marks)
    return Merged(marks[order], order < trusted.sum(), np.flatnonzero(trusted))


def distance(times: Floats, marks: Floats) -> Floats:
    padded = np.r_[-np.inf, marks, np.inf]
    after = np.searchsorted(padded, times)
    return np.minimum(padded[after] - times, times - padded[after - 1])
