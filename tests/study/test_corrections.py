import hashlib
import io
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import soundfile

import voxtract
from tests.speech import MAN, chat, moved, relabel, run, save, say
from voxtract.tokens.stop_marks import with_reviewed


@pytest.fixture
def written(tmp_path):
    def write(*lines):
        (path := tmp_path / "c.csv").write_text("\n".join(lines) + "\n", "utf-8")
        return path

    return write


@pytest.fixture
def talk(tmp_path):
    speech = chat(seed=1)
    return save(tmp_path / "in" / "a.wav", speech, speech.phones)


def test_the_file_of_version_1_gives_what_it_gave(labelled, written):
    path = written(
        "\ufefffile,speaker,token,label,start,time,decision,F1,F2,F3",
        '"w.wav","w",1,"AE1",0.328,0.449,correct,,2010.5,',
        '"w.wav","w",2,"IY0",0.77,0.885,reject,,,',
    )
    plain, found = voxtract.vowels(labelled).table, voxtract.vowels(labelled, corrections=path).table
    assert found["status", "F2", "F2_sd"].rows() == [
        ("corrected", 2010.5, None),
        ("rejected", *plain["F2", "F2_sd"].row(1)),
    ]
    assert found.drop("status", "F2", "F2_sd").equals(plain.drop("status", "F2", "F2_sd"))


def test_an_accepted_token_counts_in_the_statistics_and_an_ok_one_stays_ok(talk, written):
    options = {"shortest": 0.12, "normalise": "lobanov"}
    plain = voxtract.vowels(talk, **options).table
    assert {"ok", "too short"} <= set(plain["status"])
    path = written("file,speaker,start,decision", *(f"a.wav,a,{start},Accepted" for start in plain["start"]))
    found = voxtract.vowels(talk, corrections=path, **options).table
    assert found["status"].to_list() == ["ok" if each == "ok" else "accepted" for each in plain["status"]]
    assert found["F1", "F1_sd"].equals(plain["F1", "F1_sd"])
    assert found["F1_lobanov"].mean() == pytest.approx(0, abs=1e-3) != plain["F1_lobanov"].mean()


def test_of_two_lines_for_a_token_the_newer_wins_and_neither_is_reported(labelled, written):
    path = written(
        "file,speaker,start,decision,F1,decided",
        "w.wav,w,0.328,correct,800,2020-05-02T10:00:00.000Z",
        "w.wav,w,0.328,reject,,2020-05-01T10:00:00.000Z",
        "w.wav,w,0.77,correct,300,5/1/2020 10:00",
        "w.wav,w,0.77,reject,,2020-05-03T10:00:00.000Z",
    )
    found = voxtract.vowels(labelled, corrections=path)
    assert (found.F1.tolist(), found.notes) == ([800, 300], ())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("correct,,", "needs F1, F2 or F3 in Hz, or a stop's burst"),
        ("accept,500,", "keeps its measured values"),
        ("correct,,320", "seconds into the recording"),
        ("keep,,", "must be accept, reject or correct"),
    ],
)
def test_a_line_that_cannot_be_honoured_is_refused(labelled, written, line, message):
    with pytest.raises(voxtract.UsageError, match=f"line 2: .*{message}"):
        voxtract.vowels(labelled, corrections=written("file,speaker,start,decision,F1,burst", f"w.wav,w,0.25,{line}"))


@pytest.fixture
def reviewed(tmp_path, written):
    """A corpus of two speakers' folders, and a file as the page writes it, which rejects all four tokens."""
    lines = []
    for seed, speaker in enumerate("ab"):
        path = save(tmp_path / "corpus" / speaker / "1.wav", say(MAN, seed=seed))
        audio = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
        lines += [f"{speaker}/1.wav,{speaker},{each},reject,sha256:{audio}" for each in ("AE1,0.328", "IY0,0.77")]
    return tmp_path / "corpus", written("file,speaker,label,start,decision,audio", *lines)


def statuses(*arguments, code=0):
    result = run("vowels", *arguments)
    assert result.exit_code == code, result.stderr
    return pl.read_csv(io.StringIO(result.stdout))["status"].to_list(), result.stderr


@pytest.mark.parametrize(
    ("part", "options", "left_out"),
    [
        ("", ["--select", "AE"], "3, 5"),
        ("", ["--end", 0.7], "3, 5"),
        ("", ["--start", 0.7], "2, 4"),
        ("a", [], "4, 5"),
        ("b/1.wav", [], "2, 3"),
    ],
)
def test_a_narrower_run_applies_its_own_lines_and_only_notes_the_others(reviewed, part, options, left_out):
    corpus, path = reviewed
    found, messages = statuses(corpus / part, *options, "--corrections", path)
    assert found == ["rejected"] * 2 and f"does not measure the token of line {left_out}." in messages


def test_lines_follow_a_recording_that_is_renamed_or_converted(reviewed):
    corpus, path = reviewed
    for suffix in (".wav", ".TextGrid"):
        (corpus / "a" / f"1{suffix}").rename(corpus / "a" / f"renamed{suffix}")
    soundfile.write(corpus / "b" / "1.flac", *soundfile.read(corpus / "b" / "1.wav"))
    (corpus / "b" / "1.wav").unlink()
    found, messages = statuses(corpus, "--corrections", path)
    assert found == ["rejected"] * 4 and "line" not in messages


