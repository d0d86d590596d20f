"""Logistic regression, for the few gains that turn cues into probabilities."""

import numpy as np
from scipy import optimize, special

from voxtract.arrays import Bools, Floats


def logistic(cues: Floats, answers: Floats | Bools, firmness: float = 0, start: Floats | None = None) -> Floats:
    """The likeliest gains, under a normal prior about `start` or zero, whose precision is `firmness`."""
    centre = np.zeros(cues.shape[1]) if start is None else start

    def surprise(gains: Floats) -> tuple[float, Floats]:
        odds, moved = cues @ gains, gains - centre
        value = (np.logaddexp(0, odds) - answers * odds).sum() + firmness * moved @ moved / 2
        return value, (special.expit(odds) - answers) @ cues + firmness * moved

    return optimize.minimize(surprise, centre, jac=True, method="L-BFGS-B").x
