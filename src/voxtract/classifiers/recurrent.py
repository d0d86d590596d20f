"""The thesis's classifier: one hidden layer with feedback, trained by RTRL on any features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from voxtract.arrays import Floats, doubles
from voxtract.checks import check_choice, check_range
from voxtract.errors import UsageError
from voxtract.options.corpus import CLASS_TARGETS, MOST_HIDDEN
from voxtract.tract.neural import rtrl


@dataclass(frozen=True, eq=False)
class Recurrent:
    """h(t) = tanh(V x(t) + W h(t-1) + bias) and y(t) = U h(t), on features that it scales itself."""

    u: Floats  # (outputs, hidden)
    v: Floats  # (hidden, features + 1), the bias last
    w: Floats
    centre: Floats | float = 0.0
    spread: Floats | float = 1.0

    def __post_init__(self) -> None:
        if not (
            self.u.ndim == self.v.ndim == 2 and self.w.shape == (len(self.v), self.u.shape[1]) == self.w.shape[::-1]
        ):
            raise UsageError("U, V and W must agree on the number of hidden units")

    @property
    def shape(self) -> rtrl.Shape:
        return rtrl.Shape(self.v.shape[1], len(self.v), len(self.u), 1)

    @property
    def weights(self) -> Floats:
        return doubles(np.concatenate([each.ravel() for each in (self.u, self.v, self.w)]))

    def rows(self, features: ArrayLike) -> Floats:
        """What V multiplies."""
        x = np.asarray(features, float)
        if x.ndim != 2 or x.shape[1] != self.v.shape[1] - 1 or not np.isfinite(x).all():
            raise UsageError(f"the features must be finite and (frames, {self.v.shape[1] - 1}), not {x.shape}")
        return doubles(np.column_stack([(x - self.centre) / self.spread, np.ones(len(x))]))

    def run(self, features: ArrayLike) -> tuple[Floats, Floats]:
        """The outputs and the hidden outputs of each frame. An output over 0 is a decision for class 1."""
        return rtrl.run(self.shape, self.weights, self.rows(features), np.zeros((2, len(self.v))))


def class_targets(classes: ArrayLike, kind: str = CLASS_TARGETS[0], rise: float = 1 / 3) -> Floats:
    """-1 for class 0 and +1 for class 1, or a climb to that from the other's value (equation 5.6); NaN stays NaN.

    `classes` is (frames,) or (frames, outputs). `rise` is the exponential's time constant over the class's duration.
    """
    check_choice("the kind of target", kind, CLASS_TARGETS)
    signs = 2 * np.array(classes, float).reshape(len(np.asarray(classes)), -1) - 1
    for column in signs.T if kind != "fixed" else ():
        starts = np.flatnonzero(np.diff(column, prepend=np.nan) != 0)
        lengths = np.diff(starts, append=len(column))
        progress = (np.arange(len(column)) - np.repeat(starts, lengths) + 1) / np.repeat(lengths, lengths)
        column *= 2 * (progress if kind == "ramp" else 1 - np.exp(-progress / rise)) - 1
    return signs


def train(
    features: Sequence[ArrayLike],
    targets: Sequence[Floats],
    hidden: int,
    *,
    epochs: int = 50,
    rate: float = 0.02,
    seed: int = 0,
    report: Callable[[int, float], None] = lambda epoch, error: None,
) -> Recurrent:
    """From Gaussian weights, with a falling rate, on sequences that each start from rest.

    The targets are those of `class_targets`. `report` is called with each epoch's mean squared error.
    """
    check_range("the number of hidden units", hidden, 1, MOST_HIDDEN, whole=True)
    if not features or [len(np.asarray(each)) for each in features] != [len(each) for each in targets]:
        raise UsageError("each sequence of features needs equally many targets")
    rng, together, wanted = np.random.default_rng(seed), np.concatenate(features), [doubles(each) for each in targets]
    shape = rtrl.Shape(together.shape[1] + 1, hidden, wanted[0].shape[1], 1)
    weights, past = rng.normal(0, 0.5 / np.sqrt(shape.inputs + hidden), shape.size), np.zeros((2, hidden))
    net = Recurrent(*shape.split(weights), together.mean(0), together.std(0) + 1e-9)  # views, which follow the training
    rows, best, least = [net.rows(each) for each in features], weights.copy(), np.inf
    for epoch in range(epochs):
        rule = rtrl.UpdateRule(np.full(shape.size, rate * 0.03 ** (epoch / epochs)), best, 0.0, 0.0)
        for n in rng.permutation(len(rows)):
            rtrl.descend(shape, weights, rows[n], wanted[n], past, rule)
        with np.errstate(over="ignore", invalid="ignore"):
            errors = np.concatenate(
                [rtrl.run(shape, weights, x, past)[0] - y for x, y in zip(rows, wanted, strict=True)]
            )
            error = float(np.mean(errors[np.isfinite(np.concatenate(wanted))] ** 2))
        if error < least:
            best, least = weights.copy(), error
        elif not error < 4 * least:  # RTRL's sensitivities can explode
            weights[:] = best
        report(epoch, least)
    return replace(net, **dict(zip("uvw", shape.split(best), strict=True)))
