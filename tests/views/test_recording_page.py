import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from selenium.webdriver import Keys

import voxtract
from tests.speech import MAN, WOMAN, WORDS, egg_of, moved, relabel, run, save, say, sound, vowels
from tests.views.browser import ENTER, SPACE, in_both_browsers
from voxtract.phones.tiers import Tier
from voxtract.views import pages

LONG = 310  # seconds
WORDS_AT, HIGH_AT = 200, 100  # where the long recording has its words, and a short vowel far above its usual pitch


def drawn(page, path):
    page.open(path).expect("document.body.dataset.end", bool)
    return page


def span(page):
    return [float(each) for each in page.value("[document.body.dataset.start, document.body.dataset.end]")]


def on(page, panel, time):
    """The place of that time in the middle of a panel."""
    return page.imported(
        "recording/plot.js", f"[m.panels.{panel}.x({time}), m.panels.{panel}.top + m.panels.{panel}.height / 2]"
    )


def words_drawn(page):
    page.run("spy.words = []")
    page.press("l")
    return page.expect("spy.words", lambda words: "Time (s)" in words)


@pytest.fixture(scope="module")
def stereo(tmp_path_factory):
    path = tmp_path_factory.mktemp("stereo") / "s.wav"
    soundfile.write(path, np.column_stack([sound(say(voice)).samples for voice in (MAN, WOMAN)]), 16000)
    voxtract.report(path, path.with_suffix(".html"))
    return path


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    path, samples = tmp_path_factory.mktemp("long") / "long.wav", np.zeros(LONG * 8000)
    speech, high = (sound(each).samples for each in (say(MAN, 8000), vowels(replace(MAN, pitch=400), "ɑ", 0.15, 8000)))
    for start, own in ((HIGH_AT, high), (WORDS_AT, np.tile(speech, 60))):
        samples[start * 8000 :][: len(own)] = own
    soundfile.write(path, samples, 8000)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pages, "_MOST_INLINE", 1000)
        voxtract.report(path, path.with_name("a #%é.html"))
    return path


@pytest.fixture
def long_page(page, long):
    return drawn(page, long.with_name("a #%é.html"))


def test_a_recording_is_drawn_zoomed_played_and_read_off(page, labelled, tmp_path):
    assert span(drawn(page, voxtract.report(labelled, tmp_path / "r.html"))) == [0, 1.35]
    ink = page.value("spy.ink($('plot'))")
    assert ink > 0.1 and page.is_in_sight(".help")
    page.mouse("#plot", on(page, "spectrum", 0.45), click=False)
    row = voxtract.features(labelled).to_frame().row(45, named=True)
    page.expect("$('F2').innerText", f"F2 {row['F2']:.1f} ± {row['F2_sd']:.1f}")
    page.expect("$('f0').innerText", f"F0 {row['f0']:.2f}")
    page.press("l")
    page.expect("spy.ink($('plot'))", lambda now: now > ink)
    page.mouse("#plot", on(page, "tiers[0]", 0.9))  # the word "seam"
    assert page.sounds(1)[0]["seconds"] == pytest.approx(0.45)
    page.expect_text("#selection", "0.650 to 1.100 s (450.0 ms)")
    for key, start in (("s", "0.650"), (Keys.ARROW_LEFT, "0.537"), ("a", "0.000")):
        page.press(key)
        page.expect("document.body.dataset.start", start)
    page.scroll("#plot", -400)
    page.until(lambda: span(page), lambda now: now[1] - now[0] < 1)
    with page.narrowed(380, 700):
        assert page.value("document.documentElement.scrollWidth") <= 380


def test_a_page_that_is_made_again_loads_its_own_parts_from_beside_it(page, words, tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "_MOST_INLINE", 1000)
    soundfile.write(path := tmp_path / "long.wav", np.tile(sound(words).samples, 32), 16000)
    for _ in range(2):
        assert run("report", path, "-o", tmp_path / "a.html").exit_code == 0
    assert len(list((tmp_path / "a_files").rglob("*.js"))) == 2
    drawn(page, tmp_path / "a.html").press(Keys.END)
    page.expect("document.body.dataset.end", "43.200")
    page.mouse("#plot", on(page, "spectrum", 42.15), click=False)
    time = float(page.expect("$('time').innerText", lambda text: text.startswith("42.1")).split()[0])
    page.expect_text("#F1", f"F1 {voxtract.formants(path).to_frame()['F1'][round(time * 100)]:.1f}")


