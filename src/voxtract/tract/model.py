"""The one interface of every model of a frame, linear or neural: predict, and synthesise with carried memory."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voxtract.arrays import Floats, doubles
from voxtract.dsp.recursion import ring
from voxtract.errors import UsageError
from voxtract.kernel import kernel
from voxtract.tract.neural import rtrl

MOST_ORDER = 64  # of past outputs, inputs or hidden units


class Layout(NamedTuple):
    """A model reads y(t-1) ... y(t-poles), then x(t) ... x(t-inputs+1), then 1 if it has a bias.

    A linear model has no hidden units, and its weights are -a1, -a2, ..., b0, b1, ...
    """

    poles: int
    inputs: int
    hidden: int = 0
    delays: int = 0  # as in `rtrl.Shape`
    bias: int = 0

    def shape(self, synthesising: bool) -> rtrl.Shape:
        return rtrl.Shape(self.poles + self.inputs + self.bias, self.hidden, 1, self.delays, self.poles * synthesising)

    @property
    def size(self) -> int:
        return self.shape(False).size if self.hidden else self.poles + self.inputs

    def check(self) -> None:
        if min(self) < 0 or max(self) > MOST_ORDER or self.delays > 2 or self.bias > 1:
            raise UsageError(f"each order must be from 0 to {MOST_ORDER}, unlike those of {self}")


class Memory(NamedTuple):
    """What came before a frame. The signals have MOST_ORDER samples, the newest last."""

    inputs: Floats
    outputs: Floats
    # (2, MOST_ORDER): one and two samples back. RNN3 keeps each unit's part of the output, which no rescaling upsets.
    hidden: Floats

    @classmethod
    def of(cls, inputs: ArrayLike = (), outputs: ArrayLike = ()) -> "Memory":
        """After these signals; with none, at rest."""
        past = (np.r_[np.zeros(MOST_ORDER), np.asarray(each)[-MOST_ORDER:]] for each in (inputs, outputs))
        return cls(*(each[-MOST_ORDER:] for each in past), np.zeros((2, MOST_ORDER)))  # type: ignore[call-arg]

    def past(self, net: "TractModel") -> Floats:
        """The hidden outputs, as that network would have had them."""
        return _past(net.layout, net.weights, self.hidden)


REST = Memory.of()


@dataclass(frozen=True, eq=False)
class TractModel:
    layout: Layout
    weights: Floats
    output_error: bool = False  # whether its prediction is its synthesis

    def __post_init__(self) -> None:
        self.layout.check()
        if self.weights.shape != (self.layout.size,):
            raise UsageError(f"{self.layout} has {self.layout.size} weights, not {self.weights.shape}")

    def synthesise(self, x: ArrayLike, memory: Memory = REST) -> tuple[Floats, Memory]:
        """The output for the input `x` alone, and the memory to carry into the next frame."""
        inputs, hidden = np.concatenate([memory.inputs, doubles(x)]), memory.hidden.copy()
        outputs = np.empty(len(inputs))
        outputs[:MOST_ORDER] = memory.outputs
        drive(self.layout, self.weights, inputs, outputs, hidden)
        return outputs[MOST_ORDER:], Memory(inputs[-MOST_ORDER:], outputs[-MOST_ORDER:], hidden)

    def predict(self, x: ArrayLike, y: ArrayLike, memory: Memory = REST) -> Floats:
        """Each sample of `y` from the input and the samples before it (Burrows 1996, equation 3.21)."""
        if self.output_error:
            return self.synthesise(x, memory)[0]
        return foresee(self.layout, self.weights, *_after(memory, x, y), memory.hidden)


def regressors(layout: Layout, x: ArrayLike, y: ArrayLike, memory: Memory = REST) -> Floats:
    """One row of what the model reads for each sample."""
    layout.check()
    return _regressors(layout, *_after(memory, x, y))


def _after(memory: Memory, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    if np.shape(x) != np.shape(y):
        raise UsageError("a frame's input and output must be equally long")
    return np.concatenate([memory.inputs, doubles(x)]), np.concatenate([memory.outputs, doubles(y)])


def signals(*given: ArrayLike) -> list[Floats]:
    """A user's arrays, checked."""
    arrays = [doubles(each) for each in given]
    if not all(each.ndim == 1 and len(each) == len(arrays[0]) > 0 and np.isfinite(each).all() for each in arrays):
        raise UsageError("a frame's signals must be finite, on one axis, equally long and not empty")
    return arrays


@kernel
def drive(layout: Layout, weights: Floats, x: Floats, y: Floats, hidden: Floats) -> None:
    """Fill `y` from `x`, each of which starts with MOST_ORDER samples of the past, and bring `hidden` up to date."""
    y[MOST_ORDER:] = 0
    if layout.hidden == 0:
        _add_taps(weights[layout.poles :], x, 0, y[MOST_ORDER:])
        ring(weights[: layout.poles], y, MOST_ORDER, len(y))
        hidden[:] = 0
        return
    outputs, units = _run(layout, weights, x, y, hidden, layout.poles)
    for n in range(len(outputs)):
        y[MOST_ORDER + n] = outputs[n, 0]
        for i in range(layout.hidden if n >= len(outputs) - 2 else 0):
            hidden[1, i], hidden[0, i] = hidden[0, i], units[n, i] * (weights[i] if layout.delays == 2 else 1.0)


@kernel
def foresee(layout: Layout, weights: Floats, x: Floats, y: Floats, hidden: Floats) -> Floats:
    """Each sample of `y` after its first MOST_ORDER, from `x` and the samples before."""
    if layout.hidden:
        return _run(layout, weights, x, y, hidden, 0)[0].reshape(-1)
    out = np.zeros(len(y) - MOST_ORDER)
    _add_taps(weights[: layout.poles], y, 1, out)
    _add_taps(weights[layout.poles :], x, 0, out)
    return out


@kernel
def _add_taps(taps: Floats, signal: Floats, delay: int, out: Floats) -> None:
    for k in range(len(taps)):
        tap, source = taps[k], signal[MOST_ORDER - delay - k :]
        for n in range(len(out)):
            out[n] += tap * source[n]


@kernel
def _run(layout: Layout, weights: Floats, x: Floats, y: Floats, hidden: Floats, fed_back: int) -> tuple[Floats, Floats]:
    shape = rtrl.Shape(layout.poles + layout.inputs + layout.bias, layout.hidden, 1, layout.delays, fed_back)
    return rtrl.run(shape, weights, _regressors(layout, x, y), _past(layout, weights, hidden))


@kernel
def _past(layout: Layout, weights: Floats, hidden: Floats) -> Floats:
    past = np.empty((2, layout.hidden))
    for q in range(2):
        for i in range(layout.hidden):
            past[q, i] = min(max(hidden[q, i] / (weights[i] + 1e-300 if layout.delays == 2 else 1.0), -1.0), 1.0)
    return past


@kernel
def _regressors(layout: Layout, x: Floats, y: Floats) -> Floats:
    rows = np.ones((len(x) - MOST_ORDER, layout.poles + layout.inputs + layout.bias))
    for t in range(len(rows)):
        for j in range(layout.poles):
            rows[t, j] = y[MOST_ORDER + t - 1 - j]
        for k in range(layout.inputs):
            rows[t, layout.poles + k] = x[MOST_ORDER + t - k]
    return rows
