import numpy as np

from voxtract.engine.weight_set import WeightSet
from voxtract.network.outputs import Peaks
from voxtract.tracking.rivals import rival_numbering

TRACKED = np.tile([700.0, 2150, 2900, 3900], (9, 1))


def rival(*offered):
    """Of a steady vowel. For each formant, the network offers these (frequency, mass)."""
    padded = np.array([[*own, *[(100, 0)] * (3 - len(own))] for own in offered], float)
    frequency, mass = (np.tile(each, (9, 1, 1)) for each in padded.transpose(2, 0, 1))
    costs = WeightSet().networks.calibration.numbering
    return rival_numbering(Peaks(frequency, 0 * frequency + 30, mass), np.ones((9, 4)), costs, TRACKED)[4]


def test_a_peak_that_was_passed_over_is_offered():
    found = rival([(705, 1)], [(2140, 0.7), (1050, 0.3)], [(2890, 1)], [(3900, 1)])
    np.testing.assert_array_equal(found, [np.nan, 1050, np.nan])


def test_a_formant_that_takes_the_next_tracks_peak_gets_that_tracks_value():
    found = rival([(705, 1)], [(2140, 1)], [(2890, 0.7), (3870, 0.3)], [(3880, 0.7), (4800, 0.3)])
    np.testing.assert_array_equal(found, [np.nan, np.nan, 3900])


def test_a_rival_never_puts_two_formants_on_one_peak():
    assert np.isnan(rival([(705, 1)], [(2140, 1)], [(2890, 0.6), (2130, 0.4)], [(3900, 1)])).all()


def test_a_clear_vowel_has_no_rival():
    assert np.isnan(rival([(705, 1)], [(2140, 1)], [(2890, 1)], [(3900, 1)])).all()
