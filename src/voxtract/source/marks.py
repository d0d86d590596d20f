"""Glottal closures from speech, to a fraction of a sample.

The marker network proposes them, a chain keeps those that suit the pitch, and the likeness of each cycle to the last
sets their spacing.
"""

import cmath
import math

import numpy as np

from voxtract.arrays import Bools, Complexes, Floats, doubles
from voxtract.dsp import kalman
from voxtract.dsp.filters import gaussian
from voxtract.dsp.grids import interpolate
from voxtract.dsp.matching import best_lags
from voxtract.kernel import kernel
from voxtract.network.features import HOP, RATE
from voxtract.network.listener import Heard
from voxtract.network.marker import CELL, closure_density
from voxtract.network.weights import Weights
from voxtract.source.chain import best_chain

LONGEST_PERIOD = 1 / 30  # seconds
_LEAST_MASS, _MASS_GAIN, _VOICING_GAIN, _MARK_COST = 0.01, 2.0, 0.7, 0.3
_IRREGULARITY_COST, _BREAK_COST = 4.0, 1.0
_PHASE_GAIN, _IN_PHASE = 1.5, 1.0
_ASTRAY, _PHASE_REACH = 0.5, 1.0  # radians; seconds
_LEEWAY = 0.12
_SPACING_SD = 0.1  # of a period, times (1 - correlation) ** 0.5
_PERSISTENCE = 0.9999


def speech_marks(samples: Floats, residual: Floats, heard: Heard, weights: Weights) -> Floats:
    """Times in seconds."""
    f0 = heard.f0()
    density = closure_density(samples, residual, f0, heard.voicing, weights)
    places, mass, variance = _candidates(doubles(density), gaussian(density, 1.0), doubles(RATE / f0))
    periods, voicing = (interpolate(values, places / HOP) for values in (RATE / f0, heard.voicing))
    mass = np.minimum(mass, 1)
    lateness, purity = _against_usual_phase(samples, places, periods, mass**4 * voicing)
    strengths = _MASS_GAIN * mass * (1 - purity / 2) + _PHASE_GAIN * purity * (np.cos(lateness) - 1)
    variance = variance / mass**2

    # Where the voice is a bare sinusoid the network can only guess, so offer the usual phase as well.
    astray = np.flatnonzero((np.abs(lateness) > _ASTRAY) & (purity > 0.3))
    places = np.r_[places, (places - lateness * periods / (2 * np.pi))[astray].clip(0, len(samples))]
    strengths, variance = np.r_[strengths, _IN_PHASE * mass[astray]], np.r_[variance, (0.1 * periods[astray]) ** 2]
    order = np.argsort(places)
    periods, voicing = (np.r_[values, values[astray]][order] for values in (periods, voicing))
    strengths = strengths[order] + _VOICING_GAIN * voicing - _MARK_COST
    kept = order[best_chain(places[order], strengths, periods, _IRREGULARITY_COST, _BREAK_COST)]
    return _spaced(samples, places[kept], variance[kept]) / RATE


def _against_usual_phase(samples: Floats, places: Floats, periods: Floats, trust: Floats) -> tuple[Floats, Floats]:
    """Each place's phase in the fundamental against trusted places nearby, and that sinusoid's share of the power."""
    margin = int(periods.max(initial=0)) + 2
    fundamental = _fundamental(doubles(np.pad(samples, margin)), places + margin, doubles(periods))
    purity = np.abs(fundamental) ** 2
    direction = np.exp(1j * np.angle(fundamental))
    total = np.r_[0, np.cumsum(direction * trust * (1.05 - purity))]
    usual = (
        total[np.searchsorted(places, places + _PHASE_REACH * RATE)]
        - total[np.searchsorted(places, places - _PHASE_REACH * RATE)]
    )
    return np.angle(direction * usual.conj()), purity


@kernel
def _fundamental(x: Floats, places: Floats, periods: Floats) -> Complexes:
    """Through a triangle two periods long, scaled so that a pure sinusoid has magnitude 1."""
    out = np.empty(len(places), np.complex128)
    for k in range(len(places)):
        first, turn = int(places[k] - periods[k]) + 1, cmath.exp(-2j * np.pi / periods[k])
        rotor, total, power = cmath.exp(-2j * np.pi * (first - places[k]) / periods[k]), 0j, 1e-300
        for n in range(first, int(places[k] + periods[k]) + 1):
            weighted = x[n] * (1 - abs(n - places[k]) / periods[k])
            total, power, rotor = total + weighted * rotor, power + weighted * x[n], rotor * turn
        out[k] = total * math.sqrt(2 / (power * periods[k]))
    return out


def joined(marks: Floats) -> Bools:
    """For each gap between marks, whether it is one cycle rather than a break in the voice."""
    gaps = np.diff(marks)
    padded = np.pad(gaps, 1, constant_values=np.inf)
    neighbour = np.minimum(padded[:-2], padded[2:])
    # Double pulses alternate long and short gaps, so a long gap also stands if the next but one is like it.
    wider = np.pad(gaps, 2, constant_values=np.nan)
    alike = np.fmin(np.abs(wider[:-4] / gaps - 1), np.abs(wider[4:] / gaps - 1)) < 0.3
    return (gaps <= LONGEST_PERIOD) & ((gaps < 2.5 * neighbour) | alike)


@kernel
def _candidates(density: Floats, smooth: Floats, periods: Floats) -> tuple[Floats, Floats, Floats]:
    """The centroid (in samples), mass and variance of each hill of the density."""
    out, count = np.empty((3, len(density) // 2 + 1)), 0
    for j in range(1, len(density) - 1):
        if not (smooth[j - 1] < smooth[j] >= smooth[j + 1] and smooth[j] > _LEAST_MASS / 8):
            continue
        reach = min(max(int(0.2 * periods[min(j * CELL // HOP, len(periods) - 1)] / CELL), 1), 5)
        mass = core = first = second = 0.0
        for i in range(max(j - reach, 0), min(j + reach + 1, len(density))):
            mass += density[i]
            second += density[i] * (i - j) ** 2
            if abs(i - j) <= 2:
                core += density[i]
                first += density[i] * (i - j)
        if mass > _LEAST_MASS:
            out[0, count], out[1, count], out[2, count] = (
                CELL * (j + first / core),
                mass,
                CELL**2 * (second / mass + 0.05),
            )
            count += 1
    return out[0, :count], out[1, :count], out[2, :count]


def _spaced(samples: Floats, places: Floats, variance: Floats) -> Floats:
    """Smooth a correction that is near zero at each mark, and changes between marks as the waveform's lag says."""
    links = np.flatnonzero(joined(places / RATE))
    gaps = np.diff(places)[links]
    centres = places[links] + 0.75 * gaps  # the stretches run from just before each closure
    lags, correlation = best_lags(gaussian(samples, 1.0), centres, gaps, 0.7 * gaps + 2, _LEEWAY)
    alike = np.isfinite(lags) & (correlation > 0.5)
    persistence, change, step_variance = np.zeros(len(places)), np.zeros(len(places)), np.full(len(places), 1e6)
    later = links[alike] + 1
    persistence[later], change[later] = _PERSISTENCE, (lags - gaps)[alike]
    step_variance[later] = ((_SPACING_SD * gaps) ** 2 * (1.0001 - correlation))[alike]
    dynamics = kalman.Dynamics(
        *(column[:, None] for column in (persistence, change / (1 - persistence), step_variance))
    )
    belief = kalman.smooth(dynamics, kalman.Observations(np.zeros((len(places), 1, 1)), variance[:, None, None]))
    return np.sort(places + belief.mean[:, 0])
