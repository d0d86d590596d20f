"""Each cycle's closure, strength and shape, moved to where they lessen the frames' prediction error."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from voxtract.arrays import Floats, Ints, doubles
from voxtract.dsp.grids import interpolate, nearest
from voxtract.dsp.least_squares import solve
from voxtract.dsp.prediction import dot
from voxtract.kernel import kernel
from voxtract.tract.evidence import ArxFits
from voxtract.vocoder.excitation import SHAPES, pulse_periods
from voxtract.vocoder.voice import Voice

_STRENGTH_SD, _DELAY_SD, _SHAPE_SD = 0.1, 2e-5, 0.2  # of the priors: relative, seconds, relative
_LAXER = 0.1  # in log Rd, for a finite difference


def cycle_strengths(samples: Floats, places: Floats, periods: Floats) -> Floats:
    """A first guess: the rms of the period that each closure begins."""
    total = np.cumsum(np.square(samples, dtype=np.float64))
    before, after = (interpolate(total, places + side * periods - 1) for side in (-0.1, 0.9))
    return np.sqrt((after - before) / periods) + 1e-30


def refined(
    voice: Voice, rate: int, margin: int, y: Floats, x: Floats, pulses: Callable[[Voice], Floats], fits: ArxFits
) -> Voice:
    """One Gauss-Newton step. `y` and `x`, which is what `pulses` gives, start `margin` samples early."""
    periods, laxer = pulse_periods(voice.closure), pulses(replace(voice, shape=voice.shape * np.exp(_LAXER)))
    centres = voice.time[voice.voiced]
    frames = nearest(centres, voice.closure)
    starts, stops = (
        np.round((voice.closure + side * periods) * rate).astype(np.int64) + margin for side in (-0.8, 0.2)
    )
    spread = np.array((_STRENGTH_SD, _DELAY_SD * rate, _SHAPE_SD / _LAXER))
    steps = _steps(y, x, laxer, starts, stops, doubles(fits.feedback[frames]), doubles(fits.b[frames]), spread)
    strength, delay, shape = np.clip(steps, -2.5 * spread, 2.5 * spread).T
    return replace(
        voice,
        closure=np.sort(voice.closure + delay / rate),
        strength=voice.strength * (1 + strength),
        shape=np.clip(voice.shape * np.exp(_LAXER * shape), *SHAPES),
    )


@kernel
def _steps(
    y: Floats, x: Floats, laxer: Floats, starts: Ints, stops: Ints, feedback: Floats, b: Floats, spread: Floats
) -> Floats:
    """Regress each cycle's error on B x, on its slope in time and on its change with the shape, under priors."""
    out, normal, right = np.empty((len(starts), 3)), np.empty((3, 3)), np.empty(3)
    for k in range(len(starts)):
        start, size = starts[k], stops[k] - starts[k]
        effects, error = np.zeros((3, size)), y[start : stops[k]].copy()
        for j in range(feedback.shape[1]):
            weight, past = feedback[k, j], y[start - 1 - j :]
            for n in range(size):
                error[n] -= weight * past[n]
        for j in range(b.shape[1]):
            weight, own, other = b[k, j], x[start - j - 1 :], laxer[start - j :]
            for n in range(size):
                error[n] -= weight * own[n + 1]
                effects[0, n] += weight * own[n + 1]
                effects[1, n] += weight * (own[n] - own[n + 2]) / 2
                effects[2, n] += weight * (other[n] - own[n + 1])
        for i in range(3):
            right[i] = dot(effects[i], error)
            for j in range(3):
                normal[i, j] = dot(effects[i], effects[j])
        out[k] = solve(normal, dot(error, error) / max(size, 1) / (spread * spread), right)
    return out
