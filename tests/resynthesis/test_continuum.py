import shutil

import numpy as np
import polars as pl
import pytest

import voxtract
from benchmarks.stimuli import a_weighted, band_levels, upper_share
from tests.resynthesis.test_edit import formants, held
from tests.speech import DATA, MAN, needs_recordings, praat_f0, run, sound, vowels
from voxtract.dsp.scales import bark
from voxtract.dsp.warping import warping_path


def test_warping_finds_a_known_map():
    place = np.linspace(0, 1, 60) ** 1.5 * 89
    second = np.cumsum(np.random.default_rng(0).normal(size=(90, 6)), 0)
    assert np.abs(warping_path(second[place.round().astype(int)], second) - place).max() < 2


def test_steps_are_even_in_bark_and_semitones_and_equally_loud():
    first, second = held(MAN, "æ"), held(MAN, "ɪ", pitch=1.4)
    made = voxtract.continuum(first, second, steps=4, vary="formants,pitch")
    found = np.array(
        [
            [*bark(formants(each)[:2]), 12 * np.log2(np.mean(praat_f0(each, 0.3, 0.5)))]
            for each in (first, *made.sounds, second)
        ]
    )
    assert (np.abs(found[1:-1] - np.linspace(found[0], found[-1], 4)) < (0.1, 0.1, 0.2)).all()
    assert {each.length for each in made.sounds} == {first.length} and not made.table["missed"].any()
    assert np.ptp([a_weighted(each) for each in made.sounds]) < 0.17


def test_loudness_is_matched_in_the_part_that_changes_and_the_rest_is_left(labelled):
    first, last = voxtract.continuum(labelled, select="AE", f1=400, steps=2).sounds
    assert a_weighted(last.cut(0.33, 0.57)) == pytest.approx(a_weighted(first.cut(0.33, 0.57)), abs=0.3)
    np.testing.assert_array_equal(last.cut(0.6).samples, first.cut(0.6).samples)


def test_a_formant_that_is_not_stepped_gives_way():
    first, second = held(MAN, "ɑ"), held(MAN, "i", tract=0.85)
    assert formants(second)[1] > formants(first)[2]
    last = formants(voxtract.continuum(first, second, steps=2, vary="f1,f2").sounds[-1])
    assert last[1] == pytest.approx(formants(second)[1], rel=0.03) and last[2] > last[1] + 200


@needs_recordings
def test_from_whod_to_heed_the_burst_stays_a_burst():
    first, second = (voxtract.read(DATA / "vowels" / f"m07{name}.flac") for name in ("uw", "iy"))
    last = voxtract.continuum(first, second, steps=2).sounds[-1]
    old, new = (
        band_levels(each.cut(0.385, 0.4).samples, 16000, np.array((0, 3000, 3600, 8000))) for each in (first, last)
    )
    assert np.ptp(new - old) < 1 and abs(upper_share(last) - upper_share(second)) < 4


def test_duration_is_stepped_toward_the_second_recording():
    first, second = sound(vowels(MAN, "ɑ", 0.2)), sound(vowels(MAN, "ɑ", 0.5))
    made = voxtract.continuum(first, second, steps=3, vary="duration")
    np.testing.assert_allclose([each.duration for each in made.sounds], (0.8, 0.95, 1.1), atol=0.01)
    np.testing.assert_allclose(
        [np.isfinite(voxtract.pitch(each).f0).sum() for each in made.sounds], (20, 35, 50), atol=5
    )


def test_the_command_writes_files_that_hit_their_targets(labelled, tmp_path):
    out = tmp_path / "steps"
    assert (
        run("continuum", labelled, "--select", "AE", "--f1", 600, "--f2", 2200, "--steps", 3, "-o", out).exit_code == 0
    )
    assert {"w_01.wav", "w_03.wav", "continuum.png", "continuum.html"} < {each.name for each in out.iterdir()}
    last = pl.read_csv(out / "continuum.csv").filter(step=3, stepped=True)
    np.testing.assert_allclose(last["target"], (600, 2200), rtol=0.005)
    afresh = voxtract.formants(out / "w_03.wav", start=0.328, end=0.569).to_frame()
    np.testing.assert_allclose(last["achieved"], afresh["F1", "F2"].mean().row(0), rtol=0.01)
    assert run("continuum", labelled, "--pitch", 150, "--steps", 2, "-o", out).exit_code == 0
    assert sorted(each.name for each in out.glob("w_*")) == ["w_01.wav", "w_02.wav"]  # no step 3, and no old labels


