"""A recurrent classifier's boundaries and outputs (Burrows 1996, figures 5.9 to 5.18)."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from voxtract.arrays import Floats, Ints
from voxtract.classifiers import context
from voxtract.classifiers.recurrent import Recurrent
from voxtract.views.canvas import COLOURS, legend, new_figure

_SHADES = ("white", "0.9", "#f0e442")


def draw_boundaries(axes: Axes, net: Recurrent, features: Floats, classes: Ints, limits: Floats | None = None) -> None:
    """For two features: the static boundary, its limits, and the regions between them."""
    limits = context.class_limits(net, features) if limits is None else limits
    grid = np.meshgrid(
        *(
            np.linspace(1.2 * each.min() - 0.2 * each.max(), 1.2 * each.max() - 0.2 * each.min(), 250)
            for each in features.T
        )
    )
    points = np.stack(grid, -1).reshape(-1, 2)
    found = context.regions(net, points, limits)
    shades = (found.context_sensitive * 1 + found.trajectory_sensitive.any(1)).reshape(grid[0].shape)
    axes.pcolormesh(*grid, shades, cmap=ListedColormap(_SHADES), vmin=0, vmax=2, rasterized=True)
    for state, colour, style in (
        (0 * limits[0], "black", "-"),
        (limits[0], COLOURS[1], "-."),
        (limits[1], COLOURS[0], "-."),
    ):
        outputs = context.responses(net, points, state)[0].reshape(grid[0].shape)
        if outputs.min() < 0 < outputs.max():
            axes.contour(*grid, outputs, [0], colors=colour, linestyles=style, linewidths=1.2)
    for value, colour in enumerate(COLOURS[1::-1]):
        axes.plot(*features[classes == value].T, ".", color=colour, markersize=3)
    lines = [Line2D([], [], color="black", label="static"), Line2D([], [], color="0.4", linestyle="-.", label="limits")]
    patches = [Patch(color=_SHADES[1], label="context"), Patch(color=_SHADES[2], label="trajectory")]
    axes.legend(handles=[*lines, *patches], fontsize=8, loc="lower right")
    axes.set(xlabel="Feature 1", ylabel="Feature 2")


def draw_decisions(net: Recurrent, features: Floats, classes: Ints, targets: Floats, group: int = 5) -> Figure:
    """The output against the extracted network's and the shuffled input's, with what the hidden units do."""
    figure, (outputs, shuffled, hidden, shifts) = new_figure(4, 1.9, sharex=True)
    normal, reordered = context.shuffle_test(net, features, classes, group)
    static = context.extracted(net).run(features)[0]
    for axes, other, name in ((outputs, static, "without feedback"), (shuffled, reordered, "shuffled")):
        axes.plot(targets, color="0.75", linewidth=2.5, label="target")
        axes.plot(other, color=COLOURS[1], linewidth=1, label=name)
        axes.plot(normal, color=COLOURS[0], linewidth=1.3, label="recurrent")
        axes.set_ylabel("Output")
        legend(axes, list(axes.lines))
    shares = context.saturation(net, features)
    hidden.plot(context.scaled_hidden(net, features), linewidth=1, label=[f"{share:.0%} saturated" for share in shares])
    legend(hidden, list(hidden.lines[:6]))
    hidden.set_ylabel("Scaled hidden output")
    shifts.plot(context.boundary_shifts(net, features), linewidth=1)
    shifts.set(xlabel="Frame", ylabel="Boundary's shift", xlim=(0, len(normal) - 1))
    return figure
