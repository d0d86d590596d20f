"""One pass of the main network over a stretch of speech."""

from dataclasses import dataclass

import numpy as np

from voxtract.arrays import Bools, Floats
from voxtract.network.features import LEVEL, features
from voxtract.network.outputs import FORMANT_SCALES, PITCH_SCALE, Peaks, peaks_on
from voxtract.network.weights import Weights
from voxtract.once import once

TRUNK = 192
STRIDE = 4  # frames that the middle layers take as one; a second holds a whole number of them, so blocks agree


@dataclass(frozen=True)
class FramePosteriors:
    """One row per frame. The distributions and flags are probabilities."""

    formants: Floats  # (frames, 4, bins) over FORMANT_SCALES
    pitch: Floats  # (frames, bins) over PITCH_SCALE
    f0: Floats  # in Hz, read from `pitch`
    bandwidth: Floats
    log_bandwidth_sd: Floats
    voicing: Floats
    speech: Floats
    creak: Floats
    observed: Floats  # (frames, 4): that the resonance shows in the sound
    features: Floats  # what the network was given
    trunk: Floats  # (frames, TRUNK): its last hidden layer, for further heads

    @property
    def silent(self) -> Bools:
        return _silent(self.features)

    @once
    def formant_peaks(self) -> Peaks:
        """(frames, 4, PEAKS): where each formant may be, taken by itself."""
        return peaks_on(FORMANT_SCALES, self.formants)


def frame_posteriors(samples: Floats, weights: Weights, tract_length: float | None = None) -> FramePosteriors:
    """`samples` are float32 at the network's rate."""
    return posteriors_of(features(samples, tract_length), weights)


def posteriors_of(inputs: Floats, weights: Weights) -> FramePosteriors:
    outputs = weights.run("acoustic_model", np.concatenate([inputs, *[inputs[-1:]] * (-len(inputs) % STRIDE)]))
    formants, pitch, bandwidths, flags, trunk = (each[: len(inputs)] for each in outputs)
    flags[_silent(inputs)] = 0
    return FramePosteriors(
        formants=formants,
        pitch=pitch,
        f0=PITCH_SCALE.peaks(pitch).frequency[:, 0],
        bandwidth=bandwidths[:, :4],
        log_bandwidth_sd=bandwidths[:, 4:],
        voicing=flags[:, 0],
        speech=flags[:, 1],
        creak=flags[:, 2],
        observed=flags[:, 3:],
        features=inputs,
        trunk=trunk,
    )


def _silent(inputs: Floats) -> Bools:
    return inputs[:, LEVEL] < -2  # 90 dB down, or digital silence
