from dataclasses import replace

import numpy as np
import parselmouth
import pytest
import soundfile

import voxtract
from benchmarks.stimuli import band_levels, tract_error
from tests.speech import DATA, MAN, WOMAN, egg_of, needs_recordings, praat_f0, run, save, sound, vowels
from voxtract.engine import blocks
from voxtract.options.sounds import OVERLAP_ADDS
from voxtract.phones.resonances import NEUTRAL, VOWELS
from voxtract.simulator.gestures import Gesture
from voxtract.simulator.speech import simulate

EVERYTHING = {"pitch_scale": 1.3, "f1_scale": 0.9, "breathiness": 0.5, "tract_scale": 1.05}


def held(voice, symbol, f1=1, f2=1, pitch=1, tract=1):
    shape = np.array(VOWELS[symbol]) * (f1, f2, 1, 1)
    gestures = [Gesture(0.2, shape), Gesture(0.4, shape, voice=1), Gesture(0.2, NEUTRAL, transition=0.002)]
    return sound(
        simulate(
            gestures,
            replace(voice, pitch=voice.pitch * pitch, formant_scale=tuple(np.divide(voice.formant_scale, tract))),
        )
    )


@pytest.fixture(scope="module")
def speech():
    """One vowel, since Praat's own pitch is some per cent off wherever F1 moves fast."""
    return vowels(WOMAN, "ɛ", 1.0)


def formants(audio, start=0.3, end=0.5):
    return np.median(voxtract.formants(audio, start=start, end=end).frequency, 0)


@pytest.mark.parametrize(
    ("option", "argument", "value"),
    [
        *((f"f{n}_scale", f"f{n}", value) for n in (1, 2) for value in (0.85, 1.15)),
        *(("pitch_scale", "pitch", value) for value in (0.6, 1.4)),
        ("tract_scale", "tract", 1.1),
    ],
)
def test_an_edited_vowel_is_the_vowel_spoken_anew(option, argument, value):
    errors = [
        formants(voxtract.edit(held(voice, symbol), **{option: value}))
        / formants(held(voice, symbol, **{argument: value}))
        - 1
        for voice in (MAN, WOMAN)
        for symbol in "ɑɛiʊ"
    ]
    assert np.median(np.abs(errors), 0).max() < 0.02


@pytest.mark.parametrize("scale", [0.85, 1.15])
def test_a_scaled_tract_has_the_spectrum_of_the_sound_played_at_another_rate(labelled, scale):
    original = voxtract.read(labelled)
    vowel = sound(vowels(MAN, "ɑiuɛ"))
    # Under 500 Hz, it is chance on which side of the octave's edge the one strong harmonic of these vowels falls.
    assert np.abs(tract_error(vowel, voxtract.edit(vowel, tract_scale=scale), scale)[1:]).max() < 1.5
    hiss = voxtract.edit(labelled, tract_scale=scale, select="S").cut(0.68, 0.74)
    assert np.abs(tract_error(original.cut(0.68, 0.74), hiss, scale)[2:]).max() < 1.5


def test_a_moved_formant_leaves_a_burst_and_the_top_of_the_spectrum_alone():
    burst = Gesture(0.01, VOWELS["u"], frication=0.5, onset=0.001)
    gestures = [Gesture(0.2, VOWELS["u"]), burst, Gesture(0.3, VOWELS["u"], voice=1), Gesture(0.2, NEUTRAL)]
    original = sound(simulate(gestures, MAN), noise=0)
    made = voxtract.edit(original, f2_scale=2)
    old, new = (each.cut(0.2, 0.208).samples for each in (original, made))
    assert (new - old).std() < 0.05 * old.std()
    old, new = (band_levels(each.cut(0.3, 0.45).samples, 16000, np.array((5000, 7000))) for each in (original, made))
    assert abs(new - old) < 4  # poles alone would add 12 dB


def test_targets_offsets_and_contours_of_formants():
    original = held(MAN, "ɛ")
    np.testing.assert_allclose(
        formants(voxtract.edit(original, f2=1500, f3_shift=200))[1:3], (1500, formants(original)[2] + 200), rtol=0.01
    )
    glide = voxtract.formants(voxtract.edit(original, f2=([0.2, 0.6], [1300, 2100]))).frequency[[30, 40, 50], 1]
    np.testing.assert_allclose(glide, (1500, 1700, 1900), rtol=0.015)


