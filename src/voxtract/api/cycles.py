"""`voxtract.cycles`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from voxtract.arrays import Floats, Objects, singles
from voxtract.engine.analysis import Analysis
from voxtract.engine.egg_report import EggReport
from voxtract.engine.finding import Inputs
from voxtract.engine.label_check import LabelCheck
from voxtract.engine.measures import cycle_measures
from voxtract.engine.stepped import TO_CLOSURES
from voxtract.formats.praat_objects import write_point_process
from voxtract.jobs.rows import Rows, RowsJob
from voxtract.options.selection import Egg, Selection

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, kw_only=True)
class Cycles(Rows):
    """One row per glottal closure, for the cycle that begins there. docs/voice.md defines each measure."""

    period: Floats
    source: Objects  # "speech" or "egg"
    delay: Floats
    opening: Floats
    contact_quotient: Floats
    contact_quotient_threshold: Floats
    jitter: Floats
    shimmer: Floats
    naq: Floats
    open_quotient: Floats
    lf_rd: Floats
    lf_rk: Floats
    lf_ra: Floats
    lf_fit: Floats

    def plot(self) -> "Figure":
        """Speech, EGG, residual and flow with the closures; of a long recording, its clearest tenth of a second."""
        from voxtract.views.voice_source import waveforms

        return waveforms(self._only_part(), self.time, self.opening, self.lf_fit)

    def plot_pitch_steps(self) -> "Figure":
        """F0 from these closures against F0 from the residual, as in figure 3.18 of Burrows (1996)."""
        from voxtract.views.voice_source import pitch_steps

        return pitch_steps(self._only_part(), self.time, bool((self.source == "egg").any()))

    def _save_for_praat(self, path: Path, kind: str) -> None:
        if kind != "PointProcess" or len(self.parts) > 1:
            return super()._save_for_praat(path, kind)
        write_point_process(path, self._domain(), self.time)


def cycles(
    inputs: Inputs,
    *,
    egg: Egg = Selection.egg,
    channel: int | None = None,
    start: float | None = None,
    end: float | None = None,
    jobs: int | None = None,
) -> Cycles:
    """Find each glottal closure, and measure the cycle that follows it. The arguments are those of `voxtract.pitch`."""
    return CyclesJob(Selection(channel, start, end, egg)).result(inputs, jobs)


class CyclesJob(RowsJob[Cycles]):
    command = "cycles"
    steps = *TO_CLOSURES, "flow"

    def measure(self, analysis: Analysis, check: LabelCheck) -> Cycles:
        glottis, own = analysis.glottis, analysis.is_own(analysis.glottis.marks)
        time, period = glottis.marks[own] + analysis.block.origin, glottis.periods[own]
        measures: dict[str, Any] = {name: singles(values[own]) for name, values in cycle_measures(analysis).items()}
        return Cycles(
            time=time,
            period=period,
            source=np.array(("speech", "egg"), object)[glottis.from_egg[own] * 1],
            delay=singles(glottis.delay[own]),
            opening=time + period * glottis.contact_by_derivative[own],
            egg=EggReport.of(analysis),
            **measures,
        )
