"""Decisions outlast the page that they were made in."""

import os
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest
import soundfile

import voxtract
from tests.speech import MAN, WOMAN, WORDS, relabel, run, save, say
from tests.views.browser import DOWN, ENTER, TAB, in_both_browsers
from tests.views.review import decided, go_to, in_hand, values

# Made by the first release of voxtract, of the recordings of `corpus`.
VERSION_1 = Path(__file__).parent / "stored" / "version_1.html"
BAD, SEAM = 0.328, 0.77  # the starts of the two vowels


@pytest.fixture(scope="module")
def takes():
    return [say(MAN, seed=seed) for seed in range(3)]


@pytest.fixture
def corpus(tmp_path, takes):
    for number in range(2):
        save(tmp_path / "corpus" / f"{number}.wav", takes[number])
    return tmp_path / "corpus"


@pytest.fixture
def remake(page, corpus, tmp_path):
    def make_and_open(*options, inputs=(corpus,), name="k.html"):
        result = run("report", *inputs, "-o", tmp_path / name, *options)
        assert result.exit_code == 0, result.stderr
        in_hand(page.open(tmp_path / name))

    return make_and_open


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "corrections.csv"


def decide(page, index, *keys):
    go_to(page, index)
    page.press(*keys)


@in_both_browsers
def test_decisions_stay_with_their_recordings(page, remake, corpus, takes, saved):
    remake()
    decide(page, 0, "r")
    decide(page, 3, "r")
    save(corpus / "0 before.wav", takes[2])
    for suffix in (".wav", ".TextGrid"):
        shutil.copy(corpus / f"0{suffix}", corpus / f"copy{suffix}")
        (corpus / f"1{suffix}").rename(corpus / f"renamed{suffix}")
    remake()
    both = [("0.wav", BAD, "reject"), ("renamed.wav", SEAM, "reject")]
    assert decided(page.download(saved)) == both

    other = corpus.parent / "other"
    save(other / "0.wav", say(WOMAN))
    remake(inputs=[other])
    page.expect_text("#tally", "1 of 2 seen, 0 decisions")
    decide(page, 1, "r")
    assert decided(page.download(saved)) == [("0.wav", SEAM, "reject")]
    remake()
    assert decided(page.download(saved)) == both


@in_both_browsers
def test_the_newer_of_the_browser_and_the_file_wins(page, remake, saved):
    remake()
    decide(page, 0, "r")
    decide(page, 1, "r")
    page.download(saved)
    saved.write_text(saved.read_text("utf-8").replace("reject,", "correct,555", 1), "utf-8")  # by hand, with its date
    decide(page, 1, "u")
    remake("--corrections", saved)
    page.expect_text("#notes", "is newer than 1 decision in this browser")
    page.expect_text("#notes", "This browser has 1 decision newer than")
    assert page.download(saved.with_name("now.csv"))["decision", "F1"].rows() == [("correct", "555")]
    decide(page, 0, "u")
    page.reload()
    page.expect_text("#chosen", "rejected")

    # A file of version 1 has no dates but its own.
    saved.write_text(f"file,speaker,start,decision,F1\n0.wav,0,{BAD},correct,666\n")
    for age, expected in ((3600, "rejected"), (-1, "corrected")):
        os.utime(saved, (time.time() - age,) * 2)
        remake("--corrections", saved)
        page.expect_text("#chosen", expected)
    page.press("r")
    page.reload()
    page.expect_text("#chosen", "rejected")


def test_a_narrower_page_carries_the_decisions_that_it_does_not_show(page, remake, corpus, saved):
    remake()
    decide(page, 1, "r")
    go_to(page, 2)
    page.type("#value-0", "555", ENTER)
    whole = page.download(saved)
    for options, inputs, hidden in (
        (["--select", "AE"], [corpus], 1),
        (["--at", 20], [corpus], 1),
        (["--review", "vowels"], [corpus / "1.wav"], 1),
        (["--words", "seam", "--speaker-by", "tier"], [corpus], 1),
    ):
        remake(*options, inputs=inputs)
        page.expect_text("#carried", f"and {hidden} not shown")
        now = page.download(saved)
        assert now.drop("speaker", "carried").equals(whole.drop("speaker", "carried"))
        assert now["carried"].count() == hidden
        result = run(
            "vowels", *inputs, *[each for each in options if "--review" not in options], "--corrections", saved
        )
        assert result.exit_code == 0, result.stderr
        # A filter acts on tokens that have been measured and corrected.
        assert ("does not measure the token of line" in result.stderr) == ("--words" not in options)

    page.run("localStorage.clear()")
    remake("--select", "AE", "--corrections", saved)
    assert page.download(saved).drop("speaker", "carried").equals(whole.drop("speaker", "carried"))
    assert voxtract.vowels(corpus, corrections=saved).status.tolist() == ["ok", "rejected", "corrected", "ok"]
    page.click("#carry")
    assert decided(page.download(saved)) == [("1.wav", BAD, "correct")]


