"""The one Kalman filter and Rauch-Tung-Striebel smoother, extended where the observation is not linear.

z(k) = Phi z(k-1) + (I - Phi) t(k) + w(k),   w ~ N(0, Q(k))      Togneri and Deng (2004), equations 1, 2 and 11 to 13
o(k) = h(z(k)) + v(k),                       v ~ N(0, r(k) I)

Several tracks, each with a state of d values, are run side by side. A full R is whitened into `Sensors` beforehand.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from voxtract.arrays import Floats, Ints, doubles
from voxtract.dsp.cholesky import factorise, solve_lower, solve_upper
from voxtract.kernel import kernel


class Dynamics(NamedTuple):
    """(frames, tracks, d, d), and (frames, tracks, d) for the target; for `smooth`, all are (frames, tracks)."""

    persistence: Floats  # Phi
    target: Floats
    variance: Floats  # Q


class Observations(NamedTuple):
    """(frames, tracks, sources), with a last axis of m for the values unless for `smooth`. NaN is no observation."""

    value: Floats
    variance: Floats


class Sensors(NamedTuple):
    """Kinds of observation, along the first axis: h(z) = offset + linear z + outer tanh(inner z + bias)."""

    offset: Floats  # (kinds, m)
    linear: Floats  # (kinds, m, d)
    outer: Floats  # (kinds, m, hidden)
    inner: Floats  # (kinds, hidden, d)
    bias: Floats  # (kinds, hidden)

    @classmethod
    def of(cls, matrices: Floats) -> "Sensors":
        """Linear ones."""
        kinds, m, d = matrices.shape
        return cls(
            np.zeros((kinds, m)), matrices, np.zeros((kinds, m, 0)), np.zeros((kinds, 0, d)), np.zeros((kinds, 0))
        )

    def at(self, kind: int, states: Floats) -> tuple[Floats, Floats]:
        """h and its Jacobian for each row of `states`."""
        expected = self.offset[kind] + np.einsum("oi,ki->ko", self.linear[kind], states)
        slopes = doubles(np.repeat(self.linear[kind][None], len(states), 0))
        _add_networks(Sensors(*map(doubles, self)), kind, doubles(states), expected := doubles(expected), slopes)
        return expected, slopes


_DIRECT = Sensors.of(np.ones((1, 1, 1)))


class Belief(NamedTuple):
    mean: Floats
    variance: Floats


class Estimate(NamedTuple):
    mean: Floats
    variance: Floats
    lagged: Floats  # the covariance of z(k) with z(k-1), after smoothing
    log_likelihood: float


def estimate(
    dynamics: Dynamics, observations: Observations, sensors: Sensors, kinds: Ints, start: Belief, smoothing: bool = True
) -> Estimate:
    """`kinds` (frames, sources) says which sensor made each observation. `start` is the prior of the first frame."""
    given = (
        Dynamics(*map(doubles, dynamics)),
        Observations(*map(doubles, observations)),
        Sensors(*map(doubles, sensors)),
    )
    # A tuple's length is known to the compiler, which then unrolls the small loops: four times as fast for d = 1.
    sizes = tuple((0,) * size for size in (dynamics.target.shape[2], observations.value.shape[3]))
    kinds, start = np.require(kinds, np.int64, ["C", "W"]), Belief(*map(doubles, start))
    return Estimate(*_estimate(*given, kinds, start, smoothing, sizes))


def smooth(dynamics: Dynamics, observations: Observations) -> Belief:
    """For tracks of one value that is observed directly, and starts from its target with the stationary variance."""
    phi, target, variance = spread = np.empty((3, *observations.value.shape[:2], 1))
    for full, given in zip(spread, dynamics, strict=True):
        full[..., 0] = given
    if len(phi) == 0:
        return Belief(target[..., 0], variance[..., 0])
    found = estimate(
        Dynamics(phi[..., None], target, variance[..., None]),
        Observations(observations.value[..., None], observations.variance),
        _DIRECT,
        np.zeros(observations.value.shape[::2], np.int64),
        Belief(target[0], (variance[0] / (1 - phi[0] ** 2))[..., None]),
    )
    return Belief(found.mean[..., 0], found.variance[..., 0, 0])


@kernel
def _estimate(
    dynamics: Dynamics,
    observations: Observations,
    sensors: Sensors,
    kinds: Ints,
    start: Belief,
    smoothing: bool,
    sizes: Any,
) -> tuple[Floats, Floats, Floats, float]:
    phi, target, drift = dynamics
    (frames, tracks, sources), d, m = observations.variance.shape, len(sizes[0]), len(sizes[1])
    values, noises, offset, linear = observations.value, observations.variance, sensors.offset, sensors.linear
    mean, variance, lagged = np.empty(target.shape), np.empty(phi.shape), np.zeros(phi.shape)
    prior, prior_variance = np.empty(target.shape), np.empty(phi.shape)
    expected, slopes, spread, point = np.empty(m), np.empty((m, d)), np.empty(d), np.empty(d)
    squares, product, logs = 0.0, 1.0, 0.0
    for k in range(frames):
        for n in range(tracks):
            for i in range(d):  # predict; `lagged` holds Phi P until the smoother needs it
                prior[k, n, i] = target[k, n, i] if k else start.mean[n, i]
                for j in range(d if k else 0):
                    prior[k, n, i] += phi[k, n, i, j] * (mean[k - 1, n, j] - target[k, n, j])
                    for p in range(d):
                        lagged[k, n, i, p] += phi[k, n, i, j] * variance[k - 1, n, j, p]
                mean[k, n, i] = point[i] = prior[k, n, i]
                for j in range(d):
                    total = drift[k, n, i, j] if k else start.variance[n, i, j]
                    for p in range(d):
                        total += lagged[k, n, i, p] * phi[k, n, j, p]
                    variance[k, n, i, j] = prior_variance[k, n, i, j] = total
            for s in range(sources):
                if np.isnan(values[k, n, s, 0]):
                    continue
                kind = kinds[k, s]
                for o in range(m):
                    expected[o] = offset[kind, o]
                    for i in range(d):
                        slopes[o, i] = linear[kind, o, i]
                        expected[o] += linear[kind, o, i] * point[i]
                if sensors.bias.shape[1]:
                    _add_network(sensors, kind, point, expected, slopes)
                for o in range(m):  # correct by one value at a time, always linearised at the prediction
                    size, surprise = noises[k, n, s], values[k, n, s, o] - expected[o]
                    for i in range(d):
                        spread[i] = 0
                        for j in range(d):
                            spread[i] += variance[k, n, i, j] * slopes[o, j]
                        size += slopes[o, i] * spread[i]
                        surprise -= slopes[o, i] * (mean[k, n, i] - point[i])
                    for i in range(d):
                        mean[k, n, i] += spread[i] / size * surprise
                        for j in range(d):
                            variance[k, n, i, j] -= spread[i] / size * spread[j]
                    squares, product = squares + surprise / size * surprise, product * (2 * np.pi * size)
                    if not 1e-100 < product < 1e100:
                        product, logs = 1.0, logs + math.log(product)
    if smoothing:
        _smooth_back(mean, variance, lagged, prior, prior_variance, sizes[0])
    return mean, variance, lagged, -(squares + logs + math.log(product)) / 2


@kernel
def _smooth_back(
    mean: Floats, variance: Floats, lagged: Floats, prior: Floats, prior_variance: Floats, size: Any
) -> None:
    (frames, tracks), d = mean.shape[:2], len(size)
    gain, factor, row = np.empty((d, d)), np.empty((d, d)), np.empty(d)
    for k in range(frames - 1, 0, -1):
        for n in range(tracks):
            if d == 1:
                gain[0, 0] = lagged[k, n, 0, 0] / prior_variance[k, n, 0, 0]
            else:  # G = P Phi' inv(prior variance)
                for i in range(d):
                    for j in range(d):
                        gain[j, i], factor[i, j] = lagged[k, n, i, j], prior_variance[k, n, i, j]
                factorise(factor)
                for i in range(d):
                    solve_lower(factor, gain[i])
                    solve_upper(factor, gain[i])
            for i in range(d):
                for j in range(d):
                    mean[k - 1, n, i] += gain[i, j] * (mean[k, n, j] - prior[k, n, j])
                    row[j] = lagged[k, n, j, i] = 0
                    for p in range(d):
                        row[j] += gain[i, p] * (variance[k, n, p, j] - prior_variance[k, n, p, j])
                        lagged[k, n, j, i] += variance[k, n, j, p] * gain[i, p]
                for j in range(d):
                    for p in range(d):
                        variance[k - 1, n, i, j] += row[p] * gain[j, p]


@kernel
def _add_network(sensors: Sensors, kind: int, z: Floats, expected: Floats, slopes: Floats) -> None:
    outer, inner, bias = sensors.outer, sensors.inner, sensors.bias
    for h in range(bias.shape[1]):
        total = bias[kind, h]
        for i in range(len(z)):
            total += inner[kind, h, i] * z[i]
        unit = math.tanh(total)
        for o in range(len(expected)):
            expected[o] += outer[kind, o, h] * unit
            for i in range(len(z)):
                slopes[o, i] += outer[kind, o, h] * (1 - unit * unit) * inner[kind, h, i]


@kernel
def _add_networks(sensors: Sensors, kind: int, states: Floats, expected: Floats, slopes: Floats) -> None:
    for k in range(len(states)):
        _add_network(sensors, kind, states[k], expected[k], slopes[k])
