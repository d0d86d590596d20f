import numpy as np
import pytest

from voxtract.source.pulses import Pulses, excitation

RATE = 16000


def train(period, return_quotient, offset=0.0, count=100):
    values = (period, 1, 0.6, 2 / 3, return_quotient)
    pulses = Pulses(offset + period * np.arange(1, count + 1), *(np.full(count, value) for value in values))
    return excitation(pulses, round(period * (count + 1) * RATE), RATE)


def test_rosenberg_is_the_thesis_pulse():
    flow, phase = train(0.01, 0).flow[64:160], (np.arange(64, 160) - 1 / 12) / 160 - 0.4
    expected = np.where(phase < 0.4, (1 - np.cos(np.pi * phase / 0.4)) / 2, np.cos(np.pi * (phase - 0.4) / 0.4))
    np.testing.assert_allclose(flow / flow.max(), expected, atol=1e-3)


@pytest.mark.parametrize("return_quotient", [0.005, 0.03, 0.1])
def test_lf_has_its_landmarks(return_quotient):
    derivative, flow = (values[:1920] for values in train(0.1, return_quotient, count=1))
    whole = train(0.1, return_quotient, count=1).flow
    assert flow.argmax() == pytest.approx(1600 * 0.8, abs=1)
    assert derivative[1600] == pytest.approx(-1, abs=0.03)
    assert derivative[1600 + round(1600 * return_quotient)] == pytest.approx(-np.exp(-1), abs=0.02)
    assert abs(whole[2239]) < 1e-4 * whole.max()


@pytest.mark.parametrize("return_quotient", [0, 0.02])
def test_a_fraction_of_a_sample_is_a_pure_delay(return_quotient):
    spectra = [
        np.fft.rfft(train(0.01, return_quotient, shift / RATE).derivative[1600:1760])[1:50] for shift in (0, 0.3)
    ]
    np.testing.assert_allclose(
        -np.angle(spectra[1] / spectra[0]) / (2 * np.pi * np.arange(1, 50) / 160), 0.3, atol=0.02
    )


@pytest.mark.parametrize(("return_quotient", "limit_db"), [(0, -50), (0.02, -65)])
def test_little_is_aliased(return_quotient, limit_db):
    power = np.abs(np.fft.rfft(train(1 / 333, return_quotient, count=400).derivative[1000:17000])) ** 2
    assert 10 * np.log10(1 - power[::333].sum() / power.sum()) < limit_db
