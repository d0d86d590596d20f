"""The finished work of a run, kept beside its output so that a run which is stopped can go on."""

import fnmatch
import hashlib
import io
import json
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from voxtract.engine.job import Delivery
from voxtract.formats.output import written_whole

_ABOUT = "voxtract recordings"  # the key, in a file's metadata, of the list of what it holds


class Kept(NamedTuple):
    """Where one recording's work is."""

    path: str  # as text, since a run holds one for every recording, and a `Path` is several times the size
    first: int  # row in that file
    rows: int | None  # None if it gave no table
    notes: list[str]
    written: list[list[Any]]  # the `signature` of each file that it wrote


@dataclass(frozen=True)
class Store:
    """A Parquet file for each pack of recordings. A recording's key is made of all that its result depends on."""

    folder: Path
    provenance: Mapping[str, Any]

    def key(self, name: str, read: Iterable[Path]) -> str:
        return _digest([self.provenance, name, [signature(path) for path in read]])

    def kept(self) -> dict[str, Kept]:
        """The work that was done, and whose written files are still as it left them."""
        listed = (each for path in self.folder.glob("*.parquet") for each in self._contents(path).items())
        return {key: kept for key, kept in listed if all(signature(Path(each[0])) == each for each in kept.written)}

    def saved_alone(self, key: str) -> Kept | None:
        """Work that was a pack by itself, whose file can be found without a search."""
        return self._contents(self._path([key])).get(key)

    def save(self, deliveries: Mapping[str, Delivery]) -> dict[str, tuple[Delivery, Kept]]:
        """Making the tables may use them up, so the deliveries are given back."""
        path, saved, tables, first = self._path(deliveries), {}, list[pl.DataFrame](), 0
        for key, delivery in deliveries.items():
            tables += (own := list(delivery.tables))
            rows, written = sum(table.height for table in own), [signature(each) for each in delivery.written]
            kept = Kept(str(path), first, rows if own else None, list(delivery.notes), written)
            saved[key], first = (delivery._replace(tables=own), kept), first + rows
        about = json.dumps({key: kept[1:] for key, (_, kept) in saved.items()})
        table = pl.concat(tables, rechunk=len(deliveries) > 1) if tables else pl.DataFrame({"none": [0]})
        content = io.BytesIO()  # written by Python, whose errors say what went wrong
        table.write_parquet(content, compression="lz4", statistics=False, metadata={_ABOUT: about})
        with written_whole(path) as file:
            file.write(content.getbuffer())
        return saved

    def keep_only(self, kept: Iterable[Kept]) -> None:
        """Only files of the store's own kinds are ever removed."""
        if not (wanted := {each.path for each in kept}):
            shutil.rmtree(self.folder, ignore_errors=True)
            return
        names = os.listdir(self.folder)  # noqa: PTH208
        for name in fnmatch.filter(names, "*.parquet") + fnmatch.filter(names, ".voxtract-*.part"):
            if str(path := self.folder / name) not in wanted:
                path.unlink(missing_ok=True)

    def _path(self, keys: Iterable[str]) -> Path:
        return self.folder / f"{_digest(list(keys))}.parquet"

    @staticmethod
    def _contents(path: Path) -> dict[str, Kept]:
        try:
            about = json.loads(pl.read_parquet_metadata(io.BytesIO(path.read_bytes()))[_ABOUT])
        except (OSError, ValueError, KeyError, pl.exceptions.PolarsError):
            return {}
        return {key: Kept(str(path), *fields) for key, fields in about.items()}


def loaded(kept: Kept, read: Callable[[Path], pl.DataFrame]) -> Delivery:
    """`read` is `read_table`, perhaps with a memory, since neighbours share a file."""
    tables = [] if kept.rows is None else [read(Path(kept.path)).slice(kept.first, kept.rows)]
    return Delivery(tables, tuple(kept.notes), tuple(Path(each[0]) for each in kept.written))


def read_table(path: Path) -> pl.DataFrame:
    return pl.read_parquet(io.BytesIO(path.read_bytes()), parallel="none")


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def signature(path: Path) -> list[Any]:
    """It changes when the file does."""
    try:
        status = path.stat()
    except OSError:
        return [os.path.realpath(path)]
    return [os.path.realpath(path), status.st_size, status.st_mtime_ns]