@pytest.mark.parametrize("settings", [{}, *({"method": "psola", "overlap_add": each} for each in OVERLAP_ADDS)])
@pytest.mark.parametrize("semitones", [-6, 5])
def test_praat_finds_the_pitch_asked_for(speech, settings, semitones):
    made = voxtract.edit(sound(speech), pitch_semitones=semitones, **settings)
    np.testing.assert_allclose(
        praat_f0(made, 0.35, 1.25) / praat_f0(sound(speech), 0.35, 1.25), 2 ** (semitones / 12), rtol=0.02
    )


def test_shapes_and_ranges_of_pitch(speech):
    def semitones(**options):
        return 12 * np.log2(praat_f0(voxtract.edit(sound(speech), **options), 0.34, 1.26))

    own = semitones()
    assert np.ptp(semitones(pitch="flat")) < 0.15 and np.abs(semitones(pitch=150) - 12 * np.log2(150)).max() < 0.1
    assert semitones(pitch_range=2).std() == pytest.approx(2 * own.std(), rel=0.05)
    for shape, steps in {"rising": (1, 1), "falling": (-1, -1), "rise-fall": (2, -2), "fall-rise": (-2, 2)}.items():
        np.testing.assert_allclose(np.diff(semitones(pitch=shape)[[0, 46, -1]]), 3.7 * np.array(steps), atol=0.6)


@pytest.mark.parametrize(
    "text",
    ["time,f0\n0.3,150\n0.8,\n1.3,250\n", "\ufeffMy contour\r\n\r\nTime (s);F0 (Hz)\r\n0,3;150,0\r\n1,3;250\r\n", None],
)
def test_a_contour_from_a_table_or_a_pitch_tier(speech, tmp_path, text):
    path = tmp_path / "contour"
    if text is None:
        tier = parselmouth.praat.call("Create PitchTier", "t", 0, 2)
        for point in ((0.3, 150), (1.3, 250)):
            parselmouth.praat.call(tier, "Add point", *point)
        tier.save_as_short_text_file(str(path))
    else:
        path.write_bytes(text.encode())
    np.testing.assert_allclose(
        praat_f0(voxtract.edit(sound(speech), pitch=path), 0.4, 1.195), np.arange(160, 240), rtol=0.01
    )


def test_breathiness_moves_the_voice_measures_both_ways(speech):
    tense, modal, breathy = (
        voxtract.features(voxtract.edit(sound(speech), breathiness=each), start=0.35, end=1.25)
        for each in (-0.8, 0, 0.8)
    )
    assert np.nanmedian(tense.h1_h2) + 2 < np.nanmedian(modal.h1_h2) < np.nanmedian(breathy.h1_h2) - 2
    assert np.nanmedian(breathy.cpp) < np.nanmedian(modal.cpp) - 2


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW"])
def test_what_is_not_changed_stays_the_recording(words, tmp_path, subtype):
    wave = sound(words).samples.astype(float) * 1.0000001 + 0.01
    soundfile.write(source := tmp_path / "a.wav", np.stack([wave, 0.7 * wave], 1), 16000, subtype)
    original = soundfile.read(source)[0]
    assert run("edit", source, "-o", tmp_path / "same.wav").exit_code == 0
    np.testing.assert_array_equal(soundfile.read(tmp_path / "same.wav")[0], original)
    options = [part for name, value in EVERYTHING.items() for part in (f"--{name.replace('_', '-')}", value)]
    assert (
        run(
            "edit", source, "-o", tmp_path / "b.wav", "--start", 0.4, "--end", 0.5, "--duration-scale", 2, *options
        ).exit_code
        == 0
    )
    made = soundfile.read(tmp_path / "b.wav")[0]
    assert soundfile.info(tmp_path / "b.wav").subtype == subtype and made.shape == (len(original) + 1600, 2)
    np.testing.assert_array_equal(made[: 380 * 16], original[: 380 * 16])
    np.testing.assert_array_equal(made[620 * 16 :], original[520 * 16 :])
    assert b"PEAK" not in (head := (tmp_path / "b.wav").read_bytes()[:200]) or head.split(b"PEAK")[1][8:12] == bytes(4)


