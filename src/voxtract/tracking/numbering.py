"""Which peak is which formant, decided for F1..F4 together and over a whole vowel.

The network may offer several peaks for a formant. Each way to take one for every formant is a rival numbering. A
numbering costs more if its peaks are unlikely, if it merges two formants into one peak, if it leaves a peak without a
formant, or if it does not suit the speaker's tract; and it costs to jump from one frame to the next. The
forward-backward algorithm turns these costs into a probability for each rival.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats, Ints, doubles
from voxtract.kernel import kernel
from voxtract.network.outputs import Peaks
from voxtract.phones.resonances import NEUTRAL
from voxtract.tracking.phone_model import speaker_scale

_RIVALS = 10  # kept in each frame
_LEAST_MASS = 0.002  # of a peak that is worth a rival
KNEE, SAME_PEAK = 400.0, 0.05  # two frequencies are one peak within this distance in log(frequency + knee)


class Costs(NamedTuple):
    """In log odds. Training fits them."""

    unlikely: float  # for each unit of -log probability; under 1, as neighbouring frames repeat one another's evidence
    merged: float
    passed_over: float
    other_tract: float
    jump: float


class Numbering(NamedTuple):
    """(frames, 4): the peak that each formant has in the likeliest numbering."""

    frequency: Floats
    sd: Floats  # were the numbering certain
    doubt: Floats  # Hz: the root mean square distance to the peak that it has in each rival
    probability: Floats  # that this is its peak


def number_peaks(peaks: Peaks, shown: Floats, costs: Sequence[float]) -> Numbering:
    """`shown` is the probability of each formant's being in the sound; frames that show none are not linked."""
    return Numbering(*_taken(doubles(peaks.frequency), doubles(peaks.sd), *peak_odds(peaks, shown, Costs(*costs))))


def peak_odds(peaks: Peaks, shown: Floats, costs: Costs) -> tuple[Ints, Floats]:
    """Which of each formant's peaks the likeliest numbering takes, and the probability of each over all the rivals."""
    scale = speaker_scale(peaks.frequency[..., 0], shown * peaks.mass[..., 0] ** 2)
    usual = np.log(scale[:, None] * NEUTRAL[2:] + KNEE).mean(1)
    place, clear = np.log(peaks.frequency + KNEE), np.maximum(shown[:, 0], shown[:, 1])
    return _peak_odds(doubles(place), doubles(peaks.mass), doubles(usual), doubles(clear), Costs(*map(float, costs)))


@kernel
def _taken(frequency: Floats, sd: Floats, chosen: Ints, odds: Floats) -> Floats:
    """The fields of `Numbering`."""
    out = np.empty((4, len(chosen), 4))
    for k, n in np.ndindex(chosen.shape):
        own, squares = chosen[k, n], 0.0
        for p in range(odds.shape[2]):
            squares += odds[k, n, p] * (frequency[k, n, p] - frequency[k, n, own]) ** 2
        out[0, k, n], out[1, k, n] = frequency[k, n, own], sd[k, n, own]
        out[2, k, n], out[3, k, n] = math.sqrt(squares), odds[k, n, own]
    return out


