import shutil

import numpy as np
import polars as pl
import pytest

import voxtract
from tests.speech import MAN, say, sound
from tests.views.browser import in_both_browsers
from voxtract.views.continuum_page import continuum_page

NASTY = '<script>alert("&\'")<∕script>'
MODELS = ["LP", "ARX", "OE", "Constrained OE", "FNN", "RNN"]
NAMES = ".group:first-child figcaption"
PLAYERS = "[...document.querySelectorAll('audio')]"
SOUNDS = f"{PLAYERS}.map((each) => each.src.substr(each.src.length / 3, 100))"  # a piece of the first vowel


@pytest.fixture(scope="module")
def compared(tmp_path_factory, words):
    speech, path = voxtract.Sound(sound(words).samples, 16000, NASTY), tmp_path_factory.mktemp("compare") / "c.html"
    return voxtract.compare(speech, path, preset="thesis")


def test_models_are_explained_and_drawn(page, compared):
    assert page.open(compared).texts("h1") == [NASTY]
    assert page.texts(NAMES) == ["Original", *MODELS]
    assert page.texts(".group:last-child figcaption") == [*MODELS, "PSOLA", "voxtract edit"]
    assert len(set(page.value(f"{PLAYERS}.map((each) => each.src)"))) == 39
    meanings = " ".join(page.texts(".group:first-child .about")).lower()
    assert all(each in meanings for each in ("linear prediction", "exogenous", "output error", "forward", "recurrent"))
    page.expect("document.querySelector('.card').dataset.drawn", "true")
    assert page.value("spy.ink(document.querySelector('canvas'))") > 0.1


def test_a_stretch_is_drawn_on_the_recordings_own_times(page, labelled, tmp_path):
    page.open(voxtract.compare(labelled, tmp_path / "c.html", preset="thesis", start=0.7, end=1.1))
    page.resize(1200, 590)
    page.expect("spy.words", lambda words: {"0.8", "1.0", "Time (s)", "kHz"} <= {*words})
    assert "0.2" not in page.value("spy.words") and page.value("spy.ink(document.querySelector('canvas'))") > 0.1


def test_sounds_of_different_rates_share_one_axis_of_frequency(page, tmp_path):
    wide, narrow = (voxtract.Sound(sound(say(MAN, rate)).samples, rate, f"{rate}.wav") for rate in (16000, 6000))
    row = {"file": "6000.wav", "measure": "F1", "stepped": True, "target": 1.0, "achieved": 1.0, "missed": False}
    continuum_page(tmp_path / "c.html", [wide], [narrow], pl.DataFrame([row]))
    page.open(tmp_path / "c.html").expect("document.querySelectorAll('[data-drawn]').length", 2)
    page.run("spy.words = []; for (const each of document.querySelectorAll('canvas')) each.style.height = '300px'")
    words = page.expect("spy.words", lambda words: words.count("kHz") >= 2)
    ticks = [float(each) for each in words if each[0].isdigit()]
    assert max(ticks) == 3 and ticks.count(3) == words.count("kHz")


@in_both_browsers
def test_a_blind_test_gives_nothing_away_and_is_unveiled_in_place(page, compared, tmp_path):
    page.open(shutil.copy(compared, tmp_path / "c.html"))
    sounds = dict(zip(page.value(SOUNDS), ["Original", *MODELS], strict=False))
    assert len(sounds) == 7
    page.run(
        f"window.played = []; addEventListener('play', (each) => played.push({PLAYERS}.indexOf(each.target)), true)"
    )
    page.expect("document.querySelectorAll('.card')[2].dataset.drawn", "true")
    page.click(".card:nth-child(3) canvas")
    page.expect("played", [2])
    page.expect(f"{PLAYERS}[2].currentTime > 0")

    page.click("#blind")
    assert page.texts(NAMES) == [f"Sound {n}" for n in range(1, 8)]
    assert page.texts("audio, canvas, table, .about") == []
    page.expect(f"{PLAYERS}.every((each) => each.paused && each.currentTime == 0)")
    page.click(".card:nth-child(5) button")
    page.expect("played", [2, 4])
    order = page.value(SOUNDS)
    page.reload()
    assert page.value("$('blind').checked") and not any(each in page.texts("main")[0] for each in ("ARX", "SNR"))

    page.click("#blind")
    assert page.value(SOUNDS) == order
    assert page.texts(NAMES) == [f"Sound {n}: {sounds[each]}" for n, each in enumerate(order[:7], 1)]
    page.click("#unshuffle")
    assert page.texts(NAMES) == ["Original", *MODELS]
    assert page.value(SOUNDS) != order


def test_a_continuum_names_both_recordings_gives_units_and_shows_a_miss(page, words, tmp_path):
    a, b, *steps = (voxtract.Sound(words.samples, 16000, f"{name}.wav") for name in ("a", "b", "a_01", "a_02"))
    columns = ("file", "measure", "stepped", "target", "achieved", "frame_error_percent", "missed")
    rows = [
        ("a_01.wav", "F1", True, 626.0, 624.8, 0.3, False),
        ("a_01.wav", "F3", False, 2500.0, 2501.0, 0.3, False),
        ("a_02.wav", "vot", True, 0.06, 0.0415, None, True),
    ]
    continuum_page(tmp_path / "c.html", [a, b], steps, pl.DataFrame(rows, columns, orient="row"))
    assert page.open(tmp_path / "c.html").texts("figcaption") == ["a_01.wav", "a_02.wav", "A: a.wav", "B: b.wav"]
    heading = "Measure\tAchieved\tTarget"
    assert page.texts("tr") == [heading, "F1\t624.8 Hz\t626.0 Hz", heading, "Missed: VOT\t41.5 ms\t60.0 ms"]
    assert page.texts("#misses") == ["A target was missed in a_02.wav."] and page.is_in_sight("#misses")
    page.expect(f"{PLAYERS}[3].duration", pytest.approx(1.35, abs=0.01))
    page.click("#blind")
    assert "iss" not in page.texts("main")[0] and page.texts("#misses") == []


def test_the_demo_has_a_page(page, tmp_path):
    assert len(page.open(voxtract.demo(tmp_path).files[-1]).texts("audio")) == 4
    said = voxtract.formants(tmp_path / "voxtract-demo-say.wav", start=1.38, end=1.48).frequency[:, :2]
    np.testing.assert_allclose(said.mean(0), (520, 2350), rtol=0.05)
