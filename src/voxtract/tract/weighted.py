"""Covariance linear prediction that gives no weight to the samples around glottal closures.

Plain prediction takes the glottal pulse for an error to be minimised, which draws poles toward harmonics.
Between closures the tract rings almost freely (Burrows 1996, section 2.4.3).
"""

import math
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Complexes, Floats, Ints, doubles, padded
from voxtract.dsp.cholesky import factorise, solve_lower, solve_upper
from voxtract.dsp.prediction import correlate, dot
from voxtract.kernel import kernel

_RIDGE = 1e-9
# No full-band speech is this predictable. The band is empty, as above a telephone's, and is filled with a little noise.
_EMPTY_BAND_ERROR, _EMPTY_BAND_RIDGE = 1e-5, 3e-4


class WeightedFits(NamedTuple):
    """One per frame; NaN where the frame is silent."""

    polynomials: Floats  # 1, a1, a2, ...
    error: Floats  # the share of the weighted power that is not predicted
    factors: Floats  # L such that inv(L L') is the covariance of a1, a2, ...


def closure_weights(length: int, closures: Floats | Ints, periods: Floats, before: float, after: float) -> Floats:
    """Ones, with zeros from `before` periods ahead of each closure to `after` periods past it."""
    starts = np.clip(np.round(closures - before * periods), 0, length).astype(np.int64)
    ends = np.clip(np.round(closures + after * periods) + 1, 0, length).astype(np.int64)
    return _gaps(length, starts, ends)


def fit(samples: Floats, weights: Floats, centres: Ints, reaches: Ints, order: int) -> WeightedFits:
    """Minimise the weighted squared prediction error within `reaches` samples of each centre.

    The inner half of the window counts twice. Time grows with the number of steps in `weights`.
    """
    margin = int(reaches.max(initial=0)) + order + 2
    samples, weights = (padded(values, margin, margin) for values in (samples, weights))
    return WeightedFits(*_fit(samples, weights, (centres + margin).astype(np.int64), reaches.astype(np.int64), order))


def energy_offsets(samples: Floats, weights: Floats, centres: Ints, reaches: Ints) -> Floats:
    """How many samples after each centre lies the middle of the energy that `fit` sees there."""
    return _energy_offsets(doubles(samples), doubles(weights), centres.astype(np.int64), reaches.astype(np.int64))


def pole_spread(fits: WeightedFits, poles: Complexes) -> Floats:
    """The standard error of the angle of each of (frames, n) poles, were the prediction error white."""
    return _pole_spread(fits.polynomials, fits.factors, np.ascontiguousarray(poles, np.complex128))


@kernel
def _energy_offsets(x: Floats, weights: Floats, centres: Ints, reaches: Ints) -> Floats:
    out = np.empty(len(centres))
    for k in range(len(centres)):
        total, moment = 1e-300, 0.0
        for reach in (reaches[k], reaches[k] // 2):  # the inner half counts twice
            first = max(centres[k] - reach, 0)
            own, kept = x[first : centres[k] + reach], weights[first : centres[k] + reach]
            for n in range(len(own)):
                energy = kept[n] * own[n] ** 2
                total, moment = total + energy, moment + energy * (first + n - centres[k])
        out[k] = moment / total
    return out


@kernel
def _gaps(length: int, starts: Ints, ends: Ints) -> Floats:
    weights = np.ones(length)
    for k in range(len(starts)):
        for n in range(starts[k], ends[k]):
            weights[n] = 0
    return weights


@kernel
def _fit(x: Floats, weights: Floats, centres: Ints, reaches: Ints, order: int) -> tuple[Floats, Floats, Floats]:
    polynomials, errors = np.ones((len(centres), order + 1)), np.empty(len(centres))
    factors, moments = np.empty((len(centres), order, order)), np.empty((order + 1, order + 1))
    for k in range(len(centres)):
        total = _moments(x, weights, centres[k], reaches[k], moments)
        a, factor = polynomials[k, 1:], factors[k]
        errors[k] = _solve(moments, _RIDGE, a, factor)
        if errors[k] < 10 * _EMPTY_BAND_ERROR:
            errors[k] = _solve(moments, _EMPTY_BAND_RIDGE / (1 + (errors[k] / _EMPTY_BAND_ERROR) ** 4), a, factor)
        scale = math.sqrt(total / (errors[k] * moments[0, 0]))
        for i in range(order):
            a[i] = np.nan if np.isnan(errors[k]) else a[i]
            for j in range(i + 1):
                factor[i, j] *= scale
    return polynomials, errors, factors


@kernel
def _solve(moments: Floats, ridge: float, a: Floats, factor: Floats) -> float:
    """Fill `a` and `factor` from the normal equations; returns the share of the power that is left, or NaN."""
    for i in range(len(a)):
        a[i] = -moments[i + 1, 0]
        for j in range(i + 1):
            factor[i, j] = moments[i + 1, j + 1]
        factor[i, i] += ridge * moments[0, 0]
    if not (moments[0, 0] > 0 and factorise(factor)):
        return np.nan
    solve_lower(factor, a)
    left = max(1 - dot(a, a) / moments[0, 0], _RIDGE)
    solve_upper(factor, a)
    return left


@kernel
def _moments(x: Floats, weights: Floats, centre: int, reach: int, out: Floats) -> float:
    """The lower triangle of out[i, j] = sum w[n] x[n-i] x[n-j]; returns sum w.

    out[i+1, j+1] - out[i, j] = sum (w[n+1] - w[n]) x[n-i] x[n-j], and w has few steps.
    """
    order, start = len(out) - 1, centre - reach
    weighted, recent = np.empty(2 * reach + 1), np.empty(order + 1)
    for i in range(order + 1):
        for j in range(i + 1):
            out[i, j] = 0
    total = previous = 0.0
    for m in range(2 * reach + 1):
        weight = 0.0 if m == 2 * reach else weights[start + m] * (1.0 if 2 * abs(m - reach) < reach else 0.5)
        weighted[m] = weight * x[start + m]
        total += weight
        if weight != previous:
            for i in range(order):
                recent[i] = x[start + m - 1 - i]
                step, row = (weight - previous) * recent[i], out[i + 1, 1:]
                for j in range(i + 1):
                    row[j] += step * recent[j]
        previous = weight
    correlate(weighted, x[start - order :], recent)
    for i in range(order + 1):
        out[i, 0] = recent[order - i]
        for j in range(1, i + 1):
            out[i, j] += out[i - 1, j - 1]
    return total


@kernel
def _pole_spread(polynomials: Floats, factors: Floats, poles: Complexes) -> Floats:
    """d(angle)/d(a_k) = Im(z^-k / sum j a_j z^-j)."""
    order = factors.shape[1]
    out, gradient = np.empty(poles.shape), np.empty(order)
    for k in range(len(poles)):
        for n in range(poles.shape[1]):
            inverse = poles[k, n].conjugate() * (1 / abs(poles[k, n]) ** 2)
            power, slope = 1 + 0j, 0j
            for j in range(1, order + 1):
                power *= inverse
                slope += j * polynomials[k, j] * power
            power = slope.conjugate() * (1 / abs(slope) ** 2)
            for j in range(order):
                power *= inverse
                gradient[j] = power.imag
            solve_lower(factors[k], gradient)
            out[k, n] = math.sqrt(dot(gradient, gradient))
    return out
