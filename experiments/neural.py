"""Burrows (1996), chapter 4: how the networks learn, and what they gain over their linear starts."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import soxr
from matplotlib.axes import Axes
from pystoi import stoi

import voxtract
from experiments.output import Bench, slashed, table
from experiments.speech import over_frames, prediction_snr, synthesis_snr
from voxtract.arrays import Floats
from voxtract.errors import VoxtractWarning
from voxtract.tract.black_box import fit_arx
from voxtract.tract.model import REST, TractModel
from voxtract.tract.neural import starts
from voxtract.tract.neural.fitting import THESIS_DESCENT, fit_as_thesis
from voxtract.tract.neural.training import Descent, by_descent
from voxtract.views.canvas import MANY_COLOURS, grid_figure
from voxtract.vocoder import thesis

_TRIALS = 20
Start = Callable[[np.random.Generator], TractModel]


def run(bench: Bench) -> None:
    frames = []
    over_frames(bench.data, replace(thesis.RECIPES["arx"], window=0.03), lambda *each: frames.append(each) or 0)
    frame, _ = max(frames[:100], key=lambda each: np.abs(each[0].y).max())
    x, y = (0.3 * each / np.abs(each).max() for each in frame[:2])
    initialisations(bench, x, y)
    adaptation(bench, x, y)
    hidden_units(bench, x, y)
    gains(bench, "Table 4.2: with rate adaptation", 0)
    gains(bench, "Table 4.3: with regularisation as well", THESIS_DESCENT["fnn"].stiffness)
    linear_gain(bench)
    whole_system(bench)


def decibels(errors: Floats, y: Floats) -> Floats:
    return 10 * np.log10(np.nan_to_num(errors, nan=np.inf) / np.sum(y**2))


def curves(
    axes: Axes, title: str, ways: dict[str, Start], x: Floats, y: Floats, descent: Descent
) -> list[tuple[object, ...]]:
    """The best and the worst of twenty trials of each start."""
    rows = []
    for (name, start), colour in zip(ways.items(), MANY_COLOURS, strict=False):
        found = np.array(
            [
                decibels(by_descent(start(np.random.default_rng(seed)), x, y, descent).prediction_error, y)
                for seed in range(_TRIALS)
            ]
        )
        best, worst = found[np.argsort(found[:, -1])[[0, -1]]]
        axes.plot(best, color=colour, label=name)
        axes.plot(worst, ":", color=colour)
        rows.append((title, name, float(np.median(found[:, 0])), float(best[-1]), float(worst[-1])))
    axes.set(title=title, xlabel="Epoch", ylabel="Normalised error (dB)", ylim=(-22, 3))
    axes.legend(fontsize=8, frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=3)
    return rows


def initialisations(bench: Bench, x: Floats, y: Floats) -> None:
    figure, axes = grid_figure(1, 3, 4)
    arx, fnn = fit_arx(x, y, 10, 2), starts.network("fnn", 5, bias=True)
    rnn1, rnn2 = starts.network("rnn1", 2, bias=True), starts.network("rnn2", 4, bias=True)
    ways = {
        "random": lambda rng: starts.at_random(fnn, rng),
        "Nguyen-Widrow": lambda rng: starts.by_nguyen_widrow(fnn, x, y, rng),
        "SVD": lambda rng: starts.by_factorisation(fnn, x, y, "svd", rng.uniform(0.1, 0.8)),
        "QR": lambda rng: starts.by_factorisation(fnn, x, y, "qr", rng.uniform(0.1, 0.8)),
        "ARX-QR": lambda rng: starts.by_arx_qr(fnn, arx, x, y, rng.uniform(0.1, 0.8)),
    }
    rows = curves(axes[0], "FNN (4.4)", ways, x, y, Descent(100, (1e-2, 1e-2, 0), 1, solve_outputs=True))
    for panel, title, net in ((axes[1], "RNN1 (4.5)", rnn1), (axes[2], "RNN2 (4.6)", rnn2)):
        ways = {
            "random": lambda rng, net=net: starts.at_random(net, rng),
            "state-space": lambda rng, net=net: starts.by_state_space(net, x, y, rng),
        }
        ways |= (
            {"ARX-QR": lambda rng: starts.by_arx_qr(starts.at_random(rnn1, rng, 0.01), arx, x, y)}
            if net is rnn1
            else {}
        )
        rows += curves(panel, title, ways, x, y, Descent(100, (1e-2, 1e-2, 1e-3), 1 if net is rnn1 else 1.3))
    figure.suptitle(f"The best (solid) and the worst (dotted) of {_TRIALS} trials")
    bench.figure("burrows-4.4-4.6", figure)
    linear = decibels(np.sum((y - arx.predict(x, y)) ** 2), y)
    table(
        f"Figures 4.4 to 4.6: normalised error in dB; ARX predicts with {linear:.2f}",
        ("Network", "Start", "At first", "Best", "Worst"),
        rows,
    )


def adaptation(bench: Bench, x: Floats, y: Floats) -> None:
    figure, axes = grid_figure(1, 3, 3.6)
    arx = fit_arx(x, y, 10, 2).stabilised()
    fnn, rnn = starts.by_arx_qr(starts.network("fnn", 2), arx, x, y), starts.by_partial_fractions(arx, x)
    cases = (("FNN, prediction", fnn, "fnn", 1), ("FNN, synthesis", fnn, "fnn", 2), ("RNN3, synthesis", rnn, "rnn", 2))
    for panel, (title, net, kind, which) in zip(axes, cases, strict=True):
        adapted = replace(THESIS_DESCENT[kind], epochs=100, stiffness=0)
        for name, descent in (("fixed rates", replace(adapted, adaptation=1)), ("adapted rates", adapted)):
            panel.plot(np.minimum(decibels(by_descent(net, x, y, descent)[which], y), 0), label=name)
        panel.set(title=title, xlabel="Epoch", ylabel="Normalised error (dB)")
    axes[0].legend(frameon=False)
    bench.figure("burrows-4.9", figure)


def hidden_units(bench: Bench, x: Floats, y: Floats) -> None:
    figure, axes = grid_figure(2, 2, 2.6, sharex=True)
    for column, (title, limit) in enumerate((("Saturated", 60), ("Nearly linear", 0.2))):
        net = starts.by_factorisation(starts.network("fnn", 2), x, y, "svd", limit)
        hidden = starts.hidden_outputs(net, x, y)
        axes[column].plot(y, color="0.7")
        axes[column].plot(hidden @ np.linalg.lstsq(hidden, y)[0], color=MANY_COLOURS[0])
        axes[column].set(title=title, ylabel="Speech and output")
        axes[2 + column].plot(hidden)
        axes[2 + column].set(xlabel="Sample", ylabel="Hidden outputs")
    bench.figure("burrows-4.3", figure)


def gains(bench: Bench, title: str, stiffness: float) -> None:
    rows = []
    for name, kind, inputs in (("FNN", "fnn", 2), ("RNN3, 2 inputs", "rnn", 2), ("RNN3, 9 inputs", "rnn", 9)):
        inherited, descent = [], replace(THESIS_DESCENT[kind], stiffness=stiffness)

        def fit(
            frame: thesis.Frame,
            kind: str = kind,
            inputs: int = inputs,
            descent: Descent = descent,
            inherited: list[bool] = inherited,
        ) -> TractModel:
            model, from_last = fit_as_thesis(kind, thesis.arx(frame, 10, inputs), *frame, descent)
            inherited.append(from_last)
            return model

        def measure(frame: thesis.Frame, model: TractModel, inputs: int = inputs) -> list[float]:
            linear, fresh = (
                thesis.arx(frame, 10, inputs),
                frame._replace(memory=REST._replace(outputs=frame.memory.outputs)),
            )
            own = synthesis_snr(frame, model)
            return [
                own,
                own - synthesis_snr(frame, linear),
                model.layout.hidden == 0,
                prediction_snr(fresh, model) - prediction_snr(fresh, linear),
            ]

        found = over_frames(bench.data, replace(thesis.RECIPES[kind], fit=fit, fits_unvoiced=False), measure)[0]
        shares = slashed(100 * np.array((np.mean(inherited), found[:, 2].mean())))
        rows.append(
            (
                name,
                *found[:, :2].mean(0).tolist(),
                float(found[:, 1].max()),
                shares,
                float(found[:, 3].mean()) if kind == "fnn" else "",
            )
        )
    table(
        f"{title}, voiced frames, dB",
        ("Network", "Synthesis SNR", "Mean gain", "Most", "Last frame's start / no gain, %", "Gain in prediction"),
        rows,
    )


def linear_gain(bench: Bench) -> None:
    """What OE gains on the networks' windows, which no nonlinearity is needed for."""
    rows = []
    for name in ("oe", "oe-free"):
        recipe = replace(thesis.RECIPES["rnn"], fit=thesis.RECIPES[name].fit, fits_unvoiced=False)
        found = over_frames(
            bench.data, recipe, lambda frame, model: [synthesis_snr(frame, each) for each in (model, thesis.arx(frame))]
        )[0]
        rows.append((name, float(found[:, 0].mean()), float((found[:, 0] - found[:, 1]).mean())))
    table("OE on the same windows, dB", ("Model", "Synthesis SNR", "Mean gain"), rows)


