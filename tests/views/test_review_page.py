"""The keys, pointer and layout of the page for reviewing a corpus."""

import shutil
from dataclasses import replace

import polars as pl
import pytest
from selenium.webdriver import Keys

import voxtract
from tests.speech import MAN, WOMAN, WORDS, chat, run, save, say
from tests.stops import stop_between_vowels
from tests.views.browser import DOWN, ENTER, SPACE, TAB, UP, in_both_browsers
from tests.views.review import decided, go_to, in_hand, on_clip, step, tokens_of, values
from voxtract.views import pages, review_page

ARPABET = ("AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """The man has three vowels, and the woman's labels name fifteen. The clips are in many parts beside the page."""
    folder = tmp_path_factory.mktemp("review") / "corpus"
    man, woman = chat(MAN, 20, seed=1), chat(WOMAN, 20, seed=2)
    names = iter(ARPABET * 2)
    labels = tuple(f"{next(names)}1" if each.endswith("1") else each for each in woman.phones.labels)
    save(folder / "man" / "a.wav", man, man.phones)
    save(folder / "woman" / "a.wav", woman, replace(woman.phones, labels=labels))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pages, "_MOST_INLINE", 0)
        patch.setattr(review_page, "_CLIPS_IN_PART", 1)
        voxtract.report(folder, folder.parent / "made" / "k.html", shortest=0.1)
    return folder


@pytest.fixture
def made(corpus, tmp_path):
    """A copy, since Firefox keeps a storage for each file."""
    return shutil.copytree(corpus.parent / "made", tmp_path / "made") / "k.html"


@pytest.fixture
def review(page, made):
    in_hand(page.open(made))
    return page


@pytest.fixture
def tokens(made):
    return tokens_of(made)


def test_the_most_doubtful_comes_first_with_the_tables_values_and_its_text_intact(page, tmp_path):
    corpus, nasty = tmp_path / "corpus", ("</script><b>", '<!--<script>alert("&\'")')
    for seed in range(4):
        spoken = say(MAN, seed=seed)
        swapped = {"AE1": "IY0"} if seed == 2 else {}
        phones = replace(spoken.phones, labels=tuple(swapped.get(each, each) for each in spoken.phones.labels))
        save(corpus / '=a "b", c' / f"{seed}.wav", spoken, replace(WORDS, labels=nasty), phones)
    assert in_hand(page.open(voxtract.report(corpus, tmp_path / "k.html"))) == 4
    plain, rows = voxtract.vowels(corpus).table, page.texts("tr.token")
    assert len(rows) == 8 and all(each in rows[0] for each in ("2.wav", nasty[0]))
    assert f"{plain['F2'][4]:.1f} ± {plain['F2_sd'][4]:.1f}" in rows[0]
    assert page.value("spy.ink($('clip'))") > 0.15 and page.value("spy.ink($('chart'))") > 0.002
    page.press("r")
    page.click("tr.token + tr.token")
    assert 0.5 <= page.sounds(1)[0]["seconds"] < 0.6
    page.type("#value-0", "345", ENTER)
    assert {*page.value("spy.words")} & {*nasty}, "the words are drawn under the spectrogram"
    path = tmp_path / "c.csv"
    assert page.download(path)["file"][0].startswith("./=")
    applied = voxtract.vowels(corpus, corrections=path).table
    assert applied["status"][4] == "rejected" and applied.filter(status="corrected")["F1"].to_list() == [345]
    assert applied["F2"].equals(plain["F2"])


