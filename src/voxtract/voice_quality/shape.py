"""The shape of each glottal pulse. The pulse of a cycle is the one that ends at the next closure."""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats, doubles, singles
from voxtract.dsp.grids import interpolate
from voxtract.dsp.products import row_product
from voxtract.kernel import kernel
from voxtract.network.features import RATE
from voxtract.source.pulses import Pulses, excitation
from voxtract.voice_quality.flow import Flow

_POINTS = 48
_PAST_CLOSURE = 0.2  # of a period, to take in the return phase
_SHIFTS = (-0.02, 0, 0.02)  # of a period, as the closure is not known exactly
_LEAST_FIT = 0.5


class Shapes(NamedTuple):
    naq: Floats
    open_quotient: Floats
    lf_rd: Floats
    lf_rk: Floats
    lf_ra: Floats
    lf_fit: Floats  # the share of the derivative's variance that the LF pulse explains


def pulse_shapes(flow: Flow, marks: Floats, periods: Floats) -> Shapes:
    """NaN for a cycle without a period, and for one that looks like no glottal pulse."""
    whole = np.flatnonzero(np.isfinite(periods))
    starts, lengths = (marks + _PAST_CLOSURE * periods)[whole] * RATE, periods[whole] * RATE
    # The running sum at sample n is the flow at n + 1/2.
    cycles = _standard_cycles(np.cumsum(flow.derivative), starts - 0.5, lengths)
    open_quotient, skew, ra, fit = _blend(cycles, *_templates()).T
    rk, rg = 1 / skew - 1, 1 / (2 * skew * open_quotient)
    rd = (0.5 + 1.2 * rk) * (rk / (4 * rg) + ra) / 0.11  # Fant (1995)
    out = np.full((6, len(marks)), np.nan)
    out[:, whole] = _amplitude_quotients(doubles(flow.derivative), starts, lengths), open_quotient, rd, rk, ra, fit
    out[:5, out[5] < _LEAST_FIT] = np.nan
    return Shapes(*out)


def _standard_cycles(flow: Floats, starts: Floats, lengths: Floats) -> Floats:
    """The mean derivative in equal parts of each cycle, with zero mean and unit norm."""
    edges = starts[:, None] + lengths[:, None] * np.linspace(0, 1, _POINTS + 1)
    cycles = np.diff(interpolate(flow, edges.ravel()).reshape(edges.shape))
    cycles -= cycles.mean(1, keepdims=True)
    return singles(cycles / (np.linalg.norm(cycles, axis=1, keepdims=True) + 1e-30))


@functools.cache
def _templates() -> tuple[Floats, Floats]:
    """Standard cycles of LF pulses, as columns, and the open quotient, skew and return quotient of each."""
    grid = itertools.product(
        np.arange(0.2, 0.96, 0.05), np.arange(0.56, 0.9, 0.055), (0.002, 0.01, 0.02, 0.035, 0.055, 0.08, 0.12)
    )
    shapes, period = np.array([shape for shape in grid if 2 * shape[2] <= 1 - shape[0]]), 2 * _POINTS
    count = 4 * len(shapes)  # each is repeated, so that its neighbours are like it
    closures = period * (1.0 + np.arange(count))
    pulses = Pulses(closures, np.full(count, float(period)), np.ones(count), *np.repeat(shapes, 4, 0).T)
    flow = excitation(pulses, period * (count + 1), 1).flow
    starts = np.concatenate([closures[1::4] + period * (_PAST_CLOSURE + shift) for shift in _SHIFTS])
    cycles = _standard_cycles(flow, starts, np.full(len(starts), period))
    return singles(cycles.T), singles(np.tile(shapes, (len(_SHIFTS), 1)).T)


@kernel
def _blend(cycles: Floats, templates: Floats, parameters: Floats) -> Floats:
    """The templates' parameters weighted by likelihood, which fills the gaps in their grid; then the best fit."""
    out, row = np.empty((len(cycles), 4)), np.empty(templates.shape[1], np.float32)
    for k in range(len(cycles)):
        row_product(cycles[k], templates, row)  # the correlations of one cycle at a time, to save memory
        best = 0.0
        for value in row:
            best = max(best, float(value))
        total = first = second = third = 0.0
        for j in range(len(row)):
            ratio = (1.0001 - best) / (1.0001 - row[j])
            cube = ratio * ratio * ratio
            weight = (cube * cube) * (cube * cube)
            total += weight
            first += weight * parameters[0, j]
            second += weight * parameters[1, j]
            third += weight * parameters[2, j]
        out[k, 0], out[k, 1], out[k, 2], out[k, 3] = first / total, second / total, third / total, best * best
    return out


@kernel
def _amplitude_quotients(derivative: Floats, starts: Floats, lengths: Floats) -> Floats:
    """NAQ = peak-to-peak flow / (steepest fall * period) (Alku, Backstrom and Vilkman 2002)."""
    out = np.empty(len(starts))
    for k in range(len(starts)):
        cycle, mean = derivative[round(starts[k]) : round(starts[k] + lengths[k])], 0.0
        for value in cycle:
            mean += value / len(cycle)
        flow = highest = lowest = steepest = 0.0
        for value in cycle:
            flow += value - mean
            highest, lowest, steepest = max(highest, flow), min(lowest, flow), max(steepest, mean - value)
        out[k] = (highest - lowest) / (steepest * lengths[k])
    return out
