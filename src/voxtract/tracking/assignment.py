"""Which pole is which formant."""

import numpy as np

from voxtract.arrays import Floats, Ints, doubles
from voxtract.kernel import kernel


def assign(frequency: Floats, bandwidth: Floats, expected: Floats, spread: Floats) -> Ints:
    """For each expected formant (frames, n), the column of its pole in that frame's rising row of poles, or -1.

    The order is kept, no pole serves twice, and a narrow pole is preferred to a wide one.
    """
    return _assign(*map(doubles, (frequency, bandwidth, expected, spread)))


@kernel
def _assign(frequency: Floats, bandwidth: Floats, expected: Floats, spread: Floats) -> Ints:
    poles, formants = frequency.shape[1], expected.shape[1]
    chosen, gains = np.full(expected.shape, -1), np.zeros((formants + 1, poles + 1))
    for k in range(len(frequency)):
        for n in range(formants):
            tolerance = 2.5 * spread[k, n] + 100 + 0.05 * expected[k, n]
            for p in range(poles):
                gain = 1 - abs(frequency[k, p] - expected[k, n]) / tolerance - abs(bandwidth[k, p]) / 2000
                best = max(gains[n, p + 1], gains[n + 1, p])
                gains[n + 1, p + 1] = gains[n, p] + gain if gains[n, p] + gain > best else best
        n, p = formants, poles
        while n > 0 and p > 0:
            if gains[n, p] == gains[n, p - 1]:
                p -= 1
            elif gains[n, p] == gains[n - 1, p]:
                n -= 1
            else:
                n, p = n - 1, p - 1
                chosen[k, n] = p
    return chosen