@in_both_browsers
def test_the_keys_do_what_the_help_says_wherever_the_focus_is(review):
    review.click("#reject")
    for number in range(3):
        step(review)
        review.sounds(2 * number + 1)
        review.press(SPACE)
        review.sounds(2 * number + 2)
    review.press(ENTER)
    review.expect_text("#tally", "4 of 40 seen, 1 decision")

    review.run("document.getElementById('reject').focus()")  # as Tab leaves it
    review.press(SPACE)
    review.sounds(7)
    before = values(review)
    review.click("#value-0")
    review.press(DOWN)
    review.expect_text("#position", "Token 5 of 40")
    step(review, UP)
    assert values(review) == before
    review.expect_text("#tally", ", 1 decision")

    review.choose("#speaker", "man")
    review.press(DOWN, DOWN, "r")
    review.expect_text("#position", "Token 3 of 20")
    review.expect_text("#chosen", "rejected")
    assert review.value("$('speaker').value") == "man"


@in_both_browsers
def test_a_review_goes_on_where_it_was_left(review):
    review.press(*[DOWN] * 29)
    review.expect_text("#position", "Token 30 of 40")
    last = in_hand(review)
    review.reload()
    assert in_hand(review) == last and review.is_in_sight("tr[aria-selected=true]")
    review.expect_text("#tally", "30 of 40 seen")
    rows = review.texts("tr.token")
    assert rows[0].startswith("✓") and not rows[-1].startswith("✓")
    review.choose("#decision", "not yet seen")
    review.press(DOWN, "r")
    review.expect_text("#position", "Token 2 of 10")
    review.reload()
    review.expect_text("#chosen", "rejected")
    assert review.value("$('decision').value") == "not yet seen"
    review.choose("#decision", "rejected")
    review.expect_text("#position", "Token 1 of 1")


def test_an_accepted_token_becomes_usable(review, corpus, tokens, tmp_path):
    review.choose("#status", "too short")
    review.expect_text("#position", f"of {sum(each['status'] == 'too short' for each in tokens)}")
    index = in_hand(review)
    review.press("a")
    review.expect_text("#chosen", "accepted (was too short)")
    review.download(path := tmp_path / "c.csv")
    found = voxtract.vowels(corpus, corrections=path, shortest=0.1).status.tolist()
    assert found == ["accepted" if n == index else each["status"] for n, each in enumerate(tokens)]


@in_both_browsers
def test_a_formant_is_aimed_at_by_a_key_or_a_drag(review, tokens):
    go_to(review, index := next(n for n, each in enumerate(tokens) if each["label"] == "AE1" and each["F3"]))
    time, (f1, f2, f3) = tokens[index]["time"], values(review)
    assert 1050 - f1 < f2 - 1050, "F1 is the nearer"

    def expect(*wanted):
        review.until(lambda: values(review), pytest.approx(wanted, abs=25))

    review.mouse("#clip", on_clip(review, time, f1))  # on the mark, which only aims at it
    review.expect("$('aim-0').ariaPressed", "true")
    review.expect_text("#tally", "0 decisions")
    review.press("2")
    review.mouse("#clip", on_clip(review, time, 1050))
    expect(f1, 1050, f3)
    review.mouse("#clip", *(on_clip(review, time, each) for each in (f3, 2000, 1400)))
    expect(f1, 1050, 1400)
    review.press("1")
    review.mouse("#clip", on_clip(review, time, 2000))
    review.expect_text("#trouble", "must rise")
    expect(f1, 1050, 1400)
    review.press("u", "u")
    review.until(lambda: values(review), [f1, f2, f3])


def test_the_rival_numbering_is_taken_in_one_click(page, labelled, tmp_path, monkeypatch):
    def passing_over_f2(peaks, shown, costs, tracked):
        return tracked[:, [0, 2, 3]] * [float("nan"), 1, 1]

    monkeypatch.setattr(review_page, "rival_numbering", passing_over_f2)
    index = in_hand(page.open(voxtract.report(labelled, tmp_path / "k.html", review="vowels")))
    f1, _, f3, f4 = voxtract.vowels(labelled).table["F1", "F2", "F3", "F4"].row(index)
    page.click("#rival")
    page.until(lambda: values(page), pytest.approx([f1, f3, f4], rel=0.01))
    assert page.download(tmp_path / "c.csv")["decision", "F1"].rows() == [("correct", None)]


