"""`voxtract.classify`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from voxtract.arrays import Floats, Objects, singles
from voxtract.classifiers.phonetic import classes_of
from voxtract.classifiers.recurrent import Recurrent
from voxtract.dsp.grids import interpolate
from voxtract.engine.analysis import Analysis
from voxtract.engine.finding import Inputs
from voxtract.engine.label_check import LabelCheck
from voxtract.formats.praat_objects import write_textgrid
from voxtract.formats.trained_models import given_model, read_classifier
from voxtract.jobs.rows import Rows, RowsJob
from voxtract.network.features import STEP
from voxtract.options.measuring import ClassifyOptions, GivenModel
from voxtract.options.selection import Egg, Selection
from voxtract.phones.ipa import MANNERS
from voxtract.phones.tiers import Labels, Tier

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, kw_only=True)
class Classification(Rows):
    manner: Objects  # one of MANNERS
    phone_voicing: Floats  # the probability that the phone is voiced in the dictionary
    manner_probability: Floats  # of the manner given

    def plot(self) -> "Figure":
        """The manners and the voicing above the spectrogram."""
        from voxtract.views.manners import draw_manners
        from voxtract.views.spectrograms import panels

        figure, axes = panels(self.parts, 8000)
        for panel, own in zip(axes, self.split(), strict=True):
            draw_manners(panel, own.tiers()[0], own.time, own.phone_voicing)
        return figure

    def tiers(self, prefix: str = "") -> tuple[Tier, Tier]:
        """Of one channel: its runs of each manner, and of each voicing."""
        edges = np.concatenate([[self.parts[0].start], (self.time[1:] + self.time[:-1]) / 2, [self.parts[0].end]])

        def tier(name: str, labels: np.ndarray[Any, Any]) -> Tier:
            starts = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]][: len(labels)])
            return Tier(
                prefix + name,
                edges[starts],
                edges[np.r_[starts[1:], -1]][: len(starts)],
                tuple(labels[starts].tolist()),
            )

        voicing = np.where(self.manner == "silence", "", np.where(self.phone_voicing >= 0.5, "voiced", "voiceless"))
        return tier("manner", self.manner), tier("voicing", voicing)

    def _save_for_praat(self, path: Path, kind: str) -> None:
        if kind != "TextGrid" or len({part.recording.name for part in self.parts}) > 1:
            return super()._save_for_praat(path, kind)
        named = ((own, f"channel {own.parts[0].channel} - " * (len(self.parts) > 1)) for own in self.split())
        tiers = tuple(tier for own, prefix in named for tier in own.tiers(prefix))
        write_textgrid(Labels(path.name, tiers, *self._domain()), path)


def classify(
    inputs: Inputs,
    *,
    model: GivenModel = None,
    step: float = ClassifyOptions.step,
    egg: Egg = Selection.egg,
    channel: int | None = None,
    start: float | None = None,
    end: float | None = None,
    jobs: int | None = None,
) -> Classification:
    """The manner of articulation of each frame, and whether its phone is a voiced one.

    `model` is what `voxtract.train("classifier", ...)` gave or saved. The rest is as for `voxtract.formants`.
    """
    return ClassifyJob(ClassifyOptions(step, model), Selection(channel, start, end, egg)).result(inputs, jobs)


class ClassifyJob(RowsJob[Classification]):
    command, uses_egg = "classify", False

    def __init__(self, options: ClassifyOptions, selection: Selection) -> None:
        super().__init__(selection, options)
        self._step = options.step
        self._network = given_model(options.model, read_classifier, Recurrent) if options.model else None
        self.steps = () if self._network else ("samples", "features", "posteriors", "classes")

    def measure(self, analysis: Analysis, check: LabelCheck) -> Classification:
        time = analysis.block.grid(self._step)
        classes = classes_of(self._network, analysis.samples) if self._network else analysis.classes
        manner, voiced = (interpolate(each, (time - analysis.block.origin) / STEP) for each in classes[:2])
        names = np.array(MANNERS, object)[manner.argmax(1)]
        return Classification(
            time=time, manner=names, phone_voicing=singles(voiced), manner_probability=singles(manner.max(1))
        )
