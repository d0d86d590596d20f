import numpy as np

from voxtract.network.acoustic_model import frame_posteriors
from voxtract.network.weights import SHIPPED
from voxtract.simulator.speech import random_speech
from voxtract.source.whitening import whiten
from voxtract.tracking import variance_model
from voxtract.tracking.evidence import fitted_poles
from voxtract.tracking.numbering import number_peaks


def test_the_cues_say_which_formants_have_no_pole_and_are_zero_for_what_is_missing():
    samples = np.pad(random_speech(2, 1).samples, 4000).astype(np.float32)
    posteriors = frame_posteriors(samples, SHIPPED)
    numbering = number_peaks(posteriors.formant_peaks, posteriors.observed, SHIPPED.calibration.numbering)
    poles = fitted_poles(whiten(samples), posteriors, numbering)
    cues = variance_model.cues(variance_model.Evidence(posteriors, numbering, poles, np.zeros(1))).transpose(2, 0, 1)
    found = np.isfinite(poles.frequency)
    assert np.isfinite(cues).all() and 0.1 < found.mean() < 0.9
    np.testing.assert_array_equal(cues[16], found)
    offset = np.arcsinh((poles.frequency - numbering.frequency) / numbering.sd)
    np.testing.assert_allclose(cues[19], np.nan_to_num(offset), atol=1e-3)
