"""`voxtract.formants`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from voxtract.arrays import Bools, Floats, singles
from voxtract.corpus.blocks import Block
from voxtract.dsp.clipping import clipped_share
from voxtract.jobs.analysis import Analysis
from voxtract.jobs.options import LPC_CEILING, Egg, FormantOptions, Selection
from voxtract.jobs.results import Rows, rounded
from voxtract.jobs.running import Inputs, Job
from voxtract.network.features import STEP
from voxtract.network.weights import SHIPPED
from voxtract.tracking import hints
from voxtract.tracking.lpc import track_lpc
from voxtract.tracking.mismatch import allow_for_clipping
from voxtract.tracking.tracker import track
from voxtract.tracking.tracks import Tracks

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
        from voxtract.jobs.pictures import panels
        from voxtract.views.formants import draw_formants, formant_ceiling

        figure, axes = panels(self.parts, formant_ceiling(self.frequency))
        for panel, own in zip(axes, self.split(), strict=True):
            draw_formants(panel, own.time, own.frequency, own.sd, own.observed)
        return figure

    def _columns(self) -> Iterator[tuple[str, np.ndarray[Any, Any]]]:
        for pattern, values in (("F{}", self.frequency), ("B{}", self.bandwidth), ("F{}_sd", self.sd)):
            yield from ((pattern.format(n), column) for n, column in enumerate(rounded(values, 1).T, 1))
        yield from ((f"F{n}_observed", column) for n, column in enumerate(self.observed.T, 1))
        yield from super()._columns()


def formants(
    inputs: Inputs,
    *,
    method: str = FormantOptions.method,
    step: float = FormantOptions.step,
    tract_length: float | None = None,
    near: Sequence[float | None] | None = None,
    ceiling: float | None = None,
    egg: Egg = Selection.egg,
    channel: int | None = None,
    start: float | None = None,
    end: float | None = None,
    jobs: int | None = None,
) -> Formants:
    """Track F1..F4, with their bandwidths and error bars.

    Args:
        inputs: A file, a folder, a `Sound`, or a list of them.
        method: "auto"; "unbiased", whose F1 has no pull toward harmonics and so agrees less with LPC measurements;
            or "lpc" for the classical tracker, which gives no error bars.
        step: Seconds between rows. Row k lies at k * step from the start of the file.
        tract_length: A hint in cm: about 17.5 for a man, 15 for a woman, 13 for a child.
        near: A hint: rough F1, F2, ... in Hz, with None for a formant that needs none.
        ceiling: For "lpc", the frequency under which five formants lie.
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
    options = FormantOptions(method, step, tract_length, near, ceiling)
    return formants_job(options, Selection(channel, start, end, egg)).all(inputs, jobs)


def formants_job(options: FormantOptions, selection: Selection) -> Job[Formants]:
    return Job("formants", partial(_analyse, options), options, selection)


def best_tracks(analysis: Analysis, options: FormantOptions) -> Tracks:
    heard, nyquist = analysis.heard, analysis.block.rate / 2
    if options.tract_length is not None or options.near is not None:
        heard = hints.confine(heard, hints.ranges(options.tract_length, () if options.near is None else options.near))
    if options.method == "lpc":
        tracks = track_lpc(analysis.samples, options.ceiling or LPC_CEILING, nyquist)
    else:
        clipped = clipped_share(analysis.block.samples, analysis.block.rate, np.arange(len(heard.speech)) * STEP)
        tracks = allow_for_clipping(track(analysis.whitened, heard, SHIPPED, options.method == "unbiased"), clipped)
    return tracks._replace(observed=tracks.observed & (tracks.frequency < nyquist)).without_pauses(
        heard.speech > 0.5, heard.observed.max(1) > 0.5
    )


def formant_fields(tracks: Tracks, times: Floats) -> dict[str, Any]:
    return {
        name: values if name == "observed" else singles(values) for name, values in tracks.at(times)._asdict().items()
    }


def _analyse(options: FormantOptions, block: Block) -> Formants:
    time, tracks = block.grid(options.step), best_tracks(Analysis(block, options.tract_length), options)
    return Formants(time=time, **formant_fields(tracks, time - block.origin))
