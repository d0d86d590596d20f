"""What the feedback does to a classifier's decisions (Burrows 1996, sections 5.2 to 5.8).

All of it is for a network with one output. `voxtract.views.decisions` draws it.
"""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voxtract.arrays import Bools, Floats, Ints
from voxtract.classifiers.recurrent import Recurrent

SATURATED = 0.95  # a hidden output beyond this


class Regions(NamedTuple):
    context_sensitive: Bools  # the decision depends on which class came before
    trajectory_sensitive: Bools  # (points, 2): it also moves the boundary from the limit of class 0, of class 1


class Comparison(NamedTuple):
    """Shares are percentages of the frames (table 5.3)."""

    delayed: float  # n_d: wrong only with the feedback
    smoothed: float  # n_s: right only with it
    correct: float
    correct_without_feedback: float
    error: float  # the mean square, against the targets
    error_without_feedback: float


def extracted(net: Recurrent) -> Recurrent:
    """The feed-forward network with the same U and V, whose boundary is the static one."""
    return replace(net, w=0 * net.w)


def responses(net: Recurrent, points: ArrayLike, state: Floats) -> tuple[Floats, Floats]:
    """The output and the hidden outputs at each point, were `state` the hidden outputs before. The boundary is at 0."""
    hidden = np.tanh(net.rows(points) @ net.v.T + net.w @ state)
    return hidden @ net.u[0], hidden


def class_limits(net: Recurrent, features: ArrayLike) -> Floats:
    """(2, hidden): the pattern of saturation that goes with each decision, which sets the boundary's limit."""
    outputs, hidden = net.run(features)
    return np.array([np.sign(hidden[(outputs[:, 0] > 0) == side].sum(0)) for side in (False, True)])


def boundary_shifts(net: Recurrent, features: ArrayLike) -> Floats:
    """(frames, hidden): how far each unit's boundary stands from its static place along v, in the features' units.

    For one unit the limits are w / |v| each way.
    """
    before = np.vstack([np.zeros(len(net.w)), net.run(features)[1][:-1]])
    return -(before @ net.w.T) / np.linalg.norm(net.v[:, :-1] / net.spread, axis=1)


def regions(net: Recurrent, points: ArrayLike, limits: Floats) -> Regions:
    outputs, hidden = zip(*(responses(net, points, state) for state in limits), strict=True)
    sensitive = (outputs[0] > 0) != (outputs[1] > 0)
    moved = [(own * state < SATURATED).any(1) for own, state in zip(hidden, limits, strict=True)]
    return Regions(sensitive, sensitive[:, None] & np.transpose(moved))


def saturation(net: Recurrent, features: ArrayLike) -> Floats:
    """For each unit, the share of the frames in which it is saturated."""
    return (np.abs(net.run(features)[1]) > SATURATED).mean(0)


def scaled_hidden(net: Recurrent, features: ArrayLike) -> Floats:
    """Each unit's part in the decision (equation 5.4)."""
    return net.run(features)[1] * net.u[0] / np.abs(net.u[0]).sum()


def switching_delay(net: Recurrent, point: ArrayLike, state: Floats, most: int = 100) -> int | None:
    """How often `point` must be repeated before the decision of `state` changes; None if it never does."""
    decision = net.u[0] @ state > 0
    for count in range(1, most + 1):
        outputs, (state,) = responses(net, np.asarray(point)[None], state)
        if (outputs[0] > 0) != decision:
            return count
    return None


def compare(net: Recurrent, features: list[Floats], classes: list[Ints], targets: list[Floats]) -> Comparison:
    outputs = [np.concatenate([each.run(x)[0][:, 0] for x in features]) for each in (net, extracted(net))]
    full, static = ((each > 0) == np.concatenate(classes) for each in outputs)
    shares = (100 * float(each.mean()) for each in (~full & static, full & ~static, full, static))
    return Comparison(*shares, *(float(np.mean((each - np.concatenate(targets)[:, 0]) ** 2)) for each in outputs))


def shuffled_order(classes: ArrayLike, group: int) -> Ints:
    """The frames with each `group` of them reversed, within each stretch of one class."""
    edges = [0, *(np.flatnonzero(np.diff(np.asarray(classes, float))) + 1), len(np.asarray(classes))]
    groups = (
        range(first, min(first + group, stop)) for start, stop in pairwise(edges) for first in range(start, stop, group)
    )
    return np.array([frame for each in groups for frame in reversed(each)])


def shuffle_test(net: Recurrent, features: ArrayLike, classes: ArrayLike, group: int) -> tuple[Floats, Floats]:
    """Each frame's output in the true order and in the shuffled one. They agree where order does not matter."""
    order = shuffled_order(classes, group)
    return net.run(features)[0][:, 0], net.run(np.asarray(features)[order])[0][np.argsort(order), 0]
