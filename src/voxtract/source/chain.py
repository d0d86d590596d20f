"""The best chain of glottal closures among candidates."""

import math

import numpy as np

from voxtract.arrays import Floats, Ints, doubles
from voxtract.kernel import kernel

_SHORTEST = 0.55  # periods: an interval of this length is always considered
_WIDEST_LOG_RATIO = 1.0  # to the period, of any interval that is considered


def best_chain(
    places: Floats | Ints, strengths: Floats, periods: Floats, irregularity_cost: Floats | float, break_cost: float
) -> Ints:
    """The numbers of the candidates whose strengths, less the costs, add up to the most.

    An interval costs `irregularity_cost` times the squared log of its ratio to the period, or `break_cost` to start
    anew if that is less. None is under 0.55 periods, or about a third of one where irregularity is cheap.
    """
    irregularity = irregularity_cost + np.zeros(len(places))
    return _chain(doubles(places), doubles(strengths), doubles(periods), irregularity, float(break_cost))


@kernel
def _chain(places: Floats, strengths: Floats, periods: Floats, irregularity: Floats, break_cost: float) -> Ints:
    scores, links = np.empty(len(places)), np.empty(len(places), np.int64)
    leaders = np.empty(len(places), np.int64)  # the best end of a chain up to each peak
    leeway = 0.0
    for i in range(len(places)):
        if i == 0 or irregularity[i] != irregularity[i - 1]:  # the ratio at which it is as cheap to start anew
            leeway = max(math.exp(min(math.sqrt(break_cost / irregularity[i]), _WIDEST_LOG_RATIO)), 1 / _SHORTEST)
        j, shortest = i - 1, periods[i] / leeway
        while j >= 0 and places[i] - places[j] < shortest:
            j -= 1
        link = leaders[j] if j >= 0 and scores[leaders[j]] > 0 else -1
        best = (scores[link] if link >= 0 else 0.0) - break_cost
        while j >= 0 and places[i] - places[j] < periods[i] * leeway:
            if scores[j] > best:
                score = scores[j] - irregularity[i] * math.log((places[i] - places[j]) / periods[i]) ** 2
                if score > best:
                    best, link = score, j
            j -= 1
        scores[i], links[i] = best + strengths[i], link
        leaders[i] = i if i == 0 or scores[i] > scores[leaders[i - 1]] else leaders[i - 1]
    chain, first = np.empty(len(places), np.int64), len(places)
    last = leaders[-1] if len(places) and scores[leaders[-1]] > 0 else -1
    while last >= 0:
        first -= 1
        chain[first], last = last, links[last]
    return chain[first:]
