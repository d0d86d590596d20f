"""Architectures, and weights to start training from (Burrows 1996, sections 4.3 and 4.4)."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from voxtract.arrays import Floats, doubles
from voxtract.checks import check_choice
from voxtract.dsp.least_squares import minimise
from voxtract.errors import UsageError
from voxtract.tract.linear import Linear
from voxtract.tract.model import REST, Layout, Memory, TractModel, regressors, signals
from voxtract.tract.neural import rtrl

ARCHITECTURES = ("fnn", "output-feedback", "rnn1", "rnn2", "rnn3")
LINEAR_LIMIT = 0.2  # D2: so large a hidden output is still nearly linear
_TINY = 1e-7  # at this scale tanh is linear to rounding error


def network(architecture: str, hidden: int, *, poles: int = 10, inputs: int = 2, bias: bool = False) -> TractModel:
    """With weights of zero. RNN2 and RNN3 read no past outputs."""
    if architecture not in ARCHITECTURES or hidden < 1:
        raise UsageError(f"a network is one of {', '.join(ARCHITECTURES)}, with a hidden unit or more")
    delays = {"rnn1": 1, "rnn2": 1, "rnn3": 2}.get(architecture, 0)
    layout = Layout(0 if architecture in ("rnn2", "rnn3") else poles, inputs, hidden, delays, int(bias))
    return TractModel(layout, np.zeros(layout.size), architecture not in ("fnn", "rnn1"))


def matrices(net: TractModel) -> tuple[Floats, Floats, Floats]:
    """Copies of U, V and W."""
    return net.layout.shape(False).split(net.weights.copy())


def with_matrices(net: TractModel, u: Floats, v: Floats, w: Floats) -> TractModel:
    return replace(net, weights=np.concatenate([u.ravel(), v.ravel(), w.ravel()]))


def hidden_outputs(net: TractModel, x: ArrayLike, y: ArrayLike, memory: Memory = REST) -> Floats:
    """(samples, units), while the network predicts `y`."""
    rows = regressors(net.layout, x, y, memory)
    return rtrl.run(net.layout.shape(net.output_error), net.weights, rows, memory.past(net))[1]


def in_linear_region(net: TractModel, x: ArrayLike, y: ArrayLike, limit: float, memory: Memory = REST) -> TractModel:
    """The same linearised network, scaled so that its hidden outputs reach `limit` (equation 4.13)."""
    u, v, w = matrices(net)
    peaks = np.abs(hidden_outputs(with_matrices(net, u / _TINY, v * _TINY, w), x, y, memory)).max(0) / _TINY
    # Units that feed each other must share a scale, and a nearly inactive unit must not be scaled up to match.
    scale = limit / np.maximum(peaks, peaks.max() * (1 if net.layout.delays == 1 else 1e-3) + 1e-200)
    return with_matrices(net, u / scale, v * scale[:, None], w)


def with_signs_of(other: TractModel, net: TractModel) -> TractModel:
    """The same FNN or RNN3, since tanh is odd, with output weights of the `other`'s signs (section 4.5.2)."""
    u, v, w = matrices(net)
    flips = np.where(u * matrices(other)[0] < 0, -1.0, 1.0)
    return with_matrices(net, u * flips, v * flips.T, w)


def at_random(net: TractModel, rng: np.random.Generator, spread: float = 0.1) -> TractModel:
    u, v, w = matrices(replace(net, weights=rng.uniform(-spread, spread, len(net.weights))))
    return with_matrices(net, u, v, _stable_feedback(rng, len(w), spread) if net.layout.delays == 1 else w)


