"""`voxtract.compare`."""

import os
from pathlib import Path, PurePath
from typing import Unpack

from voxtract.api.keywords import PartKeywords, spelled_out
from voxtract.engine.finding import Input, only_source
from voxtract.engine.workers import run_alone
from voxtract.formats.output import claimed
from voxtract.options.selection import Selection, by_name
from voxtract.resynthesis.compare import MEANINGS, CompareJob
from voxtract.views.listening_page import Measurement, Player, listening_page
from voxtract.views.pages import check_page_path

_LEAD = (
    "The distance is that of the spectrum from the original's; smaller is closer. An SNR sets the speech against the "
    "model's error, in predicting each sample from the true ones before it or in synthesis; larger is closer."
)


@spelled_out(Selection)
def compare(
    recording: Input,
    output: str | os.PathLike[str] | None = None,
    *,
    preset: str | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    **options: Unpack[PartKeywords],
) -> Path:
    """Write a page with every model of up to 20 s of speech, at its own pitch and with new contours; gives its path.

    The options are those of `voxtract.analyse`.
    """
    job, source = CompareJob(preset, *by_name(options, Selection)), only_source(recording, "compare")
    check_page_path(path := Path(output or f"{PurePath(source.name).stem}-compare.html"))
    with claimed([path], overwrite):
        groups: dict[str, list[Player]] = {}
        for version in run_alone(job.run, source, jobs):
            figures = [Measurement(name, f"{value:.1f} dB") for name, value in version.decibels.items()]
            heading = f"{(version.pitch or 'original').capitalize()} pitch"
            player = Player(version.name, version.sound, figures, MEANINGS[version.name], job.selection.start or 0)
            groups.setdefault(heading, []).append(player)
        listening_page(path, source.name, _LEAD, groups)
    return path
