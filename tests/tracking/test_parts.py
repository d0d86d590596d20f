import numpy as np
import pytest
from scipy import optimize

from voxtract.tracking.assignment import assign
from voxtract.tracking.tracker import LEAST_GAP, in_order


@pytest.mark.parametrize("seed", range(10))
def test_ordering_is_the_nearest_rising_row(seed):
    rng = np.random.default_rng(seed)
    frequency, variance, gaps = rng.uniform(900, 1400, 4), rng.uniform(1, 100, 4), LEAST_GAP * np.arange(4)
    expected = optimize.isotonic_regression(frequency - gaps, weights=1 / variance).x + gaps
    np.testing.assert_allclose(in_order(frequency[None], variance[None])[0], expected)


def test_assignment_skips_spurious_poles_and_uses_none_twice():
    frequency, bandwidth = np.array([[250, 520, 1480, 1560, 2600, np.nan]]), np.array([[300, 60, 900, 80, 100, np.nan]])
    expected = np.array([[500, 1500, 2560, 2700]])
    assert assign(frequency, bandwidth, expected, np.full((1, 4), 30)).tolist() == [[1, 3, 4, -1]]