@in_both_browsers
def test_nothing_that_is_typed_is_lost_and_a_slip_changes_nothing(review, tokens, tmp_path):
    go_to(review, index := next(n for n, each in enumerate(tokens) if each["label"] == "AE1" and each["F3"]))
    f1, f2, f3 = values(review)
    review.type("#value-0", "601", TAB)
    review.expect_text("#chosen", "corrected")
    review.type("#value-1", "1501,5", DOWN, UP)
    review.expect("document.body.dataset.token", str(index))
    assert values(review) == [601, 1501.5, f3]

    for slip, message in (("6o1", "must be a number"), (Keys.BACKSPACE, "must be a number"), ("6010", "must rise")):
        review.type("#value-0", slip, DOWN)
        review.expect_text("#trouble", message)
        assert (in_hand(review), values(review)) == (index, [601, 1501.5, f3])

    review.type("#value-0", "1600", TAB, "1700", ENTER)  # out of order until the second is typed
    assert values(review) == [1600, 1700, f3]
    review.type("#value-0", "602")
    review.reload()
    in_hand(review)
    review.click("#reject")
    review.click("#undo")
    assert values(review) == [602, 1700, f3]
    review.type("#value-0", str(f1), TAB, str(f2), ENTER)
    assert review.download(tmp_path / "c.csv").is_empty()


def test_a_correction_that_equals_the_measure_is_downloaded_whole(page, labelled, tmp_path):
    f1, path = voxtract.vowels(labelled).F1[0], tmp_path / "c.csv"
    path.write_text(f"file,speaker,start,decision,F1\nw.wav,w,0.328,correct,{f1}\n")
    in_hand(page.open(voxtract.report(labelled.parent, tmp_path / "k.html", corrections=path)))
    page.download(path)
    assert voxtract.vowels(labelled, corrections=path).table["status", "F1"].row(0) == ("corrected", f1)


def test_with_no_token_listed_nothing_can_be_decided(review):
    review.choose("#speaker", "man")
    review.choose("#phone", "UW")
    review.expect_text("#chosen", "No token")
    review.click("#reject")
    review.press("r", "a", "n", DOWN, SPACE)
    review.mouse("#clip", (200, 200))
    review.expect_text("#tally", "0 decisions")
    assert review.value("[spy.sounds, spy.ink($('clip'))]") == [[], 0]


@in_both_browsers
def test_stepping_quickly_plays_only_the_token_in_hand(review, tokens):
    """The clips arrive in the opposite order to that in which they were asked for."""
    review.run(
        "window.late = []; window.arrive = voxtractPart; window.voxtractPart = (...each) => late.push(each)",
    )
    review.press(DOWN, DOWN, DOWN)
    review.expect("late.length", 3)
    review.run("late.reverse().forEach((each) => arrive(...each))")
    token = tokens[in_hand(review)]
    review.expect_text("#position", "Token 4 ")
    (sound,) = review.sounds(1)
    assert sound["seconds"] == pytest.approx(token["end"] - token["start"] + 0.31, abs=0.011)


@pytest.mark.parametrize("size", [(1280, 590), (1280, 720), (1800, 1000)])
def test_the_row_the_controls_and_any_error_are_in_sight(review, size):
    review.resize(*size)
    review.press(*[DOWN] * 25)
    review.type("#value-0", "x", ENTER)
    review.expect_text("#trouble", "must be a number")
    for each in ("tr[aria-selected=true]", "#trouble", "#export", "#undo", "#chart", ".help"):
        assert review.is_in_sight(each), each
    assert review.value("[...document.querySelectorAll('tr.token')].filter(spy.isInSight).length") >= 6
    assert review.value("document.documentElement.scrollHeight") == size[1]


