import numpy as np
import pytest
from scipy import linalg, signal

from tests.speech import all_pole
from voxtract.dsp.filters import gaussian, highpass
from voxtract.dsp.frames import frames, power_spectra
from voxtract.dsp.matching import best_lags
from voxtract.dsp.prediction import correlate, predictors, residual
from voxtract.dsp.products import product
from voxtract.dsp.resonators import antiresonate, resonate
from voxtract.dsp.roots import roots

NOISE = np.random.default_rng(0).standard_normal(2000)


@pytest.mark.parametrize("degree", [2, 7, 16, 18])
def test_roots_equal_numpys(degree):
    rng = np.random.default_rng(degree)
    polynomials = np.c_[np.ones(200), rng.normal(0, 0.5, (200, degree))]
    for found, polynomial in zip(roots(polynomials), polynomials, strict=True):
        assert np.abs(found[:, None] - np.roots(polynomial)).min(0).max() < 1e-8


def test_a_missing_polynomial_spoils_no_other():
    found = roots(np.array([[1, 0, -4], [1, np.nan, np.nan], [1, 0, 9]]))
    assert np.isnan(found[1]).all()
    np.testing.assert_allclose([np.sort(found[0].real), np.sort(found[2].imag)], [[-2, 2], [-3, 3]])


def test_predictors_solve_the_normal_equations():
    frame = NOISE[640 - 200 : 640 + 200] * signal.get_window("hann", 400)
    lags = np.correlate(frame, frame, "full")[399:410]
    expected = -linalg.solve_toeplitz(lags[:-1], lags[1:])
    np.testing.assert_allclose(predictors(NOISE, 160, 400, 10, 0)[4, 1:], expected, atol=1e-6)


def test_silence_has_no_predictor():
    assert np.isnan(predictors(np.zeros(500), 160, 400, 4)[:, 1:]).all()


def test_the_residual_undoes_a_known_filter():
    a = all_pole([500, 1500], [80, 100])
    np.testing.assert_allclose(residual(signal.lfilter([1], a, NOISE), np.tile(a, (13, 1)), 160), NOISE, atol=1e-8)


def test_resonators_are_the_textbook_filter_and_zeros_undo_them():
    frequency, bandwidth = np.array([500.0, 1500]), np.array([80.0, 100])
    a, rung = all_pole(frequency, bandwidth), resonate(NOISE, 16000, frequency, bandwidth, 16)
    np.testing.assert_allclose(rung, signal.lfilter([a.sum()], a, NOISE), atol=1e-8)
    np.testing.assert_allclose(antiresonate(rung, 16000, frequency, bandwidth, 16), NOISE, atol=1e-7)


def test_spectra_equal_a_centred_stft():
    expected = np.abs(signal.stft(NOISE, nperseg=512, noverlap=352, padded=False)[2].T * 256) ** 2
    np.testing.assert_allclose(power_spectra(frames(NOISE, 512, 160), 257), expected, rtol=1e-3, atol=1e-3)


def test_highpass_has_the_thesis_response_and_no_phase():
    impulse = np.r_[np.zeros(2048), 1, np.zeros(2047)]
    _, one_way = signal.freqz([1, -1], [1, -0.98], 2049, include_nyquist=True)
    np.testing.assert_allclose(np.fft.rfft(np.fft.ifftshift(highpass(impulse, 0.98))), np.abs(one_way) ** 2, atol=1e-9)


def test_gaussian_has_its_spread():
    taps = gaussian(np.r_[np.zeros(50), 1, np.zeros(50)], 5)
    assert taps.sum() == pytest.approx(1)
    assert np.sqrt(taps @ np.arange(-50, 51) ** 2) == pytest.approx(5, rel=0.02)


@pytest.mark.parametrize("period", [14.6, 57.25, 133.5, 390.9])
def test_lags_are_found_to_a_fiftieth_of_a_sample(period):
    wave = sum(np.cos(2 * np.pi * k * np.arange(3000) / period + k * k) / k for k in range(1, int(period / 4)))
    lag, correlation = best_lags(wave, np.array([1500.0]), np.array([1.02 * period]), np.array([2 * period]), 0.06)
    assert lag[0] == pytest.approx(period, abs=0.02)
    assert correlation[0] > 0.999


@pytest.mark.parametrize("seed", range(8))
def test_the_quick_products_are_numpys(seed):
    rng = np.random.default_rng(seed)
    rows, inner, columns = rng.integers(1, 40, 3)
    a, b, lags = rng.normal(size=(rows, inner)), rng.normal(size=(inner, columns)), np.empty(columns)
    np.testing.assert_allclose(product(a, b), a @ b, atol=1e-4)
    correlate(a[0], longer := rng.normal(size=inner + columns - 1), lags)
    np.testing.assert_allclose(lags, np.correlate(longer, a[0]), atol=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_power_spectra_are_those_of_a_plain_transform(seed):
    rng = np.random.default_rng(seed)
    samples, width, hop = rng.normal(size=rng.integers(1, 9000)), 2 * rng.integers(2, 200), rng.integers(1, 90)
    size, whole = width + 2 * rng.integers(50) * (seed % 2), np.pad(samples, width // 2)
    pieces = [whole[k : k + width] * np.hanning(width + 1)[:-1] for k in range(0, len(samples) + 1, hop)]
    expected = np.abs(np.fft.rfft(pieces, size)) ** 2
    found = power_spectra(frames(samples, width, hop), size // 2 + 1, size)
    np.testing.assert_allclose(found, expected, atol=1e-5 * expected.max())