def test_a_change_within_a_vowel_joins_without_a_click(speech):
    original = sound(speech)
    for scale in (0.7, 0.93, 1.2):
        made = voxtract.edit(original, pitch_scale=scale, start=0.6, end=0.9)
        periods = voxtract.cycles(made, start=0.5, end=1.0).period
        assert np.abs(np.diff(np.log(periods))).max() < abs(np.log(scale)) + 0.15
        assert np.median(praat_f0(made, 0.65, 0.85) / praat_f0(original, 0.65, 0.85)) == pytest.approx(scale, rel=0.01)
        assert np.abs(np.diff(made.samples, 4)).max() < 1.5 * np.abs(np.diff(original.samples, 4)).max()


@pytest.mark.parametrize(("ramp", "seconds"), [(None, 0.05), (0.15, 0.15)])
def test_a_change_eases_in_and_out_inside_its_stretch(ramp, seconds):
    original = sound(vowels(MAN, "ɛ", 1.0))
    made = voxtract.edit(original, pitch_scale=1.7, f2_scale=0.8, start=0.6, end=1.0, ramp=ramp)
    times = np.arange(0.5, 1.1, 0.01)
    share = np.interp(times, (0.6, 0.6 + seconds, 1 - seconds, 1), (0, 1, 1, 0))
    cycles = [voxtract.cycles(each) for each in (original, made)]
    old, new = (np.interp(times, each.time + each.period / 2, np.log(each.period), left=0) for each in cycles)
    np.testing.assert_allclose((old - new) / np.log(1.7), share, atol=0.25)
    old, new = (voxtract.formants(each).frequency[50 : 50 + len(times), 1] for each in (original, made))
    np.testing.assert_allclose(np.log(new / old) / np.log(0.8), share, atol=0.2)


def test_a_ramp_of_0_is_a_step(speech):
    original = sound(speech)
    made = voxtract.edit(original, f2_scale=0.8, start=0.6, end=1.0, ramp=0)
    assert formants(made, 0.615, 0.625)[1] == pytest.approx(0.8 * formants(original, 0.615, 0.625)[1], rel=0.03)


@pytest.mark.parametrize("scale", [0.25, 0.7, 5, 8])
def test_duration_is_exact_and_keeps_pitch_and_formants(speech, scale):
    original = sound(speech)
    made = voxtract.edit(original, duration_scale=scale)
    assert made.length == round(scale * original.length)
    middle = 0.67 * scale
    assert praat_f0(made, middle, middle + 0.005)[0] == pytest.approx(praat_f0(original, 0.67, 0.675)[0], rel=0.03)
    np.testing.assert_allclose(
        formants(made, middle - 0.011, middle + 0.011)[1:3], formants(original, 0.66, 0.68)[1:3], rtol=0.02
    )


def test_stretching_keeps_a_burst_sharp_and_a_hiss_toneless():
    gestures = [
        Gesture(0.2, NEUTRAL),
        Gesture(0.008, NEUTRAL, frication=1, onset=0.001),
        Gesture(0.2, NEUTRAL, onset=0.001),
        Gesture(0.2, NEUTRAL, frication=0.3),
    ]
    made = voxtract.edit(sound(simulate(gestures, MAN)), duration_scale=5).samples
    energy = np.cumsum(made[:30000] ** 2)
    assert np.diff(np.searchsorted(energy, np.array((0.05, 0.95)) * energy[-1]))[0] < 0.012 * 16000
    hiss = made[34000:46000]
    likeness = np.correlate(hiss, hiss, "full")[len(hiss) - 1 :]
    assert np.abs(likeness[30:400]).max() < 0.2 * likeness[0]


def test_intervals_are_selected_and_the_labels_retimed(labelled, tmp_path):
    assert run("edit", labelled, "-o", tmp_path / "out.wav", "--select", "AE,IY0", "--duration", 0.4).exit_code == 0
    words, phones = voxtract.read_labels(tmp_path / "out.TextGrid").tiers
    lengths = dict(zip(phones.labels, (phones.ends - phones.starts).round(4), strict=True))
    assert (lengths["AE1"], lengths["IY0"], lengths["S"]) == (0.4, 0.4, 0.12) and words.ends[1] == pytest.approx(0.808)
    assert phones.ends[-1] == pytest.approx(voxtract.read(tmp_path / "out.wav").duration)
    word = voxtract.edit(labelled, tier="words", select="seam", pitch_scale=1.2)
    np.testing.assert_array_equal(word.samples[:10000], voxtract.read(labelled).samples[:10000])
    assert run("edit", labelled, "-o", labelled.with_suffix(".flac"), "--select", "vowel").exit_code == 2  # its labels


