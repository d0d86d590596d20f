from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy import signal

import voxtract
from tests.speech import DATA, MAN, WOMAN, egg_of, inside, nearest, needs_recordings, sound, vowels

RATE, DELAY = 16000, 0.0009


@pytest.fixture(scope="module")
def talk():
    return vowels(MAN, "ɑiuɛoæ", 0.5)


def recorded_egg(talk, delay=DELAY, rate=RATE):
    length = len(talk.samples) * rate // RATE
    drift = 3 * np.sin(2 * np.pi * 2 * np.arange(length) / rate)
    return 0.1 * (
        egg_of(talk.closures - delay, length, rate) + drift + 0.004 * np.random.default_rng(0).standard_normal(length)
    )


def stereo(*channels):
    return voxtract.Sound(np.stack(channels, 1), RATE)


@pytest.mark.parametrize("egg_first", [False, True])
@pytest.mark.parametrize("speech_sign", [1, -1])
@pytest.mark.parametrize("egg_sign", [1, -1])
def test_layout_polarity_and_delay_are_found(talk, egg_first, speech_sign, egg_sign):
    channels = [speech_sign * sound(talk).samples, egg_sign * recorded_egg(talk)]
    result = voxtract.cycles(stereo(*channels[:: -1 if egg_first else 1]))
    (found,) = result.egg
    assert (found.source, set(result.channel)) == (("channel 1", {2}) if egg_first else ("channel 2", {1}))
    assert (found.speech_inverted, found.egg_inverted) == (speech_sign < 0, egg_sign < 0)
    assert found.drift_db == pytest.approx(8, abs=2)
    np.testing.assert_allclose([found.least_delay, found.most_delay], DELAY, atol=0.00015)
    assert len(result) == found.cycles_from_egg == len(talk.closures)
    np.testing.assert_allclose(result.time - result.delay, talk.closures - DELAY, atol=2e-5)


def test_openings_and_contact_quotients(talk):
    result = voxtract.cycles(sound(talk), egg=voxtract.Sound(recorded_egg(talk), RATE))
    middle = inside(talk, result.time)
    np.testing.assert_allclose(result.contact_quotient[middle], 0.45, atol=0.015)
    np.testing.assert_allclose((result.opening - result.time)[middle], 0.45 * result.period[middle], atol=0.00015)
    # A tanh passes a quarter of its range 0.55 of its width from its middle.
    expected = 0.45 + 0.55 * (0.00012 + 0.0005) / result.period[middle]
    np.testing.assert_allclose(result.contact_quotient_threshold[middle], expected, atol=0.02)


@pytest.mark.parametrize(
    ("name", "rate"), [("a.egg", 44100), ("a.lar", 6000), ("a_EGG.wav", 16000), ("a.egg.wav", 20000)]
)
def test_a_file_beside_the_speech_is_its_egg(talk, tmp_path, name, rate):
    soundfile.write(tmp_path / "a.wav", sound(talk).samples, RATE)
    soundfile.write(tmp_path / name, recorded_egg(talk, rate=rate), rate, format="WAV")
    result = voxtract.cycles(tmp_path)
    assert (set(result.file), result.egg[0].source, set(result.source)) == ({"a.wav"}, name, {"egg"})
    assert set(voxtract.cycles(tmp_path, egg="none").source) == {"speech"}


def test_a_changing_delay_is_followed(talk):
    delay = np.interp(talk.closures, (0, 3.6), (0.0005, 0.003))
    result = voxtract.cycles(stereo(sound(talk).samples, recorded_egg(talk, delay)))
    middle = inside(talk, talk.closures, 0.5)
    np.testing.assert_allclose(result.delay[middle], delay[middle], atol=0.0002)


def test_double_pulses_are_each_found():
    creaky = vowels(replace(MAN, creak=0.7), seed=3)
    closures = np.sort(np.r_[creaky.closures, creaky.closures[np.diff(creaky.closures, append=0) > 0.012] + 0.005])
    egg = egg_of(closures - DELAY, len(creaky.samples), RATE)
    result = voxtract.cycles(sound(creaky), egg=voxtract.Sound(egg, RATE))
    assert len(closures) > len(creaky.closures) + 10
    np.testing.assert_allclose(result.time - result.delay, closures - DELAY, atol=1e-4)


@pytest.mark.parametrize("kind", ["noise", "silence", "another speaker", "short"])
def test_a_useless_egg_is_said_to_be_so(talk, kind):
    egg = {
        "noise": np.random.default_rng(2).standard_normal(len(talk.samples)),
        "silence": 0 * talk.samples,
        "another speaker": recorded_egg(vowels(WOMAN, "ɑiuɛoæ", 0.5, seed=5)),
        "short": recorded_egg(talk)[:100],
    }[kind]
    result = voxtract.cycles(sound(talk), egg=voxtract.Sound(egg, RATE))
    assert "too poor to use" in str(result.egg[0])
    np.testing.assert_array_equal(result.time, voxtract.cycles(sound(talk)).time)


def test_speech_fills_in_where_an_electrode_slips(talk):
    egg = recorded_egg(talk)
    egg[24000:32000] = np.linspace(egg[24000], egg[32000], 8000)
    result = voxtract.cycles(stereo(sound(talk).samples, egg))
    assert set(result.source[(result.time > 1.55) & (result.time < 1.95)]) == {"speech"}
    assert np.abs(nearest(talk.closures, result.time)).max() < 0.001


