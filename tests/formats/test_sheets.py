import datetime
import unicodedata

import polars as pl
import pytest
import xlsxwriter

from voxtract import InputError, VoxtractWarning
from voxtract.formats.sheets import read_sheet
from voxtract.study.corrections import Corrections


def test_a_workbooks_dates_read_as_they_were_typed(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "s.xlsx", {"default_date_format": "dd/mm/yyyy"}) as book:
        book.add_worksheet().write_column(
            0, 0, ["born", datetime.date(1990, 3, 25), datetime.datetime(1991, 4, 2, 9, 30)]
        )
    assert read_sheet(path, "s", {"born": ()}).texts("born") == ["1990-03-25", "1991-04-02 09:30:00"]


def test_a_far_cell_is_named_before_it_fills_the_memory_unless_it_is_blank(tmp_path):
    for name, content in (("blank", None), ("stray", "x")):
        with xlsxwriter.Workbook(tmp_path / f"{name}.xlsx") as book:
            (sheet := book.add_worksheet()).write_column(0, 0, ["speaker", "s1"])
            sheet.write("Q1048576", content, book.add_format({"bold": True}))
    assert read_sheet(tmp_path / "blank.xlsx", "s", {"speaker": ()}).texts("speaker") == ["s1"]
    with pytest.raises(InputError, match="column Q and row 1048576, over the limit"):
        read_sheet(tmp_path / "stray.xlsx", "s", {"speaker": ()})


@pytest.mark.parametrize(
    ("encoding", "town", "named"),
    [("cp1250", "Łódź", "1250"), ("cp1252", "Tromsø", "1252"), ("cp1251", "Москва", "1251"), ("cp932", "東京", "932")],
)
def test_a_code_page_is_recognised_and_named(tmp_path, encoding, town, named):
    (tmp_path / "s.csv").write_text(f"speaker,town\ns1,{town}\n", encoding)
    with pytest.warns(VoxtractWarning, match=f"not Unicode, and was read as .*{named}, which gives '{town}'"):
        assert read_sheet(tmp_path / "s.csv", "s", {"town": ()}).texts("town") == [town]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_unicode_needs_no_word(tmp_path, encoding):
    (tmp_path / "s.csv").write_text("town\n" + "York\n" * 60000 + "Łódź\n", encoding)
    assert read_sheet(tmp_path / "s.csv", "s", {"town": ()}).texts("town")[-1] == "Łódź"


def test_a_damaged_workbook_is_named(tmp_path):
    (tmp_path / "s.xlsx").write_bytes(b"PK\x03\x04" + bytes(99))
    with pytest.raises(InputError, match="not a workbook"):
        read_sheet(tmp_path / "s.xlsx", "s", {"speaker": ()})


@pytest.mark.parametrize(("on_disk", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_correction_finds_its_file_however_the_accent_is_stored(tmp_path, on_disk, typed):
    text = unicodedata.normalize(typed, "file,speaker,start,decision,F1\nété.wav,Zoë,0.5,correct,333\n")
    (tmp_path / "c.csv").write_text(text, "utf-8")
    file, speaker = (unicodedata.normalize(on_disk, name) for name in ("été.wav", "Zoë"))
    values = {f"F{n}{ending}": 500.0 * n for n in (1, 2, 3) for ending in ("", "_sd")}
    table = pl.DataFrame(
        {"file": file, "speaker": speaker, "label": "a", "start": 0.5, "time": 0.55, "status": "ok", **values}
    )
    assert Corrections(tmp_path / "c.csv")(table)["file", "status", "F1"].rows() == [(file, "corrected", 333)]
