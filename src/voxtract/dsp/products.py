"""A matrix product on the calling thread. `@` would start threads of its own, which then compete with ours."""

import numpy as np

from voxtract.arrays import Floats, singles
from voxtract.kernel import kernel


def product(a: Floats, b: Floats) -> Floats:
    """a @ b, in single precision."""
    return _product(singles(a), singles(b))


@kernel
def _product(a: Floats, b: Floats) -> Floats:
    out = np.empty((len(a), b.shape[1]), np.float32)
    for k in range(len(a)):
        row_product(a[k], b, out[k])
    return out


@kernel
def row_product(row: Floats, b: Floats, out: Floats) -> None:
    """out = row @ b."""
    out[:], whole = 0, len(b) // 4 * 4
    for i in range(0, whole, 4):  # four rows for each pass over the result
        p, q, r, s = row[i], row[i + 1], row[i + 2], row[i + 3]
        for j in range(len(out)):
            out[j] += p * b[i, j] + q * b[i + 1, j] + r * b[i + 2, j] + s * b[i + 3, j]
    for i in range(whole, len(b)):
        for j in range(len(out)):
            out[j] += row[i] * b[i, j]
