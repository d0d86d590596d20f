"""`voxtract.report`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Unpack

from voxtract.api.keywords import spelled_out
from voxtract.api.token_keywords import ReportKeywords
from voxtract.engine.finding import Inputs, listed_inputs, sources
from voxtract.engine.job import warn_of
from voxtract.errors import InputError
from voxtract.jobs.reports import write_report
from voxtract.options.corpus import FilterOptions, TableOptions, TokenOptions
from voxtract.options.measuring import FormantOptions
from voxtract.options.selection import Selection


@spelled_out(TokenOptions, TableOptions, FilterOptions, FormantOptions, Selection)
def report(
    inputs: Inputs,
    output: str | os.PathLike[str] | None = None,
    *,
    review: str | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    **options: Unpack[ReportKeywords],
) -> Path:
    """Write a page to inspect one recording, or to review the vowels of a folder or a list; gives its path.

    The options are those of `voxtract.formants` for a recording, and of `voxtract.vowels` for a corpus.

    Args:
        review: "vowels" or "consonants", to review those, even of one recording.
    """
    given, progress = listed_inputs(inputs), _NoProgress()
    path = write_report(given, sources(given), output, progress, options, review, jobs, overwrite)
    warn_of(progress.messages)
    return path


class _NoProgress:
    """It keeps the notes and failures, which a Python caller gets as warnings."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def begin(self, sizes: Mapping[str, int], kept: int) -> None:
        """Python callers are shown no progress."""

    def advance(self, name: str, share: float) -> None:
        """As `begin`."""

    def note(self, text: str) -> None:
        self.messages.append(text)

    def fail(self, error: InputError | str) -> None:
        self.messages.append(str(error))
