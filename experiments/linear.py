"""Burrows (1996), section 3.10: LP, ARX and OE on real speech."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from experiments.output import Bench, slashed, table
from experiments.speech import (
    both_snrs,
    fitted_frames,
    is_voiced,
    over_frames,
    prediction_snr,
    sentences,
    spread,
    synthesis_snr,
    whole_prediction_snr,
)
from voxtract.tract.diagnostics import diagnose, snr
from voxtract.tract.lp import fit_lp
from voxtract.tract.model import REST, TractModel
from voxtract.tract.neural.starts import by_partial_fractions
from voxtract.views.diagnostics import draw_diagnostics
from voxtract.vocoder import thesis
from voxtract.vocoder.rendering import filtered_source
from voxtract.vocoder.thesis import EMPHASIS, RATE, RECIPES, Frame, Recipe
from voxtract.vocoder.voice import Voice

_FLOW = "rosenberg-flow"


def run(bench: Bench) -> None:
    lp_orders(bench)
    arx_orders(bench)
    first_samples(bench)
    output_error(bench)
    misalignment(bench)
    whole_sentences(bench)
    frame, model = max(fitted_frames(bench.data, RECIPES["arx"])[:100], key=lambda each: synthesis_snr(*each))
    bench.figure(
        "burrows-3.22",
        draw_diagnostics(diagnose(model, frame.x, frame.y, RATE, memory=frame.memory), "ARX on real speech"),
    )


def undriven(frame: Frame) -> Frame:
    return frame._replace(x=0 * frame.x, memory=frame.memory._replace(inputs=0 * frame.memory.inputs))


def lp_snr(frame: Frame, poles: int, method: str = "covariance") -> float:
    return prediction_snr(undriven(frame), thesis.lp(frame, poles, method))


def lp_orders(bench: Bench) -> None:
    orders = (8, 10, 12, 13, 14, 16, 19, 25)

    def measure(frame: Frame, _: TractModel) -> list[float]:
        return [
            not is_voiced(frame),
            *(lp_snr(frame, order, method) for order in orders for method in ("autocorrelation", "covariance")),
        ]

    found = over_frames(bench.data, replace(RECIPES["arx"], fits_unvoiced=True), measure)[0]
    groups = [found[found[:, 0] == kind, 1:].reshape(-1, len(orders), 2) for kind in (0, 1)]
    rows = (
        (order, *(spread(group[:, n, method]) for method in (0, 1) for group in groups))
        for n, order in enumerate(orders)
    )
    table(
        "Table 3.4: LP's prediction SNR in dB",
        ("Order", "Autocorrelation, voiced", "Unvoiced", "Covariance, voiced", "Unvoiced"),
        rows,
    )


def arx_orders(bench: Bench) -> None:
    rows = []
    for poles, inputs in ((8, 2), (8, 3), (8, 4), (10, 2), (10, 3), (10, 4), (10, 9)):
        recipe = Recipe(partial(thesis.arx, poles=poles, inputs=inputs), _FLOW)
        found = over_frames(bench.data, recipe, both_snrs)[0]
        rows.append((poles, inputs, *map(spread, found.T)))
    table("Table 3.5: ARX's SNR in dB, with input x", ("Poles", "Inputs", "Prediction", "Synthesis"), rows)
    rows = [
        (name, recipe.source, recipe.unvoiced_poles, 1000 * recipe.window, 1000 * recipe.step)
        for name, recipe in RECIPES.items()
    ]
    table("Table 3.6: the presets", ("Method", "Source", "Poles when unvoiced", "Window, ms", "Step, ms"), rows)

    def gains(frame: Frame, model: TractModel) -> list[float]:
        return [prediction_snr(frame, model) - lp_snr(frame, order) for order in (10, 13)]

    found = over_frames(bench.data, Recipe(partial(thesis.arx, inputs=3), _FLOW), gains)[0]
    table(
        "Table 3.7: what ARX(10, 3) gains in prediction, in dB",
        ("Over LP(10)", "Over LP(13)"),
        [list(map(spread, found.T))],
    )


def first_samples(bench: Bench) -> None:
    """Section 3.9.2 predicts a window's first samples from the synthesis, and LP's is out of phase with the speech."""

    def covariance(frame: Frame, poles: int) -> TractModel:
        return fit_lp(frame.y, poles, method="covariance", memory=frame.memory).stabilised()

    def measure(frame: Frame, model: TractModel) -> tuple[float, float]:
        windowed = thesis.lp(frame, model.layout.poles, "autocorrelation")  # which takes zeros for the past
        return whole_prediction_snr(undriven(frame)._replace(memory=REST), windowed), whole_prediction_snr(
            undriven(frame), model
        )

    recipes = {n: replace(RECIPES["lp"], fit=partial(covariance, poles=n)) for n in (8, 10, 13, 25)}
    rows = ((n, *map(spread, over_frames(bench.data, recipe, measure)[0].T)) for n, recipe in recipes.items())
    table("Table 3.4 with the first samples, in LP's own vocoder", ("Order", "Autocorrelation", "Covariance"), rows)
    recipe = Recipe(partial(thesis.arx, inputs=3), _FLOW)
    found = [
        over_frames(bench.data, recipe, whole_prediction_snr, only=n)[0] for n in range(len(sentences(bench.data)))
    ]
    table(
        "Table 3.5 with the first samples: prediction SNR of ARX(10, 3) in dB",
        ("All sentences", "The lowest sentence", "The highest"),
        [(spread(np.concatenate(found)), min(map(np.mean, found)), max(map(np.mean, found)))],
    )


def output_error(bench: Bench) -> None:
    rows = []
    for emphasis, constrained in ((0, False), (EMPHASIS, False), (EMPHASIS, True)):
        for source, inputs in (("rosenberg", 2), (_FLOW, 3)):
            fits = [partial(thesis.oe, inputs=inputs, iterations=n, constrained=constrained) for n in (2, 11)]
            fits.append(partial(thesis.arx, inputs=inputs))
            found = over_frames(
                bench.data,
                Recipe(fits[1], source, emphasis=emphasis),
                lambda frame, _, fits=fits: [synthesis_snr(frame, fit(frame)) for fit in fits],
            )[0]
            name = (
                ("x" if source == _FLOW else "dx") + ", pre-emphasis" * bool(emphasis) + ", constraints" * constrained
            )
            rows.append((name, *map(spread, found.T), slashed((found[:, :2] - found[:, 2:]).mean(0), 2)))
    table("Table 3.8: synthesis SNR in dB", ("Input", "OE(2)", "OE(11)", "ARX", "Gain of OE(2) / OE(11)"), rows)


def misalignment(bench: Bench) -> None:
    rows = []
    for delay in (-4, -2, -1, 0, 1, 2, 4):
        arx = over_frames(bench.data, RECIPES["arx"], both_snrs, delay)[0]
        rows.append(
            (
                delay,
                *arx.mean(0).tolist(),
                float(over_frames(bench.data, RECIPES["oe-free"], synthesis_snr, delay)[0].mean()),
            )
        )
    table(
        "Section 3.10.5: SNR in dB with the pulses late or early",
        ("Delay, samples", "ARX prediction", "ARX synthesis", "OE synthesis"),
        rows,
    )


def formant_jump(voices: list[Voice]) -> float:
    """The mean distance from each resonance of a voiced frame to the nearest of the frame before, in Hz."""
    jumps = []
    for voice in voices:
        found = [
            model.formants(RATE)[0] if voiced and model.layout.poles else ()
            for model, voiced in zip(voice.filters(), voice.voiced, strict=True)
        ]
        jumps += [
            np.abs(np.subtract.outer(new, old)).min(1).mean() for old, new in pairwise(found) if len(old) and len(new)
        ]
    return float(np.mean(jumps))


def whole_sentences(bench: Bench) -> None:
    """The parallel form is RNN3 with hidden units that are too quiet to bend: each section keeps its own memory."""
    parallel = Recipe(lambda frame: by_partial_fractions(thesis.arx(frame), frame.x, 1e-4))
    rows = []
    for name, recipe in {
        **{key: RECIPES[key] for key in ("arx", "oe", "oe-free")},
        "arx, in parallel form": parallel,
    }.items():
        voices = over_frames(bench.data, recipe, lambda *_: 0)[1]
        snrs = [
            snr(y, filtered_source(voice, recipe.scheme, 0, len(y)))
            for (y, _), voice in zip(sentences(bench.data), voices, strict=True)
        ]
        rows.append((name, float(np.mean(snrs)), "" if recipe is parallel else round(formant_jump(voices))))
    table(
        "Sections 3.10.4 and 3.10.6: whole sentences",
        ("Model", "Synthesis SNR, dB", "Jump of the formants between frames, Hz"),
        rows,
    )
