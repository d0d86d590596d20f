"""Linear and nonlinear least squares. The products are kernels, as BLAS's threads would fight ours for the cores."""

from collections.abc import Callable

import numpy as np

from voxtract.arrays import Floats, doubles
from voxtract.dsp.cholesky import factorise, solve_lower, solve_upper
from voxtract.kernel import kernel

_TRIES = 8  # of ever shorter steps
_CONVERGED = 1e-4  # of the cost


def minimise(
    errors: Callable[[Floats], Floats],
    jacobian: Callable[[Floats], Floats],
    start: Floats,
    iterations: int,
    stiffness: Floats | float = 0.0,
    centre: Floats | None = None,
) -> Floats:
    """Lower |errors|^2 + sum stiffness (theta - centre)^2 by Gauss-Newton steps with Levenberg-Marquardt damping.

    `errors` is the target less the model's output, and `jacobian` that output's (errors, parameters) derivative.
    `centre` is `start` unless given. Burrows (1996), equations 3.57 to 3.66.
    """
    centre, stiffness = start if centre is None else centre, stiffness + np.zeros(len(start))
    theta, error, damping = start, errors(start), 1e-6
    cost = _cost(error, theta - centre, stiffness)
    for _ in range(iterations):
        hessian, slope = normal_equations(jacobian(theta), error)
        slope -= stiffness * (theta - centre)
        for _ in range(_TRIES):
            trial = theta + solve(hessian, stiffness + damping * hessian.diagonal(), slope)
            trial_error = errors(trial)
            if (trial_cost := _cost(trial_error, trial - centre, stiffness)) < cost:
                break
            damping *= 10
        else:
            break
        theta, error, cost, gain, damping = trial, trial_error, trial_cost, cost - trial_cost, damping / 5
        if gain < _CONVERGED * cost:
            break
    return theta


def normal_equations(matrix: Floats, target: Floats) -> tuple[Floats, Floats]:
    """M'M and M't."""
    return _normal_equations(doubles(matrix), doubles(target))


@kernel
def solve(matrix: Floats, ridge: Floats, vector: Floats) -> Floats:
    """inv(matrix + diag(ridge)) vector for a symmetric matrix; zeros if that is not positive definite."""
    factor, out = matrix.copy(), vector.copy()
    for i in range(len(out)):
        factor[i, i] += ridge[i] + 1e-300
    if not factorise(factor):
        return np.zeros(len(out))
    solve_lower(factor, out)
    solve_upper(factor, out)
    return out


@kernel
def _cost(error: Floats, movement: Floats, stiffness: Floats) -> float:
    total = 0.0
    for n in range(len(error)):
        total += error[n] * error[n]
    for n in range(len(movement)):
        total += stiffness[n] * movement[n] * movement[n]
    return total


@kernel
def _normal_equations(matrix: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Four rows at a time, over whole vectors' widths of the lower triangle."""
    count, size = matrix.shape
    product, slope, zeros = np.zeros((size, size)), np.zeros(size), np.zeros(size)
    for n in range(0, count, 4):
        a = matrix[n]
        b = matrix[n + 1] if n + 1 < count else zeros
        c = matrix[n + 2] if n + 2 < count else zeros
        d = matrix[n + 3] if n + 3 < count else zeros
        for i in range(size):
            p, q, r, s = a[i], b[i], c[i], d[i]
            for j in range(min((i // 16 + 1) * 16, size)):
                product[i, j] += p * a[j] + q * b[j] + r * c[j] + s * d[j]
    for n in range(count):
        for i in range(size):
            slope[i] += matrix[n, i] * target[n]
    for i in range(size):
        for j in range(i):
            product[j, i] = product[i, j]
    return product, slope
