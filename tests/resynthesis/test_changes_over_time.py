import numpy as np
import parselmouth
import pytest
from scipy.signal import find_peaks, lfilter

import voxtract
from benchmarks.stimuli import band_levels
from tests.resynthesis.test_edit import formants
from tests.speech import DATA, MAN, needs_recordings, praat_f0, run, sound, vowels
from voxtract.formats.contours import target_of
from voxtract.options.changes import CONTOURED
from voxtract.tract.lp import fit_lp


@pytest.fixture(scope="module")
def vowel():
    """Voiced from 0.3 to 1.3 s."""
    return sound(vowels(MAN, "ɛ", 1.0))


def level(audio, start, end):
    return 20 * np.log10(audio.cut(start, end).samples.std())


@pytest.mark.parametrize("name", [name for name in CONTOURED if name != "vot"])
def test_a_level_contour_does_what_its_number_does(vowel, name):
    values = {"pitch": 150, "f1": 500, "f2": 1600, "f3": 2600, "f4": 3700, "b1": 150, "b2": 200, "b3": 300, "b4": 400}
    value, short = values.get(name, 100 if name.endswith("shift") else 0.9), vowel.cut(0.25, 0.55)
    by_number, by_contour = (voxtract.edit(short, **{name: each}) for each in (value, f"0.1:{value},0.2:{value}"))
    np.testing.assert_allclose(by_contour.samples, by_number.samples, atol=1e-5)
    assert not np.array_equal(by_number.samples, short.samples)


def test_factors_follow_their_contours(vowel):
    made = voxtract.edit(vowel, pitch_semitones="0.4:0,1.2:8", tract_scale="0.4:1,1.2:0.8")
    rise = 12 * np.log2(praat_f0(made, 0.4, 1.195) / praat_f0(vowel, 0.4, 1.195))
    np.testing.assert_allclose(rise, np.arange(0, 8, 0.1), atol=0.25)
    for time, scale in ((0.6, 0.95), (1.0, 0.85)):
        old, new = (formants(each, time - 0.02, time + 0.02)[1:3] for each in (vowel, made))
        np.testing.assert_allclose(old / new, scale, rtol=0.02)


def test_praats_tiers_of_duration_and_intensity(vowel, tmp_path):
    for kind, values in (("Duration", (1, 2)), ("Intensity", (0, -12))):
        tier = parselmouth.praat.call(f"Create {kind}Tier", "t", 0, 2)
        for point in zip((0.4, 1.2), values, strict=True):
            parselmouth.praat.call(tier, "Add point", *point)
        tier.save(str(tmp_path / kind))
    assert voxtract.edit(vowel, duration_scale=tmp_path / "Duration").duration == pytest.approx(2.4, abs=1e-3)
    made = voxtract.edit(vowel, intensity=tmp_path / "Intensity")
    gains = [level(made, time - 0.02, time + 0.02) - level(vowel, time - 0.02, time + 0.02) for time in (0.6, 1.0)]
    np.testing.assert_allclose(gains, (-3, -9), atol=0.1)
    with pytest.raises(voxtract.UsageError, match="holds a Praat DurationTier"):
        voxtract.edit(vowel, intensity=tmp_path / "Duration")


@pytest.mark.parametrize(
    ("name", "text", "values"),
    [
        ("f1_scale", "time,F1 scale\n0,1.125\n1,1.250\n", (1.125, 1.25)),
        ("intensity", "Time (s);Intensity (dB)\r\n0;0\r\n0,5;\r\n1;−6,5\r\n", (0, -6.5)),
        ("creak", "time\tvalue\n0\t0\n1\t1\n", (0, 1)),
        ("b2", "time,F2,B2\n0,1500,80\n0.5,0,0\n1,1600,90\n", (80, 90)),
    ],
)
def test_a_table_of_any_change(tmp_path, name, text, values):
    (tmp_path / "a.csv").write_text(text)
    np.testing.assert_array_equal(target_of(name, tmp_path / "a.csv"), ((0, 1), values))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--creak 0:0,1:2", "values from 0 to 1"),
        ("--intensity 1:0,0:3", "rising times"),
        ("--pitch-scale 1,5", "TIME:VALUE"),
        ("--final-duration 0.3", "--final-rise"),
    ],
)
def test_a_wrong_contour_is_refused(labelled, tmp_path, options, reason):
    result = run("edit", labelled, "-o", tmp_path / "out.wav", *options.split())
    assert result.exit_code == 2 and reason in result.stderr


@pytest.mark.parametrize("semitones", [8, -4])
def test_a_final_rise_keeps_the_rest_of_the_tune(vowel, semitones):
    made = voxtract.edit(vowel, final_rise=semitones)
    np.testing.assert_allclose(praat_f0(made, 0.35, 1.0), praat_f0(vowel, 0.35, 1.0), rtol=0.005)
    ending = 12 * np.log2(praat_f0(made, 1.08, 1.275))
    assert np.polyfit(np.arange(20) / 100, ending, 1)[0] * 0.25 == pytest.approx(semitones, abs=0.5)


