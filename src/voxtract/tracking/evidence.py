"""What the linear fits say of the resonances that the network has located."""

from dataclasses import dataclass

import numpy as np

from voxtract.arrays import Complexes, Floats, Ints
from voxtract.dsp.roots import roots
from voxtract.network.features import HOP, RATE
from voxtract.network.listener import Heard
from voxtract.source.closures import closures
from voxtract.source.whitening import Whitened
from voxtract.tracking.assignment import assign
from voxtract.tract import weighted
from voxtract.tract.poles import resonances, upper_half

_SOURCE_AWARE_ORDER = 18
_BEFORE_CLOSURE, _AFTER_CLOSURE = 0.14, 0.07  # periods left out
_LEAST_REACH, _MOST_REACH = 112, 400  # samples each side of a frame's centre: a period, within these
FITS = 2


@dataclass(frozen=True)
class Evidence:
    """The network's estimates are (frames, 4); the fits' are (frames, 4, FITS), plain then source-aware, or NaN."""

    heard: Heard
    f0: Floats
    expected: Floats
    expected_sd: Floats
    frequency: Floats
    bandwidth: Floats
    crowding: Floats  # Hz to the fit's next pole
    fit_sd: Floats  # (frames, 4): the source-aware fit's standard error
    fit_error: Floats  # (frames,): the share of the power that it leaves


def gather(whitened: Whitened, heard: Heard) -> Evidence:
    f0, (expected, expected_sd) = heard.f0(), heard.frequencies()
    emphasised, plain, residual = whitened
    periods = RATE / f0
    marks = closures(residual, np.where(heard.voicing > 0.3, periods, np.nan), HOP)
    local_periods = periods[(marks + HOP // 2) // HOP]
    weights = weighted.closure_weights(len(residual), marks, local_periods, _BEFORE_CLOSURE, _AFTER_CLOSURE)

    frames = np.flatnonzero(heard.observed.max(1) > 0.1)
    reaches = np.clip(1.1 * periods[frames], _LEAST_REACH, _MOST_REACH).astype(int)
    fits = weighted.fit(emphasised, weights, frames * HOP, reaches, _SOURCE_AWARE_ORDER)
    matched = [
        _match(polynomials, expected[frames], expected_sd[frames]) for polynomials in (plain[frames], fits.polynomials)
    ]
    poles, crowding = (np.stack(parts, 2) for parts in zip(*matched, strict=True))
    fit_sd = weighted.pole_spread(fits, poles[..., -1]) * RATE / (2 * np.pi)
    per_frame = [_scatter(v, frames, len(f0)) for v in (*resonances(poles, RATE), crowding, fit_sd, fits.error)]
    return Evidence(heard, f0, expected, expected_sd, *per_frame)


def _match(polynomials: Floats, expected: Floats, spread: Floats) -> tuple[Complexes, Floats]:
    poles = upper_half(roots(polynomials))
    frequency, bandwidth = resonances(poles, RATE)
    chosen = assign(frequency, bandwidth, expected, spread)
    gaps = np.diff(frequency, axis=1, prepend=np.nan, append=np.nan)
    crowding = np.fmin(gaps[:, :-1], gaps[:, 1:])
    rows, found = np.arange(len(poles))[:, None], np.where(chosen < 0, np.nan, 1)
    return poles[rows, chosen] * found, crowding[rows, chosen] * found


def _scatter(values: Floats, frames: Ints, count: int) -> Floats:
    out = np.full((count, *values.shape[1:]), np.nan)
    out[frames] = values
    return out
