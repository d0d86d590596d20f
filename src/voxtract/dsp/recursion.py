"""Filters with feedback, of any order. Importing `scipy.signal` for them would take over a second."""

import numpy as np

from voxtract.arrays import Floats, doubles
from voxtract.kernel import kernel


def filtered(numerator: Floats, denominator: Floats, signal: Floats) -> Floats:
    """Along the first axis, from rest. `denominator` starts with 1."""
    columns = doubles(signal).reshape(len(signal), -1)
    return _filtered(doubles(numerator), doubles(denominator), columns).reshape(signal.shape)


@kernel
def ring(feedback: Floats, y: Floats, start: int, stop: int) -> None:
    """y[n] += sum feedback[j] y[n-1-j], in place from `start`, which leaves room for the past.

    Four outputs are made at a time, and what they add to the later ones is then worked out with vectors.
    """
    order, out, reach = len(feedback), y[start:stop], (len(feedback) + 3) // 4 * 4
    f, pending, whole = np.zeros(reach + 4), np.zeros(len(out) + reach + 4), len(out) // 4 * 4
    for m in range(order):
        f[m] = feedback[m]
        for j in range(order - m):
            pending[j] += feedback[m + j] * y[start - 1 - m]
    for n in range(0, whole, 4):
        own, later = out[n:], pending[n:]
        a = own[0] + later[0] + 1e-200  # a decay into denormal numbers would be slow
        b = own[1] + later[1] + f[0] * a
        c = own[2] + later[2] + f[1] * a + f[0] * b
        d = own[3] + later[3] + f[2] * a + f[1] * b + f[0] * c
        own[0], own[1], own[2], own[3] = a, b, c, d
        for j in range(reach):
            later[j + 4] += f[j + 3] * a + f[j + 2] * b + f[j + 1] * c + f[j] * d
    for n in range(whole, len(out)):
        out[n] += pending[n]
        for j in range(3):
            pending[n + 1 + j] += f[j] * out[n]


@kernel
def is_stable(feedback: Floats) -> bool:
    """Whether all poles of 1 / (1 - sum feedback[j] z^-(j+1)) lie inside the unit circle (the step-down test)."""
    a = -feedback
    for m in range(len(a) - 1, -1, -1):
        k = a[m]
        if not abs(k) < 1:
            return False
        for i in range((m + 1) // 2):
            a[i], a[m - 1 - i] = (a[i] - k * a[m - 1 - i]) / (1 - k * k), (a[m - 1 - i] - k * a[i]) / (1 - k * k)
    return True


@kernel
def _filtered(b: Floats, a: Floats, x: Floats) -> Floats:
    y, total = np.empty(x.shape), np.empty(x.shape[1])  # a row of its own lets the sums be vectorised
    for n in range(len(x)):
        total[:] = 0
        for j in range(min(len(b), n + 1)):
            weight, past = b[j], x[n - j]
            for c in range(len(total)):
                total[c] += weight * past[c]
        for j in range(1, min(len(a), n + 1)):
            weight, past = a[j], y[n - j]
            for c in range(len(total)):
                total[c] -= weight * past[c]
        for c in range(len(total)):
            y[n, c] = total[c]
    return y
