"""The layout of the network's output, shared with its training.

A frequency is given as a probability for each bin of a scale, so that the network can hesitate between two peaks.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats, singles
from voxtract.kernel import kernel
from voxtract.once import once

TARGET_BLUR = 0.6  # sd, in bins, of the bump that the network is taught to put on the true value
PEAKS = 3  # that are read from one distribution
_VALLEY = 0.5  # two peaks are apart if the probability between them falls to this share of the lower one
_NEGLIGIBLE = 1e-4  # a bin's probability


class Peaks(NamedTuple):
    """The last axis holds the peaks of one distribution, the likeliest first. One that is not there has no mass."""

    frequency: Floats
    sd: Floats  # about that peak alone
    mass: Floats


@dataclass(frozen=True)
class Scale:
    """`bins` centres from `low` to `high` Hz, evenly spaced in log(frequency + knee)."""

    low: float
    high: float
    knee: float
    bins: int

    @once
    def spacing(self) -> float:
        return float(np.log((self.high + self.knee) / (self.low + self.knee)) / (self.bins - 1))

    def position(self, hertz: Floats) -> Floats:
        return np.log((hertz + self.knee) / (self.low + self.knee)) / self.spacing

    def hertz(self, position: Floats) -> Floats:
        return (self.low + self.knee) * np.exp(position * self.spacing) - self.knee

    def peaks(self, probability: Floats) -> Peaks:
        """In Hz, from (frames, bins)."""
        return Peaks(*(each[:, 0] for each in peaks_on((self,), probability[:, None])))


FORMANT_BINS = 80
FORMANT_SCALES = tuple(
    Scale(low, high, 400, FORMANT_BINS) for low, high in ((140, 1600), (480, 4100), (1150, 5400), (2300, 6600))
)
PITCH_SCALE = Scale(36, 1200, 0, 112)


def peaks_on(scales: Sequence[Scale], probability: Floats) -> Peaks:
    """In Hz, from (frames, scales, bins)."""
    layout = np.array([(scale.low + scale.knee, scale.spacing, scale.knee) for scale in scales], float)
    return Peaks(*_peaks(singles(probability), layout))


@kernel
def _peaks(probability: Floats, layout: Floats) -> Floats:
    out = np.zeros((3, len(probability), len(layout), PEAKS))
    for k in range(len(probability)):
        for n in range(len(layout)):
            _heaviest(probability[k, n], out[0, k, n], out[1, k, n], out[2, k, n])
            for p in range(PEAKS):
                place = layout[n, 0] * math.exp(out[0, k, n, p] * layout[n, 1]) if out[2, k, n, p] else layout[n, 0]
                spread = math.sqrt(max(out[1, k, n, p] - TARGET_BLUR**2, 0.02))
                out[0, k, n, p], out[1, k, n, p] = place - layout[n, 2], spread * layout[n, 1] * place
    return out


@kernel
def _heaviest(row: Floats, centres: Floats, variances: Floats, masses: Floats) -> None:
    """Cut a distribution at its valleys, and fill in the heaviest parts, in bins."""
    first, last = 0, len(row) - 1
    while first <= last and not row[first] > _NEGLIGIBLE:
        first += 1
    while first <= last and not row[last] > _NEGLIGIBLE:
        last -= 1
    while first <= last:
        stop, valley, top, lowest = last + 1, first, row[first], row[first]
        for j in range(first + 1, last + 1):
            own = row[np.uint64(j)]  # an unsigned index need not be checked for counting from the end
            if lowest < _VALLEY * min(top, own) and own > _NEGLIGIBLE:
                stop = valley
                break
            if own > top or own < lowest:
                valley, top, lowest = j, max(top, own), own

        part, mass, mean, square = row[first:stop], 0.0, 0.0, 0.0
        for j in range(len(part)):
            mass, mean, square = mass + part[j], mean + part[j] * j, square + part[j] * j * j
        if mass > masses[PEAKS - 1]:
            centre, place = _inner_mean(part, mass), PEAKS - 1
            while place and mass > masses[place - 1]:
                centres[place], variances[place] = centres[place - 1], variances[place - 1]
                masses[place] = masses[place - 1]
                place -= 1
            centres[place], masses[place] = first + centre, mass
            variances[place] = (square - 2 * centre * mean) / mass + centre**2
        first = stop


@kernel
def _inner_mean(part: Floats, mass: float) -> float:
    """The mean between the 20th and 80th percentiles, which a long tail does not move."""
    below = total = 0.0
    for j in range(len(part)):
        low, high = max(below, 0.2 * mass), min(below + part[j], 0.8 * mass)
        if high > low:
            total += (high - low) * (j - 0.5 + ((low + high) / 2 - below) / part[j])
        below += part[j]
        if below > 0.8 * mass:
            break
    return total / (0.6 * mass)
