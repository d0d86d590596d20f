"""Output-error and neural models in place of the default's ARX frames. Each is fitted on just what it will play."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from voxtract.arrays import Floats, padded
from voxtract.tract.black_box import fit_oe
from voxtract.tract.criterion import Criterion
from voxtract.tract.linear import Linear
from voxtract.tract.model import REST, TractModel
from voxtract.tract.neural.fitting import fit_by_second_order
from voxtract.vocoder.codebook import by_synthesis
from voxtract.vocoder.excitation import CODEWORD_SPACING, noise
from voxtract.vocoder.rendering import WARM_UP
from voxtract.vocoder.voice import PULSES, Voice

_OE_STIFFNESS, _NETWORK_STIFFNESS, _UNVOICED_STIFFNESS = 10.0, 0.01, 20.0
_OE_STEPS, _FREE_STEPS, _NETWORK_STEPS, _UNVOICED_STEPS = 3, 11, 20, 3
_MASKING = 0.98  # the factor of the perceptual weighting at 16 kHz; a smaller one costs SNR and gains nothing
_MASKED = 4000.0  # Hz
_LOW_BAND = 220.0  # Hz, its middle and its width. Only there can a codeword follow the waveform.
_SHORTLIST = 6  # codewords that a trained network tries


def improved(voice: Voice, method: str, x: Floats, y: Floats, rate: int, tick: Callable[[float], None]) -> Voice:
    warm_up, places = round(WARM_UP * rate), np.round(voice.time * rate).astype(int)
    places, codes, models = np.r_[0, places, len(y)] + warm_up, voice.code.copy(), voice.filters()
    x, y = padded(x, warm_up, 1), padded(y, warm_up, 1)
    for k, start in enumerate(models):
        before, place, after = places[k : k + 3]
        span = slice(before - warm_up, after)
        if isinstance(start, Linear) and start.layout.poles and after - before > rate // 200:
            window = np.sqrt(np.interp(np.arange(span.start, after), (before - 1, place, after), (0, 1, 0)))
            if codes[k] == PULSES:
                models[k] = _voiced(method, start, x[span], y[span], Criterion(window), rate)
            elif method in ("fnn", "rnn"):
                models[k], codes[k] = _unvoiced(method, start, codes[k], y[span], Criterion(window), rate)
        tick((after - place) / rate)
    return replace(voice.with_filters(models), code=codes)


def _voiced(method: str, arx: Linear, x: Floats, y: Floats, criterion: Criterion, rate: int) -> TractModel:
    if method == "oe-free":
        return fit_oe(x, y, arx, iterations=_FREE_STEPS, criterion=criterion)
    if method == "oe":
        return fit_oe(
            x, y, arx, iterations=_OE_STEPS, stiffness=_OE_STIFFNESS, limit_bandwidths_at=rate, criterion=criterion
        )
    # A step costs as the cube of the rate, so high rates take fewer, and mask by the formants alone.
    share, masking = 16000 / rate, arx.a
    if share < 1:
        poles = arx.poles
        masking = np.atleast_1d(np.poly(poles[np.abs(np.angle(poles)) < 2 * np.pi * _MASKED / rate])).real
    weighted, steps = criterion.perceptual(masking, _MASKING**share), round(_NETWORK_STEPS * min(share, 1) ** 1.25)
    return fit_by_second_order(method, arx, x, y, weighted, steps, _NETWORK_STIFFNESS)


def _unvoiced(method: str, lp: Linear, code: int, y: Floats, criterion: Criterion, rate: int) -> tuple[TractModel, int]:
    """The codebook is searched again once the network is trained (Burrows 1996, section 6.2.2)."""

    def word(code: int) -> Floats:
        return noise(code * CODEWORD_SPACING, len(y))

    pole = np.exp((2j - 1) * np.pi * _LOW_BAND / rate)
    criterion = criterion.followed_by(np.array((1.0, -1.0)), np.array((1, -2 * pole.real, abs(pole) ** 2)))
    model = fit_by_second_order(method, lp, word(code), y, criterion, _UNVOICED_STEPS, _UNVOICED_STIFFNESS)
    shortlist = [code, *by_synthesis(lp, y, REST)[:_SHORTLIST]]
    errors = [np.sum(criterion(y - model.synthesise(word(each))[0]) ** 2) for each in shortlist]
    return model, shortlist[np.argmin(errors)]
