import hashlib
import json
import shutil
import subprocess

import pandas as pd
import polars as pl
import pytest

from voxtract.formats.tables import write_table

NAMES = ["a.wav", '=HYPERLINK("x").wav', "-ing, 'ə'\t.wav"]
TABLE = pl.DataFrame({"file": NAMES, "F1": [500.5, None, 0.00001]})


def test_text_is_inert_and_missing_values_are_empty(tmp_path):
    write_table([TABLE[:1], TABLE[1:]], tmp_path / "t.csv", {"voxtract": "1"})
    expected = 'file,F1\na.wav,500.5\n"./=HYPERLINK(""x"").wav",\n"./-ing, \'ə\'\t.wav",0.00001\n'
    assert (tmp_path / "t.csv").read_text("utf-8") == expected
    checksum = hashlib.sha256(expected.encode()).hexdigest()[:16]
    assert json.loads((tmp_path / "t.csv.json").read_text()) == {"voxtract": "1", "table_checksum": checksum}


@pytest.fixture
def logical(tmp_path):
    table = pl.DataFrame({"file": "a.wav", "observed": [True, False, True], "missed": [None, True, False]})
    write_table([table], tmp_path / "t.csv", {})
    return table


def test_pandas_and_polars_read_logical_columns(logical, tmp_path):
    assert pl.read_csv(tmp_path / "t.csv").equals(logical)
    table = pd.read_csv(tmp_path / "t.csv")
    assert (table.observed.dtype, table.observed.tolist()) == (bool, [True, False, True])
    assert table.missed.dropna().tolist() == [True, False]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_reads_logical_columns(logical, tmp_path):
    code = 'v <- read.csv("t.csv"); cat(class(v$observed), class(v$missed), nrow(subset(v, observed == TRUE)))'
    said = subprocess.run(["Rscript", "-e", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert said.stdout == "logical logical 2"


def test_parquet_is_verbatim_with_its_provenance(tmp_path):
    write_table([TABLE] * 20_000, tmp_path / "t.parquet", {"voxtract": "1"})
    assert pl.read_parquet(tmp_path / "t.parquet").equals(pl.concat([TABLE] * 20_000))
    assert json.loads(pl.read_parquet_metadata(tmp_path / "t.parquet")["voxtract"]) == {"voxtract": "1"}


@pytest.mark.parametrize("name", ["t.tsv", "t.parquet"])
def test_an_interrupted_or_empty_run_leaves_the_old_table(tmp_path, name):
    def interrupted():
        yield pl.concat([TABLE] * 20_000)
        raise KeyboardInterrupt

    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(interrupted(), tmp_path / name, {})
    write_table([], tmp_path / name, {})
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_a_formula_stays_text_and_a_phonetic_label_stays_as_it_is(tmp_path, suffix):
    formulas, labels = (
        ["=1+1", " =A1", "@SUM(A1)", "+cmd|x!A1", "-2+3", "-A1"],
        ["@", "@U", "@\\", "-ing", "+voice", "="],
    )
    write_table([pl.DataFrame({"file": "a.wav", "label": formulas + labels})], path := tmp_path / f"t{suffix}", {})
    written = pl.read_csv(path, separator="," if suffix == ".csv" else "\t")["label"].to_list()
    assert written == [f"'{each}" for each in formulas] + labels


def test_each_batch_is_written_before_the_next_is_made(capfd):
    printed = []

    def batches():
        for rows in (TABLE[:1], TABLE[1:2]):
            yield rows
            printed.append(capfd.readouterr().out.count("\n"))

    write_table(batches(), None, {}, batched=True)
    assert printed == [2, 1]


def test_a_column_of_floats_that_begins_with_whole_numbers_is_read_back_as_floats(tmp_path):
    table = pl.DataFrame({"file": "a.wav", "creak": [0.0] * 300 + [0.001, 3e-6, None]})
    write_table([table], tmp_path / "t.csv", {})
    assert pl.read_csv(tmp_path / "t.csv").equals(table)
