"""A network for one frame of speech, which is stable and no worse than the linear model that it starts from."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats
from voxtract.tract.black_box import fit_oe
from voxtract.tract.criterion import PLAIN, Criterion
from voxtract.tract.linear import Linear
from voxtract.tract.model import REST, Memory, TractModel
from voxtract.tract.neural import starts
from voxtract.tract.neural.training import Descent, by_descent, by_second_order

# Table 4.1 and section 4.7, which give no number of epochs.
THESIS_DESCENT = {
    "fnn": Descent(epochs=24, rates=(1e-2, 1e-2, 0), adaptation=1.7, stiffness=5),
    "rnn": Descent(epochs=16, rates=(1e-3, 1e-3, 1e-4), adaptation=2, stiffness=5),
}
_THESIS_LIMITS = {"fnn": 0.2, "rnn": 0.13}
_PEAK = 0.3  # frames are scaled to this, which is usual where the whole utterance reaches 1
_LIMIT, _FNN_UNITS = 0.1, 2
# The test of stability: with _LOUDER times the input, a network's peak must stay under _RINGING times a linear one's.
_LOUDER, _RINGING = 2.0, 4.0


class Fitted(NamedTuple):
    model: TractModel  # the linear one, if no network was better
    from_last_frame: bool
    best_predictor: TractModel  # the second set of weights of section 4.5.3, which is never played
    trained: TractModel  # the network, played or not, which the next frame may start from


def fit_as_thesis(
    kind: str, arx: Linear, x: Floats, y: Floats, memory: Memory, last: TractModel | None, descent: Descent
) -> Fitted:
    """An "fnn" or an "rnn". One is trained from `arx` and one from the `last` network, and the better is kept (4.7)."""
    gains = _gains(x, y)
    xs, ys, scaled = (
        x * gains[0],
        y * gains[1],
        Memory(memory.inputs * gains[0], *(each * gains[1] for each in memory[1:])),
    )
    firsts = [_start(kind, rescaled(arx, *gains), xs, ys, _THESIS_LIMITS[kind], scaled)]
    if last is not None and last.layout == firsts[0].layout:
        firsts = [starts.with_signs_of(last, firsts[0]), rescaled(last, *gains)]
    trainings = [by_descent(first, xs, ys, descent, scaled) for first in firsts]
    by_synthesis = _least([each.synthesis_error for each in trainings])
    by_prediction = _least([each.prediction_error for each in trainings])
    net, predictor = (
        rescaled(each, 1 / gains[0], 1 / gains[1])
        for each in (trainings[by_synthesis].best, trainings[by_prediction].best_predictor)
    )
    return Fitted(_or_linear(net, arx, x, y, memory, PLAIN), by_synthesis == 1, predictor, net)


def fit_by_second_order(
    kind: str, arx: Linear, x: Floats, y: Floats, criterion: Criterion, iterations: int, stiffness: float
) -> TractModel:
    """From rest, on the synthesis error itself: the FNN has its outputs fed back while it learns.

    The network starts from an output-error model, as linear steps are cheaper.
    """
    linear = fit_oe(x, y, arx, iterations=iterations // 3, stiffness=stiffness, criterion=criterion)
    gains = _gains(x, y)
    xs, ys = x * gains[0], y * gains[1]
    start = replace(_start(kind, rescaled(linear, *gains), xs, ys, _LIMIT, REST), output_error=True)
    u, v, w = starts.matrices(start)  # each weight is held against the size of its kind
    sizes = starts.with_matrices(start, np.abs(u).max() + 0 * u, np.abs(v).max(1, keepdims=True) * 3 + 0 * v, 1 + 0 * w)
    holds = stiffness / (sizes.weights**2 + 1e-30)
    net = by_second_order(start, xs, ys, iterations=iterations, stiffness=holds, criterion=criterion)
    return _or_linear(rescaled(net, 1 / gains[0], 1 / gains[1]), linear, x, y, REST, criterion)


def rescaled(model: TractModel, input_gain: float, output_gain: float) -> TractModel:
    """The same model, for an input and an output that are so many times larger."""
    layout = model.layout
    gains = np.repeat((output_gain, input_gain, 1.0), (layout.poles, layout.inputs, layout.bias))
    if not layout.hidden:
        return replace(model, weights=model.weights * output_gain / gains)
    u, v, w = starts.matrices(model)
    return starts.with_matrices(model, u * output_gain, v / gains, w)


def stabilised(net: TractModel) -> TractModel:
    """An FNN or RNN3, with the poles of its linearised model reflected into the unit circle (section 4.8.2)."""
    u, v, w = starts.matrices(net)
    if net.layout.delays == 2:
        for i in np.flatnonzero((np.abs(w[:, 1]) >= 1) | (np.abs(w[:, 0]) >= 1 - w[:, 1])):
            section = Linear.of(np.append(1, -w[i]), v[i]).stabilised()
            v[i], w[i] = section.b, section.weights[:2]
    elif net.layout.delays == 0:
        count = net.layout.poles + net.layout.inputs
        linear = Linear(net.layout._replace(hidden=0, bias=0), (u.T * v).sum(0)[:count])
        v[:, :count] += u.T * (linear.stabilised().weights - linear.weights) / (np.sum(u**2) + 1e-300)
    return starts.with_matrices(net, u, v, w)


def _start(kind: str, arx: TractModel, x: Floats, y: Floats, limit: float, memory: Memory) -> TractModel:
    linear = Linear(arx.layout, arx.weights)
    if kind == "rnn":
        return starts.by_partial_fractions(linear, x, limit, memory)
    net = starts.network("fnn", _FNN_UNITS, poles=arx.layout.poles, inputs=arx.layout.inputs)
    return starts.by_arx_qr(net, linear, x, y, limit, memory)


def _least(curves: list[Floats]) -> int:
    """Which learning curve goes lowest."""
    return int(np.nan_to_num(curves, nan=np.inf).min(1).argmin())


def _gains(x: Floats, y: Floats) -> tuple[float, float]:
    return _PEAK / max(np.abs(x).max(), 1e-60), _PEAK / max(np.abs(y).max(), 1e-60)


def _error(model: TractModel, x: Floats, y: Floats, memory: Memory, criterion: Criterion = PLAIN) -> float:
    return float(np.sum(criterion(y - model.synthesise(x, memory)[0]) ** 2))


def _or_linear(
    net: TractModel, linear: Linear, x: Floats, y: Floats, memory: Memory, criterion: Criterion
) -> TractModel:
    net = stabilised(net)
    better = _error(net, x, y, memory, criterion) < _error(linear, x, y, memory, criterion)
    return net if better and _comes_to_rest(net, x, y, memory) else linear


def _comes_to_rest(net: TractModel, x: Floats, y: Floats, memory: Memory) -> bool:
    """A network that is stable for small signals may still lock up, or sing by itself, after a large one."""
    out = np.abs(net.synthesise(np.concatenate([_LOUDER * x, 0 * x]), memory)[0])
    return bool(out.max() < _LOUDER * _RINGING * np.abs(y).max() and out[-len(x) // 4 :].max() < 0.5 * out.max())
