from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import soundfile
from scipy import signal

import voxtract
from benchmarks.stimuli import a_weighted, band_levels, centre_of_gravity, cepstral_distance, harmonicity, vot_by_energy
from tests.resynthesis.test_edit import formants, held
from tests.resynthesis.test_vot import syllable
from tests.speech import DATA, MAN, WOMAN, needs_recordings, praat_f0, run, say, sound
from voxtract.dsp.scales import bark, from_bark
from voxtract.phones.resonances import NEUTRAL, VOWELS
from voxtract.simulator.gestures import Gesture
from voxtract.simulator.speech import simulate

pytestmark = pytest.mark.filterwarnings("ignore::voxtract.VoxtractWarning")


def sibilant(hiss):
    """From 0.1 to 0.28 s, before a vowel."""
    noise = Gesture(0.18, (240, 1700, 2650, 3600), frication=0.15, hiss=hiss)
    return sound(
        simulate([Gesture(0.1, NEUTRAL), noise, Gesture(0.2, VOWELS["i"], voice=1), Gesture(0.1, NEUTRAL)], MAN)
    )


def test_the_middle_of_a_morph_is_one_voice_with_one_set_of_formants():
    first, second = held(MAN, "ɑ"), held(WOMAN, "ɛ")
    start, middle, end = voxtract.continuum(first, second, vary="all", steps=3).sounds
    for made, own in ((start, first), (end, second)):
        assert np.corrcoef(made.samples, own.samples)[0, 1] > 0.999
    ends = [formants(each)[:3] for each in (first, second)]
    wanted = from_bark((bark(ends[0]) + bark(ends[1])) / 2)
    np.testing.assert_allclose(formants(middle)[:3], wanted, rtol=0.03)
    pitches = [praat_f0(each, 0.3, 0.5) for each in (first, middle, second)]
    np.testing.assert_allclose(pitches[1], np.sqrt(pitches[0] * pitches[2]), rtol=0.02)
    assert harmonicity(middle) > (harmonicity(first) + harmonicity(second)) / 2 - 2
    # A cross-fade would have its peaks at the two recordings' F2, and a valley between them.
    own, between, other = (
        band_levels(middle.samples, 16000, each + np.array((-90, 90)))[0]
        for each in (ends[0][1], wanted[1], ends[1][1])
    )
    assert between > max(own, other) + 3


def test_a_morph_joins_other_rates_lengths_and_channels():
    first = voxtract.Sound(np.stack([sound(say(MAN)).samples] * 2, 1), 16000)
    second = voxtract.edit(sound(say(WOMAN, rate=22050)), duration_scale=1.3)
    made = voxtract.continuum(first, second, vary="all", steps=3)
    np.testing.assert_allclose([each.duration for each in made.sounds], np.array((1, 1.15, 1.3)) * 1.35, atol=0.003)
    assert made.table.filter(step=3, measure="distance_from_b")["achieved"].item() < 0.3


def test_from_s_to_sh_one_peak_slides_down_and_the_vowel_stays():
    first = sibilant(6000)
    made = voxtract.continuum(first, sibilant(2900), vary="frication", steps=5)
    assert (np.diff([centre_of_gravity(each, 0.1, 0.28) for each in made.sounds]) < -200).all()
    levels = band_levels(made.sounds[2].cut(0.12, 0.26).samples, 16000, np.arange(2000, 7600, 400))
    assert 3600 <= 2200 + 400 * levels.argmax() <= 5400
    assert np.corrcoef(*(each.cut(0.33, 0.47).samples for each in (first, made.sounds[-1])))[0, 1] > 0.999
    assert not made.table.filter(measure="centre_of_gravity")["missed"].any()


def test_the_voice_alone_is_stepped():
    first = held(MAN, "ɛ")
    second = voxtract.edit(held(MAN, "ɛ", pitch=1.2), breathiness=0.9)
    steps = voxtract.continuum(first, second, vary="voice", steps=3).sounds
    tilts = [np.nanmedian(voxtract.features(each, start=0.3, end=0.5).h1_h2) for each in steps]
    assert (np.diff(tilts) > 1).all() and harmonicity(steps[-1]) < harmonicity(first) - 1
    np.testing.assert_allclose(praat_f0(steps[-1], 0.3, 0.5), praat_f0(first, 0.3, 0.5), rtol=0.01)


def test_the_tract_and_the_intensity_alone_are_stepped():
    first, other = held(MAN, "ɛ"), held(MAN, "ɛ", tract=0.85, pitch=1.3)
    second = voxtract.Sound(other.samples * np.linspace(0.6, 0, other.length), 16000)
    last = voxtract.continuum(first, second, vary="tract,intensity", steps=2).sounds[-1]
    np.testing.assert_allclose(formants(last), formants(second), rtol=0.03)
    for part in ((0.25, 0.35), (0.45, 0.55)):
        assert a_weighted(last.cut(*part)) == pytest.approx(a_weighted(second.cut(*part)), abs=1)
    np.testing.assert_allclose(praat_f0(last, 0.3, 0.5), praat_f0(first, 0.3, 0.5), rtol=0.01)