def test_lines_follow_recordings_that_have_changed_names_with_each_other(reviewed):
    corpus, path = reviewed
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:3]))
    for old, new in ("ac", "ba", "cb"):
        (corpus / old).rename(corpus / new)
    assert statuses(corpus, "--corrections", path)[0] == ["ok", "ok", "rejected", "rejected"]


def test_lines_for_other_audio_of_the_same_name_are_reported_and_not_used(reviewed):
    corpus, path = reviewed
    save(corpus / "b" / "1.wav", say(MAN, seed=5))
    found, messages = statuses(corpus, "--corrections", path, code=1)
    assert found == ["rejected", "rejected", "ok", "ok"] and "line 4, 5 was decided on other audio" in messages
    pl.read_csv(path).drop("audio").write_csv(path)
    assert statuses(corpus, "--corrections", path)[0] == ["rejected"] * 4


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("a/1.wav,a,AE1,0.35,reject,", 1),  # the label has moved
        ("a/1.wav,a,AE1,0.35,reject,yes", 0),  # and the page has said so
        ("a/1.wav,a,B,0.25,reject,", 1),  # the file is one of consonants
        ("a/l.wav,a,AE1,0.328,reject,", 1),  # mistyped
    ],
)
def test_a_decision_that_may_have_been_lost_fails_the_run(reviewed, written, line, code):
    path = written("file,speaker,label,start,decision,carried", line)
    found, messages = statuses(reviewed[0], "--corrections", path, code=code)
    assert found == ["ok"] * 4 and "line 2" in messages


def test_a_line_never_passes_from_a_speaker_who_is_not_selected_to_one_who_is(labelled, words, written):
    other = replace(words.phones, labels=tuple("EH1" if each == "AE1" else each for each in words.phones.labels))
    relabel(labelled, moved(words.phones, 0, "A - phones"), moved(other, 0, "B - phones"))
    path = written("file,speaker,label,start,decision", "w.wav,B,EH1,0.328,reject")
    assert statuses(labelled, "--select", "AE", "--corrections", path)[0] == ["overlapped"]


def test_a_line_dated_at_the_very_beginning_is_the_oldest(labelled, written):
    lines = (f"w.wav,w,0.328,{each}-01-01T00:00:00.000Z" for each in ("accept,2020", "reject,1970"))
    assert statuses(labelled, "--corrections", written("file,speaker,start,decision,decided", *lines))[0][0] == "ok"


def test_a_stop_is_measured_again_at_its_corrected_marks(talk, written, tmp_path):
    def table(*options):
        result = run("consonants", talk, "--select", "stop", "-o", tmp_path / "stops.csv", *options)
        assert result.exit_code == 0, result.stderr
        return pl.read_csv(io.BytesIO((tmp_path / "stops.csv").read_bytes()))

    before = table()
    stops = before.drop_nulls(["closure_duration", "vot"])
    (first, second), bursts = stops["start"][:2], stops["burst"]
    header, prevoiced = "file,speaker,start,decision,burst,voice_onset", f"a.wav,a,{second},correct,,{bursts[1] - 0.03}"
    after = table("--corrections", written(header, f"a.wav,a,{first},correct,{bursts[0] - 0.004},", prevoiced))
    others, changed = ~pl.col("start").is_in([first, second]), after.filter(status="corrected")
    assert after.filter(others).equals(before.filter(others))
    assert changed["vot"].to_list() == pytest.approx([stops["vot"][0] + 0.004, -0.03])
    assert changed["closure_duration"][0] == pytest.approx(stops["closure_duration"][0] - 0.004)
    assert changed["centre_of_gravity"][0] != stops["centre_of_gravity"][0]
    assert changed["vowel_onset"][1] == stops["vowel_onset"][1]

    # The run has kept its work, which must not be resumed once the marks have changed.
    path = written(header, f"a.wav,a,{first},correct,{bursts[0] - 0.007},")
    assert table("--corrections", path).filter(start=first)["vot"][0] == pytest.approx(stops["vot"][0] + 0.007)
    assert table().equals(before)


def test_marks_for_a_token_that_is_no_stop_are_reported(labelled, written):
    path = written("file,speaker,start,decision,burst", "w.wav,w,0.65,correct,0.66")
    with pytest.warns(voxtract.VoxtractWarning, match="is meant by line 2"):
        assert "corrected" not in voxtract.consonants(labelled, corrections=path, band=(500, 6000)).status


@pytest.mark.parametrize(
    ("reviewed", "expected"),
    [
        ((np.nan, np.nan), (1, 2, 4, 6)),
        ((5, np.nan), (1, 2, 5, 6)),
        ((np.nan, 7), (1, np.nan, 4, 7)),
        ((np.nan, 3), (1, 3, 4, 6)),
        ((7, 3), (1, 3, 7, np.nan)),
        ((0.5, np.nan), (np.nan, np.nan, 0.5, 6)),
    ],
)
def test_reviewed_marks_stay_in_order(reviewed, expected):
    np.testing.assert_array_equal(with_reviewed(np.array([[1.0, 2, 4, 6]]), np.array([reviewed], float)), [expected])
