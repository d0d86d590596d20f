"""`voxtract.formants`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from voxtract.arrays import Bools, Floats
from voxtract.corpus.blocks import Block
from voxtract.dsp.conditioning import condition
from voxtract.jobs.options import LPC_CEILING, FormantOptions, Selection
from voxtract.jobs.results import Rows, rounded
from voxtract.jobs.running import Inputs, Job
from voxtract.network.features import RATE
from voxtract.network.listener import listen
from voxtract.network.weights import SHIPPED
from voxtract.source.whitening import whiten
from voxtract.tracking import hints
from voxtract.tracking.lpc import track_lpc
from voxtract.tracking.tracker import track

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
        from voxtract.views.formants import draw_formants

        figure, axes = panels(self.parts, formant_ceiling(self.frequency))
        for panel, own in zip(axes, self.split(), strict=True):
            draw_formants(panel, own.time, own.frequency, own.sd, own.observed)
        return figure

    def _columns(self) -> Iterator[tuple[str, np.ndarray[Any, Any]]]:
        for pattern, values in (("F{}", self.frequency), ("B{}", self.bandwidth), ("F{}_sd", self.sd)):
            yield from ((pattern.format(n), column) for n, column in enumerate(rounded(values, 1).T, 1))
        yield from ((f"F{n}_observed", column) for n, column in enumerate(self.observed.T, 1))


def formants(
    inputs: Inputs,
    *,
    method: str = FormantOptions.method,
    step: float = FormantOptions.step,
    tract_length: float | None = None,
    near: Sequence[float | None] | None = None,
    ceiling: float | None = None,
    channel: int | None = None,
    start: float | None = None,
    end: float | None = None,
    jobs: int | None = None,
) -> Formants:
    """Track F1..F4, with their bandwidths and error bars.

    Args:
        inputs: A file, a folder, a `Sound`, or a list of them.
        method: "auto", or "lpc" for the classical tracker, which gives no error bars.
        step: Seconds between rows. Row k lies at k * step from the start of the file.
        tract_length: A hint in cm: about 17.5 for a man, 15 for a woman, 13 for a child.
        near: A hint: rough F1, F2, ... in Hz, with None for a formant that needs none.
        ceiling: For "lpc", the frequency under which five formants lie.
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
    return formants_job(options, Selection(channel, start, end)).all(inputs, jobs)


def formants_job(options: FormantOptions, selection: Selection) -> Job[Formants]:
    return Job("formants", partial(_analyse, options), options, selection)


def formant_ceiling(frequency: Floats) -> float:
    """A height for the picture that shows F4."""
    known = frequency[:, 3][np.isfinite(frequency[:, 3])]
    return max(5000.0, 500 * np.ceil(np.quantile(known, 0.95) / 500 + 1)) if len(known) else 5000.0


def _analyse(options: FormantOptions, block: Block) -> Formants:
    samples = condition(block.samples, block.rate, RATE)
    heard = listen(samples, SHIPPED, options.tract_length)
    if options.tract_length is not None or options.near is not None:
        heard = hints.confine(heard, hints.ranges(options.tract_length, () if options.near is None else options.near))
    if options.method == "lpc":
        tracks = track_lpc(samples, options.ceiling or LPC_CEILING, block.rate / 2)
    else:
        tracks = track(whiten(samples), heard, SHIPPED)
    time = block.grid(options.step)
    tracks = tracks.without_pauses(heard.speech > 0.5).at(time - block.origin)
    frequency, bandwidth, sd = (values.astype(np.float32) for values in tracks[:3])
    observed = tracks.observed & (frequency < block.rate / 2)
    return Formants(time=time, frequency=frequency, bandwidth=bandwidth, sd=sd, observed=observed)
