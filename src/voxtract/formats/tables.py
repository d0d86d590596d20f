"""Tables out: CSV, TSV or Parquet, a piece at a time, with their provenance."""

import io
import itertools
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from voxtract.errors import OutputError, UsageError
from voxtract.formats.output import written_whole

SUFFIXES = (".csv", ".tsv", ".parquet")
_BATCH_ROWS, _BATCH_PIECES = 20_000, 200
# A formula, a call, a link or arithmetic. SAMPA's @U and a suffix such as -ing are none of these, and stay as they are.
_FORMULA = r"^(\s*(?:=.|[+\-@].*[(|!]|[+\-@].+[-+*/^&=<>].|[+\-]\$?[A-Za-z]{1,3}\$?\d+$))"


def check_table_path(path: Path | None) -> None:
    if path is not None and (path.suffix.lower() not in SUFFIXES or os.path.isdir(path)):
        raise UsageError(f"the output must be a file that ends in {', '.join(SUFFIXES)}, not '{path}'")


def write_table(pieces: Iterable[pl.DataFrame], path: Path | None, provenance: Mapping[str, Any]) -> None:
    """Write to `path`, or to standard output as CSV. With no pieces at all, an existing file is left alone."""
    check_table_path(path)
    joined, record = batches(pieces), json.dumps(provenance, indent=2)
    if path is None:
        _print(joined)
        return
    try:
        with written_whole(path) as file:  # opened first, so that a bad path shows before the work
            joined = itertools.chain([_first(joined)], joined)
            if path.suffix.lower() == ".parquet":
                _write_parquet(joined, file, record)
                return
            _write_text(joined, file, "\t" if path.suffix.lower() == ".tsv" else ",")
            file.flush()  # so that a full disk shows before the record of the table is replaced
            write_provenance(path, provenance)
    except _NothingToWriteError:
        return


def _print(batches: Iterable[pl.DataFrame]) -> None:
    try:
        _write_text(batches, sys.stdout.buffer, ",")
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # the reader has seen enough
        raise
    except OSError as error:
        raise OutputError(f"the table cannot be written: {error.strerror}") from error


def write_provenance(path: Path, provenance: Mapping[str, Any]) -> None:
    with written_whole(path.with_name(path.name + ".json")) as file:
        file.write(json.dumps(provenance, indent=2).encode() + b"\n")


class _NothingToWriteError(Exception):
    pass


def _first(batches: Iterator[pl.DataFrame]) -> pl.DataFrame:
    for batch in batches:
        return batch
    raise _NothingToWriteError


def batches(pieces: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The same rows in pieces of a good size."""
    waiting, rows = [], 0
    for piece in pieces:
        waiting.append(piece)
        rows += piece.height
        if rows >= _BATCH_ROWS or len(waiting) >= _BATCH_PIECES:
            yield pl.concat(waiting, rechunk=True)
            waiting, rows = [], 0
    if waiting:
        yield pl.concat(waiting, rechunk=True)


def _write_text(batches: Iterable[pl.DataFrame], file: BinaryIO, separator: str) -> None:
    # "./" names the same file, and stops a spreadsheet from running the name. Other text gets an apostrophe.
    inert = (
        pl.col("file").str.replace(r"^(\s*[=+\-@])", "./$1"),
        pl.col(pl.String).exclude("file").str.replace("(?s)" + _FORMULA, "'$1"),
    )
    for number, batch in enumerate(batches):
        text = io.BytesIO()  # written by Python, whose errors say what went wrong
        batch.with_columns(*inert).rename(lambda name: re.sub(_FORMULA, r"'\1", name, flags=re.S)).write_csv(
            text, include_header=number == 0, separator=separator, float_scientific=False
        )
        file.write(text.getbuffer())


def _write_parquet(batches: Iterable[pl.DataFrame], file: BinaryIO, provenance: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        parts, whole = [], Path(folder, "whole.parquet")
        try:
            for number, batch in enumerate(batches):
                parts.append(Path(folder, f"{number}.parquet"))
                batch.write_parquet(parts[-1], compression="lz4")
            pl.scan_parquet(parts, glob=False).sink_parquet(whole, metadata={"voxtract": provenance})
        except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
            raise OSError(str(error)) from error
        with whole.open("rb") as finished:
            shutil.copyfileobj(finished, file)