def test_blocks_threads_and_repeats_give_the_same_sound(monkeypatch):
    original, options = sound(vowels(MAN, "ɑiuɛɑiuɛɑiuɛ")), {**EVERYTHING, "duration_scale": 1.3}
    whole = voxtract.edit(original, **options).samples
    monkeypatch.setattr(blocks, "BLOCK_SECONDS", 1)
    cut = [voxtract.edit(original, jobs=jobs, **options).samples for jobs in (1, 3)]
    np.testing.assert_array_equal(*cut)
    assert np.abs(cut[0] - whole).max() < 0.03 * np.abs(whole).max()


def test_channels_share_a_time_map_and_an_egg_follows_its_speech(speech):
    voice = sound(speech).samples
    both = voxtract.Sound(np.stack([voice, 0.3 * egg_of(speech.closures, len(voice), 16000)], 1), 16000)
    made = voxtract.edit(both, pitch_scale=1.2, duration_scale=1.5, f2_scale=0.9)
    np.testing.assert_allclose(*(praat_f0(voxtract.Sound(each, 16000), 0.6, 1.8) for each in made.samples.T), rtol=0.02)
    twins = voxtract.edit(voxtract.Sound(np.stack([voice] * 2, 1), 16000), pitch_scale=1.2, channel=2).samples
    assert np.array_equal(twins[:, 0], voice) and not np.array_equal(twins[:, 1], voice)


def test_what_would_clip_is_scaled_down_and_the_rest_is_not(speech, tmp_path):
    soundfile.write(source := tmp_path / "a.wav", speech.samples / np.abs(speech.samples).max() * 0.999, 16000)
    result = run("edit", source, "-o", tmp_path / "b.wav", "--pitch-scale", 0.4, "--start", 0.3, "--end", 0.8)
    assert "scaled down by" in result.stderr
    old, new = (soundfile.read(each)[0] for each in (source, tmp_path / "b.wav"))
    assert np.count_nonzero(np.abs(new) > 0.9995) == 0 and np.array_equal(old[13200:], new[13200:])


