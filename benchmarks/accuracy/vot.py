"""Voice onset time in recordings with TextGrids, against `reference.csv`: file, start (the burst), end (the voice)."""

import shutil
from pathlib import Path

import numpy as np

from benchmarks.accuracy import command

SYSTEMS = ("voxtract",)


def score(data: Path, system: str, scratch: Path) -> dict:
    """Of the stop whose label holds the middle of the marked interval, or is nearest to it. No value is a miss."""
    shutil.copytree(data, scratch / "in", ignore=shutil.ignore_patterns("*.csv"))
    stops, errors = command.rows("consonants", scratch / "in", "--select", "stop"), []
    for truth in command.read_rows(data / "reference.csv"):
        start, end = float(truth["start"]), float(truth["end"])
        middle, own = (start + end) / 2, (row for row in stops if Path(row["file"]).stem == truth["file"])
        stop = min(own, key=lambda row: max(float(row["start"]) - middle, middle - float(row["end"])))
        errors.append(1000 * abs(command.number(stop["vot"]) - (end - start)))
    return {f"within_{limit}_ms_percent": 100 * np.mean(np.array(errors) <= limit) for limit in (5, 10, 20)}
