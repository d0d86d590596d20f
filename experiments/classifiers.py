"""Burrows (1996), chapter 5: recurrent classifiers on vector AR processes, and on voicing."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import stats

from experiments import timit
from experiments.output import Bench, table
from voxtract.arrays import Floats, Ints
from voxtract.classifiers import context
from voxtract.classifiers.recurrent import Recurrent, class_targets, train
from voxtract.dsp.cepstra import prediction_cepstra
from voxtract.engine.workers import Workers, available_cores
from voxtract.views.canvas import grid_figure
from voxtract.views.decisions import draw_boundaries, draw_decisions

_UNVOICED = "p t k q bcl dcl gcl pcl tcl kcl s sh f th hh jh ch epi pau h#"  # table 5.2
SEEDS = range(20)
_TURNS = np.array((((0.85, -0.2), (0.1, 0.9)), ((0.85, 0.2), (-0.1, 0.9))))
Data = tuple[list[Floats], list[Ints]]


def run(bench: Bench) -> None:
    one_unit(bench)
    vector_ar(bench)
    voicing(bench)


def trajectories(seed: int, anywhere: bool = False, pairs: int = 30, length: int = 20) -> Data:
    """Equation 5.5. The thesis does not say where a pair starts; see docs/thesis.md for why it matters."""
    rng, points = np.random.default_rng([seed, 5]), []
    for _ in range(pairs):
        start = rng.normal(size=2) if anywhere else rng.uniform(0, 1, 2)
        for turn in _TURNS:
            points.append(start)
            for _ in range(length - 1):
                points.append(turn @ points[-1] + rng.normal(0, 0.01, 2))
    return [np.array(points)], [np.arange(len(points)) // length % 2]


def trained(
    data: Callable[[int], tuple[Data, Data]], hidden: int, kind: str, rise: float, **settings: float
) -> tuple[list[Recurrent], Floats]:
    """A network for each seed, and its (train and test, `Comparison`)."""

    def one(seed: int) -> tuple[Recurrent, list[context.Comparison]]:
        sets = [
            (features, classes, [class_targets(each, kind, rise) for each in classes])
            for features, classes in data(seed)
        ]
        net = train(sets[0][0], sets[0][2], hidden, seed=seed, **settings)
        # A target that climbs starts on the wrong side of zero, so a frame counts as right if it has the target's sign.
        return net, [context.compare(net, x, [each[:, 0] > 0 for each in wanted], wanted) for x, _, wanted in sets]

    with Workers(available_cores()) as workers:
        nets, scores = zip(*workers.map(one, SEEDS), strict=True)
    return list(nets), np.array(scores)


def one_unit(bench: Bench) -> None:
    """Figures 5.9 to 5.12: a point is repeated after the unit has saturated for class 1."""
    figure, axes = grid_figure(1, 3, 3.6)
    points = np.array([(x, 0.0) for x in (-0.3, -0.45, -0.6, -0.9, -1.5)])
    rows = []
    for panel, gain in zip(axes[1:], (1, 3), strict=True):
        net = Recurrent(np.ones((1, 1)), gain * np.array([[1.0, 0.5, 0]]), gain * np.ones((1, 1)))
        for point in points:
            panel.plot(net.run([(3, 0), *[point] * 10])[0], "o-", markersize=3, label=f"{point[0]}")
        panel.set(title=f"A slope of {gain}", xlabel="Repetition", ylabel="Output")
        rows.append((gain, *(context.switching_delay(net, point, np.ones(1)) or "never" for point in points)))
    axes[1].legend(title="v'x", fontsize=8, frameon=False)
    draw_boundaries(
        axes[0], net, np.vstack([points, (1.5, 1), (1.5, -1)]), np.arange(7) // 5, np.array([[-1.0], [1.0]])
    )
    bench.figure("burrows-5.9-5.12", figure)
    table(
        "Figure 5.9: repetitions before one unit switches, with w = 1",
        ("Slope", *(f"v'x = {x}" for x, _ in points)),
        rows,
    )


def vector_ar(bench: Bench) -> None:
    rows, (figure, axes) = [], grid_figure(1, 3, 3.8)
    for kind, hidden, anywhere in (
        *(("fixed", n, False) for n in (1, 2, 3)),
        ("exponential", 2, False),
        ("ramp", 2, False),
        ("fixed", 3, True),
    ):
        nets, scores = trained(
            lambda seed, own=anywhere: (trajectories(seed, own), trajectories(seed + 100, own)),
            hidden,
            kind,
            1 / 3,
            epochs=150,
        )
        rows.append(
            (
                kind + ", starting anywhere" * anywhere,
                hidden,
                *scores.mean(0)[:, [4, 2]].ravel().tolist(),
                float(scores[:, 1, 2].std()),
            )
        )
        (features,), (classes,) = trajectories(0, pairs=5)
        if kind == "fixed" and not anywhere:
            draw_boundaries(axes[hidden - 1], nets[0], features, classes)
            axes[hidden - 1].set(title=f"{hidden} hidden", xticks=(-0.5, 0, 0.5, 1))
        if name := {("fixed", 1): "5.14", ("fixed", 2): "5.15", ("exponential", 2): "5.16"}.get((kind, hidden)):
            bench.figure(f"burrows-{name}", draw_decisions(nets[0], features, classes, class_targets(classes, kind)))
    bench.figure("burrows-5.13", figure)
    table(
        "Table 5.1: vector AR, means of 20 seeds",
        ("Targets", "Hidden", "Train MSE", "Correct, %", "Test MSE", "Correct, %", "Its sd"),
        rows,
    )


def sentence(recording: timit.Recording, closures: bool = True) -> tuple[Floats, Ints]:
    """Tenth-order cepstra of 20 ms, and the voicing of the phone that fills most of each window.

    Without `closures`, each counts as part of its stop, as in a dictionary's labels.
    """
    features, tier = prediction_cepstra(recording.sound.samples, 160, 320, 10), recording.phones
    labels = [label if closures else label.removesuffix("cl") for label in tier.labels]
    windows = np.arange(len(features))[:, None] * 0.01 + np.linspace(-0.01, 0.01, 41)
    phones = tier.at(windows.clip(0, tier.ends[-1] - 1e-6).ravel()).reshape(windows.shape)
    return features, 1 - np.isin(labels, _UNVOICED.split())[stats.mode(phones, 1).mode]


def split(speakers: list[list[tuple[Floats, Ints]]], seed: int) -> tuple[Data, Data]:
    """Ten sentences to learn from and four to test on, as in the thesis. The four are by two other speakers."""
    rng, sets = np.random.default_rng(seed), []
    for group, count in zip(np.split(rng.permutation(len(speakers)), [-2]), (10, 4), strict=True):
        pool = [each for speaker in group for each in speakers[speaker]]
        sets.append(tuple(map(list, zip(*(pool[n] for n in rng.permutation(len(pool))[:count]), strict=True))))
    return tuple(sets)


def voicing(bench: Bench) -> None:
    # Everyone reads the two "sa" sentences, so they would be in both sets.
    speakers = [[each for each in own if "_sa" not in each.path.name] for own in timit.speakers(bench.data).values()]
    data, means, networks = partial(split, [[sentence(each) for each in own] for own in speakers]), {}, {}
    for kind, name in (("fixed", "5.17"), ("exponential", "5.18")):
        nets, scores = trained(data, 5, kind, 1 / 4, epochs=40, rate=0.005)
        networks[kind] = nets
        print(f"\nThe standard error of the {kind} targets' test score is {stats.sem(scores[:, 1, 2]):.2f} points.")
        means[kind], (features, classes) = scores.mean(0), (each[0][:300] for each in data(0)[1])
        bench.figure(
            f"burrows-{name}", draw_decisions(nets[0], features, classes, class_targets(classes, kind, 1 / 4), 3)
        )
    plain = partial(split, [[sentence(each, closures=False) for each in own] for own in speakers])
    means["fixed, closures not marked"] = trained(plain, 5, "fixed", 1 / 4, epochs=40, rate=0.005)[1].mean(0)
    names = ("n_d", "n_s", "Correct, %", "Without feedback", "MSE", "Without feedback")
    rows = (
        (f"{kind}, {part}", *own.tolist())
        for kind, both in means.items()
        for part, own in zip(("train", "test"), both, strict=True)
    )
    table("Tables 5.3 and 5.4: voicing, means of 20 seeds", ("Targets", *names), rows)
    parts = [by_distance(net, *data(seed)[1]) for seed, net in zip(SEEDS, networks["fixed"], strict=True)]
    table(
        "Voicing with fixed targets: test frames right, in %",
        ("Within 20 ms of a change of class", "Elsewhere", "Share of the first", "Share that is voiced"),
        [np.mean(parts, 0).tolist()],
    )


def by_distance(net: Recurrent, features: list[Floats], classes: list[Ints]) -> Floats:
    right = np.concatenate([net.run(each)[0][:, 0] > 0 for each in features]) == np.concatenate(classes)
    near = np.concatenate([np.convolve(np.diff(each) != 0, np.ones(4))[1:-1] > 0 for each in classes])
    return 100 * np.array((right[near].mean(), right[~near].mean(), near.mean(), np.concatenate(classes).mean()))
