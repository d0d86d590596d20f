import numpy as np
import pytest
from scipy import signal

from tests.speech import all_pole
from voxtract.dsp.prediction import predictors
from voxtract.dsp.roots import roots
from voxtract.tract import weighted
from voxtract.tract.poles import resonances, upper_half


@pytest.mark.parametrize("seed", range(5))
def test_fit_equals_weighted_least_squares(seed):
    rng = np.random.default_rng(seed)
    samples, weights, order, reach = rng.standard_normal(600), np.repeat(rng.random(40) < 0.7, 15) * 1.0, 8, 100
    rows = np.arange(200, 400)
    root = np.sqrt(weights[rows] * np.where(np.abs(rows - 300) < 50, 1, 0.5))
    past = np.stack([samples[rows - lag] for lag in range(1, order + 1)], 1)
    expected = np.linalg.lstsq(past * root[:, None], -samples[rows] * root)[0]
    fits = weighted.fit(samples, weights, np.array([300]), np.array([reach]), order)
    np.testing.assert_allclose(fits.polynomials[0, 1:], expected, atol=1e-7)


def test_leaving_out_closures_removes_the_pull_of_harmonics():
    truth, closures = [400, 1900, 3100, 4300, 5500, 6800], np.arange(0, 3000, 50)
    pulses = np.isin(np.arange(3000), closures) + 0.003 * np.random.default_rng(0).standard_normal(3000)
    samples = signal.lfilter([1], all_pole(truth, [70] * 6), pulses)
    weights = weighted.closure_weights(3000, closures, np.full(len(closures), 50.0), 0.1, 0.1)
    aware = weighted.fit(samples, weights, np.array([1600]), np.array([200]), 12).polynomials
    found, plain = (
        resonances(upper_half(roots(a)), 16000)[0][0] for a in (aware, predictors(samples, 160, 400, 12)[10:])
    )
    np.testing.assert_allclose(found, truth, atol=1)
    assert abs(plain[0] - truth[0]) > 20


def test_pole_spread_is_the_scatter_over_many_noises():
    samples = signal.lfilter([1], all_pole([1500, 5000], [200, 300]), np.random.default_rng(1).standard_normal(250_000))
    centres = np.arange(1000, 249_000, 800)
    fits = weighted.fit(samples, np.ones(len(samples)), centres, np.full(len(centres), 400), 4)
    poles = upper_half(roots(fits.polynomials))
    np.testing.assert_allclose(weighted.pole_spread(fits, poles).mean(0), np.angle(poles).std(0), rtol=0.2)


def test_silence_gives_no_fit():
    assert np.isnan(weighted.fit(np.zeros(900), np.ones(900), np.array([0, 450]), np.array([100, 100]), 6).error).all()
