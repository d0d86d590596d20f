"""`voxtract.plot`."""

import os
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from voxtract.errors import UsageError
from voxtract.formats.output import written_whole
from voxtract.jobs.formants import formants
from voxtract.jobs.running import Inputs
from voxtract.views.canvas import SUFFIXES, save


def plot(inputs: Inputs, output: str | os.PathLike[str] | None = None, **options: Any) -> Figure:
    """Draw formants on the spectrogram, and save the picture if `output` names a .png, .svg or .pdf file.

    The options are those of `voxtract.formants`.
    """
    if output is not None and Path(output).suffix.lower() not in SUFFIXES:
        raise UsageError(f"a picture's name must end in {', '.join(SUFFIXES)}, not '{output}'")
    figure = formants(inputs, **options).plot()
    if output is not None:
        write_picture(figure, Path(output))
    return figure


def write_picture(figure: Figure, path: Path) -> None:
    with written_whole(path) as file:
        save(figure, file, path.suffix)
