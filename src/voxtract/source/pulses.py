"""Glottal pulses, placed to a fraction of a sample.

The flow is computed in closed form at several times the output rate, then differenced and decimated.
Sampling the derivative itself would alias, since it jumps at closure.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
import soxr

from voxtract.arrays import Floats, doubles
from voxtract.kernel import kernel


class Pulses(NamedTuple):
    """One value per cycle. A pulse opens `open_quotient * period` before its closure."""

    closure: Floats
    period: Floats
    strength: Floats  # minus the flow derivative at closure
    open_quotient: Floats
    skew: Floats  # the share of the open phase in which the flow rises: over 0.5
    return_quotient: Floats  # LF's Ta over the period; 0 gives Rosenberg's pulse, which shuts at once


class Excitation(NamedTuple):
    derivative: Floats
    flow: Floats  # in units of the derivative times seconds


def lf_shape(rd: Floats) -> tuple[Floats, Floats, Floats]:
    """The open quotient, skew and return quotient that usually go with each Rd (Fant 1995)."""
    ra, rk = (4.8 * rd - 1) / 100, (22.4 + 11.8 * rd) / 100
    rg = rk / (4 * (0.11 * rd / (0.5 + 1.2 * rk) - ra))
    return (1 + rk) / (2 * rg), 1 / (1 + rk), ra


def excitation(pulses: Pulses, length: int, rate: int, oversampling: int = 6) -> Excitation:
    """`length` samples of LF (Fant, Liljencrants and Lin 1985) or Rosenberg (1971) pulses."""
    fine_rate = rate * oversampling
    flow = glottal_flow_pulses(pulses, length * oversampling + 1, fine_rate)
    derivative = soxr.resample(np.diff(flow).astype(np.float32), oversampling, 1)
    return Excitation(doubles(derivative[:length]), flow[:-1:oversampling] / fine_rate)


def glottal_flow_pulses(pulses: Pulses, length: int, rate: float) -> Floats:
    """The flow in closed form. Its sample n lies at n - 1/2, so that its differences lie on whole samples."""
    flow = np.zeros(length)
    _add_pulses(flow, Pulses(*map(doubles, (pulses.closure * rate + 0.5, pulses.period * rate, *pulses[2:]))))
    return flow


@kernel
def _add_pulses(flow: Floats, pulses: Pulses) -> None:
    for k in range(len(pulses.closure)):
        closure, period, strength = pulses.closure[k], pulses.period[k], pulses.strength[k]
        opened = pulses.open_quotient[k] * period
        rise = pulses.skew[k] * opened
        if pulses.return_quotient[k] > 0:
            closed = period - opened
            _add_lf(
                flow, closure, strength, (rise, opened, min(pulses.return_quotient[k] * period, closed / 2), closed)
            )
        else:
            fall, peak = opened - rise, closure - opened + rise
            height = strength * 2 * fall / math.pi
            _add_exponential(flow, closure - opened, peak, height / 2, -height / 2 + 0j, 1j * math.pi / rise, 0.0)
            _add_exponential(flow, peak, closure, 0.0, height + 0j, 0.5j * math.pi / fall, 0.0)


@kernel
def _add_lf(flow: Floats, closure: float, strength: float, times: tuple[float, float, float, float]) -> None:
    """Integrate E0 exp(a t) sin(w t) up to closure, then -(exp(-e t) - exp(-e Tb)) / (e Ta)."""
    tp, te, ta, tb = times
    w, e = math.pi / tp, 1 / ta
    for _ in range(20):
        e, before = (1 - math.exp(-e * tb)) / ta, e
        if before - e < 1e-9 * e:
            break
    tail = math.exp(-e * tb)
    returned = ((1 - tail) / e - tb * tail) / (e * ta)
    sine, cosine = math.sin(w * te), math.cos(w * te)
    low, high, a = -10 / te, 60 / te, 1 / te
    for _ in range(32):  # the growth rate for which the flow ends at zero: by Newton's steps, or else by halving
        start = w * math.exp(-a * te) / sine
        left = w * cosine / sine - start - a - returned * (a * a + w * w)
        step = left / (1 + 2 * returned * a - te * start)
        if abs(step * te) < 1e-8:
            break
        low, high = (a, high) if left > 0 else (low, a)
        a = a + step if low < a + step < high else (low + high) / 2
    pole = complex(a, w)
    opening = 1j * strength / (math.exp(a * te) * sine * pole)
    _add_exponential(flow, closure - te, closure, -opening.real, opening, pole, 0.0)
    decay = strength / (e * e * ta)
    _add_exponential(flow, closure, closure + tb, strength * returned - decay, decay + 0j, -e + 0j, decay * e * tail)


@kernel
def _add_exponential(
    out: Floats, start: float, end: float, offset: float, amplitude: complex, pole: complex, slope: float
) -> None:
    """Add offset + slope t + Re(amplitude exp(pole t)) from `start` to `end`, with t counted from `start`."""
    first = max(math.ceil(start), 0)
    value, turn = amplitude * cmath.exp(pole * (first - start)), cmath.exp(pole)
    own, level, square = out[first : max(math.ceil(end), 0)], offset + slope * (first - start), turn * turn
    cube, fourth = square * turn, square * square
    for n in range(0, len(own) - 3, 4):  # four at a time, so that no sample waits for the one before it
        four = own[n:]
        four[0] += level + value.real
        four[1] += level + slope + (value * turn).real
        four[2] += level + 2 * slope + (value * square).real
        four[3] += level + 3 * slope + (value * cube).real
        level, value = level + 4 * slope, value * fourth
    for n in range(len(own) // 4 * 4, len(own)):
        own[n] += level + value.real
        level, value = level + slope, value * turn
