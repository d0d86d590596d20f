import json

import numpy as np
import parselmouth
import pytest
import xlsxwriter
from parselmouth.praat import call

import voxtract
from tests.speech import DATA, needs_recordings, run
from voxtract import InputError, read_labels
from voxtract.formats.labels import read_phone_map
from voxtract.formats.praat_objects import read_formants, read_point_process, write_textgrid
from voxtract.formats.sheets import read_sheet
from voxtract.phones.ipa import Phone
from voxtract.phones.tiers import Labels, Tier

PHONES = [(0.0, 0.5, "sil"), (0.5, 0.75, "ae"), (0.75, 1.0, "t")]
ODD = ['say "hi"\nthere', "ɛ̃ː", "! 3", "<exists>", "item [2]:", "café", "中", "  ", '""']


def entries(tier):
    return list(zip(tier.starts.round(9).tolist(), tier.ends.round(9).tolist(), tier.labels, strict=True))


def by_praat(grid, number):
    if not call(grid, "Is interval tier", number):
        times = [
            call(grid, "Get time of point", number, n + 1) for n in range(call(grid, "Get number of points", number))
        ]
        return [
            (round(time, 9),) * 2 + (call(grid, "Get label of point", number, n + 1),) for n, time in enumerate(times)
        ]
    return [
        (
            *(round(call(grid, f"Get {end} time of interval", number, n), 9) for end in ("start", "end")),
            call(grid, "Get label of interval", number, n),
        )
        for n in range(1, call(grid, "Get number of intervals", number) + 1)
    ]


@pytest.mark.parametrize("form", ["text", "short text", "chronological text"])
@pytest.mark.parametrize("seed", range(6))
def test_what_praat_writes_is_read_and_what_we_write_it_reads(tmp_path, form, seed):
    rng, grid = np.random.default_rng(seed), call("Create TextGrid", -0.25, 2, "a b", "b")
    for n, time in enumerate(np.sort(rng.uniform(-0.2, 2, 4)), 1):
        call(grid, "Insert boundary", 1, time)
        call(grid, "Set interval text", 1, n, str(rng.choice(ODD[: 1 + 2 * seed])))
        call(grid, "Insert point", 2, time, str(rng.choice(ODD[: 1 + 2 * seed])))
    call(grid, f"Save as {form} file", str(tmp_path / "a.TextGrid"))
    labels = read_labels(tmp_path / "a.TextGrid")
    write_textgrid(labels, tmp_path / "b.TextGrid")
    for number, tier in enumerate(labels.tiers, 1):
        assert (
            entries(tier) == by_praat(grid, number) == by_praat(parselmouth.read(str(tmp_path / "b.TextGrid")), number)
        )


