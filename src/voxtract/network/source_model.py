"""The small network that tells of the voice source, so that pitch and cycles need not wait for the large one."""

from dataclasses import dataclass

from voxtract.arrays import Floats
from voxtract.network.features import silent, whole_strides
from voxtract.network.outputs import FORMANT_SCALES, PITCH_SCALE
from voxtract.network.weights import Weights
from voxtract.once import once


@dataclass(frozen=True)
class PitchPosteriors:
    """Probabilities, with one row per frame."""

    pitch: Floats  # (frames, bins) over PITCH_SCALE
    voicing: Floats
    speech: Floats
    creak: Floats

    @once
    def f0(self) -> Floats:
        """In Hz, read from `pitch`."""
        return PITCH_SCALE.peaks(self.pitch).frequency[:, 0]


@dataclass(frozen=True)
class SourcePosteriors(PitchPosteriors):
    first_formant: Floats  # over the first of FORMANT_SCALES; a moving F1 shifts the phase of the lowest harmonics

    @once
    def f1(self) -> Floats:
        return FORMANT_SCALES[0].peaks(self.first_formant).frequency[:, 0]


def source_posteriors(inputs: Floats, weights: Weights) -> SourcePosteriors:
    """`inputs` are the `features` of a stretch of speech."""
    pitch, first_formant, flags = (each[: len(inputs)] for each in weights.run("source_model", whole_strides(inputs)))
    flags[silent(inputs)] = 0
    return SourcePosteriors(pitch, flags[:, 0], flags[:, 1], flags[:, 2], first_formant)
