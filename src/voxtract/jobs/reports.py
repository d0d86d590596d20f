"""The work of `voxtract report`: a page of one recording, or of a corpus."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

from voxtract.checks import check_choice
from voxtract.engine.batch import Progress
from voxtract.engine.finding import Input, Source, folders_among
from voxtract.engine.workers import run_alone
from voxtract.formats.output import claimed
from voxtract.formats.overwriting import real
from voxtract.options.corpus import REVIEWED
from voxtract.options.measuring import FormantOptions
from voxtract.options.selection import Selection, by_name
from voxtract.views.pages import Page
from voxtract.views.recording_page import RecordingPageJob
from voxtract.views.review_page import Review


def write_report(
    given: Sequence[Input],
    found: Sequence[Source],
    output: str | os.PathLike[str] | None,
    progress: Progress,
    options: Mapping[str, Any],
    review: str | None,
    jobs: int | None,
    overwrite: bool = False,
) -> Path:
    if review is not None:
        check_choice("review", review, REVIEWED)
    folders = folders_among(given)
    of_corpus = len(found) > 1 or bool(folders)
    name = (real(folders[0]).name if len(given) == 1 else "corpus") if of_corpus else found[0].name
    ending = "consonants" if review == "consonants" else "vowels" if review and not of_corpus else "report"
    path = Path(output or f"{name if of_corpus else PurePath(name).stem}-{ending}.html")
    progress.begin(dict.fromkeys((each.name for each in found), 1), 0)
    page = Page(path)
    with claimed([path], overwrite), page:
        if review or of_corpus:
            page.write("corpus", name, Review(review or REVIEWED[0], options).data(given, found, page, progress, jobs))
        else:
            formants, selection = by_name(options, FormantOptions, Selection, of="the report of one recording")
            job = RecordingPageJob(formants, selection, page, progress)
            page.write("recording", name, run_alone(job.run, found[0], jobs, progress.advance))
    return path
