"""The default tracker: the network's peaks and a linear fit, joined by a Kalman smoother."""

import numpy as np

from voxtract.arrays import Floats, doubles
from voxtract.dsp import kalman
from voxtract.kernel import kernel
from voxtract.network.acoustic_model import FramePosteriors
from voxtract.network.weights import Weights
from voxtract.source.whitening import Whitened
from voxtract.tracking import variance_model
from voxtract.tracking.evidence import fitted_poles
from voxtract.tracking.numbering import number_peaks
from voxtract.tracking.tracks import Tracks

LEAST_GAP = 60.0  # Hz between neighbouring formants


def track(whitened: Whitened, posteriors: FramePosteriors, clipped: Floats, weights: Weights) -> Tracks:
    """F1..F4 in every frame, pauses included. `clipped` is the share of the samples around each frame."""
    numbering = number_peaks(posteriors.formant_peaks, posteriors.observed, weights.calibration.numbering)
    evidence = variance_model.Evidence(posteriors, numbering, fitted_poles(whitened, posteriors, numbering), clipped)
    mean, variance = kalman.smooth(*variance_model.model(evidence, weights))
    variance = variance[:, :4] * np.square(weights.calibration.bar_factor) + numbering.doubt**2
    observed = (posteriors.observed > 0.5) & (numbering.probability > 0.5)
    return Tracks(in_order(mean[:, :4], variance), np.exp(mean[:, 4:]), np.sqrt(variance), observed)


def in_order(frequency: Floats, variance: Floats) -> Floats:
    """The nearest rising rows, by weighted least squares: the less certain of two formants gives way."""
    return _in_order(doubles(frequency), doubles(variance))


@kernel
def _in_order(frequency: Floats, variance: Floats) -> Floats:
    out, count = frequency.copy(), frequency.shape[1]
    for k in range(len(out)):
        crossed = False
        for n in range(1, count):
            crossed |= frequency[k, n] - frequency[k, n - 1] < LEAST_GAP
        for n in range(count if crossed else 0):  # the max-min form of isotonic regression
            highest = -np.inf
            for first in range(n + 1):
                lowest, total, weight = np.inf, 0.0, 0.0
                for last in range(first, count):
                    total += (frequency[k, last] - LEAST_GAP * last) / variance[k, last]
                    weight += 1 / variance[k, last]
                    lowest = np.minimum(lowest, total / weight) if last >= n else lowest
                highest = np.maximum(highest, lowest)
            out[k, n] = highest + LEAST_GAP * n
    return out
