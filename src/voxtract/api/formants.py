"""`voxtract.formants`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from voxtract.arrays import Bools, Floats, singles
from voxtract.engine.analysis import Analysis
from voxtract.engine.finding import Inputs
from voxtract.engine.label_check import LabelCheck
from voxtract.engine.measures import formant_columns
from voxtract.errors import UsageError
from voxtract.formats.praat_objects import write_formant, write_formant_grid
from voxtract.jobs.rows import Rows, RowsJob
from voxtract.network.features import STEP
from voxtract.options.measuring import FormantOptions, GivenModel
from voxtract.options.selection import Egg, File, Files, GivenLabels, Selection
from voxtract.tracking.tracks import FormantTracks, Tracks

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, kw_only=True)
class Formants(Rows):
    """F1..F4 over time. Each array is (rows, 4) in Hz, with NaN in a pause."""

    frequency: Floats
    bandwidth: Floats
    sd: Floats  # of `frequency`
    observed: Bools  # false where the value is inferred rather than measured

    def plot(self) -> "Figure":
        """The tracks and their 95 % bands on the spectrogram, a panel for each channel."""
        from voxtract.views.formants import draw_formants, formant_ceiling
        from voxtract.views.spectrograms import panels

        figure, axes = panels(self.parts, formant_ceiling(self.frequency))
        for panel, own in zip(axes, self.split(), strict=True):
            draw_formants(panel, own.time, own.frequency, own.sd, own.observed)
        return figure

    def _save_for_praat(self, path: Path, kind: str) -> None:
        if kind not in ("Formant", "FormantGrid") or len(self.parts) > 1:
            return super()._save_for_praat(path, kind)
        tracks = FormantTracks(
            self.time, self.frequency, np.where(np.isnan(self.bandwidth), 0 * self.frequency, self.bandwidth)
        )
        if kind == "FormantGrid":
            return write_formant_grid(path, self._domain(), tracks)
        write_formant(path, self._domain(), tracks, float(self.time[1] - self.time[0]) if len(self) > 1 else STEP)

    def _columns(self) -> Iterator[tuple[str, np.ndarray[Any, Any]]]:
        named = {"F{}": self.frequency, "B{}": self.bandwidth, "F{}_sd": self.sd, "F{}_observed": self.observed}
        for pattern, values in named.items():
            yield from formant_columns(pattern, values).items()
        yield from super()._columns()


def formants(
    inputs: Inputs,
    *,
    method: str = FormantOptions.method,
    step: float = FormantOptions.step,
    tract_length: float | None = None,
    near: Sequence[float | None] | None = None,
    ceiling: float | None = None,
    estimate: str | None = None,
    model: GivenModel = None,
    labels: GivenLabels = None,
    tier: str | None = None,
    phone_map: File = None,
    trust_labels: bool = Selection.trust_labels,
    transcripts: File = None,
    language: str | None = None,
    dictionary: Files = None,
    letters: File = None,
    egg: Egg = Selection.egg,
    channel: int | None = None,
    start: float | None = None,
    end: float | None = None,
    jobs: int | None = None,
) -> Formants:
    """Track F1..F4, with their bandwidths and error bars.

    Args:
        inputs: A file, a folder, a `Sound`, or a list of them.
        method: "auto", also called "unbiased", as its F1 has no pull toward harmonics;
            "ekf" for that of Togneri and Deng (2004); or "lpc" for the classical tracker, which gives no error bars.
        step: Seconds between rows. Row k lies at k * step from the start of the file.
        tract_length: A hint in cm: about 17.5 for a man, 15 for a woman, 13 for a child.
        near: A hint: rough F1, F2, ... in Hz, with None for a formant that needs none.
        ceiling: For "lpc", the frequency under which five formants lie.
        estimate: For "ekf": "smoother", "filter" or "zero-gain".
        model: What `voxtract.train("tracker", ...)` gave or saved.
        labels: A file of phone labels, a folder of them, or what `read_labels` gave. They guide the tracks through
            consonants.
        tier, phone_map: Which tier holds the phones, and a table that describes labels of your own.
        trust_labels: Use the labels even where they do not fit the sound.
        transcripts, language, dictionary, letters: In place of labels, as for `voxtract.align`.
        egg: "auto" leaves out a channel that is an EGG. Otherwise "none", or that channel.
        channel: From 1. By default, each speech channel by itself.
        start, end: Seconds. The rows are those that the whole file would give.
        jobs: Threads; by default, one for each core.

    Raises:
        InputError: No recording could be used.
        UsageError: An option is wrong.

    Example:
        >>> result = voxtract.formants("hello.wav")
        >>> f2 = result.frequency[result.observed[:, 1], 1]
    """
    options = FormantOptions(method, step, tract_length, near, ceiling, estimate, model)
    of_words = transcripts, language, dictionary, letters
    selection = Selection(channel, start, end, egg, labels, tier, phone_map, None, None, trust_labels, *of_words)
    return FormantsJob(options, selection).result(inputs, jobs)


class FormantsJob(RowsJob[Formants]):
    command, uses_egg = "formants", False

    def __init__(self, options: FormantOptions, selection: Selection) -> None:
        if options.method == "lpc" and (selection.labels or selection.transcripts):
            raise UsageError("the lpc method uses no labels")
        super().__init__(selection, options)
        self._step, self._tracker, self.tract_length = options.step, self.tracker_for(options), options.tract_length
        self.steps = self._tracker.steps

    def measure(self, analysis: Analysis, check: LabelCheck) -> Formants:
        time, tracks = analysis.block.grid(self._step), self._tracker.track(analysis, check.usable_labels(analysis))
        return Formants(time=time, **formant_fields(tracks.at(time - analysis.block.origin)))


def formant_fields(tracks: Tracks) -> dict[str, Any]:
    return {name: values if name == "observed" else singles(values) for name, values in tracks._asdict().items()}
