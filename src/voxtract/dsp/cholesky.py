"""Small symmetric systems, for use inside kernels. Loops compile ten times faster than `numpy.linalg`."""

import math

from voxtract.arrays import Floats
from voxtract.kernel import kernel


@kernel
def factorise(matrix: Floats) -> bool:
    """Overwrite the lower triangle with L, where L L' is the matrix; false if it is not positive definite."""
    for j in range(len(matrix)):
        inverse = 0.0
        for i in range(j, len(matrix)):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            if i == j:
                if not rest > 0:
                    return False
                inverse = 1 / math.sqrt(rest)
            matrix[i, j] = rest * inverse
    return True


@kernel
def solve_lower(factor: Floats, vector: Floats) -> None:
    """Overwrite `vector` with inv(L) vector, using as much of L as the vector is long."""
    for i in range(len(vector)):
        rest = vector[i]
        for k in range(i):
            rest -= factor[i, k] * vector[k]
        vector[i] = rest / factor[i, i]


@kernel
def solve_upper(factor: Floats, vector: Floats) -> None:
    """Overwrite `vector` with inv(L') vector."""
    for i in range(len(vector) - 1, -1, -1):
        vector[i] /= factor[i, i]
        for k in range(i):
            vector[k] -= factor[i, k] * vector[i]
