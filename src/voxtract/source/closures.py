"""Glottal closures from speech: the strongest chain of residual peaks that keeps to the pitch."""

import math

import numpy as np

from voxtract.arrays import Floats, Ints, doubles
from voxtract.kernel import kernel

_IRREGULARITY_COST = 12.0  # per squared log of the ratio of an interval to the period
_BREAK_COST = 2.5


def closures(residual: Floats, periods: Floats, hop: int) -> Ints:
    """Sample indices of the closures, for either polarity.

    `periods` gives the pitch period in samples at every `hop`th sample, and NaN where there is no voice.
    """
    places, strengths, local_periods = _peaks(doubles(residual), doubles(periods), hop)
    return places[_chain(places, strengths, local_periods)]


@kernel
def _peaks(residual: Floats, periods: Floats, hop: int) -> tuple[Ints, Floats, Floats]:
    """Peaks of the smoothed energy, each against the largest within a period."""
    energy = np.zeros(len(residual))
    for n in range(3, len(residual) - 3):
        for offset in range(-3, 4):
            energy[n] += (4 - abs(offset)) * residual[n + offset] ** 2
    places, local_periods, count = np.empty(len(residual) // 2, np.int64), np.empty(len(residual) // 2), 0
    for k in range(len(periods)):
        if not np.isnan(periods[k]):
            for n in range(max(k * hop - hop // 2, 1), min(k * hop + hop - hop // 2, len(energy) - 1)):
                if energy[n - 1] < energy[n] >= energy[n + 1]:
                    places[count], local_periods[count] = n, periods[k]
                    count += 1
    strengths = np.empty(count)
    for i in range(count):
        largest = energy[places[i]]
        for direction in (-1, 1):
            j = i + direction
            while 0 <= j < count and abs(places[j] - places[i]) < 0.7 * local_periods[i]:
                largest = max(largest, energy[places[j]])
                j += direction
        strengths[i] = math.sqrt(energy[places[i]] / largest)
    kept = 0
    for i in range(count):
        if strengths[i] > 0.4:
            places[kept], strengths[kept], local_periods[kept] = places[i], strengths[i], local_periods[i]
            kept += 1
    return places[:kept], strengths[:kept], local_periods[:kept]


@kernel
def _chain(places: Ints, strengths: Floats, periods: Floats) -> Ints:
    """Dynamic programming over the peaks; the chain may break and start again at a cost."""
    scores, links = np.empty(len(places)), np.empty(len(places), np.int64)
    leaders = np.empty(len(places), np.int64)  # the best end of a chain up to each peak
    for i in range(len(places)):
        j = i - 1
        while j >= 0 and places[i] - places[j] < 0.55 * periods[i]:
            j -= 1
        link = leaders[j] if j >= 0 else -1
        best = (scores[link] if link >= 0 else 0.0) - _BREAK_COST
        while j >= 0 and places[i] - places[j] < 1.7 * periods[i]:
            score = scores[j] - _IRREGULARITY_COST * math.log((places[i] - places[j]) / periods[i]) ** 2
            if score > best:
                best, link = score, j
            j -= 1
        scores[i], links[i] = best + strengths[i], link
        leaders[i] = i if i == 0 or scores[i] > scores[leaders[i - 1]] else leaders[i - 1]
    chain, first = np.empty(len(places), np.int64), len(places)
    last = leaders[-1] if len(places) else -1
    while last >= 0:
        first -= 1
        chain[first], last = last, links[last]
    return chain[first:]