@in_both_browsers
def test_space_plays_after_any_control_and_back_keeps_the_channel_with_its_values(page, stereo, tmp_path):
    drawn(page, shutil.copy(stereo.with_suffix(".html"), tmp_path / "s.html"))
    page.run("spy.hurry = true")
    page.click("#in")
    page.until(lambda: span(page), [0, 0.675])
    page.press(SPACE, ENTER)
    page.sounds(1)
    page.click("#lpc")
    page.expect("$('play').innerText", "Play")
    page.press(SPACE)
    page.sounds(2)
    assert span(page) == [0, 0.675] and page.value("$('lpc').ariaPressed") == "true"

    page.choose("#channel", "Channel 2")
    page.press(SPACE, "a")
    page.sounds(3)
    page.until(lambda: span(page), [0, 1.35])
    page.mouse("#plot", on(page, "spectrum", 0.45), click=False)
    second = f"F0 {voxtract.pitch(stereo, channel=2).to_frame()['f0'][45]:.2f}"
    page.expect("$('f0').innerText", second)
    page.mouse("h1", (5, 5), click=False)

    for out_of_memory in (False, True):
        page.run("if (arguments[0]) onunload = () => {}", out_of_memory)  # which keeps a page out of the cache for Back
        page.open(tmp_path / "blank.html").driver.back()
        page.expect("[$('channel').value, $('f0').innerText]", ["Channel 2", second])


def test_the_readout_follows_the_cursor_at_any_zoom(long_page, long):
    page = long_page
    page.press("a")
    page.until(lambda: span(page), [0, LONG])
    page.imported("recording/view.js", f"m.point({WORDS_AT + 0.45})")
    f1 = voxtract.formants(long, start=WORDS_AT, end=WORDS_AT + 1).to_frame()["F1"][45]
    for zooms in (0, 6):
        page.press(*"+" * zooms, "l")
        page.until(lambda: np.diff(span(page))[0], pytest.approx(LONG / 2**zooms, abs=0.01))
        page.expect_text("#time", f"{WORDS_AT + 0.45} s")
        assert float(page.texts("#F1")[0].split()[1]) == pytest.approx(f1, abs=5)
    for key, time in ((Keys.END, LONG), (Keys.HOME, 0)):
        page.press(key)
        page.expect("$('time').innerText", f"{time:.2f} s")
        page.until(lambda: span(page), lambda now, time=time: time in now)


def test_zooming_keeps_the_selection_in_view(long_page):
    page = long_page
    page.mouse("#plot", *(on(page, "spectrum", each) for each in (8, 8.1, 8.2)))
    page.mouse("#plot", on(page, "spectrum", 1), click=False)
    page.press(*"++++")
    page.until(lambda: span(page), pytest.approx([8.1 - 10 / 32, 8.1 + 10 / 32], abs=0.02))


def test_an_f0_far_from_the_usual_is_drawn(long_page):
    page = long_page
    assert page.imported("recording/plot.js", "m.panels.pitch.y1") < 300
    page.imported("recording/view.js", f"m.goTo({HIGH_AT + 0.38})")
    page.until(lambda: span(page), lambda now: now[0] > 90)
    f0 = float(page.expect("$('f0').innerText", lambda text: text[-1].isdigit()).split()[1])
    assert 350 < f0 < page.imported("recording/plot.js", "m.panels.pitch.y1")


