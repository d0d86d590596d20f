import numpy as np
import pytest

from voxtract.dsp.kalman import Dynamics, Observations, smooth


def joint_posterior(phi, target, q, values, r):
    """All frames at once, as one Gaussian."""
    difference = np.eye(len(phi)) - np.diag(phi[1:], -1)
    drive, noise = np.r_[target[0], ((1 - phi) * target)[1:]], np.r_[q[0] / (1 - phi[0] ** 2), q[1:]]
    precision = np.where(np.isnan(values), 0, 1 / r)
    covariance = np.linalg.inv(difference.T @ (difference / noise[:, None]) + np.diag(precision.sum(1)))
    return covariance @ (difference.T @ (drive / noise) + (np.nan_to_num(values) * precision).sum(1)), np.diag(
        covariance
    )


@pytest.mark.parametrize("seed", range(8))
def test_smoother_equals_the_joint_posterior(seed):
    rng = np.random.default_rng(seed)
    shape = (rng.integers(1, 30), 2)
    dynamics = Dynamics(rng.uniform(0, 0.99, shape), rng.normal(0, 5, shape), rng.uniform(0.1, 3, shape))
    values = np.where(rng.random((*shape, 3)) < 0.4, np.nan, rng.normal(0, 5, (*shape, 3)))
    observations = Observations(values, rng.uniform(0.01, 9, values.shape))
    belief = smooth(dynamics, observations)
    for n in range(2):
        expected = joint_posterior(*(array[:, n] for array in (*dynamics, *observations)))
        np.testing.assert_allclose([belief.mean[:, n], belief.variance[:, n]], expected, rtol=1e-8, atol=1e-10)