def by_nguyen_widrow(net: TractModel, x: ArrayLike, y: ArrayLike, rng: np.random.Generator) -> TractModel:
    """Each unit is linear over its own part of the inputs' range (Nguyen and Widrow 1990)."""
    (u, v, w), count = matrices(at_random(net, rng, 0.5)), net.layout.poles + net.layout.inputs
    size, ranges = 0.7 * len(v) ** (1 / count), np.abs(regressors(net.layout, x, y)).max(0) + 1e-200
    v[:, :count] *= size / np.linalg.norm(v[:, :count], axis=1, keepdims=True)
    v[:, count:] *= 2 * size
    return with_matrices(net, u, v / ranges, w)


def by_factorisation(
    net: TractModel, x: ArrayLike, y: ArrayLike, method: str, limit: float = LINEAR_LIMIT
) -> TractModel:
    """V from the "svd" or "qr" of the regressors, cut to the number of units, and U by least squares (4.20 to 4.27)."""
    rows, (_, v, w) = regressors(net.layout, x, y), matrices(net)
    check_choice("the factorisation", method, ("svd", "qr"))
    basis = np.linalg.svd(rows.T, full_matrices=False)[0] if method == "svd" else np.linalg.qr(rows.T)[0]
    v[: len(basis)] = basis.T[: len(v)]
    return in_linear_region(with_matrices(net, np.linalg.lstsq(rows @ v.T, doubles(y))[0], v, w), x, y, limit)


def by_arx_qr(
    net: TractModel, arx: Linear, x: ArrayLike, y: ArrayLike, limit: float = LINEAR_LIMIT, memory: Memory = REST
) -> TractModel:
    """One unit is the ARX model, and the others look where it does not (equation 4.28). W is kept."""
    _, v, w = matrices(net)
    theta, u = np.append(arx.weights, np.zeros(net.layout.bias)), np.zeros(len(v))
    mirror = theta.copy()  # Householder's vector, which gives Q of a single column
    mirror[0] += np.copysign(np.linalg.norm(theta), theta[0]) + 1e-150
    v[: len(theta)] = (np.eye(len(theta)) - 2 * np.outer(mirror, mirror) / np.sum(mirror**2))[: len(v)]
    u[0] = np.sum(v[0] * theta)
    return in_linear_region(with_matrices(net, u, v, w), x, y, limit, memory)


def by_partial_fractions(arx: Linear, x: ArrayLike, limit: float = 0.13, memory: Memory = REST) -> TractModel:
    """RNN3, with a unit for each formant from the lowest up (equations 4.49 to 4.51)."""
    numerators, denominators = arx.parallel()
    net = network("rnn3", len(numerators))
    net = with_matrices(
        net, np.ones(len(numerators)), np.nan_to_num(numerators, posinf=0, neginf=0), -denominators[:, 1:]
    )
    return in_linear_region(net, x, np.zeros(np.shape(x)), limit, memory)


def by_state_space(
    net: TractModel, x: ArrayLike, y: ArrayLike, rng: np.random.Generator, limit: float = LINEAR_LIMIT
) -> TractModel:
    """RNN1 or RNN2 from a linear state-space model that is fitted by prediction error (equations 4.30 to 4.40)."""
    (x, y), (u, v, w) = signals(x, y), matrices(at_random(net, rng, 0.5))
    shape, rows, past = net.layout.shape(False), regressors(net.layout, x, y) * _TINY, REST.past(net)

    def errors(weights: Floats) -> Floats:
        if np.abs(np.linalg.eigvals(shape.split(weights)[2])).max() >= 1:
            return np.full(1, np.inf)
        return y - rtrl.run(shape, weights, rows, past)[0][:, 0] / _TINY

    start = with_matrices(net, u, v, _stable_feedback(rng, len(w), 0.9)).weights
    weights = minimise(errors, lambda weights: rtrl.jacobian(shape, weights, rows, past)[:, 0] / _TINY, start, 50)
    return in_linear_region(replace(net, weights=weights), x, y, limit)


def _stable_feedback(rng: np.random.Generator, size: int, radius: float) -> Floats:
    w = rng.normal(size=(size, size))
    return w * min(radius, 0.95) / np.abs(np.linalg.eigvals(w)).max()
