"""`voxtract.demo`."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxtract.arrays import Floats
from voxtract.formats.audio import write_wav
from voxtract.jobs.formants import Formants, formants
from voxtract.jobs.options import DEMO_FOLDER
from voxtract.jobs.plot import write_picture
from voxtract.synthesis.phrase import demo_phrase
from voxtract.views.formants import draw_truth


@dataclass(frozen=True, eq=False)
class Demo:
    files: tuple[Path, ...]
    formants: Formants
    errors: dict[str, Floats]  # for each method, the mean absolute error of F1..F4 in Hz over the vowels
    coverage: float  # the share of all true values, consonants included, that lie within 1.96 sd


def demo(output: str | os.PathLike[str] = DEMO_FOLDER) -> Demo:
    """Synthesise a phrase, track it, and write the audio, table and picture into the folder `output`."""
    audio, table, picture = (Path(output, f"voxtract-demo{ending}") for ending in (".wav", ".csv", ".png"))
    speech = demo_phrase()
    write_wav(audio, speech.samples, speech.rate)
    result = formants(audio)
    result.save(table)

    truth, tracked = speech.frequency(result.time), np.isfinite(result.frequency)
    figure = result.plot()
    draw_truth(figure.axes[0], result.time, np.where(tracked, truth, np.nan))
    figure.axes[0].set_title("“A shy baby saw me” (dashed: the true resonances)", loc="left")
    write_picture(figure, picture)

    vowels = np.interp(result.time, speech.controls.time, speech.controls.voice) > 0.5
    methods = {"auto": result, "lpc": formants(audio, method="lpc")}
    errors = {name: np.nanmean(np.abs(found.frequency - truth)[vowels], 0) for name, found in methods.items()}
    coverage = float(np.mean((np.abs(result.frequency - truth) < 1.96 * result.sd)[tracked]))
    return Demo((audio, table, picture), result, errors, coverage)
