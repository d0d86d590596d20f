"""The default analysis: frames that fade into each other, each of its own order, driven by a fitted pulse per cycle."""

from dataclasses import replace

import numpy as np

from voxtract.arrays import Bools, Floats, padded
from voxtract.dsp.grids import places_in_runs, runs
from voxtract.dsp.prediction import pre_emphasise
from voxtract.source.marks import joined
from voxtract.tract.evidence import ArxFits, fit_frames
from voxtract.tract.linear import Linear
from voxtract.tract.model import Layout
from voxtract.vocoder.checking import unstable
from voxtract.vocoder.codebook import by_low_band
from voxtract.vocoder.excitation import pulse_periods, rough_lf_train
from voxtract.vocoder.refinement import cycle_strengths, refined
from voxtract.vocoder.rendering import WARM_UP, source_of
from voxtract.vocoder.voice import PULSES, Scheme, Voice

_VOICED_STEP, _VOICED_REACH = 0.022, 0.018  # seconds
_NOISE_STEP, _NOISE_REACH = 0.01, 0.009  # seconds
_MARGIN = 0.1
_INPUTS, _SPARE_POLES = 3, 6  # a voiced frame has up to one pole for each kHz of the rate, and these spare ones
_NOISE_POLES = 4  # of an unvoiced frame at 16 kHz
_EMPHASIS, _MODAL_SHAPE = 0.8, 1.1


def analyse(samples: Floats, marks: Floats, scheme: Scheme) -> Voice:
    """ARX in the voiced frames, or LP if the source is impulses; LP and a codeword in the others."""
    rate, margin, ones = scheme.rate, round(_MARGIN * scheme.rate), np.ones(len(marks))
    time, voiced = frame_times(marks, len(samples) / rate)
    y, centres = padded(samples, margin, margin), np.round(time * rate).astype(int)
    reaches, most = np.full(len(time), round(_NOISE_REACH * rate)), 2 * round(_NOISE_POLES / 2 * (rate / 16000) ** 0.6)
    hiss = _driven_by_unit_power(fit_frames(y, y, centres[~voiced] + margin, reaches[~voiced], most, 0))
    codes, places = np.full(len(time), PULSES), np.concatenate([[0], centres, centres[-1:]])
    spans = np.stack([places[:-2], places[1:-1], places[2:]], 1)[~voiced]
    codes[~voiced] = by_low_band(samples, rate, hiss.feedback, spans[:, 0] - round(WARM_UP * rate), spans)
    layout = np.zeros((len(time), len(Layout._fields)), np.int64)
    voice = Voice(marks, ones, _MODAL_SHAPE * ones, time, codes, layout, np.zeros(0))
    if not voiced.any():
        return _with_fits(voice, (~voiced, hiss))

    periods = pulse_periods(marks)
    reaches = np.maximum(_VOICED_REACH, 1.3 * np.interp(time[voiced], marks, periods)) * rate
    frames = centres[voiced] + margin, reaches, 2 * round(rate / 2000) + _SPARE_POLES
    if scheme.source == "impulse":
        return _with_fits(voice, (voiced, _driven_by_unit_power(fit_frames(y, y, *frames, 0))), (~voiced, hiss))
    # Gentler at high rates too, or the weak and noisy top octave would take the fit from the formants.
    emphasis = _EMPHASIS ** max(16000 / rate, rate / 16000)
    y = pre_emphasise(y, emphasis)

    def pulses(voice: Voice) -> Floats:
        rough = rough_lf_train(voice.closure + margin / rate, voice.strength, voice.shape, len(y), rate)
        return pre_emphasise(rough, emphasis)

    voice = replace(voice, strength=cycle_strengths(samples, marks * rate, periods * rate))
    x = pulses(voice)
    voice = refined(voice, rate, margin, y, x, pulses, fit_frames(x, y, *frames, _INPUTS))
    x = pre_emphasise(source_of(voice, scheme, -margin, len(y)), emphasis)
    return _with_fits(voice, (voiced, fit_frames(x, y, *frames, _INPUTS)), (~voiced, hiss))


def frame_times(marks: Floats, duration: float) -> tuple[Floats, Bools]:
    """Centres spread evenly over each train of cycles and each stretch between, and which are voiced."""
    first, last = runs(joined(marks))
    periods = pulse_periods(marks)
    edges = np.stack([marks[first] - 0.2 * periods[first], marks[last] + 0.6 * periods[last]], 1).ravel()
    edges = np.maximum.accumulate(np.concatenate([[-_NOISE_STEP], edges, [duration + _NOISE_STEP]]))
    spans, voiced = np.diff(edges), np.arange(len(edges) - 1) % 2 == 1
    steps = np.maximum(np.round(spans / np.where(voiced, _VOICED_STEP, _NOISE_STEP)), 1).astype(int)
    counts = steps + np.where(voiced, 1, -1)  # a train has a frame on each of its ends
    stretch, number = places_in_runs(counts)
    number += ~voiced[stretch]
    time = (edges[stretch] + spans[stretch] * number / steps[stretch]).clip(0, duration)
    return (time, voiced[stretch]) if len(time) else (np.zeros(1), np.zeros(1, bool))


def _driven_by_unit_power(fits: ArxFits) -> ArxFits:
    return fits._replace(b=np.sqrt(fits.error)[:, None])


def _with_fits(voice: Voice, *groups: tuple[Bools, ArxFits]) -> Voice:
    layout = voice.layout.copy()
    most, inputs = (max(getattr(fits, name).shape[1] for _, fits in groups) for name in ("feedback", "b"))
    table = np.zeros((len(layout), most + inputs))
    for chosen, fits in groups:
        layout[chosen, 0], layout[chosen, 1] = fits.poles, fits.b.shape[1] * (fits.poles > 0)
        table[chosen, : fits.feedback.shape[1]], table[chosen, most : most + fits.b.shape[1]] = fits.feedback, fits.b
    used = np.hstack([np.arange(most) < layout[:, :1], np.arange(inputs) < layout[:, 1:2]])
    voice = replace(voice, layout=layout, weights=table[used])
    for k in np.flatnonzero(unstable(voice)):
        own = voice.weights[voice.offsets[k] : voice.offsets[k + 1]]
        own[:] = Linear(Layout(*layout[k].tolist()), own).stabilised().weights
    return voice
