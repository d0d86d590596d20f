"""Burrows (1996), chapter 4: how the networks learn one frame, from each kind of start."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from experiments.output import Bench, slashed, table
from experiments.speech import ARX_AS_NETWORKS, fitted_frames
from voxtract.arrays import Floats
from voxtract.tract.black_box import fit_arx
from voxtract.tract.diagnostics import snr
from voxtract.tract.model import TractModel
from voxtract.tract.neural import starts
from voxtract.tract.neural.fitting import THESIS_DESCENT
from voxtract.tract.neural.training import Descent, by_descent, by_second_order
from voxtract.views.canvas import MANY_COLOURS, grid_figure

_TRIALS = 20
Start = Callable[[np.random.Generator], TractModel]


def run(bench: Bench) -> None:
    frame, _ = max(fitted_frames(bench.data, ARX_AS_NETWORKS)[:100], key=lambda each: np.abs(each[0].y).max())
    x, y = (0.3 * each / np.abs(each).max() for each in frame[:2])
    initialisations(bench, x, y)
    adaptation(bench, x, y)
    hidden_units(bench, x, y)


def decibels(errors: Floats, y: Floats) -> Floats:
    return 10 * np.log10(np.nan_to_num(errors, nan=np.inf) / np.sum(y**2))


def curves(
    axes: Axes, title: str, ways: dict[str, Start], x: Floats, y: Floats, descent: Descent
) -> list[tuple[object, ...]]:
    """The best and the worst of twenty trials of each start."""
    rows = []
    for (name, start), colour in zip(ways.items(), MANY_COLOURS, strict=False):
        nets = [start(np.random.default_rng(seed)) for seed in range(_TRIALS)]
        found = np.array([decibels(by_descent(net, x, y, descent).prediction_error, y) for net in nets])
        best, worst = found[np.argsort(found[:, -1])[[0, -1]]]
        axes.plot(best, color=colour, label=name)
        axes.plot(worst, ":", color=colour)
        ends = [-snr(y, by_second_order(net, x, y, iterations=200).predict(x, y)) for net in nets]
        rows.append((title, name, *(slashed((min(each), max(each)), 1) for each in (found[:, 0], found[:, -1], ends))))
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
        f"Figures 4.4 to 4.6: the best / worst normalised error in dB; ARX predicts with {linear:.2f}",
        ("Network", "Start", "At first", "After 100 epochs", "After Levenberg-Marquardt instead"),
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
