"""F0 and voicing on the network's grid."""

import math
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Bools, Floats, singles
from voxtract.dsp.filters import gaussian
from voxtract.dsp.grids import interpolate
from voxtract.dsp.matching import best_lags
from voxtract.kernel import kernel
from voxtract.network.features import HOP, RATE, STEP
from voxtract.network.outputs import PITCH_SCALE
from voxtract.network.source_model import PitchPosteriors
from voxtract.network.weights import Weights

_PEAK_REACH = 4  # bins: a quarter of an octave each side is one candidate
_JUMP_COST = 0.4  # in log odds, for each bin beyond
_RESOLVED_PERIOD = RATE / 75
_LEEWAY = 0.06
_LEAST_WIDTH = 0.008  # seconds compared
_LOWPASS_SD = 1.5  # samples; about 1.5 kHz, under which harmonics outweigh noise
_NETWORK_SHARE = 0.02  # of (1 - correlation), at which the network and the waveform are trusted equally
_MOST_GAIN = 2.5  # log odds of voicing over the network's own, so that a hum is never talked into being a voice


class Contour(NamedTuple):
    f0: Floats  # a best guess in every frame, voiced or not
    voicing: Floats

    def at(self, times: Floats) -> "Contour":
        """At any times, with NaN for the F0 of those that are unvoiced."""
        voicing = interpolate(self.voicing, times / STEP)
        voiced = self.voicing >= 0.5
        log_f0, weight = (interpolate(values, times / STEP) for values in (np.log(self.f0) * voiced, voiced * 1.0))
        return Contour(np.where(voicing >= 0.5, np.exp(log_f0 / np.maximum(weight, 1e-9)), np.nan), voicing)


def contour(samples: Floats, posteriors: PitchPosteriors, weights: Weights, floor: float, ceiling: float) -> Contour:
    """The network chooses the octave, and the waveform's own period makes it exact."""
    f0, correlation, in_range = periodicity(samples, posteriors, floor, ceiling)
    cues = voicing_cues(posteriors, correlation)
    odds = np.minimum(
        np.einsum("kc,c->k", cues, weights.calibration.voicing), _log_odds(posteriors.voicing) + _MOST_GAIN
    )
    return Contour(f0, in_range / (1 + np.exp(-odds)))


def periodicity(
    samples: Floats, posteriors: PitchPosteriors, floor: float, ceiling: float
) -> tuple[Floats, Floats, Bools]:
    """F0, the waveform's correlation one period apart, and whether the voice lies within the limits."""
    low, high = PITCH_SCALE.position(np.array((floor, ceiling)))
    first, stop = min(max(math.floor(low), 0), PITCH_SCALE.bins - 1), max(math.ceil(high), 0) + 1
    position, within_limits = _steadiest(singles(posteriors.pitch[:, first:stop]), singles(posteriors.voicing))
    f0 = PITCH_SCALE.hertz(first + position)

    frames = np.flatnonzero(posteriors.voicing > 0.04)
    periods = RATE / f0[frames]
    widths = np.ceil(_LEAST_WIDTH * RATE / periods) * periods
    # The network is vaguest about the lowest voices, whose harmonics it cannot resolve.
    vagueness = np.clip(periods / _RESOLVED_PERIOD, 1, 2) ** 2
    leeway, share = _LEEWAY * vagueness, _NETWORK_SHARE * vagueness**4
    lags, likeness = best_lags(gaussian(samples, _LOWPASS_SD), frames * float(HOP), periods, widths, leeway)
    # In a long period the tract rings out, and a moving F1 would shift the lag; the pulses' edges do not move.
    long = vagueness > 2
    if long.any():
        lags[long], _ = best_lags(
            np.diff(samples, 2), frames[long] * float(HOP), periods[long], widths[long], leeway[long]
        )
    confidence = share / (share + 1 - likeness)
    f0[frames] *= np.nan_to_num(periods / lags, nan=1) ** confidence
    correlation = np.zeros(len(f0))
    correlation[frames] = likeness
    in_range = (f0 > floor / 1.03) & (f0 < ceiling * 1.03) & (within_limits > 0.05)
    return f0.clip(floor, ceiling), correlation, in_range


@kernel
def _steadiest(odds: Floats, voicing: Floats) -> tuple[Floats, Floats]:
    """The centre of one of each frame's two best peaks, by Viterbi search; and the sum of the frame's odds.

    A jump costs only within the voice.
    """
    peaks, links = np.zeros((len(odds), 2), np.int64), np.zeros((len(odds), 2), np.int64)
    totals, best = np.zeros((len(odds), 2)), 0
    for k in range(len(odds)):
        for c in range(2):
            highest = np.float32(-1)
            for j in range(odds.shape[1]):
                if odds[k, j] > highest and (c == 0 or abs(j - peaks[k, 0]) > 2 * _PEAK_REACH):
                    highest, peaks[k, c] = odds[k, j], j
            cheapest = np.inf if k else 0.0
            for before in range(2 if k else 0):
                jump = max(abs(peaks[k, c] - peaks[k - 1, before]) - _PEAK_REACH, 0)
                cost = totals[k - 1, before] + _JUMP_COST * min(jump, 20) * voicing[k] * voicing[k - 1]
                if cost < cheapest:
                    cheapest, links[k, c] = cost, before
            totals[k, c] = cheapest - math.log(max(float(highest), 0) + 1e-6)
        best = int(totals[k, 1] < totals[k, 0])
    centres, sums = np.empty(len(odds)), np.zeros(len(odds))
    for k in range(len(odds) - 1, -1, -1):
        mass = moment = 0.0
        for j in range(max(peaks[k, best] - _PEAK_REACH, 0), min(peaks[k, best] + _PEAK_REACH + 1, odds.shape[1])):
            mass, moment = mass + (odds[k, j] + 1e-30), moment + (odds[k, j] + 1e-30) * j
        centres[k], best = moment / mass, links[k, best]
        for j in range(odds.shape[1]):
            sums[k] += odds[k, j]
    return centres, sums


def voicing_cues(posteriors: PitchPosteriors, correlation: Floats) -> Floats:
    """(frames, 4): the network's belief, how periodic the waveform is, creak, which need not be periodic, and 1."""
    cues = np.array(
        (_log_odds(posteriors.voicing), -np.log(1.02 - correlation), posteriors.creak, np.ones(len(correlation)))
    ).T
    padded = np.concatenate([cues[:1], cues, cues[-1:]])
    return (padded[:-2] + 2 * cues + padded[2:]) / 4


def _log_odds(probability: Floats) -> Floats:
    probability = probability.clip(1e-4, 1 - 1e-4)
    return np.log(probability / (1 - probability))


def with_cycles(contour: Contour, marks: Floats, periods: Floats, floor: float, ceiling: float) -> Contour:
    """Voiced exactly within the cycles given, and at their rate."""
    times, whole = np.arange(len(contour.f0)) * STEP, np.isfinite(periods)
    if not whole.any():
        return contour
    cycle = np.searchsorted(marks, times, "right") - 1
    f0 = 1 / np.interp(times, (marks + periods / 2)[whole], periods[whole])
    # Before the first mark `cycle` is -1, the last one, which is never whole.
    inside = whole[cycle] & (f0 >= floor) & (f0 <= ceiling)
    return Contour(np.where(inside, f0, contour.f0), inside * 1.0)
