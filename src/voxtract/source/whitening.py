"""Speech with its spectral envelope taken out, which leaves the instants of excitation standing."""

from typing import NamedTuple

from voxtract.arrays import Floats
from voxtract.dsp.prediction import pre_emphasise, predictors, residual
from voxtract.network.features import HOP

_PRE_EMPHASIS, _ORDER, _WIDTH, _FLOOR = 0.97, 16, 400, 1e-3


class Whitened(NamedTuple):
    emphasised: Floats
    polynomials: Floats  # plain linear prediction, on the network's grid
    residual: Floats


def whiten(samples: Floats) -> Whitened:
    emphasised = pre_emphasise(samples, _PRE_EMPHASIS)
    polynomials = predictors(emphasised, HOP, _WIDTH, _ORDER, _FLOOR)
    return Whitened(emphasised, polynomials, residual(emphasised, polynomials, HOP))
