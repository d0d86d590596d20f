"""The state-space model of one stretch of speech, with variances that a second, tiny network sets.

The state is F1..F4 in Hz, then log B1..B4. Its targets follow the acoustic model's tracks, and its observations are
those tracks and the poles of the fit. The variance model sees how sharp, steady and close to each other they are, and
the harmonics around them. It says how far to trust each, and what bias to take out of each.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from voxtract.arrays import Floats
from voxtract.dsp.kalman import Dynamics, Observations
from voxtract.kernel import kernel
from voxtract.network.acoustic_model import FramePosteriors
from voxtract.network.features import FINE_BINS, RATE, WIDTH
from voxtract.network.weights import Weights
from voxtract.tracking.evidence import FittedPoles
from voxtract.tracking.numbering import Numbering

PERSISTENCE = 0.9
SOURCES = 2
_HARMONICS = 6  # half of them under the formant
CUES = 29 + _HARMONICS
# For each track, in units of the acoustic model's sd: its lead, the log sd of its steps and of each source, and each
# source's bias.
ADJUSTMENTS = 2 + 2 * SOURCES


class Evidence(NamedTuple):
    posteriors: FramePosteriors
    numbering: Numbering
    poles: FittedPoles
    clipped: Floats  # the share of the samples around each frame


class Sources(NamedTuple):
    value: Floats  # (frames, 8, SOURCES), the acoustic model first
    sd: Floats  # (frames, 8): the acoustic model's own
    doubt: Floats  # (frames, 8): of its numbering


def model(evidence: Evidence, weights: Weights) -> tuple[Dynamics, Observations]:
    (adjustments,) = weights.run("variance_model", cues(evidence).reshape(-1, CUES))
    by_track = adjustments.reshape(-1, 4, 2, ADJUSTMENTS).swapaxes(1, 2).reshape(-1, 8, ADJUSTMENTS)
    return state_space(*sources(evidence), by_track, np)


def state_space(value: Any, sd: Any, doubt: Any, adjustments: Any, arrays: Any) -> tuple[Dynamics, Observations]:
    """Frames are on the first axis. `arrays` is NumPy, or PyTorch for training."""
    value = value - 0.5 * sd[..., None] * adjustments[..., -SOURCES:]
    located = value[..., 0]
    change = located - arrays.concatenate([located[:1], located[:-1]])
    # With a lead of 1 the state moves exactly as the network's track does, so a transition is not flattened.
    target = located + (1 + adjustments[..., 0]) * change * PERSISTENCE / (1 - PERSISTENCE)
    variances = (sd[..., None] * arrays.exp(adjustments[..., 1:-SOURCES])) ** 2
    # Where the acoustic model may have taken the wrong peak, its track and its steps count for less than the fit.
    variances = arrays.concatenate([variances[..., :2] + doubt[..., None] ** 2, variances[..., 2:]], -1)
    return Dynamics(np.array(PERSISTENCE), target, variances[..., 0]), Observations(value, variances[..., 1:])


def sources(evidence: Evidence) -> Sources:
    posteriors, numbering, poles, _ = evidence
    value, (sd, doubt) = np.empty((len(poles.sd), 8, SOURCES), np.float32), np.zeros((2, len(poles.sd), 8), np.float32)
    value[:, :4, 0], value[:, :4, 1] = numbering.frequency, poles.frequency
    for source, bandwidth in enumerate((posteriors.bandwidth, poles.bandwidth)):
        value[:, 4:, source] = np.log(np.minimum(np.maximum(bandwidth, 15), 1500))
    sd[:, :4], sd[:, 4:], doubt[:, :4] = numbering.sd, posteriors.log_bandwidth_sd, numbering.doubt
    return Sources(value, sd, doubt)


def cues(evidence: Evidence) -> Floats:
    """The variance model's input, (frames, 4, CUES): each formant is judged by itself. What is missing is 0."""
    posteriors, numbering, poles, clipped = evidence
    of_frames = np.empty((4, len(posteriors.f0)), np.float32)
    of_frames[0], of_frames[1], of_frames[2], of_frames[3] = posteriors.f0, posteriors.voicing, clipped, poles.error.T
    of_network = np.array((*numbering[:3], posteriors.bandwidth, posteriors.observed), np.float32)
    return _cues(of_frames, of_network, np.array(poles[:-1], np.float32), posteriors.features)