@kernel
def _peak_odds(place: Floats, mass: Floats, usual: Floats, clear: Floats, costs: Costs) -> tuple[Ints, Floats]:
    frames = len(place)
    rivals, counts = np.zeros((frames, _RIVALS, 4), np.int8), np.zeros(frames, np.int64)
    own, forward = np.empty((frames, _RIVALS)), np.empty((frames, _RIVALS))
    for k in range(frames):
        counts[k] = _cheapest_rivals(place[k], mass[k], usual[k], clear[k], costs, rivals[k], own[k])
        total = 0.0
        for r in range(counts[k]):
            linked = k > 0 and counts[k] > 1
            reached = 0.0 if linked else 1.0
            for before in range(counts[k - 1] if linked else 0):
                reached += forward[k - 1, before] * _link(place, rivals, clear, k, before, r, costs.jump)
            forward[k, r] = own[k, r] * reached
            total += forward[k, r]
        for r in range(counts[k]):
            forward[k, r] /= total

    chosen, odds = np.zeros((frames, 4), np.int64), np.zeros(mass.shape)
    backward, later = np.ones(_RIVALS), np.ones(_RIVALS)
    for k in range(frames - 1, -1, -1):
        total, best = 0.0, 0
        for r in range(counts[k]):
            linked = k < frames - 1 and counts[k] > 1
            backward[r] = 0.0 if linked else 1.0
            for after in range(counts[k + 1] if linked else 0):
                backward[r] += later[after] * _link(place, rivals, clear, k + 1, r, after, costs.jump)
            total += forward[k, r] * backward[r]
            best = r if forward[k, r] * backward[r] > forward[k, best] * backward[best] else best
        for r in range(counts[k]):
            later[r] = own[k, r] * backward[r] / total
            for n in range(4):
                odds[k, n, rivals[k, r, n]] += forward[k, r] * backward[r] / total
                chosen[k, n] = rivals[k, best, n]
    return chosen, odds


@kernel
def _link(place: Floats, rivals: Ints, clear: Floats, k: int, before: int, after: int, cost: float) -> float:
    """The odds of going from a rival of frame k - 1 to one of frame k. Any long jump costs the same."""
    jumps = 0.0
    for n in range(4):
        jumps += min(abs(place[k, n, rivals[k, after, n]] - place[k - 1, n, rivals[k - 1, before, n]]) / SAME_PEAK, 3)
    return math.exp(-cost * min(clear[k], clear[k - 1]) * jumps)


@kernel
def _cheapest_rivals(
    place: Floats, mass: Floats, usual: float, clear: float, costs: Costs, rivals: Ints, odds: Floats
) -> int:
    """Fill `rivals` with one frame's cheapest numberings, and `odds` with theirs against the best; gives how many."""
    offered = (_offered(mass[0]), _offered(mass[1]), _offered(mass[2]), _offered(mass[3]))
    if max(offered) == 1:
        odds[0] = 1
        return 1
    count = 0
    for taken in np.ndindex(offered):
        cost = _cost(place, mass, taken, usual, clear, costs)
        if count < _RIVALS or cost < odds[_RIVALS - 1]:
            count = min(count + 1, _RIVALS)
            r = count - 1
            while r and cost < odds[r - 1]:
                odds[r] = odds[r - 1]
                for n in range(4):
                    rivals[r, n] = rivals[r - 1, n]
                r -= 1
            odds[r] = cost
            for n in range(4):
                rivals[r, n] = taken[n]
    for r in range(count - 1, -1, -1):
        odds[r] = math.exp(odds[0] - odds[r])
    return count


@kernel
def _offered(mass: Floats) -> int:
    count = 1
    while count < len(mass) and mass[count] > _LEAST_MASS:
        count += 1
    return count


@kernel
def _cost(
    place: Floats, mass: Floats, taken: tuple[int, int, int, int], usual: float, clear: float, costs: Costs
) -> float:
    own = (place[0, taken[0]], place[1, taken[1]], place[2, taken[2]], place[3, taken[3]])
    unlikely = -math.log(mass[0, taken[0]] * mass[1, taken[1]] * mass[2, taken[2]] * mass[3, taken[3]] + 1e-30)
    merged = passed_over = 0.0
    for n in range(4):
        if n:  # this goes on growing for formants that cross
            merged += max(1 - (own[n] - own[n - 1]) / SAME_PEAK, 0)
        for p in range(_offered(mass[n])):
            peak = place[n, p]
            distance = min(abs(peak - own[0]), abs(peak - own[1]), abs(peak - own[2]), abs(peak - own[3]))
            passed_over += mass[n, p] * min(distance / (2 * SAME_PEAK), 1) * (peak < own[3])
    other_tract = abs((own[2] + own[3]) / 2 - usual) / SAME_PEAK
    against = costs.merged * merged + costs.passed_over * passed_over + costs.other_tract * other_tract
    return (1 + clear * (costs.unlikely - 1)) * unlikely + against
