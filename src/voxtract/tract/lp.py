"""Linear prediction: an all-pole model from the output alone (Burrows 1996, sections 2.3 and 2.4.3)."""

import numpy as np
from numpy.typing import ArrayLike

from voxtract.arrays import Floats
from voxtract.dsp.prediction import levinson, pre_emphasise
from voxtract.errors import UsageError
from voxtract.tract.linear import Linear
from voxtract.tract.model import Layout, Memory, regressors, signals

METHODS = ("autocorrelation", "covariance", "burg", "robust")
_HUBER, _ROBUST_ITERATIONS = 1.5, 12  # errors over so many sd count only linearly (Lee 1988)


def fit_lp(
    y: ArrayLike,
    order: int,
    *,
    method: str = METHODS[0],
    emphasis: float = 0,
    weights: ArrayLike | None = None,
    memory: Memory | None = None,
) -> Linear:
    """The model, whose gain `b` gives the frame's power from an input of unit power (equation 2.4).

    Args:
        method: "autocorrelation" (in a Hamming window), "covariance", "burg" or "robust".
        emphasis: Model y(t) - emphasis y(t-1).
        weights: For "covariance" and "robust", how much each sample's error counts; see `closed_phase`.
        memory: The samples before `y`. Without it, those two methods predict only after the first `order`.
    """
    if method not in METHODS or (weights is not None and method in ("autocorrelation", "burg")):
        raise UsageError(f"method must be one of {', '.join(METHODS)}, and only covariance and robust take weights")
    y, counted = signals(y, np.ones(np.shape(y)) if weights is None else weights)
    if memory is None:
        counted = counted * (np.arange(len(y)) >= order + bool(emphasis))
    past = Memory.of() if memory is None else memory
    both = pre_emphasise(np.concatenate([past.outputs, y]), emphasis)
    y = both[-len(y) :]
    rows = regressors(Layout(order, 0), y, y, past._replace(outputs=both[: -len(y)]))
    if method == "autocorrelation":
        feedback = _by_autocorrelation(y * np.hamming(len(y)), order)
    elif method == "burg":
        feedback = _by_burg(y, order)
    else:
        feedback = _by_covariance(rows, y, counted, _ROBUST_ITERATIONS * (method == "robust"))
    power = np.sum(counted * (y - (rows * feedback).sum(1)) ** 2) / max(counted.sum(), 1e-300)
    return Linear(Layout(order, 1), np.append(feedback, np.sqrt(power)))


def closed_phase(length: int, closures: ArrayLike, share: float = 0.4) -> Floats:
    """Weights of 1 for that `share` of each period which follows a closure, and 0 elsewhere. Closures are samples."""
    marks, times = np.asarray(closures, float), np.arange(length)
    if len(marks) < 2:
        raise UsageError("closed-phase analysis needs two closures or more")
    cycle = np.maximum(np.searchsorted(marks, times) - 1, 0)
    since, period = times - marks[cycle], np.diff(marks)[np.minimum(cycle, len(marks) - 2)]
    return ((since > 1) & (since <= share * period)) * 1.0


def _by_autocorrelation(windowed: Floats, order: int) -> Floats:
    lags, a = np.correlate(np.pad(windowed, (0, order)), windowed), np.zeros(order + 1)
    levinson(lags, a)
    return -np.nan_to_num(a[1:])


def _by_burg(y: Floats, order: int) -> Floats:
    forward, backward, a = y, y, np.ones(1)
    for _ in range(order):
        forward, backward = forward[1:], backward[:-1]
        reflection = -2 * np.sum(forward * backward) / (np.sum(forward**2 + backward**2) + 1e-300)
        forward, backward = forward + reflection * backward, backward + reflection * forward
        a = np.append(a, 0) + reflection * np.append(a, 0)[::-1]
    return -a[1:]


def _by_covariance(rows: Floats, y: Floats, counted: Floats, reweightings: int) -> Floats:
    scale = np.sqrt(counted)
    for _ in range(reweightings + 1):
        feedback = np.linalg.lstsq(rows * scale[:, None], y * scale)[0]
        error = np.abs(y - (rows * feedback).sum(1)) + 1e-300
        if reweightings and counted.any():
            scale = np.sqrt(counted * np.minimum(_HUBER * 1.483 * np.median(error[counted > 0]) / error, 1))
    return feedback