@kernel
def _cues(of_frames: Floats, of_network: Floats, of_poles: Floats, features: Floats) -> Floats:
    out = np.zeros((len(features), 4, CUES), np.float32)
    for k in range(len(features)):
        f0, voicing, clipped, error = of_frames[0, k], of_frames[1, k], of_frames[2, k], of_frames[3, k]
        mean_sd = (of_network[1, k, 0] + of_network[1, k, 1] + of_network[1, k, 2] + of_network[1, k, 3]) / 4
        log_mean_sd, log_f0, log_error = _log(mean_sd / 40), _log(f0 / 180), _log(error / 0.02) / 2
        for n in range(4):
            located, sd, doubt = of_network[0, k, n], of_network[1, k, n], of_network[2, k, n]
            bandwidth, observed = of_network[3, k, n], of_network[4, k, n]
            pole, moved, pole_bandwidth = of_poles[0, k, n], of_poles[1, k, n], of_poles[2, k, n]
            pole_sd, crowding, passed_over = of_poles[3, k, n], of_poles[4, k, n], of_poles[5, k, n]
            (change, bend), (pole_change, pole_bend) = _motion(of_network, k, n), _motion(of_poles, k, n)
            harmonic, offset = located / f0, pole - located
            row = (
                _log(located / 1500),
                _log(sd / 40),
                log_mean_sd,
                _arcsinh(doubt / 100),
                _log(bandwidth / 120),
                np.float64(observed),
                np.float64(voicing),
                log_f0,
                math.sqrt(10.0 * clipped),
                2.0 * (harmonic - np.floor(harmonic)) - 1,
                _arcsinh(change / 20),
                _arcsinh(bend / 10),
                0.0 if np.isnan(offset) else 1.0,
                _arcsinh(moved / sd),
                _arcsinh((change + bend / 2) / sd),
                _arcsinh(offset / sd),
                _log(abs(offset) / sd + 0.2),
                _log(pole_sd / 20 + 0.01),
                log_error,
                _arcsinh(pole_bandwidth / 40) - 1.5,
                _log(crowding / 700 + 0.05),
                _arcsinh(passed_over / 300),
                _log(abs(pole_bend) / 20 + 0.05),
                _arcsinh(pole_change / 20),
                np.float64(math.cos(np.float32(2 * np.pi * (harmonic - np.floor(harmonic))))),
            )
            out[k, n, n] = 1
            for place in range(len(row)):
                out[k, n, 4 + place] = row[place] if abs(row[place]) < np.inf else 0
            # The levels of the harmonics around, against the stronger of the two that lie each side of the formant.
            under = np.floor(harmonic)
            stronger = max(_level(features, k, under * f0), _level(features, k, (under + 1) * f0))
            for place in range(_HARMONICS):
                out[k, n, 4 + len(row) + place] = 2 * (_level(features, k, (under - 2 + place) * f0) - stronger) + 1
    return out


@kernel
def _motion(tracks: Floats, k: int, n: int) -> tuple[float, float]:
    """The change of the first of `tracks` into frame k, and its bend there."""
    before, own, after = tracks[0, max(k - 1, 0), n], tracks[0, k, n], tracks[0, min(k + 1, tracks.shape[1] - 1), n]
    return own - before, (after - own) - (own - before)


@kernel
def _level(features: Floats, k: int, hertz: float) -> float:
    """Between two bins, since the nearest would jump with the least change of pitch."""
    position = min(max(hertz * (WIDTH / RATE), 0), FINE_BINS - 1)
    below = int(position)
    return features[k, below] + (position - below) * (features[k, below + 1] - features[k, below])


@kernel
def _log(value: float) -> float:
    return np.float64(math.log(np.float32(value)))  # single precision is twice as fast


@kernel
def _arcsinh(value: float) -> float:
    return math.copysign(_log(abs(value) + math.sqrt(value * value + 1)), value)
