"""English sentences, each with its `.txt`, against `reference.csv`: file, tier (words or phones), start, end, label."""

import shutil
from collections import defaultdict
from pathlib import Path

from benchmarks import peers
from benchmarks.accuracy import boundaries, command

SYSTEMS = ("voxtract", "pocketsphinx")
_TIERS = ("words", "phones")


def read_reference(data: Path) -> dict[tuple[str, str], list[peers.Interval]]:
    """By a recording's name and a tier."""
    marked = defaultdict(list)
    for row in command.read_rows(data / "reference.csv"):
        marked[row["file"], row["tier"]].append((row["label"], float(row["start"]), float(row["end"])))
    return marked


def score(data: Path, system: str, scratch: Path, every: int = 1) -> dict:
    paths, truth = sorted(data.glob("*.flac"))[::every], read_reference(data)
    if system == "voxtract":
        (scratch / "in").mkdir()
        for path in paths:
            shutil.copy(path, scratch / "in")
            shutil.copy(path.with_suffix(".txt"), scratch / "in")
        command.run("align", scratch / "in", "-o", scratch / "out")
        grids = [scratch / "out" / f"{path.stem}.TextGrid" for path in paths]
        found = [{tier: boundaries.read_tier(grid, tier) for tier in _TIERS} for grid in grids]
    else:
        found = [peers.pocketsphinx(path) for path in paths]
    return {
        tier: boundaries.errors([truth[path.stem, tier] for path in paths], [each[tier] for each in found])
        for tier in _TIERS
    }
