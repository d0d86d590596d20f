"""A continuum: the tracks of its steps, and how near each came to its targets."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from voxtract.arrays import Floats
from voxtract.views.canvas import COLOURS, Picture


def draw_continuum(tracks: Sequence[Floats], step: float, means: Mapping[str, Floats]) -> Figure:
    """Each step's tracks are (target and achieved, frames, F1..F4 and F0); each measure's means are (2, steps)."""
    figure = Picture(figsize=(11, 7), dpi=150, layout="constrained")
    above, below = figure.subfigures(2, height_ratios=(3, 2), squeeze=False)[:, 0]
    formants, pitch = above.subplots(1, 2, sharex=True, width_ratios=(3, 2))
    time = np.arange(tracks[0].shape[1]) * step
    for (target, achieved), colour in zip(tracks, colormaps["viridis"](np.linspace(0, 0.9, len(tracks))), strict=True):
        for axes, columns in ((formants, slice(3)), (pitch, 4)):
            axes.plot(time, target[:, columns], ":", color=colour, linewidth=0.8)
            axes.plot(time, achieved[:, columns], color=colour, linewidth=1.3)
    formants.set(xlabel="Time in the original (s)", ylabel="F1 to F3 (Hz)")
    formants.set_title("From the first step (dark) to the last; dotted: targets", loc="left")
    pitch.set(xlabel="Time in the original (s)", ylabel="F0 (Hz)")
    for axes, (name, (target, achieved)) in zip(
        below.subplots(1, len(means), squeeze=False)[0], means.items(), strict=True
    ):
        steps = np.arange(1, len(target) + 1)
        axes.fill_between(steps, 0.97 * target, 1.03 * target, color="0.9", label="target ± 3 %")
        axes.plot(steps, target, color="0.5", linewidth=0.8)
        axes.plot(steps, achieved, "o", color=COLOURS[0], markersize=4, label="achieved")
        axes.set(xlabel="Step", title=f"{name} ({'s' if name == 'duration' else 'Hz'})")
        axes.locator_params("x", integer=True)
    below.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=2, frameon=False)
    return figure
