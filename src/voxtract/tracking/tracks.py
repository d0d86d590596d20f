"""What every tracker returns."""

from typing import NamedTuple

import numpy as np

from voxtract.arrays import Bools, Floats
from voxtract.dsp.grids import both_sides, interpolate, long_runs
from voxtract.network.features import STEP

_LONGEST_CLOSURE = 0.2  # seconds; a longer silence is a pause


class Tracks(NamedTuple):
    """Each is (frames, 4), on the network's grid."""

    frequency: Floats
    bandwidth: Floats
    sd: Floats
    observed: Bools

    def at(self, times: Floats) -> "Tracks":
        frequency, bandwidth, sd = (interpolate(values, times / STEP) for values in self[:3])
        return Tracks(frequency, bandwidth, sd, both_sides(self.observed, times / STEP))

    def without_pauses(self, speech: Bools, shown: Bools, said: Bools) -> "Tracks":
        """Empty in each pause, and in any stretch between pauses, such as a click, where no resonance shows.

        Where a label says that a phone was `said`, there is no pause, but what was not heard stays unobserved.
        """
        pause = long_runs(~speech, round(_LONGEST_CLOSURE / STEP) + 1) | ~speech.any()
        stretch = np.cumsum(pause)
        pause = (pause | (np.bincount(stretch, shown & ~pause) == 0)[stretch])[:, None]
        frequency, bandwidth, sd = (np.where(pause & ~said[:, None], np.nan, values) for values in self[:3])
        return Tracks(frequency, bandwidth, sd, self.observed & ~pause)
