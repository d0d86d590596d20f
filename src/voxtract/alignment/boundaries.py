"""From the frames of a path to boundaries that are finer than a frame.

Moving one boundary changes the path's score by the difference of two phones' fits, summed over the frames that change
hands. So the boundaries form a chain, in which each has a score of its own and each pair a likely distance, and the
forward-backward algorithm gives each a distribution.
"""

from typing import NamedTuple

import numpy as np

from voxtract.alignment.states import NEW_PHONE, PAUSE, States
from voxtract.arrays import Floats, Ints
from voxtract.kernel import kernel
from voxtract.network.aligner import LATENESS

PIECE = 2000  # frames whose fits are held at once
_REACH = 12  # frames by which a boundary may move
_NEAR = 2  # frames
_TEMPO_REACH = 8  # phones
_TAILS = 6  # degrees of freedom of the log of a duration, since any phone may be drawn out


class Boundaries(NamedTuple):
    position: Floats  # in frames
    certainty: Floats  # the probability that the true boundary lies within two frames of it


def place(
    scores: Floats, states: States, path: Ints, edges: Ints, parts: Ints, usual: Floats
) -> tuple[Boundaries, Floats]:
    """The boundaries between segments that run from frame `edges[k]` to `edges[k + 1]`, and each frame's fit.

    `path` has the column of each frame. `parts` has those of each segment's onset, middle and offset, and `usual` its
    usual log length, or NaN for a gap.
    """
    starts = edges[1:-1].astype(np.int64)
    frames = starts[:, None] + np.arange(-_REACH, _REACH + 1)
    possible, frames = (frames > 0) & (frames < len(scores)), frames.clip(0, len(scores) - 1)
    gains, fits = np.empty(frames.shape, np.float32), np.empty(len(scores), np.float32)
    for first in range(0, len(scores), PIECE):
        own, origin = slice(*np.searchsorted(starts, (first, first + PIECE))), max(first - _REACH, 0)
        table = states.fits(scores[origin : first + PIECE + _REACH])
        rows = np.arange(first, min(first + PIECE, len(scores)))
        fits[rows] = table[rows - origin, path[rows]]
        table[:, PAUSE] += states.costs.pause_gain
        table[:, NEW_PHONE] *= states.costs.boundary_gain
        gains[own] = _gains(table, frames[own] - origin, parts[:-1][own], parts[1:][own])
    gains = np.where(possible, gains * states.costs.sharpness, -np.inf)
    odds = np.exp(gains - gains.max(1, keepdims=True), dtype=np.float64)
    expected = usual + tempo(np.log(np.diff(edges)) - usual)
    probability = _posteriors(odds, starts, expected[1:], states.costs.duration_spread)

    times, below = frames - 1 + scores[frames, LATENESS].astype(float), np.cumsum(probability, 1)
    central = np.diff(below.clip(0.25, 0.75), prepend=0.25)  # the mean of the middle half, which a tail does not move
    position = 2 * (central * times).sum(1)
    near = (_NEAR + 0.5 - np.abs(times - position[:, None])).clip(0, 1)
    return Boundaries(position, (probability * near).sum(1)), fits


def tempo(excess: Floats) -> Floats:
    """The mean of the log lengths, less their usual values, around each segment. It leans toward zero."""
    window, known = np.ones(2 * _TEMPO_REACH + 1), np.isfinite(excess)
    total, count = (np.convolve(each, window)[_TEMPO_REACH:-_TEMPO_REACH] for each in (np.nan_to_num(excess), known))
    return total / (count + 0.5)


@kernel
def _gains(table: Floats, rows: Ints, before: Ints, after: Ints) -> Floats:
    """The score of each boundary at each of its rows. The phone before should end there, and the next one begin."""
    gains = np.empty(rows.shape, np.float32)
    for k in range(len(rows)):
        lead = ending = 0.0
        for j in range(rows.shape[1]):
            fits = table[rows[k, j]]
            left = max(fits[before[k, 0]], fits[before[k, 1]], fits[before[k, 2]])
            right = max(fits[after[k, 0]], fits[after[k, 1]], fits[after[k, 2]])
            gains[k, j] = lead + ending + fits[after[k, 0]] - right + fits[NEW_PHONE]
            lead, ending = lead + left - right, fits[before[k, 2]] - left
    return gains


@kernel
def _posteriors(odds: Floats, starts: Ints, expected: Floats, spread: float) -> Floats:
    """Of each boundary's frame. `expected[k]` is the log length of the segment that follows boundary k."""
    count, width = odds.shape
    lengths = np.zeros((count, 2 * width - 1))  # the odds of each, with the path's own in the middle
    forward, backward = odds.copy(), np.ones(width)
    for k in range(count - 1):
        for change in range(max(width - starts[k + 1] + starts[k], 0), 2 * width - 1):
            length = starts[k + 1] - starts[k] + change - width + 1
            surprise = 1 + ((np.log(length) - expected[k]) / spread) ** 2 / _TAILS
            lengths[k, change] = 1 if np.isnan(expected[k]) else surprise ** -(_TAILS // 2 + 1) / length
        for j in range(width):
            total = 1e-100
            for i in range(width):
                total += forward[k, i] * lengths[k, j - i + width - 1]
            forward[k + 1, j] *= total
        forward[k + 1] /= forward[k + 1].sum()
    for k in range(count - 1, -1, -1):
        later = backward * odds[k]
        later /= later.sum()
        forward[k] *= backward
        forward[k] /= forward[k].sum()
        for i in range(width):
            total = 1e-100
            for j in range(width):
                total += later[j] * lengths[k - 1, j - i + width - 1]
            backward[i] = total
    return forward
