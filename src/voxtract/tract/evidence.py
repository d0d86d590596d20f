"""ARX fits of many frames, each with the order that has the most Bayesian evidence (Burrows 1996, section 6.2.1)."""

import math
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats, Ints, doubles
from voxtract.dsp.cholesky import factorise, solve_lower, solve_upper
from voxtract.dsp.prediction import correlate
from voxtract.kernel import kernel

_PRIOR_SD = 0.25  # of a coefficient
_FLOOR = 1e-5  # the relative power of a white noise that is assumed, so that no poles are spent on an empty band
_STEPS = (1.0, 0.7, 0.4)  # the window is a sum of rectangles; these are their half-widths, as shares of the reach


class ArxFits(NamedTuple):
    poles: Ints  # an even number for each frame
    feedback: Floats  # (frames, most): -a1, -a2, ..., then zeros
    b: Floats  # (frames, inputs)
    error: Floats  # the mean square of the prediction error


def fit_frames(x: Floats, y: Floats, centres: Ints, reaches: Ints, most: int, inputs: int) -> ArxFits:
    """Up to `most` poles. Each window must lie `most` + `inputs` samples or more inside the signals."""
    return ArxFits(*_fit(doubles(x), doubles(y), centres.astype(np.int64), reaches.astype(np.int64), most, inputs))


@kernel
def _fit(
    x: Floats, y: Floats, centres: Ints, reaches: Ints, most: int, inputs: int
) -> tuple[Ints, Floats, Floats, Floats]:
    count, size = len(centres), inputs + most
    orders, feedback, b = np.zeros(count, np.int64), np.zeros((count, most)), np.zeros((count, inputs))
    errors, normal, right = np.zeros(count), np.empty((size, size)), np.empty(size)
    yy, yx, xx = np.empty((most + 1, most + 1)), np.empty((most + 1, inputs)), np.empty((inputs, inputs))
    for k in range(count):
        weight = _moments(y, y, centres[k], reaches[k], yy, True)
        if inputs:
            _moments(y, x, centres[k], reaches[k], yx, False)
            _moments(x, x, centres[k], reaches[k], xx, True)
        for i in range(size):  # the inputs come first, so that each order's equations lead the next one's
            right[i] = yx[0, i] if i < inputs else yy[i - inputs + 1, 0]
            for j in range(i + 1):
                lag = i - inputs + 1
                normal[i, j] = xx[i, j] if i < inputs else yx[lag, j] if j < inputs else yy[lag, j - inputs + 1]
            normal[i, i] += _FLOOR * (xx[0, 0] if i < inputs else yy[0, 0]) + 1e-300
        if yy[0, 0] > 1e-200 and factorise(normal):
            solve_lower(normal, right)
            orders[k], left = _best_order(normal, right, yy[0, 0], inputs, 1.5 * reaches[k])
            solve_upper(normal, right[: inputs + orders[k]])
            errors[k] = left / weight
            for i in range(inputs + orders[k]):
                if i < inputs:
                    b[k, i] = right[i]
                else:
                    feedback[k, i - inputs] = right[i]
    return orders, feedback, b, errors


@kernel
def _best_order(factor: Floats, gains: Floats, total: float, inputs: int, samples: float) -> tuple[int, float]:
    """log evidence = -N/2 log(squared error) + the sum over coefficients of log(posterior sd / prior sd)."""
    left, occam, best, chosen, kept = total, 0.0, -np.inf, 0, total
    for i in range(len(gains)):
        left, order = max(left - gains[i] ** 2, _FLOOR * total / 10), i + 1 - inputs
        if order > 0:
            occam += min(math.log(math.sqrt(left / samples) / (factor[i, i] * _PRIOR_SD)), 0.0)
            evidence = occam - samples / 2 * math.log(left)
            if order % 2 == 0 and order >= inputs and evidence > best:
                best, chosen, kept = evidence, order, left
    return chosen, kept


@kernel
def _moments(u: Floats, v: Floats, centre: int, reach: int, out: Floats, symmetric: bool) -> float:
    """out[i, j] = sum w[n] u[n-i] v[n-j], for j <= i if `symmetric`; returns sum w.

    One step down a diagonal changes the sum only at the edges of the window's rectangles.
    """
    rows, columns = out.shape
    start, total = centre - reach, 0.0
    out[:] = 0
    window, entering, leaving = np.zeros(2 * reach), np.zeros(columns), np.zeros(columns)
    for share in _STEPS:
        first, stop = centre - int(share * reach), centre + int(share * reach)
        total += stop - first
        rectangle = window[first - start : stop - start]
        for n in range(len(rectangle)):
            rectangle[n] += 1
        for j in range(1, columns):
            entering[j], leaving[j] = v[first - j], v[stop - j]
        for i in range(1, rows):
            gained, lost = u[first - i], u[stop - i]
            for j in range(i + 1 if symmetric else columns):
                out[i, j] += gained * entering[j] - lost * leaving[j]
    if not symmetric:
        _weighted_lags(window, u[start:], v[start - columns + 1 :], out[0])
    _weighted_lags(window, v[start:], u[start - rows + 1 :], out[:, 0])
    for i in range(1, rows):
        for j in range(1, i + 1 if symmetric else columns):
            out[i, j] += out[i - 1, j - 1]
    return total


@kernel
def _weighted_lags(window: Floats, now: Floats, past: Floats, out: Floats) -> None:
    """out[i] = sum w[n] now[n] past[n-i], where `past` starts as many samples earlier as the longest lag."""
    weighted, sums = np.empty(len(window)), np.empty(len(out))
    for n in range(len(window)):
        weighted[n] = window[n] * now[n]
    correlate(weighted, past, sums)
    for i in range(len(out)):
        out[i] = sums[len(out) - 1 - i]
