"""voxtract as a user runs it, through its command line, and the tables that it writes."""

import csv
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.peers import Table

Row = dict[str, str]


def run(*arguments: object) -> None:
    options = shlex.split(os.environ.get("VOXTRACT_OPTIONS", ""))
    command = [sys.executable, "-m", "voxtract", *map(str, arguments), *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def rows(*arguments: object) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        run(*arguments, "-o", table := Path(scratch, "table.csv"))
        return read_rows(table)


def number(cell: str) -> float:
    return float(cell or "nan")


def tables(command: str, folder: Path, *columns: str) -> dict[Path, Table]:
    """Those columns of each recording that gives a row."""
    found = defaultdict(list)
    for row in rows(command, folder):
        found[folder / row["file"]].append([number(row[name]) for name in columns])
    return {path: dict(zip(columns, np.transpose(values), strict=True)) for path, values in found.items()}
