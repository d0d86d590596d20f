"""Kalman filter and Rauch-Tung-Striebel smoother for target-directed tracks that move independently.

z(k) = Phi z(k-1) + (1 - Phi) t(k) + w(k),   w ~ N(0, Q(k))      Togneri and Deng (2004), equation 1
o(k) = z(k) + v(k),                          v ~ N(0, R(k))
"""

from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats, doubles
from voxtract.kernel import kernel


class Dynamics(NamedTuple):
    """Each is (frames, tracks). The first frame starts from its target, with the stationary variance."""

    persistence: Floats  # Phi, from 0 to under 1
    target: Floats
    variance: Floats


class Observations(NamedTuple):
    """Each is (frames, tracks, sources). A value of NaN is no observation."""

    value: Floats
    variance: Floats


class Belief(NamedTuple):
    mean: Floats
    variance: Floats


def smooth(dynamics: Dynamics, observations: Observations) -> Belief:
    """The state of each track in each frame, given all the observations."""
    dynamics = Dynamics(*map(doubles, np.broadcast_arrays(*dynamics)))
    return Belief(*_smooth(dynamics, Observations(*map(doubles, observations))))


@kernel
def _predict(dynamics: Dynamics, k: int, n: int, mean: float, variance: float) -> tuple[float, float]:
    phi = dynamics.persistence[k, n]
    return phi * mean + (1 - phi) * dynamics.target[k, n], phi * phi * variance + dynamics.variance[k, n]


@kernel
def _update(mean: float, variance: float, value: float, noise: float) -> tuple[float, float]:
    if np.isnan(value):
        return mean, variance
    gain = variance / (variance + noise)
    return mean + gain * (value - mean), gain * noise


@kernel
def _smooth(dynamics: Dynamics, observations: Observations) -> tuple[Floats, Floats]:
    frames, tracks, sources = observations.value.shape
    means, variances = np.empty((frames, tracks)), np.empty((frames, tracks))
    for k in range(frames):
        for n in range(tracks):
            if k == 0:
                mean, variance = dynamics.target[0, n], dynamics.variance[0, n] / (1 - dynamics.persistence[0, n] ** 2)
            else:
                mean, variance = _predict(dynamics, k, n, means[k - 1, n], variances[k - 1, n])
            for s in range(sources):
                mean, variance = _update(mean, variance, observations.value[k, n, s], observations.variance[k, n, s])
            means[k, n], variances[k, n] = mean, variance
    for k in range(frames - 2, -1, -1):
        for n in range(tracks):
            mean, variance = _predict(dynamics, k + 1, n, means[k, n], variances[k, n])
            gain = variances[k, n] * dynamics.persistence[k + 1, n] / variance
            means[k, n] += gain * (means[k + 1, n] - mean)
            variances[k, n] += gain * gain * (variances[k + 1, n] - variance)
    return means, variances
