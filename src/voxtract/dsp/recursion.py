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

    The four newest outputs stay in registers, and the older ones are summed for four samples at once.
    """
    order = len(feedback)
    f = np.zeros(max(order, 4) + 3)
    f[:order] = feedback
    n = start
    while n + 4 <= stop:
        a, b, c, d = y[n] + 1e-200, y[n + 1], y[n + 2], y[n + 3]  # a decay into denormal numbers would be slow
        past = y[n - order : n]
        for j in range(order):
            value = past[order - 1 - j]
            a += f[j] * value
            b += f[j + 1] * value
            c += f[j + 2] * value
            d += f[j + 3] * value
        b += f[0] * a
        c += f[1] * a + f[0] * b
        y[n], y[n + 1], y[n + 2], y[n + 3] = a, b, c, d + f[2] * a + f[1] * b + f[0] * c
        n += 4
    for m in range(n, stop):
        for j in range(order):
            y[m] += f[j] * y[m - 1 - j]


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