@pytest.mark.parametrize("kind", ["quiet", "distant", "muffled", "rumbling", "another speaker"])
def test_a_second_microphone_is_no_egg(talk, kind):
    rng, first = np.random.default_rng(3), sound(talk).samples
    noise = rng.standard_normal(len(first)) * first.std()
    second = {
        "quiet": 0.01 * np.roll(first, 30),
        "distant": np.convolve(first, rng.standard_normal(3000) * np.exp(-np.arange(3000) / 500) / 16)[: len(first)]
        + 0.3 * noise,
        "muffled": signal.lfilter(*signal.butter(2, 300, fs=RATE), first) + 0.003 * noise,
        "rumbling": 0.05 * first + np.convolve(noise, np.hanning(500), "same") / 10 + 0.005 * noise,
        "another speaker": sound(vowels(WOMAN, "uoiɑɛæ", 0.5)).samples,
    }[kind]
    result = voxtract.pitch(stereo(first, second))
    assert (set(result.channel), result.egg) == ({1, 2}, ())


def test_an_egg_that_starts_late_or_ends_early_is_still_understood(talk):
    speech, egg = np.tile(sound(talk).samples, 13), np.tile(-recorded_egg(talk), 13)
    egg[: 2 * len(talk.samples)] = 0
    assert set(voxtract.formants(stereo(speech, egg)).channel) == {1}
    (found,) = voxtract.cycles(voxtract.Sound(speech, RATE), egg=voxtract.Sound(egg[: 42 * RATE], RATE), start=30).egg
    assert (found.egg_inverted, found.cycles_from_egg > 1000) == (True, True)


def test_each_speaker_gets_their_own_egg(talk):
    other, quiet = vowels(WOMAN, "uoiɑɛæ", 0.5), np.zeros(len(talk.samples))
    first, second = (np.r_[x, quiet] for x in (sound(talk).samples, recorded_egg(talk)))
    third, fourth = (np.r_[quiet, x] for x in (sound(other).samples, recorded_egg(other)))
    found = voxtract.cycles(stereo(first, fourth, third, second)).egg
    assert [(each.channel, each.source, each.cycles_from_egg > 300) for each in found] == [
        (1, "channel 4", True),
        (3, "channel 2", True),
    ]


def test_a_copy_of_the_egg_is_no_speech(talk):
    egg = recorded_egg(talk)
    assert set(voxtract.pitch(stereo(egg, sound(talk).samples, egg), egg=3).channel) == {2}


def test_formants_leave_out_the_egg_and_pitch_uses_it(talk):
    recording = stereo(recorded_egg(talk), sound(talk).samples)
    assert set(voxtract.formants(recording).channel) == {2}
    result = voxtract.pitch(recording)
    voiced = inside(talk, result.time)
    assert set(result.voicing) == {0, 1}
    np.testing.assert_allclose(result.f0[voiced], talk.f0(result.time)[voiced], rtol=0.015)


@pytest.mark.parametrize("job", [voxtract.formants, voxtract.pitch, voxtract.cycles])
def test_an_egg_alone_is_called_one(talk, job):
    egg = recorded_egg(talk)
    for recording, options in (
        (voxtract.Sound(egg, RATE), {}),
        (stereo(egg, egg), {}),
        (stereo(sound(talk).samples, egg), {"channel": 2}),
    ):
        with pytest.raises(voxtract.InputError, match="is an EGG, not speech"):
            job(recording, **options)
    assert len(job(voxtract.Sound(egg, RATE), egg="none")) > 100


def test_a_test_tone_or_rumble_is_no_egg():
    time, noise = np.arange(2 * RATE) / RATE, np.random.default_rng(0).standard_normal(2 * RATE)
    tone = voxtract.pitch(voxtract.Sound(signal.sawtooth(2 * np.pi * 125 * time), RATE))
    assert np.nanmedian(tone.f0) == pytest.approx(125, rel=0.01)
    assert np.isnan(voxtract.pitch(voxtract.Sound(noise.cumsum(), RATE)).f0).all()


@needs_recordings
def test_the_end_of_a_word_in_rumble_is_no_egg():
    clip = voxtract.read(DATA / "fieldwork" / "tsw" / "tsw-000-011.flac").cut(1, 2)
    assert len(voxtract.pitch(clip)) == 101


@needs_recordings
def test_every_real_egg_alone_is_called_one():
    folder = DATA / "egg"
    files = [path for pattern in ("*.egg", "*.lar", "*.egg.wav", "*_EGG.wav") for path in folder.rglob(pattern)]
    channels = [voxtract.Sound(voxtract.read(path).samples[:, 1], 44100) for path in folder.glob("stereo/*.flac")]
    assert (len(files), len(channels)) == (16, 24)
    for recording in (*files, *channels):
        with pytest.raises(voxtract.InputError, match="is an EGG, not speech"):
            voxtract.formants(recording)


@needs_recordings
def test_every_real_layout_is_understood():
    result = voxtract.cycles(DATA / "egg")
    assert len(result.parts) == len(result.egg) == 47
    for own in result.split():
        layout, (found,) = own.file[0].split("/")[0], own.egg
        assert own.channel[0] == (2 if layout == "praatdet" else 1)
        assert (found.cycles_from_egg == 0) == (layout == "stereo_weak")
        assert layout == "stereo_weak" or found.egg_inverted == (layout == "arctic")


@needs_recordings
def test_aplawd_marks_are_found():
    for path in sorted((DATA / "egg" / "aplawd").glob("*.wav")):
        result, truth = voxtract.cycles(path), np.loadtxt(path.with_suffix(".gci")) / 20000
        from_egg = (result.time - result.delay)[result.source == "egg"]
        assert np.mean(np.abs(nearest(truth, from_egg)) < 0.0005) >= 0.99
        assert len(result) <= len(truth) + 2
