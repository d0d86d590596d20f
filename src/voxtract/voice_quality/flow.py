"""The glottal flow, by inverse filtering."""

from typing import NamedTuple

import numpy as np

from voxtract.arrays import Complexes, Floats
from voxtract.dsp.filters import highpass, integrate
from voxtract.dsp.grids import interpolate
from voxtract.dsp.prediction import residual
from voxtract.dsp.roots import polynomials_of, roots
from voxtract.network.features import HOP, RATE
from voxtract.network.source_model import SourcePosteriors
from voxtract.source.egg import skew
from voxtract.source.whitening import Whitened
from voxtract.tract import weighted

_ORDER = 18
_BEFORE_CLOSURE, _AFTER_CLOSURE = 0.35, 0.05  # periods left out of the fit
_REACH = 1.5  # periods each side of a frame
_SOURCE_BAND = 0.6  # of F1; a pole below belongs to the pulse and not to the tract
_FINE_HOP = 16


class Flow(NamedTuple):
    """In the usual polarity: the derivative dips at closure. The scale is the recording's, not a volume of air."""

    derivative: Floats
    flow: Floats
    skew: float  # of the derivative as recorded: positive if the recording is inverted


def glottal_flow(samples: Floats, whitened: Whitened, posteriors: SourcePosteriors, marks: Floats) -> Flow:
    """Undo a filter that is fitted mostly while the glottis is shut (quasi-closed-phase analysis)."""
    periods = RATE / posteriors.f0
    local = interpolate(periods, marks * RATE / HOP)
    weights = weighted.closure_weights(len(samples), marks * RATE, local, _BEFORE_CLOSURE, _AFTER_CLOSURE)
    voiced = np.flatnonzero(np.convolve(np.pad(posteriors.voicing > 0.1, 2), np.ones(5), "valid"))
    reaches = np.clip(_REACH * periods[voiced], 200, 600).astype(int)
    poles = roots(weighted.fit(whitened.emphasised, weights, voiced * HOP, reaches, _ORDER).polynomials)
    filters = np.zeros((len(periods), _ORDER + 1))  # no flow where there is no voice
    filters[voiced] = _inverse_filters(np.nan_to_num(poles), _SOURCE_BAND * posteriors.f1[voiced])
    gliding = interpolate(filters, np.arange(len(samples) // _FINE_HOP + 1) * (_FINE_HOP / HOP))
    derivative = residual(samples, gliding, _FINE_HOP)
    lopsidedness = skew(derivative, posteriors.voicing)
    derivative *= -1 if lopsidedness > 0 else 1
    return Flow(derivative, highpass(integrate(derivative, 0.9995), 0.995), lopsidedness)


def _inverse_filters(poles: Complexes, lowest: Floats) -> Floats:
    """Polynomials of unit gain at 0 Hz from the poles above `lowest` Hz, reflected into the unit circle."""
    of_tract = np.abs(np.angle(poles)) * RATE / (2 * np.pi) > lowest[:, None]
    polynomials = polynomials_of(np.where(of_tract, poles / np.maximum(np.abs(poles), 1) ** 2, 0))
    return polynomials / polynomials.sum(1, keepdims=True) * of_tract.any(1, keepdims=True)
