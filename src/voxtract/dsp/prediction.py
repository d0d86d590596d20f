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
    """Filter each sample by the polynomial of the nearest frame."""
    return _residual(padded(samples, polynomials.shape[1] - 1, 0), doubles(np.nan_to_num(polynomials)), hop)


@kernel
def dot(a: Floats, b: Floats) -> float:
    """Over the length of `a`."""
    total = 0.0
    for n in range(len(a)):
        total += a[n] * b[n]
    return total


@kernel
def _predictors(x: Floats, window: Floats, count: int, hop: int, order: int, floor: float) -> Floats:
    out, frame, lags = np.zeros((count, order + 1)), np.empty(len(window)), np.empty(order + 1)
    for k in range(count):
        stretch = x[k * hop :]
        for n in range(len(window)):
            frame[n] = stretch[n] * window[n]
        for lag in range(order + 1):
            lags[lag] = dot(frame[lag:], frame)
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
        for lag in range(order + 1):
            coefficient, past = polynomials[k, lag], x[start + order - lag :]
            for n in range(len(target)):
                target[n] += coefficient * past[n]
    return out
