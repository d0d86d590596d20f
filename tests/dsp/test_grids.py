import numpy as np
import pytest

from voxtract.dsp.clipping import clipped_share
from voxtract.dsp.conditioning import condition
from voxtract.dsp.grids import interpolate, local_means, long_runs


def test_a_frame_beside_a_gap_keeps_its_value():
    found = interpolate(np.array([1, 3, np.nan, 7]), np.array([-1, 0.5, 1 + 1e-12, 1.5, 3 - 1e-12, 9]))
    np.testing.assert_array_equal(found, [1, 2, 3, np.nan, 7, 7])


def test_long_runs():
    assert long_runs(np.array([1, 1, 1, 0, 1, 1, 0, 1], bool), 3).tolist() == [True] * 3 + [False] * 5


def test_local_means_skip_what_is_missing():
    found = local_means(np.array([0, 1, 2, 9.0]), np.array([2, np.nan, 4, 8]), np.array([1, 5, 9.0]), 1.5)
    np.testing.assert_array_equal(found, [3, np.nan, 8])


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100, 192000])
def test_conditioning_keeps_a_tone_in_time_and_drops_an_offset(rate):
    def tone(rate):
        return 0.2 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)

    np.testing.assert_allclose(condition(tone(rate) + 0.5, rate, 16000)[1600:-1600], tone(16000)[1600:-1600], atol=1e-3)
    assert not condition(np.full(rate, 0.3), rate, 16000).any()


@pytest.mark.parametrize("rate", [8000, 48000])
def test_clipping_is_measured_and_a_crest_is_not_clipping(rate):
    wave, times = np.sin(2 * np.pi * 110 * np.arange(rate) / rate), np.array([0.3, 0.6])
    np.testing.assert_allclose(clipped_share(wave.clip(-0.5, 0.5), rate, times), 2 / 3, atol=0.05)
    assert clipped_share(wave, rate, times).max() < 0.01
