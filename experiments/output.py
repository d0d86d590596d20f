"""Where results go: tables to standard output as Markdown, and figures into a folder."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.tables import heading, row
from voxtract.views.canvas import write_picture


@dataclass(frozen=True)
class Bench:
    data: Path  # the folder of recordings
    figures: Path

    def figure(self, name: str, figure: Figure) -> None:
        write_picture(figure, self.figures / f"{name}.png")


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}")
    heading(*header)
    for cells in rows:
        row(*(f"{cell:.2f}" if isinstance(cell, float) else cell for cell in cells))


def slashed(values: Iterable[float], decimals: int = 0) -> str:
    return " / ".join(f"{value:.{decimals}f}" for value in values)
