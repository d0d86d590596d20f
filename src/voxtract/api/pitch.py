"""`voxtract.pitch`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from voxtract.arrays import Floats, singles
from voxtract.engine.analysis import Analysis
from voxtract.engine.egg_report import EggReport
from voxtract.engine.finding import Inputs
from voxtract.engine.label_check import LabelCheck
from voxtract.engine.measures import creak
from voxtract.formats.praat_objects import write_pitch_tier
from voxtract.jobs.rows import Rows, RowsJob
from voxtract.options.measuring import PitchOptions
from voxtract.options.selection import Egg, Selection
from voxtract.source import thesis_pitch
from voxtract.source.pitch import Contour

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, kw_only=True)
class Pitch(Rows):
    f0: Floats  # Hz; NaN where `voicing` is under 0.5
    voicing: Floats  # the probability that the folds vibrate
    creak: Floats  # the probability that they vibrate slowly and irregularly

    def plot(self) -> "Figure":
        """F0 on the narrow-band spectrogram, where it should lie on the lowest harmonic."""
        from voxtract.views.pitch import draw_pitch, pitch_ceiling
        from voxtract.views.spectrograms import panels

        figure, axes = panels(self.parts, pitch_ceiling(self.f0), window=0.05)
        for panel, own in zip(axes, self.split(), strict=True):
            draw_pitch(panel, own.time, own.f0, own.voicing)
        return figure

    def _save_for_praat(self, path: Path, kind: str) -> None:
        if kind != "PitchTier" or len(self.parts) > 1:
            return super()._save_for_praat(path, kind)
        write_pitch_tier(path, self._domain(), self.time, self.f0)


def pitch(
    inputs: Inputs,
    *,
    method: str = PitchOptions.method,
    step: float = PitchOptions.step,
    floor: float | None = None,
    ceiling: float | None = None,
    egg: Egg = Selection.egg,
    channel: int | None = None,
    start: float | None = None,
    end: float | None = None,
    jobs: int | None = None,
) -> Pitch:
    """Track F0, with the probabilities of voicing and of creak.

    Args:
        method: "auto"; or one of the trackers of Burrows (1996), "marks" and "residual".
        floor, ceiling: Hz. By default 30 to 1100, or the thesis's 80 to 380 for its trackers.
        egg: "auto" finds an EGG in a channel or a file beside the input. Otherwise "none", a channel, a path
            or a `Sound`.

    The other arguments are those of `voxtract.formants`.
    """
    job = PitchJob(PitchOptions(method, step, floor, ceiling), Selection(channel, start, end, egg))
    return job.result(inputs, jobs)


class PitchJob(RowsJob[Pitch]):
    command = "pitch"

    def __init__(self, options: PitchOptions, selection: Selection) -> None:
        super().__init__(selection, options)
        self.options, self.uses_egg = options, options.method != "residual"
        self.steps = ("samples", "features", "source") if options.method == "auto" else ()

    def measure(self, analysis: Analysis, check: LabelCheck) -> Pitch:
        time, method, limits = analysis.block.grid(self.options.step), self.options.method, self.options.limits
        local = time - analysis.block.origin
        if method == "auto":
            contour, creaky = analysis.pitch(limits).at(local), creak(analysis, local)
        else:
            if method == "marks":
                f0 = thesis_pitch.from_marks(analysis.glottis.marks, local, *limits)
            else:
                f0 = thesis_pitch.from_residual(analysis.samples, local, *limits)
            contour, creaky = Contour(f0, np.isfinite(f0) * 1.0), np.full(len(time), np.nan)
        return Pitch(time=time, creak=singles(creaky), egg=EggReport.of(analysis), **pitch_fields(contour))


def pitch_fields(contour: Contour) -> dict[str, Any]:
    """Voicing is rounded down, so that a written 0.5 always has its F0."""
    return {"f0": singles(contour.f0), "voicing": singles(np.floor(contour.voicing * 1000) / 1000)}