@in_both_browsers
def test_a_long_stretch_is_played_to_its_end_with_no_gap(long_page):
    page = long_page
    page.run("spy.hurry = true")
    page.press("a", SPACE)
    page.sounds(LONG // 10)
    page.expect("$('play').innerText", "Play")
    seconds, starts = np.array(page.value("spy.sounds.map((each) => [each.seconds, each.when])")).T
    assert seconds.sum() == LONG and np.diff(starts) == pytest.approx(seconds[:-1])


@in_both_browsers
def test_a_pause_is_played_as_quietly_as_it_was_recorded(page, stereo):
    drawn(page, stereo.with_suffix(".html"))
    for number, stretch in enumerate(((0.05, 0.1, 0.2), (0.3, 0.6, 1.0)), 1):
        page.mouse("#plot", *(on(page, "spectrum", each) for each in stretch))
        peaks = [each["peak"] for each in page.sounds(number)]
    page.expect("$('play').innerText", "Play")  # it has run to its end
    samples = np.abs(soundfile.read(stereo)[0][:, 0])
    recorded = samples[800:3200].max() / samples.max()
    assert recorded < 0.01 and 0.8 < peaks[1] < 1 and peaks[0] / peaks[1] == pytest.approx(recorded, rel=0.25)


def test_tiers_keep_their_speakers_names(page, labelled, words, tmp_path):
    relabel(
        labelled, moved(WORDS, 0, "Anna - words"), moved(words.phones, 0, "Anna - phones"), Tier.of("Ben - phones", ())
    )
    shown = words_drawn(drawn(page, voxtract.report(labelled, tmp_path / "r.html")))
    assert {"Anna - words", "Anna - phones", "Ben - phones", "Anna - VOT", "seam"} <= {*shown}


def test_a_lab_file_is_shown_with_the_vot_of_its_stops(page, labelled, words, tmp_path):
    labelled.with_suffix(".TextGrid").unlink()
    phones = zip(words.phones.starts, words.phones.ends, words.phones.labels, strict=True)
    labelled.with_suffix(".lab").write_text("".join(f"{a:.3f} {b:.3f} {label}\n" for a, b, label in phones if label))
    vot = voxtract.consonants(labelled, select="B", band=(500, 6000)).table["vot"][0]
    assert {"AE1", f"{1000 * vot:+.0f} ms"} <= {
        *words_drawn(drawn(page, voxtract.report(labelled, tmp_path / "r.html")))
    }


@pytest.mark.parametrize("good", [True, False])
def test_an_egg_is_drawn_and_a_poor_one_is_warned_of(page, labelled, words, tmp_path, good):
    noise = np.random.default_rng(0).normal(0, 0.2, len(words.samples))
    egg = 0.3 * egg_of(words.closures, len(words.samples), 16000) if good else noise
    soundfile.write(labelled.with_suffix(".egg"), egg, 16000, format="WAV")
    result = run("report", labelled, "-o", tmp_path / "r.html")
    assert ("too poor" in result.stderr) != good
    drawn(page, tmp_path / "r.html").expect_text("#notes", "EGG in w.egg, rising" if good else "too poor to use")
    assert "EGG" in words_drawn(page)
    box = page.imported(
        "recording/plot.js", "[m.panels.egg.x(0.4), m.panels.egg.top + 2, 100, m.panels.egg.height - 4]"
    )
    assert page.value(f"spy.ink($('plot'), {box})") > 0.1


@pytest.mark.filterwarnings("ignore::voxtract.VoxtractWarning")
def test_a_transcript_is_shown_as_words_and_phones(page, labelled, tmp_path):
    labelled.with_suffix(".TextGrid").unlink()
    labelled.with_suffix(".txt").write_text("Bad seam.")
    shown = words_drawn(drawn(page, voxtract.report(labelled, tmp_path / "r.html")))
    assert {"words", "phones", "AE1", "IY1"} <= {*shown} and "word confidence" not in shown
    page.mouse("#plot", on(page, "tiers[0]", 0.45), click=False)
    page.expect("$('plot').title", lambda text: "word confidence" in text)


@pytest.mark.filterwarnings("ignore::voxtract.VoxtractWarning")
def test_the_aligners_doubts_are_shaded_on_both_pages_and_can_be_stepped_through(page, words, tmp_path):
    doubts = Tier.of("word confidence", [(0.25, 0.65, "0.97"), (0.65, 1.1, "0.02 misaligned")])
    path = save(tmp_path / "in" / "w.wav", words, WORDS, words.phones, doubts)
    red = "(r, g, b) => r == 0xf4 && g == 0xb6 && b == 0xa6"
    drawn(page, voxtract.report(path, tmp_path / "r.html"))
    boxes = [[*on(page, "tiers[0]", time), 20, 5] for time in (0.3, 0.7)]
    assert [page.value(f"spy.share($('plot'), {red}, {box})") for box in boxes] == [0, 1]
    page.press("d")
    page.expect_text("#selection", "0.650 to 1.100 s")
    assert page.value("$('channel').value") == "Channel 1"
    page.open(voxtract.report(path, tmp_path / "k.html", review="vowels")).expect_text("#chosen", "misaligned")
    page.expect(f"spy.share($('clip'), {red})", lambda share: share > 0.03)
