"""One pass of the main network over a stretch of speech."""

from dataclasses import dataclass, replace
from typing import Self

from voxtract.arrays import Bools, Floats
from voxtract.network.features import features, silent, whole_strides
from voxtract.network.outputs import FORMANT_SCALES, Peaks, peaks_on
from voxtract.network.source_model import PitchPosteriors
from voxtract.network.weights import Weights
from voxtract.once import once

TRUNK = 192


@dataclass(frozen=True)
class FramePosteriors(PitchPosteriors):
    """The tracker reads this network's own view of the pitch. The heads for resonances run only if they are read."""

    observed: Floats  # (frames, 4): that the resonance shows in the sound
    features: Floats  # what the network was given
    trunk: Floats  # (frames, TRUNK): its last hidden layer, for further heads
    weights: Weights

    @property
    def silent(self) -> Bools:
        return silent(self.features)

    @property
    def formants(self) -> Floats:
        """(frames, 4, bins) over FORMANT_SCALES."""
        return self._resonances[0]

    @property
    def bandwidth(self) -> Floats:
        return self._resonances[1][:, :4]

    @property
    def log_bandwidth_sd(self) -> Floats:
        return self._resonances[1][:, 4:]

    @once
    def formant_peaks(self) -> Peaks:
        """(frames, 4, PEAKS): where each formant may be, taken by itself."""
        return peaks_on(FORMANT_SCALES, self.formants)

    def with_formants(self, formants: Floats) -> Self:
        changed = replace(self)
        vars(changed)["_resonances"] = [formants, self._resonances[1]]
        return changed

    @once
    def _resonances(self) -> list[Floats]:
        return self.weights.run("resonance_heads", self.trunk)


def frame_posteriors(samples: Floats, weights: Weights, tract_length: float | None = None) -> FramePosteriors:
    """`samples` are float32 at the network's rate."""
    return posteriors_of(features(samples, tract_length), weights)


def posteriors_of(inputs: Floats, weights: Weights) -> FramePosteriors:
    outputs = weights.run("acoustic_model", whole_strides(inputs))
    pitch, flags, trunk = (each[: len(inputs)] for each in outputs)
    flags[silent(inputs)] = 0
    return FramePosteriors(pitch, flags[:, 0], flags[:, 1], flags[:, 2], flags[:, 3:], inputs, trunk, weights)
