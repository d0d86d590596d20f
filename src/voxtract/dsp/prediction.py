"""Linear prediction by the autocorrelation method, and its residual."""

import numpy as np

from voxtract.arrays import Floats, doubles, padded
from voxtract.dsp.frames import hann
from voxtract.kernel import kernel


def pre_emphasise(samples: Floats, factor: float) -> Floats:
    out = np.empty(len(samples))
    out[:1] = 0
    np.multiply(samples[:-1], -factor, out=out[1:], dtype=np.float64)
    out += samples
    return out


def predictors(samples: Floats, hop: int, width: int, order: int, floor: float = 1e-7) -> Floats:
    """A(z) = 1 + a1/z + ... for Hann windows centred on every `hop`th sample; NaN for a silent one.

    `floor` is the relative power of a white noise that is assumed, so that no poles are spent on an empty band.
    """
    return _predictors(
        padded(samples, width // 2, width), doubles(hann(width)), len(samples) // hop + 1, hop, order, floor
    )


def residual(samples: Floats, polynomials: Floats, hop: int) -> Floats:
    """Filter each sample by the polynomial of the nearest frame. A silent frame, which has none, gives zeros."""
    return _residual(padded(samples, polynomials.shape[1] - 1, 0), doubles(polynomials), hop)


@kernel
def dot(a: Floats, b: Floats) -> float:
    """Over the length of `a`."""
    total = 0.0
    for n in range(len(a)):
        total += a[n] * b[n]
    return total


@kernel
def correlate(a: Floats, b: Floats, out: Floats) -> None:
    """out[lag] = dot(a, b[lag:]). Four lags share each pass over `a`, since reading costs more than multiplying."""
    whole = len(out) // 4 * 4
    for lag in range(0, whole, 4):
        later, first, second, third, fourth = b[lag:], 0.0, 0.0, 0.0, 0.0
        for n in range(len(a)):
            first, second = first + a[n] * later[n], second + a[n] * later[n + 1]
            third, fourth = third + a[n] * later[n + 2], fourth + a[n] * later[n + 3]
        out[lag], out[lag + 1], out[lag + 2], out[lag + 3] = first, second, third, fourth
    for lag in range(whole, len(out)):
        out[lag] = dot(a, b[lag:])


@kernel
def _predictors(x: Floats, window: Floats, count: int, hop: int, order: int, floor: float) -> Floats:
    out, frame, lags = np.zeros((count, order + 1)), np.zeros(len(window) + order), np.empty(order + 1)
    for k in range(count):
        stretch = x[k * hop :]
        for n in range(len(window)):
            frame[n] = stretch[n] * window[n]
        correlate(frame[: len(window)], frame, lags)
        lags[0] *= 1 + floor
        levinson(lags, out[k])
    return out


@kernel
def levinson(lags: Floats, a: Floats) -> None:
    """Fill `a`, which starts as zeros, with the predictor of these autocorrelations."""
    a[0], error = 1.0, lags[0]
    for m in range(1, len(a)):
        correlation = 0.0
        for i in range(m):
            correlation += a[i] * lags[m - i]
        reflection = -correlation / error if error > 0 else np.nan
        for i in range(m // 2 + 1):
            a[i], a[m - i] = a[i] + reflection * a[m - i], a[m - i] + reflection * a[i]
        error *= 1 - reflection * reflection


@kernel
def _residual(x: Floats, polynomials: Floats, hop: int) -> Floats:
    count, order = polynomials.shape[0], polynomials.shape[1] - 1
    out = np.zeros(len(x) - order)
    for k in range(count):
        start = max(k * hop - hop // 2, 0)
        target = out[start : (k + 1) * hop - hop // 2 if k < count - 1 else len(out)]
        for lag in range(0 if np.isnan(polynomials[k, order]) else order + 1):
            coefficient, past = polynomials[k, lag], x[start + order - lag :]
            for n in range(len(target)):
                target[n] += coefficient * past[n]
    return out
