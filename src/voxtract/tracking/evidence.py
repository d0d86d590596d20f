"""What a linear fit says of the resonances that the network has located."""

from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats, Ints, doubles
from voxtract.dsp.roots import roots
from voxtract.kernel import kernel
from voxtract.network.acoustic_model import FramePosteriors
from voxtract.network.features import HOP, RATE
from voxtract.source.closures import closures
from voxtract.source.whitening import Whitened
from voxtract.tracking.assignment import assign
from voxtract.tracking.numbering import Numbering
from voxtract.tract import weighted
from voxtract.tract.poles import resonances, upper_half

_ORDER = 18
_BEFORE_CLOSURE, _AFTER_CLOSURE = 0.14, 0.07  # periods left out
_LEAST_REACH, _MOST_REACH = 112, 400  # samples each side of a frame's centre: a period, within these
_STEEPEST = 300.0  # Hz in a frame; no formant moves faster


class FittedPoles(NamedTuple):
    """(frames, 4) in Hz: the pole of the source-aware fit that goes with each formant, or NaN."""

    frequency: Floats
    moved: Floats  # what was taken off it, to bring it to the frame's own time
    bandwidth: Floats
    sd: Floats  # the fit's standard error
    crowding: Floats  # to the next pole
    passed_over: Floats  # down to a sharper pole that no formant took, or 0
    error: Floats  # (frames, 1): the share of the power that the fit leaves


def fitted_poles(whitened: Whitened, posteriors: FramePosteriors, numbering: Numbering) -> FittedPoles:
    periods = RATE / posteriors.f0
    marks = closures(whitened.residual, np.where(posteriors.voicing > 0.3, periods, np.nan), HOP)
    local_periods = periods[(marks + HOP // 2) // HOP]
    weights = weighted.closure_weights(len(whitened.residual), marks, local_periods, _BEFORE_CLOSURE, _AFTER_CLOSURE)
    frames = np.flatnonzero(posteriors.observed.max(1) > 0.3)
    reaches = np.clip(1.1 * periods[frames], _LEAST_REACH, _MOST_REACH).astype(int)
    fits = weighted.fit(whitened.emphasised, weights, frames * HOP, reaches, _ORDER)

    poles = upper_half(roots(fits.polynomials))
    frequency, bandwidth = resonances(poles, RATE)
    spread = np.hypot(numbering.sd, numbering.doubt)  # so that the pole of a rival peak is not thrown away
    chosen = assign(frequency, bandwidth, numbering.frequency[frames], spread[frames])
    # Most of a window's energy follows a closure, so a pole is of that instant and not of the frame's centre.
    lateness = weighted.energy_offsets(whitened.emphasised, weights, frames * HOP, reaches) / HOP
    taken = np.where(chosen < 0, np.nan, poles[np.arange(len(poles))[:, None], chosen])
    sd = weighted.pole_spread(fits, taken) * (RATE / (2 * np.pi))
    located = doubles(numbering.frequency)
    *measures, error = _measures(frequency, bandwidth, chosen, sd, fits.error, lateness, located, frames)
    return FittedPoles._make((*measures, error[:, :1]))


@kernel
def _measures(
    frequency: Floats,
    bandwidth: Floats,
    chosen: Ints,
    sd: Floats,
    error: Floats,
    lateness: Floats,
    located: Floats,
    frames: Ints,
) -> Floats:
    """The fields of `FittedPoles`. `located` has a row for every frame, and the rest for the fitted `frames`."""
    out, last = np.full((7, len(located), 4), np.nan, np.float32), frequency.shape[1] - 1
    for row, k in enumerate(frames):
        for n in range(4):
            slope = (located[min(k + 1, len(located) - 1), n] - located[max(k - 1, 0), n]) / 2
            moved, p = lateness[row] * min(max(slope, -_STEEPEST), _STEEPEST), chosen[row, n]
            out[1, k, n], out[5, k, n], out[6, k, n] = moved, 0, error[row]
            if p < 0:
                continue
            below = frequency[row, p] - frequency[row, p - 1] if p else np.nan
            above = frequency[row, p + 1] - frequency[row, p] if p < last else np.nan
            out[0, k, n], out[2, k, n], out[3, k, n] = frequency[row, p] - moved, bandwidth[row, p], sd[row, n]
            out[4, k, n] = np.fmin(below, above)
            if n and 0 <= chosen[row, n - 1] < p - 1 and abs(bandwidth[row, p - 1]) < abs(bandwidth[row, p]):
                out[5, k, n] = below
    return out
