"""One frame's fit, in time and in frequency."""

import numpy as np
from matplotlib.figure import Figure

from voxtract.tract.diagnostics import Diagnostics
from voxtract.views.canvas import COLOURS, grid_figure


def draw_diagnostics(found: Diagnostics, title: str = "") -> Figure:
    figure, (waves, response, bias, noise) = grid_figure(2, 2)
    time = np.arange(len(found.output)) / (2 * found.frequency[-1])
    waves.plot(time, found.output, color="0.6", linewidth=1, label="frame")
    waves.plot(time, found.synthesis, color=COLOURS[0], linewidth=1, label="synthesis")
    snrs = f"Prediction SNR {found.prediction_snr:.1f} dB, synthesis SNR {found.synthesis_snr:.1f} dB"
    waves.set(xlabel="Time (s)", title=snrs)
    for axes, name, measured, modelled in (
        (response, "Transfer function", ("ETFE", found.etfe), ("model", found.response)),
        (bias, "Frequency bias", None, ("Q", found.bias)),
        (noise, "Synthesis error", ("spectrum", found.error_spectrum), ("noise model", found.noise_model)),
    ):
        if measured:
            axes.plot(found.frequency, measured[1], color="0.6", linewidth=0.8, label=measured[0])
        axes.plot(found.frequency, modelled[1], color=COLOURS[1], label=modelled[0])
        axes.set(xlabel="Frequency (Hz)", ylabel="dB", title=name, xlim=(0, found.frequency[-1]))
    for axes in figure.axes:
        low, high = axes.get_ylim()
        axes.set_ylim(low, high + 0.18 * (high - low))  # room for the legend
        axes.legend(frameon=False, loc="upper right", ncols=2, borderpad=0)
    figure.suptitle(title, parse_math=False)
    return figure
