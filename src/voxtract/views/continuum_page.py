"""The page of a continuum: its recordings, and each step against its targets."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from voxtract.resynthesis.continuum_table import MEASURES
from voxtract.sound import Sound
from voxtract.views.listening_page import Measurement, Player, listening_page

_NAMES = {"f0": "F0", "vot": "VOT", "h1_h2": "H1−H2", "distance_from_b": "Distance from B"}


def continuum_page(path: Path, recordings: Sequence[Sound], steps: Sequence[Sound], table: pl.DataFrame) -> None:
    """`recordings` are the first, and the second if the steps lead to one."""
    roles = ("A", "The recording that the steps are made from"), ("B", "The recording that they lead toward")
    ends = [
        Player(f"{end}: {each.name}", each, about=about) for each, (end, about) in zip(recordings, roles, strict=False)
    ]
    worth_showing = table.filter(pl.col("stepped") | pl.col("missed"))
    players = [
        Player(each.name, each, list(map(_measurement, worth_showing.filter(file=each.name).iter_rows(named=True))))
        for each in steps
    ]
    lead = "Each step was measured afresh. Its table has what was stepped, and anything else that missed its target."
    title = "Continuum from " + " to ".join(each.name for each in recordings)
    listening_page(path, title, lead, {"Steps": players, "Recordings": ends})


def _measurement(row: dict[str, Any]) -> Measurement:
    name = row["measure"]
    unit, decimals = MEASURES[name].unit, MEASURES[name].decimals

    def shown(value: float | None) -> str:
        if value is None:
            return "none"
        return f"{1000 * value:.1f} ms" if unit == "s" else f"{value:.{decimals}f} {unit.removeprefix('share ')}"

    title = _NAMES.get(name, name.replace("_", " ").capitalize())
    if row["missed"] and row["frame_error_percent"] is not None:
        title += f" (a typical frame is {row['frame_error_percent']:.1f} % off)"
    return Measurement(title, shown(row["achieved"]), shown(row["target"]), row["missed"])
