"""The job of `voxtract flow`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxtract.arrays import Floats, Objects, singles
from voxtract.engine.analysis import Analysis
from voxtract.engine.egg_report import EggReport
from voxtract.engine.label_check import LabelCheck
from voxtract.engine.stepped import TO_CLOSURES
from voxtract.formats.audio_out import write_audio
from voxtract.jobs.rows import Rows, RowsJob
from voxtract.network.features import RATE

_PEAK = 0.9


@dataclass(frozen=True, eq=False, kw_only=True)
class FlowPieces(Rows):
    """The flow of one recording. It has a row, and so a time, for each block only."""

    pieces: Objects  # an array of samples in each row

    def samples(self) -> Floats:
        """(samples, channels) at RATE, with a peak of 0.9."""
        out = np.empty((sum(map(len, self.pieces)) // len(self.parts), len(self.parts)), np.float32)
        for target, own in zip(out.T, self.split(), strict=True):
            np.concatenate(list(own.pieces), out=target)
        out *= _PEAK / max(out.max(), -out.min(), 1e-30)
        return out


class FlowJob(RowsJob[FlowPieces]):
    command = "flow"
    steps = *TO_CLOSURES, "flow"

    def measure(self, analysis: Analysis, check: LabelCheck) -> FlowPieces:
        block, pieces = analysis.block, np.empty(1, object)
        first, stop = (round((time - block.origin) * RATE) for time in (block.start, block.end))
        pieces[0] = singles(np.pad(analysis.flow.flow, (0, 2))[first : max(stop, first + 1)] / analysis.gain)
        return FlowPieces(time=np.array([block.start]), pieces=pieces, egg=EggReport.of(analysis))


def write_flow(result: FlowPieces, path: Path) -> None:
    samples = result.samples()
    write_audio(path, [samples], RATE, (len(samples), len(result.parts)))
