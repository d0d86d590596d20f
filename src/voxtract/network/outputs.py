"""The layout of the network's output, shared with its training.

A frequency is given as a probability for each bin of a scale, so that the network can hesitate between two peaks.
"""

from dataclasses import dataclass

import numpy as np

from voxtract.arrays import Floats, singles
from voxtract.kernel import kernel

TARGET_BLUR = 0.6  # sd, in bins, of the bump that the network is taught to put on the true value


@dataclass(frozen=True)
class Scale:
    """`bins` centres from `low` to `high` Hz, evenly spaced in log(frequency + knee)."""

    low: float
    high: float
    knee: float
    bins: int

    @property
    def _spacing(self) -> float:
        return float(np.log((self.high + self.knee) / (self.low + self.knee)) / (self.bins - 1))

    def position(self, hertz: Floats) -> Floats:
        return np.log((hertz + self.knee) / (self.low + self.knee)) / self._spacing

    def hertz(self, position: Floats) -> Floats:
        return (self.low + self.knee) * np.exp(position * self._spacing) - self.knee

    def read(self, probability: Floats) -> tuple[Floats, Floats]:
        """The frequency and its sd in Hz, from (frames, bins)."""
        position, variance = _centres(singles(probability))
        hertz = self.hertz(position)
        spread = np.sqrt(np.maximum(variance - TARGET_BLUR**2, 0.02))
        return hertz, spread * self._spacing * (hertz + self.knee)


FORMANT_BINS = 80
FORMANT_SCALES = tuple(
    Scale(low, high, 400, FORMANT_BINS) for low, high in ((140, 1600), (480, 4100), (1150, 5400), (2300, 6600))
)
PITCH_SCALE = Scale(36, 1200, 0, 112)


@kernel
def _centres(probability: Floats) -> tuple[Floats, Floats]:
    """Each row's mean between its 20th and 80th percentiles, which ignores a minor peak, and the variance about it."""
    centres, variances = np.empty(len(probability)), np.empty(len(probability))
    for k in range(len(probability)):
        below = middle = first = second = 0.0
        for j in range(probability.shape[1]):
            mass = probability[k, j]
            low, high = max(below, 0.2), min(below + mass, 0.8)
            if high > low:
                middle += (high - low) * (j - 0.5 + ((low + high) / 2 - below) / mass)
            below += mass
            first += mass * j
            second += mass * j * j
        centres[k] = middle / 0.6
        variances[k] = second - 2 * centres[k] * first + below * centres[k] ** 2
    return centres, variances