def test_a_shorter_continuum_removes_nothing_of_the_users(labelled, tmp_path):
    def make(steps, *options):
        return run("continuum", labelled, "--select", "AE", "--f1", 700, "--steps", steps, "-o", out, *options)

    out = tmp_path / "steps"
    assert make(3).exit_code == 0
    grid = out / "w_03.TextGrid"
    grid.write_text(grid.read_text().replace("AE1", "EH1"))
    refused = make(2)
    assert refused.exit_code == 2 and "w_03.TextGrid" in refused.stderr and (out / "w_03.wav").exists()

    take = shutil.copy(labelled, out / "w_12.wav")
    refused = make(2, "--overwrite")
    assert refused.exit_code == 2 and "w_12.wav" in refused.stderr
    take.rename(out / "take.wav")
    assert make(2, "--overwrite").exit_code == 0
    assert sorted(each.name for each in out.glob("*.wav")) == ["take.wav", "w_01.wav", "w_02.wav"] and not grid.exists()


def test_the_table_of_another_recordings_continuum_is_kept(labelled, tmp_path):
    def make(recording, *options):
        return run("continuum", recording, "--pitch", 230, "--steps", 2, "-o", tmp_path / "steps", *options)

    other, table = shutil.copy(labelled, tmp_path / "v.wav"), tmp_path / "steps" / "continuum.csv"
    assert make(labelled).exit_code == 0
    refused = make(other)
    assert refused.exit_code == 2 and "w_01.wav" in refused.stderr and "w_01.wav" in table.read_text()
    assert make(other, "--overwrite").exit_code == 0 and "v_01.wav" in table.read_text()


def test_a_step_toward_a_value_at_one_point_leaves_the_rest():
    first = held(MAN, "ɑ")
    last = voxtract.continuum(first, f2=1600, at=0.4, over=0.1, steps=2).sounds[-1]
    own, made = (voxtract.formants(each).frequency[[25, 35, 40, 55], 1] for each in (first, last))
    np.testing.assert_allclose(made, (own[0], (own[1] + 1600) / 2, 1600, own[3]), rtol=0.04)


def test_steps_toward_a_contour_and_toward_a_question():
    first = sound(vowels(MAN, "ɛ", 0.6))
    made = voxtract.continuum(first, f3="0.3:2100,0.9:2700", final_rise=6, steps=3)
    np.testing.assert_allclose(voxtract.formants(made.sounds[-1]).frequency[[40, 80], 2], (2200, 2600), rtol=0.02)
    own, middle, last = (12 * np.log2(praat_f0(each, 0.35, 0.865)) for each in made.sounds)
    assert np.abs(last - own)[:25].max() < 0.2 and last[-1] - last[30] == pytest.approx(5, abs=0.5)
    np.testing.assert_allclose(middle, (own + last) / 2, atol=0.2)
    assert not made.table["missed"].any()


def test_steps_of_intensity_and_of_the_tract():
    first = held(MAN, "ɛ")
    made = voxtract.continuum(first, intensity=-8, tract_scale=0.81, steps=3)
    np.testing.assert_allclose(np.diff([a_weighted(each) for each in made.sounds]), -4, atol=0.2)
    np.testing.assert_allclose(formants(first)[1:] / formants(made.sounds[1])[1:], 0.9, rtol=0.02)


def test_a_miss_is_warned_of():
    with pytest.warns(voxtract.VoxtractWarning, match="F1 should be"):
        made = voxtract.continuum(held(MAN, "ɑ", pitch=3), f1=200, steps=2)
    assert made.table.filter(step=2, measure="F1")["missed"].item()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"f1": 500, "steps": 1},
        {"f1": 500, "steps": 10**6},
        {"f1": 500, "vary": "pitch"},
        {"f1": 900, "f2": 800},
        {"creak": 1, "at": 0.3},
        {"f1": 500, "at": "middle"},
        {"f1": 500, "over": 0.1},
        {"intensity": "0:0,1:50"},
    ],
)
def test_a_wrong_call_is_refused(options):
    with pytest.raises(voxtract.UsageError):
        voxtract.continuum(held(MAN, "ɑ"), **options)