@pytest.mark.parametrize(
    ("options", "status", "reason"),
    [
        ("--f1 2000 --f2 1500", 2, "must lie below F2"),
        ("--f1 2900", 1, "F1 would lie above F2"),
        ("--f2-scale 0.3 --select AE", 1, "F2 would lie below F1"),
        ("--pitch-scale 0", 2, "from 0.25 to 4"),
        ("--pitch-scale nan", 2, "from 0.25 to 4"),
        ("--pitch 1400 --pitch-scale 2", 1, "the pitch would be"),
        ("--pitch wobbly", 2, "or a file that exists"),
        ("--duration-scale 9", 2, "from 0.25 to 8"),
        ("--duration 60", 1, "the factor must be"),
        ("--start 1 --end 5 --pitch 100", 1, "not within it"),
        ("--select UW --pitch 100", 1, "matches UW"),
        ("--end 0.1 --f2-scale 1.1", 1, "no formant shows"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_reason(labelled, tmp_path, options, status, reason):
    result = run("edit", labelled, "-o", tmp_path / "out.wav", *options.split())
    assert (result.exit_code, (tmp_path / "out.wav").exists()) == (status, False) and reason in result.stderr


def test_corrected_closures_and_tracks_are_read_back(speech, tmp_path):
    path = save(tmp_path / "a.wav", speech)
    marks = parselmouth.praat.call("Create empty PointProcess", "p", 0, 1.6)
    for time in speech.closures[speech.closures < 0.8]:
        parselmouth.praat.call(marks, "Add point", time)
    marks.save(str(tmp_path / "a.PointProcess"))
    ratio = praat_f0(voxtract.edit(path, pitch_scale=1.2, closures=tmp_path), 0.4, 1.2) / praat_f0(
        voxtract.read(path), 0.4, 1.2
    )
    np.testing.assert_allclose(ratio[[10, 70]], (1.2, 1), rtol=0.01)
    assert voxtract.analyse(path, closures=tmp_path / "a.PointProcess").voices[0].closure.max() < 0.801
    voxtract.formants(path).save(tmp_path / "a.Formant")
    np.testing.assert_allclose(
        *(voxtract.edit(path, f2_scale=1.1, tracks=each).samples for each in (None, tmp_path)), atol=0.01
    )


@pytest.mark.parametrize("seed", range(12))
def test_any_changes_to_any_scrap_give_a_finite_sound_of_the_right_length(seed, words):
    rng = np.random.default_rng(seed)
    first, length, scale = rng.integers(15000), int(2 ** rng.uniform(0, 13)), 2 ** rng.uniform(-2, 3)
    scrap = voxtract.Sound(sound(words).samples[first : first + length] / 2, rng.choice((8000, 11025, 16000, 44100)))
    made = voxtract.edit(
        scrap,
        pitch_scale=2 ** rng.uniform(-2, 2),
        duration_scale=scale,
        breathiness=rng.uniform(-1, 1),
        method=("auto", "psola")[seed % 2],
    )
    assert made.length == max(round(scrap.length * scale), 1)


@needs_recordings
def test_praat_finds_a_real_vowels_f2_moved_and_the_others_still():
    errors = []
    for path in sorted((DATA / "vowels").glob("m*.flac"))[::17]:
        original = voxtract.read(path)
        times = (pitch := voxtract.pitch(original)).time[np.isfinite(pitch.f0)][5:15]
        found = [
            parselmouth.Sound(each.samples, 16000).to_formant_burg(None, 5, 5000)
            for each in (original, voxtract.edit(original, f2_scale=0.88))
        ]
        old, new = (
            np.array([[each.get_value_at_time(n, time) for n in (1, 2, 3)] for time in times]) for each in found
        )
        errors.append(np.nanmedian(np.abs(new / old / (1, 0.88, 1) - 1), 0))
    assert (np.median(errors, 0) < (0.015, 0.03, 0.015)).all()


@pytest.mark.parametrize("scale", [0.7, 1.4])
def test_a_hum_under_the_voice_stays_when_the_pitch_changes(scale):
    voice = held(WOMAN, "ɑ")
    hum = 0.05 * voice.samples.std() * np.sin(2 * np.pi * 50 * np.arange(voice.length) / voice.rate)
    made = voxtract.edit(voxtract.Sound(voice.samples + hum, voice.rate), pitch_scale=scale)
    window = np.hanning(4800) * hum[4000:8800]
    assert window @ made.samples[4000:8800] == pytest.approx(window @ hum[4000:8800], rel=0.1)


def test_a_short_part_of_a_long_recording_is_changed_as_it_would_be_alone():
    word = held(MAN, "ɑ")
    long = voxtract.Sound(np.tile(word.samples, 50), word.rate)  # two blocks, of which the first is not measured
    first = 48 * word.length
    changes, delay = {"pitch_scale": 1.3, "f2_scale": 1.2}, first / word.rate
    made = voxtract.edit(long, start=delay + 0.25, end=delay + 0.55, **changes)
    alone = voxtract.edit(word, start=0.25, end=0.55, **changes)
    np.testing.assert_array_equal(made.samples[:first], long.samples[:first])
    part = made.cut(delay, delay + word.duration)
    np.testing.assert_allclose(formants(part), formants(alone), rtol=0.01)
    np.testing.assert_allclose(praat_f0(part, 0.33, 0.47), praat_f0(alone, 0.33, 0.47), rtol=0.01)


def test_clips_in_a_pack_come_out_as_they_do_alone(tmp_path):
    (tmp_path / "in").mkdir()
    for n in range(9):
        soundfile.write(tmp_path / "in" / f"{n}.wav", held(MAN, "ɑiu"[n % 3]).samples[: 6000 + 500 * n], 16000, "FLOAT")
    assert run("edit", tmp_path / "in", "--pitch-scale", 1.3, "--jobs", 1, "-o", tmp_path / "out").exit_code == 0
    assert run("analyse", tmp_path / "in", "--jobs", 1, "-o", tmp_path / "models").exit_code == 0
    for n in (1, 5):
        clip = tmp_path / "in" / f"{n}.wav"
        made, played = (
            voxtract.read(tmp_path / "out" / clip.name),
            voxtract.synthesise(tmp_path / "models" / f"{n}.npz"),
        )
        np.testing.assert_array_equal(made.samples, voxtract.edit(clip, pitch_scale=1.3).samples)
        np.testing.assert_allclose(played.samples, voxtract.synthesise(voxtract.analyse(clip)).samples, atol=1e-3)