def test_the_page_of_a_subfolder_carries_the_decisions_on_the_rest_of_its_corpus(page, remake, takes, saved):
    whole = saved.with_name("speakers")
    for name, take in zip("ab", takes, strict=False):
        save(whole / name / "w.wav", take)
    remake("--review", "vowels", inputs=[save(saved.with_name("unrelated.wav"), takes[2])])
    decide(page, 0, "r")
    remake(inputs=[whole])
    decide(page, 3, "r")
    remake(inputs=[whole / "a"])
    decide(page, 0, "r")
    assert decided(page.download(saved)) == [("b/w.wav", SEAM, "reject"), ("w.wav", BAD, "reject")]
    assert run("vowels", whole / "a", "--corrections", saved).exit_code == 0
    assert voxtract.vowels(whole, corrections=saved).status.tolist() == ["rejected", "ok", "ok", "rejected"]


def test_corrections_at_two_points_of_a_token_leave_each_other_alone(page, remake, saved):
    remake()
    decide(page, 0, "r")
    remake("--at", 20)
    page.expect_text("#chosen", "rejected")
    page.type("#value-0", "520", ENTER)
    remake()
    page.press("r", "u")
    page.type("#value-0", "550", ENTER)
    remake("--at", 80)
    page.press("r", "u")
    remake("--at", 20)
    assert values(page)[0] == 520 and sorted(page.download(saved)["F1"]) == ["520", "550"]


def test_a_token_whose_label_has_moved_is_to_be_decided_again(page, remake, corpus, takes, saved):
    remake()
    decide(page, 0, "r")
    go_to(page, 1)
    page.type("#value-0", "333", ENTER)
    phones = takes[0].phones
    starts, ends = (
        each + 0.02 * (abs(each - BAD) < 1e-3) - 0.02 * (abs(each - 1) < 1e-3) for each in (phones.starts, phones.ends)
    )
    relabel(corpus / "0.wav", WORDS, replace(phones, starts=starts, ends=ends))
    remake()
    page.expect_text("#notes", "Undecided again: 2 tokens")
    page.choose("#decision", "to decide again")
    page.expect_text("#position", "Token 1 of 2")
    page.press("r", DOWN, "r")
    page.download(saved)
    result = run("vowels", corpus, "--corrections", saved)
    assert result.exit_code == 0 and result.stdout.count("rejected") == 2
    page.reload()
    page.expect_text("#tally", "2 decisions")
    assert page.texts("#notes") == []


def test_decisions_from_a_file_stay_when_the_page_is_made_without_it(page, remake, saved):
    saved.write_text(f"file,speaker,start,decision\n0.wav,0,{BAD},reject\n")
    remake("--corrections", saved)
    decide(page, 3, "r")
    remake()
    both = [("0.wav", BAD, "reject"), ("1.wav", SEAM, "reject")]
    assert decided(page.download(saved)) == both

    page.run("localStorage.clear()")
    remake("--select", "AE", "--corrections", saved)
    page.reload()
    assert page.value("Object.keys(localStorage).filter((key) => key.includes(' decision ')).length") == 2
    remake()
    assert decided(page.download(saved)) == both


def test_a_download_follows_a_renamed_recording_in_another_browser(page, remake, corpus, saved):
    remake()
    decide(page, 3, "r")
    page.download(saved)
    page.run("localStorage.clear()")
    for suffix in (".wav", ".TextGrid"):
        (corpus / f"1{suffix}").rename(corpus / f"renamed{suffix}")
    remake("--corrections", saved)
    assert decided(page.download(saved)) == [("renamed.wav", SEAM, "reject")]


def test_the_file_of_another_corpus_is_pointed_out_and_leaves_no_trace(page, remake, saved):
    remake()
    decide(page, 0, "a")
    lines = (f"0.wav,0,{start},reject,sha256:{'0' * 16},2100-01-01\n" for start in (BAD, SEAM))
    saved.write_text("file,speaker,start,decision,audio,decided\n" + "".join(lines))
    remake("--corrections", saved)
    page.expect_text("#notes", "Not used: 2 decisions made on other audio")
    page.expect_text("#tally", ", 1 decision")
    remake()
    assert decided(page.download(saved)) == [("0.wav", BAD, "accept")]


