import numpy as np
import pytest

import voxtract
from benchmarks.stimuli import vot_by_energy
from tests.speech import DATA, MAN, needs_recordings, praat_f0, run, sound, vowels
from voxtract.phones.resonances import NEUTRAL, VOWELS
from voxtract.simulator.gestures import Gesture
from voxtract.simulator.speech import simulate


def syllable(vot=0.01, pitch=MAN):
    """An alveolar stop that is released at 0.2 s, and a vowel of 0.25 s."""
    ridge = (240, 1700, 2650, 3600)
    closure = [Gesture(0.2 + vot, ridge), Gesture(-vot, ridge, voice_bar=0.1)] if vot < 0 else [Gesture(0.2, ridge)]
    breath = [Gesture(vot - 0.01, VOWELS["i"], aspiration=0.1, onset=0.002)] * (vot > 0.01)
    burst, vowel = Gesture(0.01, ridge, frication=0.3, onset=0.001), Gesture(0.25, VOWELS["i"], voice=1, onset=0.002)
    return sound(simulate([*closure, burst, *breath, vowel, Gesture(0.1, NEUTRAL)], pitch))


@pytest.mark.parametrize("own", [-0.08, 0.01, 0.07])
def test_any_vot_from_any_other_and_the_vowel_stays_as_it_was(own):
    original = syllable(own)
    targets = np.array((-0.1, -0.04, 0.02, 0.05, 0.09))
    steps = [voxtract.edit(original, vot=each) for each in targets]
    errors = [vot_by_energy(each) for each in steps] - targets
    # A simulated vowel may start with a pulse too weak to measure by its energy, which adds a cycle to each lag.
    assert np.abs(errors[:2]).max() < 0.003 and np.ptp(errors[2:]) < 0.001 and -0.003 < errors[2] < 0.008
    for each in steps:
        np.testing.assert_allclose(each.samples[-5400:], original.samples[-5400:], atol=1e-6)


@needs_recordings
@pytest.mark.parametrize("name", ["deer", "tier"])
def test_the_vot_of_real_words(name):
    original = voxtract.read(DATA / "pairs" / f"{name}.wav")
    for vot in (-0.08, 0.02, 0.04, 0.1):
        assert vot_by_energy(voxtract.edit(original, vot=vot)) == pytest.approx(vot, abs=0.003)


@needs_recordings
@pytest.mark.parametrize(("name", "start"), [("deer", 0.04), ("tier", 0.047)])
def test_a_word_that_is_trimmed_to_its_burst(name, start):
    original = voxtract.read(DATA / "pairs" / f"{name}.wav").cut(start)
    for vot in (-0.06, 0.04):
        assert vot_by_energy(voxtract.edit(original, vot=vot)) == pytest.approx(vot, abs=0.003)


def test_a_vot_goes_with_other_changes():
    original = syllable()
    made = voxtract.edit(original, vot=0.05, pitch_scale=1.3, duration_scale=1.5, tract_scale=0.9)
    assert vot_by_energy(made) == pytest.approx(0.05, abs=0.003)
    assert praat_f0(made, 0.53, 0.535)[0] == pytest.approx(1.3 * praat_f0(original, 0.33, 0.335)[0], rel=0.02)


def test_the_labels_follow_a_new_vot(labelled, tmp_path):
    assert run("edit", labelled, "--select", "B", "--vot", 0.06, "-o", tmp_path / "p.wav").exit_code == 0
    phones = voxtract.read_labels(tmp_path / "p.TextGrid").tiers[1]
    assert phones.starts[list(phones.labels).index("AE1")] == pytest.approx(0.38, abs=0.015)


def test_a_sound_without_a_stop_is_refused():
    with pytest.raises(voxtract.InputError, match="no stop is released"):
        voxtract.edit(sound(vowels(MAN, "ɑ")), vot=0.05, start=0.4)
    with pytest.raises(voxtract.UsageError, match="in seconds"):
        voxtract.edit(syllable(), vot=40)


def test_a_contour_gives_each_stop_its_own_vot():
    one = syllable()
    made = voxtract.edit(voxtract.Sound(np.tile(one.samples, 2), one.rate), vot="0.3:0.03,0.7:0.08")
    assert [vot_by_energy(each) for each in (made.cut(0, 0.5), made.cut(0.65))] == pytest.approx(
        (0.03, 0.08), abs=0.003
    )


@pytest.mark.parametrize("vot", [-0.08, 0.1])
def test_a_duration_includes_the_new_vot(vot):
    made = voxtract.edit(syllable(), vot=vot, duration=0.7)
    assert made.duration == pytest.approx(0.7, abs=3e-4) and vot_by_energy(made) == pytest.approx(vot, abs=0.004)
    steps = voxtract.continuum(syllable(), vot=vot, duration=0.7, steps=3).sounds
    np.testing.assert_allclose([each.duration for each in steps], (0.56, 0.63, 0.7), atol=3e-4)


def test_a_selected_stop_that_keeps_its_vot_is_named(labelled):
    with pytest.warns(voxtract.VoxtractWarning, match="in 1 of the intervals, which stay as they were: 0.57 s"):
        voxtract.edit(labelled, select="B,D", vot=0.06)


@needs_recordings
def test_a_selected_stop_before_the_shortest_vowel_is_changed():
    """The vowel of this "to" is no longer than a voiced release, and only the labels tell the two apart."""
    path, around = DATA / "sentences" / "3575-170457-0048.flac", {"start": 1.8, "end": 2}
    made = voxtract.edit(path, select="T", vot=0.1, **around)
    assert made.duration - voxtract.read(path).duration == pytest.approx(0.1 - 0.049, abs=0.008)
