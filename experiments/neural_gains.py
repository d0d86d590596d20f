"""Burrows (1996), sections 4.6 and 4.7: what the networks gain over ARX, and what that gain depends on."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from experiments.output import Bench, slashed, table
from experiments.speech import (
    ARX_AS_NETWORKS,
    fitted_frames,
    is_voiced,
    over_frames,
    sentences,
    synthesis_snr,
    whole_prediction_snr,
)
from voxtract.tract.linear import Linear
from voxtract.tract.model import Memory
from voxtract.tract.neural.fitting import THESIS_DESCENT, Fitted, fit_as_thesis, rescaled
from voxtract.tract.neural.starts import by_arx_qr, network
from voxtract.tract.neural.training import by_descent, by_second_order
from voxtract.vocoder import thesis
from voxtract.vocoder.thesis import Frame

_NETWORKS = {"FNN": ("fnn", 2), "RNN3, from 2 inputs": ("rnn", 2), "RNN3, from 9 inputs": ("rnn", 9)}
_ALPHA, _WINDOW = THESIS_DESCENT["fnn"].stiffness, 240  # samples
_EPOCHS = (24, 200, 2000)
_HEADER = ("Network", "Synthesis SNR", "Mean gain", "Most", "Each sentence's", "From the last frame, %", "No gain, %")


def run(bench: Bench) -> None:
    found = {name: frames(bench.data, *own, 0, unvoiced=True) for name, own in _NETWORKS.items()}
    summarise("Table 4.2: with rate adaptation", found)
    unvoiced = ((name, *own.filter(~pl.col("voiced"))["snr", "gain"].mean().row(0)) for name, own in found.items())
    table("Table 4.2: unvoiced frames, dB", _HEADER[:3], unvoiced)
    shares = ((name, *(100 * own[each].mean() for each in ("inherited", "linear"))) for name, own in found.items())
    table("Table 4.2: all frames", (_HEADER[0], *_HEADER[-2:]), shares)
    gain = found["FNN"].filter("voiced")["prediction_gain"]
    table("Table 4.2: the best predictor's gain in voiced frames, dB", ("Mean", "Most"), [(gain.mean(), gain.max())])
    for title, alpha in (("each epoch", _ALPHA), ("each sample", _ALPHA * _WINDOW)):
        held = {name: frames(bench.data, *own, alpha) for name, own in _NETWORKS.items()}
        summarise(f"Table 4.3: regularised, with alpha = 5 for {title}", held)
    late = {
        f"{name}, {delay:+} samples": frames(bench.data, *_NETWORKS[name], 0, delay)
        for name, delay in (("FNN", -1), ("FNN", 1), ("FNN", 2), ("RNN3, from 2 inputs", 1))
    }
    summarise("Table 4.2 with the pulses early or late", late)
    fewer_epochs(bench.data)
    single_frames(bench.data)
    linear_gain(bench.data)


def fewer_epochs(data: Path) -> None:
    """The thesis trains for "a limited number of epochs", and does not say how many."""
    found = {f"RNN3, from 2 inputs, {count} epochs": frames(data, "rnn", 2, 0, epochs=count) for count in (2, 4, 8)}
    summarise("Table 4.2 with less training", found)


def frames(
    data: Path, kind: str, inputs: int, alpha: float, delay: int = 0, unvoiced: bool = False, **changes: int
) -> pl.DataFrame:
    """A row for each frame. Gains are over ARX on the same window and memory."""
    rows, descent = [], replace(THESIS_DESCENT[kind], stiffness=alpha, **changes)

    def fit(frame: Frame) -> Fitted:
        linear = thesis.arx(frame, 10, inputs)
        fitted = fit_as_thesis(kind, linear, *frame, descent)
        if frame.y[-1]:  # the last windows run past the end
            own = synthesis_snr(frame, fitted.model)
            row = {
                "sentence": number,
                "voiced": is_voiced(frame),
                "snr": own,
                "gain": own - synthesis_snr(frame, linear),
                "inherited": fitted.from_last_frame,
                "linear": fitted.model is linear,
                "prediction_gain": whole_prediction_snr(frame, fitted.best_predictor)
                - whole_prediction_snr(frame, linear),
            }
            rows.append(row)
        return fitted

    recipe = replace(thesis.RECIPES[kind], fit=fit, fits_unvoiced=unvoiced)
    for number, (y, marks) in enumerate(sentences(data)):  # noqa: B007, since `fit` reads it
        thesis.analyse(y, marks + delay / thesis.RATE, recipe)
    return pl.DataFrame(rows)


def summarise(title: str, found: dict[str, pl.DataFrame]) -> None:
    rows = []
    for name, own in found.items():
        voiced = own.filter("voiced")
        means, gain = voiced.group_by("sentence").mean()["gain"], voiced["gain"]
        shares = (round(100 * voiced[each].mean()) for each in ("inherited", "linear"))
        rows.append(
            (name, voiced["snr"].mean(), gain.mean(), gain.max(), f"{means.min():.2f} to {means.max():.2f}", *shares)
        )
    table(f"{title}: voiced frames, dB", _HEADER, rows)


def predictor_gains(frame: Frame, arx: Linear) -> list[list[float]]:
    """In prediction and in synthesis, after each number of epochs and after second-order training."""
    x_gain, y_gain = (0.3 / np.abs(each).max() for each in frame[:2])
    x, y, memory = (
        frame.x * x_gain,
        frame.y * y_gain,
        Memory.of(frame.memory.inputs * x_gain, frame.memory.outputs * y_gain),
    )
    start = by_arx_qr(network("fnn", 2), rescaled(arx, x_gain, y_gain), x, y, memory=memory)
    descents = (replace(THESIS_DESCENT["fnn"], epochs=count, stiffness=0) for count in _EPOCHS)
    nets = [by_descent(start, x, y, descent, memory).best_predictor for descent in descents]
    nets.append(by_second_order(start, x, y, iterations=100, memory=memory))
    return [
        [measure(frame, rescaled(net, 1 / x_gain, 1 / y_gain)) - measure(frame, arx) for net in nets]
        for measure in (whole_prediction_snr, synthesis_snr)
    ]


def single_frames(data: Path) -> None:
    """Section 4.6: the FNN's gain in prediction as its training goes on, and what becomes of its synthesis."""
    gains = [predictor_gains(*each) for each in fitted_frames(data, ARX_AS_NETWORKS)[::20]]
    names = (*(f"{count} epochs" for count in _EPOCHS), "Levenberg-Marquardt")
    rows = (
        (name, slashed((predicted.mean(), predicted.max()), 2), round(100 * np.mean(predicted >= 2)), played.mean())
        for name, (predicted, played) in zip(names, np.transpose(gains), strict=True)
    )
    table(
        f"Section 4.6: the FNN's best predictor against ARX on {len(gains)} voiced frames, dB",
        ("Training", "Gain in prediction: mean / most", "Frames that gain 2 dB, %", "Gain in synthesis"),
        rows,
    )


def linear_gain(data: Path) -> None:
    """What OE gains on the networks' windows, which no nonlinearity is needed for."""
    rows = []
    for name in ("oe", "oe-free"):
        recipe = replace(thesis.RECIPES["rnn"], fit=thesis.RECIPES[name].fit, fits_unvoiced=False)
        found = over_frames(
            data, recipe, lambda frame, model: [synthesis_snr(frame, each) for each in (model, thesis.arx(frame))]
        )[0]
        rows.append((name, found[:, 0].mean(), (found[:, 0] - found[:, 1]).mean()))
    table("OE on the same windows, dB", ("Model", "Synthesis SNR", "Mean gain"), rows)