def test_a_bandwidth_is_widened_and_its_formant_stays(vowel):
    made, f2 = voxtract.edit(vowel, b2=300), formants(vowel)[1]
    edges = f2 + np.array((-500, -400, -65, 65))
    old, new = (band_levels(each.samples, 16000, edges) for each in (vowel, made))
    assert (new - old)[2] - (new - old)[0] < -5
    np.testing.assert_allclose(formants(made)[:3], formants(vowel)[:3], rtol=0.03)


def test_creak_has_slow_irregular_and_double_pulses(vowel):
    def pulses(creak):
        made = voxtract.edit(vowel, creak=creak)
        excitation = np.abs(lfilter(fit_lp(np.diff(made.cut(0.7, 0.9).samples), 18).a, 1, np.diff(made.samples)))
        places = find_peaks(excitation[6400:19200], distance=110, height=0.12 * excitation[6400:19200].max())[0]
        return np.log(np.diff(places)), np.log(excitation[6400:19200][places])

    (modal, _), (slight, _), (full, strengths) = map(pulses, (0, 0.3, 1))
    assert np.abs(np.diff(modal)).mean() < 0.02 and 0.03 < np.abs(np.diff(slight)).mean() < 0.1
    assert np.exp(modal).mean() / np.exp(full).mean() == pytest.approx(0.6, abs=0.04)
    assert abs(np.median(strengths[::2]) - np.median(strengths[1::2])) > 0.4
    assert np.median(voxtract.features(voxtract.edit(vowel, creak=1), start=0.4, end=1.2).creak) > 0.5


@pytest.mark.parametrize("contour", ["0:120,900:150", "12.1:120,12.5:150"])
def test_a_contour_in_milliseconds_or_of_another_recording_is_refused(vowel, contour):
    for make in (voxtract.edit, voxtract.continuum):
        with pytest.raises(voxtract.InputError, match="in seconds from the start"):
            make(vowel, pitch=contour)


def test_a_change_of_pitch_where_there_is_no_voice_says_so(vowel):
    with pytest.warns(voxtract.VoxtractWarning, match="no voice was found"):
        voxtract.edit(vowel, end=0.2, pitch_scale=1.5)


def test_a_continuum_steps_toward_a_contour_of_intensity(vowel):
    made = voxtract.continuum(vowel, intensity="0.4:0,1.2:-12", steps=3)
    gains = [
        [level(each, t - 0.02, t + 0.02) - level(vowel, t - 0.02, t + 0.02) for t in (0.6, 1)] for each in made.sounds
    ]
    np.testing.assert_allclose(gains, ((0, 0), (-1.5, -4.5), (-3, -9)), atol=0.1)
    assert not made.table["missed"].any()


def test_the_level_of_a_step_eases_in(vowel):
    made = voxtract.continuum(vowel, intensity=-12, start=0.6, end=1, steps=2)
    gain = 20 * np.log10(np.abs(made.sounds[1].samples / vowel.samples))
    np.testing.assert_allclose(gain[[9590, 10000, 10400, 12800]], (0, -6, -12, -12), atol=0.05)
    assert made.table.filter(step=2, measure="intensity").select("target", "missed").row(0) == (-12, False)


def test_a_continuum_steps_toward_one_bandwidth(vowel):
    edges = formants(vowel)[1] + np.array((-500, -400, -65, 65))
    sounds = (*voxtract.continuum(vowel, b2=300, steps=3).sounds, voxtract.edit(vowel, b2=300))
    start, middle, end, edited = (np.diff(band_levels(each.samples, 16000, edges)[::2])[0] for each in sounds)
    assert end == pytest.approx(edited, abs=0.1) and middle == pytest.approx((start + end) / 2, abs=1)
    assert end < start - 5


def test_a_point_at_which_two_formants_would_cross_is_refused(vowel):
    with pytest.raises(voxtract.InputError, match="F2 would lie above F3 there"):
        voxtract.continuum(vowel, f3=1400, at=0.8)


@needs_recordings
def test_a_final_rise_ends_with_the_vowel_and_not_in_the_voice_bar_after_it():
    path = DATA / "vowels" / "m07ah.flac"  # "hod", whose vowel ends at 0.37 s
    steps = voxtract.continuum(path, final_rise=7, steps=2)
    assert not steps.table["missed"].any()
    played = voxtract.synthesise(voxtract.analyse(path), final_rise=7)
    for made in (voxtract.edit(path, final_rise=7), steps.sounds[-1], played):
        tune = 12 * np.log2(praat_f0(made, 0.15, 0.345))
        assert np.polyfit(np.arange(len(tune)) / 100, tune, 1)[0] * 0.25 == pytest.approx(7, abs=0.5)
