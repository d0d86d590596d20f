"""Which errors count, and how much: a window in time and a pre-filter in frequency (Burrows 1996, section 3.3.3)."""

from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats
from voxtract.dsp.recursion import filtered
from voxtract.tract.linear import widened

_ONE = np.ones(1)


class Criterion(NamedTuple):
    window: Floats | None = None  # multiplies each error
    numerator: Floats = _ONE
    denominator: Floats = _ONE

    def __call__(self, errors: Floats) -> Floats:
        """Time is the first axis."""
        if len(self.numerator) + len(self.denominator) > 2:
            errors = filtered(self.numerator, self.denominator, errors)
        return errors if self.window is None else (errors.T * self.window).T

    def followed_by(self, numerator: Floats, denominator: Floats = _ONE) -> "Criterion":
        return Criterion(
            self.window, np.convolve(self.numerator, numerator), np.convolve(self.denominator, denominator)
        )

    def emphasised(self, factor: float) -> "Criterion":
        return self.followed_by(np.array((1, -factor))) if factor else self

    def perceptual(self, a: Floats, factor: float) -> "Criterion":
        """A(q) / A(q / factor), which lets errors hide under the formants (equation 3.74)."""
        return self.followed_by(a, widened(a, factor))


PLAIN = Criterion()