def whole_system(bench: Bench) -> None:
    """Through `voxtract.analyse`, on what is played rather than on the analysis windows."""
    paths = [
        path
        for pattern in ("arctic/*.norm.wav", "mocha/*.wav", "stereo/*NE0[13].flac")
        for path in sorted((bench.data / "egg").glob(pattern))
    ]
    rows = (
        (preset or "default", method, f"{means[0]:.2f}", f"{means[1]:.3f}")
        for preset in ("thesis", None)
        for method in ("arx", "oe", "oe-free", "fnn", "rnn")
        for means in [np.mean([round_trip(path, method, preset) for path in paths], 0)]
    )
    table(f"`analyse` on {len(paths)} sentences", ("Preset", "Method", "Voiced synthesis SNR, dB", "ESTOI"), rows)


def round_trip(path: Path, method: str, preset: str | None) -> tuple[float, float]:
    sound, model = voxtract.read(path), voxtract.analyse(path, method=method, preset=preset)
    with warnings.catch_warnings(action="ignore", category=VoxtractWarning):  # of scaling down, which ESTOI ignores
        made = voxtract.synthesise(model)
        played = made.samples.reshape(made.length, -1)[:, 0]
    original = soxr.resample(sound.samples.reshape(sound.length, -1)[:, 0], sound.rate, made.rate)
    length = min(len(original), len(played))
    return model.synthesis_snr, stoi(original[:length], played[:length], made.rate, extended=True)
