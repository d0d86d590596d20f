"""Vowel charts: F2 falling to the right and F1 downward, as the tongue moves."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from voxtract.arrays import Floats
from voxtract.views.canvas import HALO, MANY_COLOURS, grid_figure

_MARKERS = "os^Dv"
_FEWEST_FOR_ELLIPSE = 5


def draw_charts(speakers: Mapping[str, tuple[Any, ...]]) -> Figure:
    """From each speaker's vowels, F1 and F2."""
    columns = min(len(speakers), 3)
    figure, axes = grid_figure(-(-len(speakers) // columns), columns, 8 / columns)
    for panel, (speaker, (vowels, f1, f2)) in zip(axes, speakers.items(), strict=False):
        for number, vowel in enumerate(sorted(set(vowels))):
            _draw_vowel(panel, vowel, np.stack([f2, f1])[:, vowels == vowel], number)
        panel.set(xlabel="F2 (Hz)", ylabel="F1 (Hz)")
        panel.set_title(f"{speaker}\n{len(f1)} good tokens", loc="left", fontsize="medium", parse_math=False)
        panel.margins(0.12)
        panel.invert_xaxis()
        panel.invert_yaxis()
    for panel in axes[len(speakers) :]:
        panel.set_visible(False)
    return figure


def _draw_vowel(axes: Axes, vowel: str, points: Floats, number: int) -> None:
    """Its tokens, its name at their median, and an ellipse of one sd."""
    colour, marker = MANY_COLOURS[number % len(MANY_COLOURS)], _MARKERS[number // len(MANY_COLOURS) % len(_MARKERS)]
    axes.plot(
        *points, marker, color=colour, markersize=3.5, alpha=max(0.12, 0.8 - points.shape[1] / 400), markeredgewidth=0
    )
    if points.shape[1] >= _FEWEST_FOR_ELLIPSE:
        sizes, directions = np.linalg.eigh(np.cov(points))
        angle, (height, width) = np.degrees(np.arctan2(*directions[::-1, 1])), 2 * np.sqrt(sizes.clip(0))
        axes.add_patch(Ellipse(tuple(points.mean(1)), width, height, angle=angle, fill=False, color=colour))
    style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 12, "path_effects": HALO, "parse_math": False}
    axes.text(*np.median(points, 1), vowel, color=colour, fontweight="bold", **style)  # type: ignore[call-arg]
