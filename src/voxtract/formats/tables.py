"""Tables out: CSV, TSV or Parquet, a piece at a time, with their provenance."""

import io
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from voxtract.errors import OutputError, UsageError
from voxtract.formats.checksums import TABLE_CHECKSUM, checksum, provenance_path
from voxtract.formats.output import claimed, written_whole

SUFFIXES = (".csv", ".tsv", ".parquet")
_BATCH_ROWS, _BATCH_PIECES = 20_000, 200
# A formula, a call, a link or arithmetic. SAMPA's @U and a suffix such as -ing are none of these, and stay as they are.
_FORMULA = r"^(\s*(?:=.|[+\-@].*[(|!]|[+\-@].+[-+*/^&=<>].|[+\-]\$?[A-Za-z]{1,3}\$?\d+$))"


def check_table_path(path: Path | None) -> None:
    if path is not None and (path.suffix.lower() not in SUFFIXES or os.path.isdir(path)):
        raise UsageError(f"the output must be a file that ends in {', '.join(SUFFIXES)}, not '{path}'")


def table_files(path: Path) -> list[Path]:
    """All that `write_table` writes."""
    return [path, provenance_path(path)] if path.suffix.lower() in (".csv", ".tsv") else [path]


def option_files(provenance: Mapping[str, Any]) -> list[Path]:
    """The files that the options name, such as a table of speakers."""
    options = provenance.get("options", {}).values()
    values = (value for each in options for value in (each if isinstance(each, list) else [each]))
    return [Path(value) for value in values if isinstance(value, str) and os.path.isfile(value)]


def write_table(
    pieces: Iterable[pl.DataFrame],
    path: Path | None,
    provenance: Mapping[str, Any],
    overwrite: bool = False,
    *,
    batched: bool = False,
) -> None:
    """Write to `path`, or to standard output as CSV. With no pieces at all, an existing file is left alone.

    Pieces that are `batched` already are not joined again: joining keeps some kilobytes for each recording in them.
    """
    check_table_path(path)
    joined = iter(pieces) if batched else batches(pieces)
    if path is None:
        _print(joined)
        return
    # The files are opened before the first piece is asked for, so that a bad path shows before the work.
    with suppress(_NothingToWriteError), claimed(table_files(path), overwrite, option_files(provenance)):
        if path.suffix.lower() == ".parquet":
            with written_whole(path) as file:
                _write_parquet(_not_empty(joined), file, json.dumps(provenance, indent=2))
            return
        # The provenance is replaced last: until then, it tells whether the earlier table is voxtract's own.
        with written_whole(provenance_path(path)) as beside, written_whole(path) as file:
            _write_text(_not_empty(joined), file, "\t" if path.suffix.lower() == ".tsv" else ",")
            beside.write(json.dumps({**provenance, TABLE_CHECKSUM: checksum(file)}, indent=2).encode() + b"\n")
            beside.flush()  # so that a full disk shows before either file is replaced


def _print(batches: Iterable[pl.DataFrame]) -> None:
    try:
        _write_text(batches, sys.stdout.buffer, ",")
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # the reader has seen enough
        raise
    except OSError as error:
        raise OutputError(f"the table cannot be written: {error.strerror}") from error


class _NothingToWriteError(Exception):
    pass


def _not_empty(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    if (first := next(batches, None)) is None:
        raise _NothingToWriteError
    yield first
    yield from batches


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
    logical = pl.col(pl.Boolean).cast(pl.String).str.to_uppercase()  # R reads `true` as text
    for number, batch in enumerate(batches):
        text = io.BytesIO()  # written by Python, whose errors say what went wrong
        batch.with_columns(*inert, logical).rename(lambda name: re.sub(_FORMULA, r"'\1", name, flags=re.S)).write_csv(
            text, include_header=number == 0, separator=separator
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