@pytest.mark.parametrize("vary", ["vot", "vot,pitch"])
def test_vot_is_stepped_with_the_pitch_at_the_onset_held_or_not(vary):
    first, second = syllable(0.01), syllable(0.07, replace(MAN, pitch=1.25 * MAN.pitch))
    made = voxtract.continuum(first, second, vary=vary, steps=4)
    lags = np.array([vot_by_energy(each) for each in made.sounds])
    lags += 0.01 - vot_by_energy(first)  # the measure reads a little late
    np.testing.assert_allclose(lags, made.table.filter(measure="vot")["target"], atol=0.003)
    assert lags[-1] == pytest.approx(0.07, abs=0.005)
    wanted = praat_f0(first, 0.25, 0.255) if vary == "vot" else praat_f0(second, 0.31, 0.315)
    assert praat_f0(made.sounds[-1], 0.31, 0.315) == pytest.approx(wanted, rel=0.02)


def test_only_the_selected_part_is_morphed(labelled):
    original = voxtract.read(labelled)
    last = voxtract.continuum(labelled, sound(say(MAN)), vary="all", select="IY", steps=2).sounds[-1]
    assert np.corrcoef(last.cut(0, 0.74).samples, original.cut(0, 0.74).samples)[0, 1] > 1 - 1e-6
    assert formants(last, 0.85, 0.9)[1] == pytest.approx(formants(sound(say(MAN)), 0.85, 0.9)[1], rel=0.03)


def test_a_difference_that_is_not_stepped_is_named(tmp_path):
    for name, made in (("d", syllable(0.01)), ("t", syllable(0.07)), ("s", sibilant(6000)), ("sh", sibilant(2900))):
        soundfile.write(tmp_path / f"{name}.wav", made.samples, 16000)
    for first, second, option in (("d", "t", "vot"), ("s", "sh", "frication")):
        call = "continuum", tmp_path / f"{first}.wav", tmp_path / f"{second}.wav", "--steps", 2, "-o", tmp_path / first
        assert f"add {option} to --vary" in " ".join(run(*call).stderr.split())
        assert f"add {option}" not in " ".join(run(*call, "--vary", option).stderr.split())
    assert "vot" in pl.read_csv(tmp_path / "d" / "continuum.csv")["measure"]


@pytest.mark.parametrize(("vary", "reason"), [("vot", "a stop"), ("frication", "no fricative")])
def test_what_the_recordings_lack_is_refused(vary, reason):
    with pytest.raises(voxtract.InputError, match=reason):
        voxtract.continuum(held(MAN, "ɑ"), held(MAN, "i"), vary=vary, start=0.3, end=0.5)


@needs_recordings
def test_real_words_and_speakers():
    deer, tier = (voxtract.read(DATA / "pairs" / f"{name}.wav") for name in ("deer", "tier"))
    made = voxtract.continuum(deer, tier, vary="vot", steps=4)
    assert not made.table["missed"].any()
    np.testing.assert_allclose([vot_by_energy(each) for each in made.sounds], np.linspace(0.012, 0.073, 4), atol=0.003)
    man, woman = (voxtract.read(DATA / "vowels" / name) for name in ("m07uw.flac", "w01iy.flac"))
    _, middle, last = voxtract.continuum(man, woman, vary="all", steps=3).sounds
    assert cepstral_distance(last, woman) < 0.3 * cepstral_distance(man, woman)
    assert harmonicity(middle) > (harmonicity(man) + harmonicity(woman)) / 2 - 2


@needs_recordings
def test_the_bursts_of_two_final_stops_become_one_and_a_breath_stays_between_its_ends():
    steps = voxtract.continuum(
        *(DATA / "vowels" / f"m07{each}.flac" for each in ("uw", "iy")), vary="all", steps=3
    ).sounds
    hiss = signal.sosfilt(signal.butter(6, 2000, "high", fs=16000, output="sos"), steps[1].samples)
    power = np.square(hiss[6400:7360]).reshape(-1, 16).mean(1)  # each millisecond from 0.4 s
    # The bursts are at 0.391 and 0.461 s.
    assert power[23:36].sum() > 0.8 * power.sum() and power[:20].sum() < 0.01 * power.sum()
    start, middle, end = (band_levels(each.cut(0.03, 0.08).samples, 16000, np.array((4000, 7000)))[0] for each in steps)
    assert min(start, end) - 2 < middle < max(start, end) + 2


def test_a_silent_recording_is_refused():
    with pytest.raises(voxtract.InputError, match="it is silent"):
        voxtract.continuum(held(MAN, "ɑ"), voxtract.Sound(np.zeros(8000), 16000), vary="all")


@needs_recordings
def test_a_breath_that_one_word_lacks_is_not_blended_with_the_other_words_vowel():
    first, second = (voxtract.read(DATA / "vowels" / f"{each}ae.flac") for each in ("g21", "b01"))
    middle = voxtract.continuum(first, second, vary="all", steps=3).sounds[1]
    assert harmonicity(middle) > (harmonicity(first) + harmonicity(second)) / 2 - 1