def test_the_chart_has_a_legend_names_its_points_and_leads_the_list(review, tokens):
    review.choose("#speaker", "woman")
    review.choose("#phone", "AA")
    assert review.texts("#legend button") == list(ARPABET)
    assert len(set(review.value("[...$('legend').children].map((each) => each.style.cssText)"))) == 15

    women = [n for n, each in enumerate(tokens) if each["speaker"] == "woman" and each["phone"] != "AA"]
    token = tokens[index := max(women, key=lambda n: tokens[n]["F1"])]
    place = review.imported("corpus/chart.js", f"[m.panel.x({token['F2']}), m.panel.y({token['F1']})]")
    review.mouse("#chart", place, click=False)
    review.expect_text("#hover", token["label"])
    review.mouse("#chart", place)
    review.expect("document.body.dataset.token", str(index))
    assert review.is_in_sight("tr[aria-selected=true]")
    review.expect_text("tr[aria-selected=true]", f"{token['F1']:.1f}")
    assert review.value("[$('speaker').value, $('phone').value]") == ["woman", "All vowels"]


@in_both_browsers
def test_a_stops_marks_are_corrected_on_the_page_and_reach_the_table(page, tmp_path):
    for name in "ab":
        word = stop_between_vowels(0.5, 0.05 if name == "a" else 0.03)
        save(tmp_path / "in" / f"{name}.wav", word, word.phones)
    corpus, path = tmp_path / "in", tmp_path / "c.csv"
    assert run("report", corpus, "--review", "consonants", "-o", tmp_path / "k.html").exit_code == 0
    go_to(page.open(tmp_path / "k.html"), 0)
    before = voxtract.consonants(corpus, band=(500, 6000)).table
    burst, voice, vot = before["burst", "voice_onset", "vot"].row(0)
    assert values(page)[:2] == pytest.approx([burst, voice], abs=1e-4)
    page.expect_text("#summary", f"VOT {1000 * vot:.0f} ms")

    page.mouse("#clip", *(on_clip(page, burst - each, 4000) for each in (0, 0.005, 0.01)))
    page.type("#value-1", "520", ENTER)
    page.expect_text("#trouble", "in seconds")
    go_to(page, 1)
    page.press("2")
    page.mouse("#clip", on_clip(page, before["burst"][1] - 0.06, 4000))
    page.expect_text("#summary", "VOT -")
    assert decided(page.download(path)) == [("a.wav", 0.4, "correct"), ("b.wav", 0.4, "correct")]
    after = voxtract.consonants(corpus, corrections=path, band=(500, 6000)).table
    assert after["vot"].to_list() == pytest.approx([vot + 0.01, -0.06], abs=0.002)

    # They come back on a new page, beside the marks as they were measured.
    page.run("localStorage.clear()")
    go_to(page.open(voxtract.report(corpus, tmp_path / "new.html", review="consonants", corrections=path)), 0)
    assert values(page)[0] == pytest.approx(after["burst"][0])
    page.press("u")
    assert values(page)[0] == pytest.approx(burst, abs=1e-4)


def test_each_manner_of_consonant_shows_its_own_measures(page, labelled, tmp_path):
    in_hand(page.open(voxtract.report(labelled, tmp_path / "k.html", review="consonants")))
    table = voxtract.consonants(labelled, band=(500, 7999)).table.filter(pl.col("manner") != "stop")
    page.choose("#phone", "all fricatives")
    page.expect_text("#summary", "Centre of gravity")
    assert float(page.texts("#summary")[0].split()[-2]) == pytest.approx(table["centre_of_gravity"][0], abs=5)
    assert page.texts(".measure") == []
    page.choose("#phone", "all nasals")
    assert values(page)[0] == table["F1"][1] and page.texts(".measure button") == ["F1", "F2", "F3"]


def test_stops_on_a_page_of_vowels_lead_to_the_page_of_consonants(labelled, tmp_path):
    for select, advised in (("B", True), ("nasal", False)):
        result = run("report", labelled.parent, "--select", select, "-o", tmp_path / "k.html")
        assert ("--review consonants" in result.stderr) == advised