@needs_recordings
def test_every_form_of_the_collection_reads_as_in_praat():
    for path in sorted((DATA / "textgrids").iterdir()):
        if path.stem == "bin":
            with pytest.raises(InputError, match=r"binary.*Save as text file"):
                read_labels(path)
            continue
        grid, tiers = parselmouth.read(str(path)), read_labels(path).tiers
        assert len(tiers) == call(grid, "Get number of tiers")
        for number, tier in enumerate(tiers, 1):
            assert [each for each in entries(tier) if each[2]] == [each for each in by_praat(grid, number) if each[2]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("label", ["é", "Ã", "ça", "ÿþ", "naïve ñ", "a" * 200 + "ø"])
def test_short_labels_are_never_taken_for_another_encoding(tmp_path, encoding, label):
    write_textgrid(Labels("", (Tier.of("t", [(0, 1, label)]),)), path := tmp_path / "a.TextGrid")
    path.write_bytes(path.read_text("utf-8").encode(encoding))
    assert read_labels(path).tiers[0].labels == (label,)


OTHER_FORMS = {
    "a.PHN": "0 8000 sil\n8000 12000 ae\n12000 16000 t\n",
    "htk.lab": "0 5000000 sil\r\n5000000 7500000 sil-ae+t -312.5\r\n7500000 10000000 t\r\n.\r\n",
    "biphones.lab": "0 5000000 sil+ae\n5000000 7500000 sil-ae\n7500000 10000000 ae-t\n",
    "seconds.lab": "0\t0.5\tsil\n0.5 0.75 ae\n\n0.75 1 t",
    "festival.lab": "separator ;\nnfields 1\n#\n 0.5 125 sil\n 0.75 125 ae\n 1.0 125 t\n",
    "a.json": json.dumps({"start": 0, "end": 1, "tiers": {"Jo - phones": {"type": "interval", "entries": PHONES}}}),
    "a.csv": "Begin,End,Label,Type,Speaker\n0.5,1,at,words,Jo\n"
    + "".join(f"{a},{b},{c},phones,Jo\n" for a, b, c in PHONES),
    "typed.csv": "begin,end,label,type\n0,0.5,sil,phones\n0.5,0.75,ae,Phone\n0.75,1,t,phones.\n",
    "excel.csv": "\ufeffsep=;\r\nBegin;End;Label\r\n0;0,5;sil\r\n;;\r\n0,5;0,75;ae\r\n0,75;1;t\r\n",
}


@pytest.mark.parametrize("name", OTHER_FORMS)
def test_other_formats_give_the_same_phones(tmp_path, name):
    (tmp_path / name).write_bytes(OTHER_FORMS[name].encode())
    assert entries(read_labels(tmp_path / name).speakers()[0].phones) == PHONES


@pytest.mark.parametrize("name", [*OTHER_FORMS, "a.TextGrid"])
def test_a_mangled_file_is_read_or_refused_and_nothing_else(tmp_path, name):
    write_textgrid(Labels("", (Tier.of("phones", PHONES),)), tmp_path / "a.TextGrid")
    content = OTHER_FORMS[name].encode() if name in OTHER_FORMS else (tmp_path / name).read_bytes()
    rng, refused = np.random.default_rng(0), 0
    for _ in range(150):
        first, stop = np.sort(rng.integers(len(content), size=2))
        junk = rng.choice([b"", b'"', b"\xff\x00", b"1e999", b"nan", b"-", b"9" * 30, b"[", b"\n#\n"], 1)[0]
        (tmp_path / name).write_bytes(content[:first] + junk + content[min(stop, first + 9) :])
        try:
            labels = read_labels(tmp_path / name)
            for speaker in labels.speakers():
                labels.check(speaker.phones, 1)
                assert np.isfinite(speaker.phones.ends).all()
        except InputError:
            refused += 1
    assert refused > 30


def test_a_hyphen_is_a_context_only_between_phones(tmp_path):
    labels = {"ax-h": "ax-h", "t-ax-h+s": "ax-h", "ax-h-s": "s", "well-known": "well-known", "+spn+": "+spn+"}
    (tmp_path / "a.lab").write_text("".join(f"{n} {n + 1} {label}\n" for n, label in enumerate(labels)))
    assert read_labels(tmp_path / "a.lab").tiers[0].labels == tuple(labels.values())


def test_timits_words_may_share_a_phone(labelled, words):
    labelled.with_suffix(".TextGrid").unlink()
    lines = (f"{16000 * start:.0f} {16000 * end:.0f} {label or 'h#'}\n" for start, end, label in entries(words.phones))
    labelled.with_suffix(".phn").write_text("".join(lines))
    labelled.with_suffix(".wrd").write_text("4000 12320 bad\n10400 17600 seam\n")
    assert voxtract.vowels(labelled).word.tolist() == ["bad", "seam"]


def test_maus_has_one_speaker():
    (only,) = Labels("x", tuple(Tier.of(name, ()) for name in ("ORT-MAU", "KAN-MAU", "KAS-MAU", "MAU"))).speakers()
    assert (only.name, only.phones.name, only.words.name) == (None, "MAU", "ORT-MAU")


def test_a_transcript_is_not_taken_for_labels(tmp_path):
    (tmp_path / "a.lab").write_text("the cat sat\n")
    with pytest.raises(InputError, match="must be aligned"):
        read_labels(tmp_path / "a.lab")


def test_tiers_are_found_by_name_in_any_order():
    labels = Labels("x", tuple(Tier.of(name, ()) for name in ("A b - phones", "notes", "Phone", "A b - words", "word")))
    assert [(each.name, each.phones.name, each.words.name) for each in labels.speakers()] == [
        ("A b", "A b - phones", "A b - words"),
        (None, "Phone", "word"),
    ]
    assert [labels.speakers(choice)[0].phones.name for choice in ("notes", "2")] == ["notes", "notes"]
    with pytest.raises(InputError, match="no tier 'x', only 1 'A b - phones', 2 'notes'"):
        labels.speakers("x")


@pytest.mark.parametrize(
    ("phones", "end", "message"),
    [
        ([(0, 0.5, "a"), (0.49, 1, "b")], None, "in tier 'phones', 'b' overlaps the label before at 0.49 s"),
        ([(0.5, 2, "a")], None, "in tier 'phones', 'a' runs to 2 s, past the audio's end at 1.35 s"),
        ([(0.2, 0.3, "a")], 0.6, "tier 'phones' ends at 0.6 s and the audio at 1.35 s"),
        ([(0, 0.5009, "a"), (0.5, 0.7, "b"), (0.7009, 1.351, "a")], 1.351, ""),
    ],
)
def test_labels_that_do_not_fit_are_named(labelled, phones, end, message):
    labelled.with_suffix(".json").write_text(json.dumps({"end": end, "tiers": {"phones": {"entries": phones}}}))
    result = run("formants", labelled, "--labels", labelled.with_suffix(".json"))
    assert result.exit_code == bool(message) and message in result.stderr


def test_a_workbook_with_a_title_reads_like_the_clean_table(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write(0, 0, "Notes")
        sheet = book.add_worksheet()
        for row, cells in ((0, ["Our speakers"]), (2, ["ID ", "Age"]), (3, [7, 31.5]), (5, ["Zoë", 40])):
            sheet.write_row(row, 1, cells)
    found = read_sheet(tmp_path / "a.xlsx", "a", {"speaker": ("id",), "age": ()})
    assert (found.texts("speaker"), found.numbers("age")) == (["7", "Zoë"], [31.5, 40])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time;f2\n1;1.250\n", "line 2: '1.250' is ambiguous"),
        ("time,f2\n0,5,900\n", "line 2 has 3 cells"),
        ("0,900\n", "no row is a header"),
    ],
)
def test_an_ambiguous_table_is_named(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_sheet(tmp_path / "a.csv", "a", {"time": (), "f2": ()}).numbers("f2")


def test_praat_opens_our_objects_and_we_read_them_back(labelled, tmp_path):
    def saved(command, kind):
        assert run(command, labelled.parent, "-o", tmp_path / "out", "--format", kind).exit_code == 0
        return parselmouth.read(str(tmp_path / "out" / f"w.{kind}"))

    tracks, formant, grid = voxtract.formants(labelled), saved("formants", "Formant"), saved("formants", "FormantGrid")
    for each in (formant, call(grid, "To Formant", 0.01, 0.1)):
        np.testing.assert_allclose(
            [each.get_value_at_time(n, 0.45) for n in (1, 2, 3, 4)], tracks.frequency[45], rtol=0.003
        )
    assert np.isnan(formant.get_value_at_time(1, 0.05))
    assert call(saved("pitch", "PitchTier"), "Get value at time", 0.45) == pytest.approx(
        voxtract.pitch(labelled).f0[45], abs=0.01
    )
    assert call(saved("classify", "TextGrid"), "Get tier name", 1) == "manner"
    marks = saved("cycles", "PointProcess")
    call(marks, "Remove point", 1)
    for each in (marks, formant, grid):
        each.save(str(tmp_path / each.class_name))
    np.testing.assert_allclose(
        read_point_process(tmp_path / "PointProcess", ""), voxtract.cycles(labelled).time[1:], atol=1e-9
    )
    np.testing.assert_allclose(read_formants(tmp_path / "Formant", "").frequency, tracks.frequency, atol=0.06)
    np.testing.assert_allclose(
        read_formants(tmp_path / "FormantGrid", "").frequency,
        tracks.frequency[np.isfinite(tracks.frequency[:, 0])],
        atol=0.01,
    )
    assert (
        run("formants", labelled, "-o", tmp_path / "one.formant").exit_code == 0
        and (tmp_path / "one.formant").is_file()
    )


@pytest.mark.parametrize("case", [str.lower, str.title, str.upper])
def test_a_phone_map_needs_no_voicing_for_a_sonorant_in_any_case(tmp_path, case):
    (path := tmp_path / "map.csv").write_text(f"label,manner,voiced\na,{case('vowel')},\nt,{case('stop,no')}\n")
    assert read_phone_map(path) == {"a": Phone("vowel", True), "t": Phone("stop", False)}
