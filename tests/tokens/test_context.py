"""What the labels alone decide: syllables, tiers, filters and classes."""

import numpy as np
import polars as pl
import pytest
from scipy import fft

import voxtract
from tests.speech import WORDS, chat, relabel, run, save
from voxtract.dsp.scales import bark
from voxtract.engine.annotation import SpeakerLabels
from voxtract.phones.label_sets import recognise
from voxtract.phones.tiers import Labels, Tier
from voxtract.tokens.context import context_of


def tiers_of(spoken, length=0.1):
    """From "word=P H O N E S, ...", with phones of one length."""
    words, phones = [], []
    for word, labels in (each.strip().split("=") for each in spoken.split(",")):
        first = len(phones)
        phones += [((first + n) * length, (first + n + 1) * length, each) for n, each in enumerate(labels.split())]
        words.append((first * length, len(phones) * length, word))
    return Tier.of("words", words), Tier.of("phones", phones)


def context(spoken):
    words, phones = tiers_of(spoken)
    known = recognise(phones.labels)
    return context_of(SpeakerLabels(None, phones, words, [known[each] for each in phones.labels]))


def tokens(spoken, **options):
    """Over noise, since only the labels matter."""
    labels = Labels("", tiers_of(spoken, 0.02))
    noise = np.random.default_rng(0).standard_normal(round(16000 * labels.tiers[0].ends[-1]))
    return voxtract.vowels(voxtract.Sound(noise, 16000), labels=labels, trust_labels=True, **options)


@pytest.mark.parametrize(
    "divided",
    [
        "EH1 K . S T R AH0",
        "AE1 T . L AH0 S",
        "S IH1 NG . ER0",
        "K EY1 . AA0 S",
        "W IH1 N . T ER0",
        "ˈa . b l a",
        "b ˈʌ . t n̩",
    ],
)
def test_a_word_is_divided_into_syllables(divided):
    found, parts = context("w=" + divided.replace(".", "")), [each.split() for each in divided.split(".")]
    assert found.syllable.tolist() == [1] * len(parts[0]) + [2] * len(parts[1]) and set(found.syllables) == {2}
    assert found.syllable_stress.tolist() == [1] * len(parts[0]) + [0] * len(parts[1])


def test_a_phone_knows_its_place_in_the_word():
    found = context("a=AH0, =sil, stop=S T AA1 P, xyz=spn")
    assert found.word_position.tolist() == ["only", None, "initial", "medial", "medial", "final", "only"]
    assert found.syllable_part.tolist() == ["nucleus", None, "onset", "onset", "nucleus", "coda", None]


def test_the_speech_rate_is_local_and_leaves_pauses_out():
    rate = context(", ".join(["ta=T AA1, =sil sil"] * 10 + ["straps=S T R AE1 P"] * 10)).speech_rate
    assert (rate[15], rate[70]) == pytest.approx((5, 2))


def test_other_tiers_become_columns_and_any_may_hold_the_words(labelled, words):
    style = Tier.of("s - style", [(0, 0.65, "casual")])
    tones = Tier.of("tones", [(0.4, 0.4, "H*"), (0.5, 0.5, "L-"), (0.6, 0.6, "L%")], points=True)
    status, gloss = Tier.of("status", [(0, 1.2, "new")]), Tier.of("gloss", [(0.25, 1.1, "both")])
    own = Tier("s - phones", words.phones.starts, words.phones.ends, words.phones.labels)
    relabel(labelled, own, Tier.of("t - style", [(0, 1.2, "another's")]), style, tones, status, gloss)
    table = voxtract.vowels(labelled, tier_columns="style,tones,status", word_tier="gloss").table
    assert table.select("style", "tones", "tier_status", "word", "syllable").rows() == [
        ("casual", "H* L-", "new", "both", 1),
        (None, None, "new", "both", 2),
    ]
    mistyped, absent = run("vowels", labelled, "--tier-columns", "stile"), run("vowels", labelled, "--word-tier", "x")
    assert (
        (mistyped.exit_code, absent.exit_code) == (1, 1) and "'stile'" in mistyped.stderr and "'gloss'" in absent.stderr
    )


def test_labovs_classes():
    expected = {
        "bit=B IH1 T": "i", "pin=P IH1 N": "iN", "fill=F IH1 L": "il", "bet=B EH1 T": "e", "bat=B AE1 T": "ae",
        "ban=B AE1 N": "aeN", "cot=K AA1 T": "o", "fathers=F AA1 DH": "ah", "car=K AA1 R": "ahr", "but=B AH1 T": "uh",
        "the=DH AH0": "@", "put=P UH1 T": "u", "beat=B IY1 T": "iy", "see=S IY1": "iyF", "lee=L IY1": "iyF",
        "near=N IH1 R": "iyr", "bite=B AY1 T": "ay0", "buy=B AY1": "ay", "tide=T AY1 D": "ay", "oops=UW1 P S": "Kuw",
        "two=T UW1": "Tuw", "shoe=SH UW1": "Tuw", "boot=B UW1 T": "Kuw", "tool=T UW1 L": "uwl", "few=F Y UW1": "iw",
        "go=G OW1": "owF", "goal=G OW1 L": "owl", "caught=K AO1 T": "oh", "bird=B ER1 D": "*hr", "out=AW1 T": "aw",
    }  # fmt: skip
    assert tokens(", ".join(expected), recode="labov").vowel.tolist() == list(expected.values())
    assert tokens("bite=b aj t, two=tʰ ʉː, ban=b æ n, x=ø", recode="labov").vowel.tolist() == ["ay0", "Tuw", "aeN", "ø"]


