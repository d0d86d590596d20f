"""Training a network: the thesis's descent (Burrows 1996, sections 4.5.3 and 4.7), and Levenberg-Marquardt."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voxtract.arrays import Floats
from voxtract.dsp.least_squares import minimise
from voxtract.tract.criterion import PLAIN, Criterion
from voxtract.tract.model import REST, Memory, TractModel, regressors, signals
from voxtract.tract.neural import rtrl

_RATE_LIMITS = (1e-4, 100.0)  # against the first rates
_SETBACK = 1.2  # an epoch that multiplies the error by more is taken back


@dataclass(frozen=True)
class Descent:
    epochs: int = 14
    rates: tuple[float, float, float] = (1e-2, 1e-2, 1e-3)  # of U, V and W
    adaptation: float = 1.7  # Silva and Almeida's factor on each weight's rate; 1 keeps the rates fixed
    stiffness: float = 0  # alpha of equation 4.52, for a whole epoch
    flat_spot: float = 0.1
    solve_outputs: bool = False  # U by least squares after each epoch, where no output is fed back


class Training(NamedTuple):
    best: TractModel  # of all epochs, by its synthesis error
    prediction_error: Floats  # the sum of squares at the start and after each epoch
    synthesis_error: Floats
    best_predictor: TractModel  # of all epochs, by its prediction error


def by_descent(net: TractModel, x: ArrayLike, y: ArrayLike, descent: Descent, memory: Memory = REST) -> Training:
    """Back-propagation, or RTRL if the network is recurrent, with a change after every sample."""
    x, y = signals(x, y)
    rows, synthesising, past = regressors(net.layout, x, y, memory), net.layout.shape(True), memory.past(net)
    trained, predicted = zip(*_epochs(net, rows, y, descent, past), strict=True)
    synthesised = predicted
    if not net.output_error:
        synthesised = tuple(_error(synthesising, weights, rows, y, past) for weights in trained)
    best, best_predictor = (
        replace(net, weights=trained[int(np.nan_to_num(errors, nan=np.inf).argmin())])
        for errors in (synthesised, predicted)
    )
    return Training(best, np.array(predicted), np.array(synthesised), best_predictor)


def by_second_order(
    net: TractModel,
    x: ArrayLike,
    y: ArrayLike,
    *,
    iterations: int = 10,
    stiffness: Floats | float = 0,
    criterion: Criterion = PLAIN,
    memory: Memory = REST,
) -> TractModel:
    """Levenberg-Marquardt on RTRL's derivatives. `stiffness` is alpha of equation 4.52 over the first error."""
    x, y = signals(x, y)
    shape, rows, past = net.layout.shape(net.output_error), regressors(net.layout, x, y, memory), memory.past(net)

    def errors(weights: Floats) -> Floats:
        return criterion(y - rtrl.run(shape, weights, rows, past)[0][:, 0])

    def jacobian(weights: Floats) -> Floats:
        return criterion(rtrl.jacobian(shape, weights, rows, past)[:, 0])

    alpha = stiffness * float(np.sum(errors(net.weights) ** 2))
    return replace(net, weights=minimise(errors, jacobian, net.weights, iterations, alpha))


def _epochs(net: TractModel, rows: Floats, y: Floats, descent: Descent, past: Floats) -> Iterator[tuple[Floats, float]]:
    shape, weights, target = net.layout.shape(net.output_error), net.weights, y[:, None].copy()
    first_rates = np.repeat(descent.rates, [each.size for each in shape.split(weights)])
    speed, direction, error = np.ones(len(weights)), np.zeros(len(weights)), _error(shape, weights, rows, y, past)
    yield weights, error
    for _ in range(descent.epochs):
        rule = rtrl.UpdateRule(first_rates * speed, net.weights, float(descent.stiffness), float(descent.flat_spot))
        trial = weights.copy()
        turn = np.sign(rtrl.descend(shape, trial, rows, target, past, rule))
        if descent.solve_outputs and not shape.fed_back and np.isfinite(trial).all():
            trial[: shape.hidden] = np.linalg.lstsq(rtrl.run(shape, trial, rows, past)[1], y)[0]
        trial_error = _error(shape, trial, rows, y, past)
        if descent.adaptation == 1 or trial_error < _SETBACK * error:
            speed = (speed * descent.adaptation ** np.nan_to_num(turn * direction)).clip(*_RATE_LIMITS)
            weights, error, direction = trial, trial_error, turn
        else:
            speed, direction = speed / descent.adaptation**3, 0 * direction
        yield weights, error


def _error(shape: rtrl.Shape, weights: Floats, rows: Floats, y: Floats, past: Floats) -> float:
    with np.errstate(over="ignore", invalid="ignore"):
        return float(np.square(y - rtrl.run(shape, weights, rows, past)[0][:, 0]).sum())
