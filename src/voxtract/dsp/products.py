"""A matrix product on the calling thread. `@` would start threads of its own, which then compete with ours."""

import numpy as np

from voxtract.arrays import Floats, singles
from voxtract.kernel import kernel


def product(a: Floats, b: Floats) -> Floats:
    """a @ b, in single precision."""
    return _product(singles(a), singles(b))


@kernel
def _product(a: Floats, b: Floats) -> Floats:
    out, whole = np.zeros((len(a), b.shape[1]), np.float32), len(b) // 4 * 4
    for k in range(len(a)):
        for i in range(0, whole, 4):  # four rows for each pass over the result
            p, q, r, s = a[k, i], a[k, i + 1], a[k, i + 2], a[k, i + 3]
            for j in range(b.shape[1]):
                out[k, j] += p * b[i, j] + q * b[i + 1, j] + r * b[i + 2, j] + s * b[i + 3, j]
        for i in range(whole, len(b)):
            for j in range(b.shape[1]):
                out[k, j] += a[k, i] * b[i, j]
    return out
