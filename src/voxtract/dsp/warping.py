"""Dynamic time warping."""

import numpy as np

from voxtract.arrays import Floats, doubles
from voxtract.kernel import kernel

_BEND_COST = 0.3  # of the mean distance, for each step that is not diagonal


def warping_path(first: Floats, second: Floats) -> Floats:
    """For each row of `first`, the first row of `second` that it matches. The ends match each other."""
    return _path(doubles(first), doubles(second))


@kernel
def _path(a: Floats, b: Floats) -> Floats:
    cost, total = np.zeros((len(a), len(b))), 0.0
    for i in range(len(a)):
        for j in range(len(b)):
            for c in range(a.shape[1]):
                cost[i, j] += (a[i, c] - b[j, c]) ** 2
            cost[i, j] = np.sqrt(cost[i, j])
            total += cost[i, j]
    bend, steps = _BEND_COST * total / cost.size, np.zeros(cost.shape, np.int8)
    for i in range(len(a)):
        for j in range(len(b)):
            best = cost[i - 1, j - 1] + cost[i, j] if i and j else np.inf if i or j else 0.0
            if i and cost[i - 1, j] + bend < best:
                best, steps[i, j] = cost[i - 1, j] + bend, 1
            if j and cost[i, j - 1] + bend < best:
                best, steps[i, j] = cost[i, j - 1] + bend, 2
            cost[i, j] += best
    matched, i, j = np.zeros(len(a)), len(a) - 1, len(b) - 1
    while i >= 0 and j >= 0:
        matched[i] = j
        i, j = i - (steps[i, j] != 2), j - (steps[i, j] != 1)
    return matched
