"""`voxtract.plot`."""

import os
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from voxtract.errors import UsageError
from voxtract.formats.output import written_whole
from voxtract.jobs.cycles import cycles_job
from voxtract.jobs.features import features_job
from voxtract.jobs.formants import formants_job
from voxtract.jobs.options import VIEWS, FeatureOptions, FormantOptions, PitchOptions, Selection, check_choice
from voxtract.jobs.pitch import pitch_job
from voxtract.jobs.running import Inputs, Job
from voxtract.jobs.source_pictures import pitch_steps
from voxtract.views.canvas import SUFFIXES, save

_JOBS: dict[str, tuple[Any, Any]] = {
    "formants": (formants_job, FormantOptions),
    "pitch": (pitch_job, PitchOptions),
    "features": (features_job, FeatureOptions),
}


def plot(
    inputs: Inputs,
    output: str | os.PathLike[str] | None = None,
    *,
    show: str = VIEWS[0],
    jobs: int | None = None,
    **options: Any,
) -> Figure:
    """Draw a picture, and save it if `output` names a .png, .svg or .pdf file.

    `show` is "formants", "pitch", "cycles", "pitch-steps" or "features".
    The options are those of the function of that name.
    """
    if output is not None and Path(output).suffix.lower() not in SUFFIXES:
        raise UsageError(f"a picture's name must end in {', '.join(SUFFIXES)}, not '{output}'")
    selection = Selection(**{each.name: options.pop(each.name) for each in fields(Selection) if each.name in options})
    job, draw = plot_job(show, selection, options)
    figure = draw(job.all(inputs, jobs))
    if output is not None:
        write_picture(figure, Path(output))
    return figure


def plot_job(show: str, selection: Selection, options: dict[str, Any]) -> tuple[Job[Any], Callable[[Any], Figure]]:
    """The job whose result the picture shows, and the function that draws it."""
    check_choice("show", show, VIEWS)
    make, kind = _JOBS.get(show, (None, None))
    if strangers := sorted(options.keys() - {each.name for each in (fields(kind) if kind else ())}):
        raise UsageError(f"a picture of {show} has no option {strangers[0].replace('_', ' ')}")
    job = make(kind(**options), selection) if make else cycles_job(selection)
    return job, pitch_steps if show == "pitch-steps" else lambda result: result.plot()


def write_picture(figure: Figure, path: Path) -> None:
    with written_whole(path) as file:
        save(figure, file, path.suffix)
