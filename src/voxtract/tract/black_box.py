"""ARX and output-error models, from the output and its input (Burrows 1996, sections 3.3, 3.10.4 and 3.12.2)."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from voxtract.arrays import Floats
from voxtract.dsp.least_squares import minimise
from voxtract.dsp.recursion import is_stable, ring
from voxtract.kernel import kernel
from voxtract.tract.criterion import PLAIN, Criterion
from voxtract.tract.linear import Linear, widened
from voxtract.tract.model import MOST_ORDER, REST, Layout, Memory, regressors, signals

_PERCEPTUAL_ROUNDS = 4
_FIXED = 1e12  # a stiffness that holds a parameter still


def fit_arx(
    x: ArrayLike,
    y: ArrayLike,
    poles: int,
    inputs: int,
    *,
    memory: Memory = REST,
    criterion: Criterion = PLAIN,
    perceptual: float | None = None,
) -> Linear:
    """A(q) y = B(q) x + e by least squares; it may be unstable.

    `inputs` is the number of coefficients of B. With `perceptual`, the noise is A(q / perceptual) e (equation 3.71).
    """
    (x, y), layout, own = signals(x, y), Layout(poles, inputs), criterion
    rows = regressors(layout, x, y, memory)
    for _ in range(1 if perceptual is None else _PERCEPTUAL_ROUNDS):
        model = Linear(layout, np.linalg.lstsq(own(rows), own(y))[0])
        if perceptual is not None:
            own = criterion.followed_by(np.ones(1), widened(model.stabilised().a, perceptual))
    return model


def fit_oe(
    x: ArrayLike,
    y: ArrayLike,
    start: Linear,
    *,
    iterations: int = 20,
    stiffness: float = 0,
    limit_bandwidths_at: float | None = None,
    memory: Memory = REST,
    criterion: Criterion = PLAIN,
    perceptual: float | None = None,
) -> Linear:
    """y = B(q) / F(q) x + e, by Gauss-Newton steps from `start`, usually the ARX model. It is always stable.

    Args:
        stiffness: Alpha of equation 3.57 over the start's squared error, so that the level does not matter.
        limit_bandwidths_at: The sampling rate, to keep formants at least 40 Hz wide, or 100 Hz above 2 kHz.
        perceptual: Weight the error by F(q) / F(q / perceptual) (equation 3.74).
    """
    (x, y), model = signals(x, y), replace(start.stabilised(), output_error=True)
    if perceptual is not None:
        weighted = criterion.perceptual(model.a, perceptual)
        model = _descend(x, y, model, iterations // 2, stiffness, memory, weighted)
        criterion, iterations = criterion.perceptual(model.a, perceptual), iterations - iterations // 2
    model = _descend(x, y, model, iterations, stiffness, memory, criterion)
    if limit_bandwidths_at and (limited := model.with_least_bandwidths(limit_bandwidths_at)) is not model:
        model = _descend(x, y, limited.stabilised(), 1, _FIXED, memory, criterion)  # B suits the new poles
    return model


def output_jacobian(model: Linear, x: Floats, memory: Memory = REST) -> Floats:
    """The derivative of each sample of the synthesis by each weight (equation 3.58)."""
    outputs = np.concatenate([memory.outputs, model.synthesise(x, memory)[0]])
    return _jacobian(model.layout, model.weights, np.concatenate([memory.inputs, x]), outputs)


def _descend(
    x: Floats, y: Floats, start: Linear, iterations: int, stiffness: float, memory: Memory, criterion: Criterion
) -> Linear:
    layout = start.layout

    def errors(weights: Floats) -> Floats:
        if not is_stable(weights[: layout.poles]):
            return np.full(1, np.inf)
        return criterion(y - Linear(layout, weights).synthesise(x, memory)[0])

    def jacobian(weights: Floats) -> Floats:
        return criterion(output_jacobian(Linear(layout, weights), x, memory))

    # B's size depends on the level, and a change of it moves no formant, so only the poles are held.
    alpha = stiffness and stiffness * np.sum(errors(start.weights) ** 2) * (np.arange(layout.size) < layout.poles)
    return replace(start, weights=minimise(errors, jacobian, start.weights, iterations, alpha))


@kernel
def _jacobian(layout: Layout, weights: Floats, x: Floats, y: Floats) -> Floats:
    """Each column is its regressor through 1 / F: the one before it a sample later, plus the memory's ringing."""
    through = np.zeros((3, len(x)))
    through[0, MOST_ORDER] = 1
    for n in range(MOST_ORDER, len(x)):
        through[1, n], through[2, n] = y[n - 1], x[n]
    for signal in range(3):
        ring(weights[: layout.poles], through[signal], MOST_ORDER, len(x))
    out, before = np.empty((len(x) - MOST_ORDER + 1, len(weights))), np.empty(len(weights))
    out[0] = 0
    for j in range(len(weights)):
        before[j] = y[MOST_ORDER - 1 - j] if j < layout.poles else x[MOST_ORDER + layout.poles - j]
    for t in range(len(out) - 1):
        impulse, last, row = through[0, MOST_ORDER + t], out[t], out[t + 1, 1:]
        for j in range(len(row)):
            row[j] = last[j] + impulse * before[j + 1]
        out[t + 1, 0] = through[1, MOST_ORDER + t]
        out[t + 1, layout.poles] = through[2, MOST_ORDER + t]
    return out[1:]
