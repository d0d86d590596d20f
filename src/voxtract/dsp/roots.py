"""Roots of many small polynomials."""

import cmath

import numpy as np

from voxtract.arrays import Complexes, Floats, doubles
from voxtract.kernel import kernel

_MOST_ITERATIONS = 60
_LAST_STEP = 1e-4  # convergence is cubic, so the error left is far smaller


def roots(polynomials: Floats) -> Complexes:
    """The roots of each row, a monic polynomial with its highest power first. A row of NaN gives NaN.

    Fastest where neighbouring rows are alike.
    """
    return _roots(doubles(polynomials))


def polynomials_of(zeros: Complexes) -> Floats:
    """The monic polynomial of each row of roots, which are real or in conjugate pairs."""
    out = np.zeros((zeros.shape[1] + 1, len(zeros)), complex)
    out[0] = 1
    for count, zero in enumerate(zeros.T, 1):
        out[1 : count + 1] -= zero * out[:count]
    return out.real.T


@kernel
def _roots(polynomials: Floats) -> Complexes:
    count, degree = polynomials.shape[0], polynomials.shape[1] - 1
    out = np.empty((count, degree), np.complex128)
    work = np.empty((8, degree))
    warm = False
    for k in range(count):
        usable = not np.isnan(polynomials[k, degree])
        for i in range(degree):
            # The slight turn lets a conjugate pair part into two real roots.
            start = out[k - 1, i] * (1 + 0.003j) if warm else 0.9 * cmath.exp(1j * (2 * np.pi * i + 1) / degree)
            work[0, i], work[1, i] = start.real, start.imag
        warm = usable and _aberth(polynomials[k], work)
        for i in range(degree):
            out[k, i] = complex(work[0, i], work[1, i]) if warm else complex(np.nan, np.nan)
    return out


@kernel
def _aberth(a: Floats, work: Floats) -> bool:
    """z -= p / (p' - p sum 1 / (z - other roots)) (Aberth 1973), on real and imaginary parts so that it vectorises."""
    x, y, pr, pi, dr, di, sr, si = work[0], work[1], work[2], work[3], work[4], work[5], work[6], work[7]
    degree = len(x)
    for _ in range(_MOST_ITERATIONS):
        for i in range(degree):
            pr[i], pi[i], dr[i], di[i], sr[i], si[i] = 1.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for j in range(degree):
            coefficient, other_x, other_y = a[j + 1], x[j], y[j]
            for i in range(degree):
                u, v, p, q, d, e = x[i], y[i], pr[i], pi[i], dr[i], di[i]
                dr[i], di[i] = d * u - e * v + p, d * v + e * u + q
                pr[i], pi[i] = p * u - q * v + coefficient, p * v + q * u
                inverse = 1 / ((u - other_x) ** 2 + (v - other_y) ** 2 + 1e-100)
                sr[i] += (u - other_x) * inverse
                si[i] -= (v - other_y) * inverse
        moved = 0.0
        for i in range(degree):
            u, v = dr[i] - pr[i] * sr[i] + pi[i] * si[i], di[i] - pr[i] * si[i] - pi[i] * sr[i]
            inverse = 1 / (u * u + v * v + 1e-300)
            x[i] -= (pr[i] * u + pi[i] * v) * inverse
            y[i] -= (pi[i] * u - pr[i] * v) * inverse
            moved += (pr[i] ** 2 + pi[i] ** 2) * inverse
        if moved < _LAST_STEP**2:
            return True
    return False