def test_one_file_goes_from_speaker_to_speaker_though_their_recordings_have_the_same_names(page, remake, takes, saved):
    corpus, given = saved.with_name("speakers"), []
    for number, take in enumerate(takes):
        save(corpus / str(number) / "w.wav", take)
        remake(*given, inputs=[corpus / str(number)])
        page.expect_text("#tally", "0 decisions")
        decide(page, number // 2, "r")
        page.download(saved)
        given = ["--corrections", saved]
    assert run("vowels", corpus / "2", *given).exit_code == 0
    rejected = voxtract.vowels(corpus, corrections=saved).table.filter(status="rejected")
    assert rejected["file", "start"].rows() == [("0/w.wav", BAD), ("1/w.wav", BAD), ("2/w.wav", SEAM)]


def test_decisions_on_a_recording_that_was_saved_again_come_back_as_the_page_advises(page, remake, corpus, saved):
    remake()
    decide(page, 0, "r")
    soundfile.write(corpus / "0.wav", *soundfile.read(corpus / "0.wav"), "PCM_24")
    remake()
    page.expect_text("#notes", "delete the column “audio”")
    page.download(saved).drop("audio").write_csv(saved)
    remake("--corrections", saved)
    go_to(page, 0)
    page.expect_text("#chosen", "rejected")
    assert "Not used" not in "".join(page.texts("#notes"))
    page.download(saved)
    assert run("vowels", corpus, "--corrections", saved).stdout.count("rejected") == 1


def test_marks_do_not_apply_to_a_stop_that_has_been_relabelled(page, remake, corpus, takes, saved):
    remake("--review", "consonants")
    go_to(page, 0)
    page.type("#value-0", "0.3", TAB, "0.33", ENTER)
    page.expect_text("#chosen", "corrected")
    phones = takes[0].phones
    relabel(
        corpus / "0.wav", WORDS, replace(phones, labels=tuple("V" if each == "B" else each for each in phones.labels))
    )
    remake("--review", "consonants")
    page.expect_text("#tally", "0 decisions")
    page.download(saved)
    assert run("consonants", corpus, "--corrections", saved).exit_code == 0


def decide_in_version_1(page, path):
    """Gives what that page downloads."""
    page.open(shutil.copy(VERSION_1, path))
    in_hand(page)
    page.press("r", DOWN, "r", "u", DOWN)
    page.type("#F1", "345", ENTER)
    page.expect_text("#tally", "2 decisions")
    return page.download(path.with_name("old.csv"))


@in_both_browsers
def test_decisions_in_a_page_of_version_1_pass_to_the_page_that_replaces_it(page, remake, corpus, takes, saved):
    old = decide_in_version_1(page, saved.with_name("k.html"))
    save(corpus / "0 before.wav", takes[2])
    voxtract.report(corpus, saved.with_name("k.html"), select="AE")  # which nobody opens
    remake()
    new = page.download(saved)
    assert decided(new) == decided(old) and new["F1"].drop_nulls().to_list() == ["345"]
    tables = [voxtract.vowels(corpus, corrections=each).table for each in (saved, saved.with_name("old.csv"))]
    assert tables[0].equals(tables[1])

    page.choose("#decision", "rejected")
    page.press("u")
    page.reload()
    page.expect_text("#tally", ", 1 decision")


def test_decisions_of_version_1_are_found_by_a_page_with_another_name(page, remake, corpus, takes, saved):
    old = decide_in_version_1(page, saved.with_name("old.html"))
    remake()
    save(corpus / "0 before.wav", takes[2])
    remake()
    assert decided(page.download(saved)) == decided(old)


@in_both_browsers
def test_two_tabs_keep_each_others_decisions(page, remake, tmp_path, saved):
    remake()
    first = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    go_to(page.open(tmp_path / "k.html"), 0)
    page.type("#value-0", "555", ENTER)
    page.driver.close()
    page.driver.switch_to.window(first)
    page.expect_text("#tally", "1 decision")
    decide(page, 1, "r")
    go_to(page, 0)
    assert values(page)[0] == 555 and page.download(saved).height == 2


def test_a_browser_that_cannot_store_says_so_and_still_downloads(page, remake, saved):
    remake()
    page.run("Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError'); }")
    decide(page, 0, "r", DOWN)
    page.expect_text("#notes", "does not keep your decisions")
    assert decided(page.download(saved)) == [("0.wav", BAD, "reject")]