SENTENCE = "Um=AH1 M, the=DH AH0, Don’t=D OW1 N T, belly=B EH1 L IY0, cap(2)=K AE1 P, =sil, go=G OW2, =sil"


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"stress": 0}, "AH0 IY0"),
        ({"stress": "1,2", "after": "voiced stop"}, "OW1 EH1 OW2"),
        ({"before": "nasal"}, "AH1 OW1"),
        ({"before": ["lateral", "voiceless labial", "pause"]}, "EH1 AE1 OW2"),
        ({"before": "M", "after": "pause"}, "AH1"),
        ({"after": "coronal"}, "AH0 OW1 IY0"),
        ({"words": "don't,CAP"}, "OW1 AE1"),
        ({"word_position": "final"}, "AH0 IY0 OW2"),
    ],
)
def test_filters(options, kept):
    assert tokens(SENTENCE, **options).label.tolist() == kept.split()


def test_a_filter_that_nothing_meets_is_named():
    with pytest.warns(voxtract.VoxtractWarning, match="No token is before 'nasel'"):
        assert len(tokens(SENTENCE, before="nasel,L")) == 1
    assert tokens(SENTENCE, before="Voiced Nasal").table.equals(tokens(SENTENCE, before="nasal").table)
    with pytest.raises(voxtract.VoxtractError, match="no token meets all the filters"):
        tokens(SENTENCE, before="nasal", stress=0)


@pytest.mark.parametrize(
    ("option", "value", "lacking"),
    [("--stress", "1", "stress"), ("--words", "bad", "words"), ("--word-position", "medial", "words")],
)
def test_a_recording_whose_labels_cannot_pass_a_filter_is_named(option, value, lacking, words, tmp_path):
    save(tmp_path / "full.wav", words)
    phones = zip(words.phones.starts, words.phones.ends, words.phones.labels, strict=True)
    save(tmp_path / "bare.wav", words, Tier.of("phones", [(a, b, label.rstrip("01")) for a, b, label in phones]))
    result = run("vowels", tmp_path, option, value)
    assert "full.wav" in result.stdout and "bare.wav" not in result.stdout
    assert f"give no {lacking} in 'bare.wav', so" in result.stderr


@pytest.mark.parametrize(
    ("name", "content"),
    [("w.txt", b"belly\r\nGO\r\n"), ("w.txt", "belly, go".encode("utf-16")), ("w.csv", b"n;Word\n1;belly\n2;go\n")],
)
def test_lists_of_words(name, content, tmp_path):
    (path := tmp_path / name).write_bytes(content)
    assert tokens(SENTENCE, word_list=path).word.tolist() == ["belly", "belly", "go"]
    found = tokens(SENTENCE, leave_out="unstressed,fillers,function-words", leave_out_words=path)
    assert found.left_out.tolist() == ["filler", *["function word"] * 2, *["listed word"] * 2, None, "listed word"]


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    speech = chat()
    phones = Tier(
        "phones",
        speech.phones.starts,
        speech.phones.ends,
        tuple(each.replace("IY1", "IY0") for each in speech.phones.labels),
    )
    return save(tmp_path_factory.mktemp("talk") / "a.wav", speech, phones)


def test_statistics_leave_out_what_is_asked_but_do_not_depend_on_the_filters(talk):
    options = {"normalise": "lobanov,semitones", "leave_out": "unstressed"}
    table = voxtract.vowels(talk, **options).table
    counted = table.filter(status="ok", stress=1)
    assert 2 < counted.height < table.height - 2
    np.testing.assert_allclose(
        table["F1_lobanov"], (table["F1"] - counted["F1"].mean()) / counted["F1"].std(), atol=1e-3
    )
    np.testing.assert_allclose(table["f0_semitones"], 12 * np.log2(table["f0"] / counted["f0"].median()), atol=1e-3)
    assert voxtract.vowels(talk, after="nasal", **options).table.equals(table.filter(previous_phone="N"))


def test_the_mean_and_the_normalised_coefficients_are_of_the_track(talk):
    found, track = (
        voxtract.vowels(talk, at="mean", dct=3, normalise="lobanov,nearey,bark"),
        voxtract.formants(talk, labels=talk.parent),
    )
    f2 = np.interp(
        found.start[:, None] + found.duration[:, None] * (np.arange(20) + 0.5) / 20, track.time, track.frequency[:, 1]
    )
    np.testing.assert_allclose(found.F2, f2.mean(1), rtol=0.015)
    assert np.abs(found.F2 / f2[:, 10] - 1).max() > 0.03  # so the midpoint would not pass
    good = found.table.filter(status="ok")
    scales = {
        "lobanov": (f2 - good["F2"].mean()) / good["F2"].std(),
        "nearey": f2 / np.exp(good.select(pl.col("F1", "F2", "F3").log().mean()).to_numpy().mean()),
        "bark": bark(f2),
    }
    for name, values in scales.items():
        columns = found.table.select(f"F2_{name}_dct{k}" for k in range(3))
        np.testing.assert_allclose(columns, fft.dct(values)[:, :3] / (40, 20, 20), atol=1e-3)


def test_a_review_shows_only_the_tokens_that_meet_the_filters(labelled, tmp_path):
    page = voxtract.report(labelled.parent, tmp_path / "r.html", words=WORDS.labels[1]).read_text()
    assert "IY0" in page and '"AE1"' not in page
