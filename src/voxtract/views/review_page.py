"""What the page for reviewing a corpus holds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from voxtract.arrays import Floats
from voxtract.engine.analysis import Analysis
from voxtract.engine.batch import Progress
from voxtract.engine.finding import Input, Source
from voxtract.engine.job import opened
from voxtract.engine.workers import Workers, run_each
from voxtract.errors import InputError, UsageError, VoxtractError, as_usage_error
from voxtract.network.features import RATE, STEP
from voxtract.options.corpus import TableOptions
from voxtract.source.pitch import Contour
from voxtract.study.corrections import FARTHEST_MARK, FORMANTS, HERTZ_LIMITS, SAME_TIME, STOP_MARKS, Corrections
from voxtract.study.study import Study
from voxtract.tokens.consonants import ConsonantJob
from voxtract.tokens.measuring import IntervalJob, MeasuredIntervals
from voxtract.tokens.vowels import VowelJob
from voxtract.tracking import hints
from voxtract.tracking.rivals import rival_numbering
from voxtract.tracking.tracks import Tracks
from voxtract.views.charts import PALETTE
from voxtract.views.earlier_pages import earlier_lists
from voxtract.views.pages import Page
from voxtract.views.review_clips import Clip, clips, folders_above, identity

_CLIPS_IN_PART = 40
_OF_STOPS = "Stops are shown with their formants. For their bursts and voice onsets, add --review consonants."
_RIVALS = tuple(f"rival_{name}" for name in FORMANTS)
_SHOWN = ("file", "speaker", "token", "word", "label", "start", "end", "time", "status", *FORMANTS, *_RIVALS)
_OF_CONSONANTS = ("manner", *STOP_MARKS, "centre_of_gravity")


class _WithRivals(IntervalJob):
    """In place of a job's own measures of frames, which the page does not show."""

    own_frame_columns: tuple[str, ...] = _RIVALS

    def own_frames(self, analysis: Analysis, formants: Tracks, pitch: Contour, times: Floats) -> dict[str, Floats]:
        options, costs = self.tracker.options, analysis.weights.calibration.numbering
        posteriors = hints.confine(analysis.posteriors, options.tract_length, options.near)
        rival = rival_numbering(posteriors.formant_peaks, posteriors.observed, costs, formants.frequency)
        return dict(zip(_RIVALS, rival[analysis.own_frames].T, strict=True))


class _Vowels(_WithRivals, VowelJob):
    pass


class _Consonants(_WithRivals, ConsonantJob):
    pass


class _Reviewed(NamedTuple):
    """The tokens of one recording."""

    table: pl.DataFrame
    clips: list[Clip]
    identity: dict[str, str | None]
    notes: tuple[str, ...]


class Review:
    """The page shows each token as it was measured, with any corrections as decisions that can still be changed."""

    def __init__(self, kind: str, options: Mapping[str, Any]) -> None:
        self._study = Study(_Vowels if kind == "vowels" else _Consonants, {**options, "corrections": None})
        self._nucleus = not (shares := self._study.job.options.shares)
        if len(shares) > 1:
            raise UsageError("tokens are reviewed at one point each")
        given = TableOptions(corrections=options.get("corrections")).corrections
        with as_usage_error():
            self._corrections = Corrections(Path(given), self._nucleus) if given else None

    def data(
        self, given: Sequence[Input], found: Sequence[Source], page: Page, progress: Progress, jobs: int | None
    ) -> dict[str, Any]:
        """The clips go into the page as they are made. The result is what the page needs from the start."""
        study, kind = self._study, self._study.job.kind
        for orphan in study.check_corpus(given, found):
            progress.fail(orphan)
        if self._corrections:
            self._corrections.locate(found)
        reviewed = list(self._recordings(found, page, progress, jobs))
        measured = pl.concat([each.table for each in reviewed] or [self._study.job.empty_table()], rechunk=True)
        (finished,) = study.finished(lambda: [measured])
        if measured.is_empty():
            raise VoxtractError("there is no token to review" + (f": {study.faults()[0]}" if reviewed else ""))
        for fault in study.faults():
            progress.fail(fault)
        shown = [*_SHOWN, *(f"{name}_sd" for name in FORMANTS), *(_OF_CONSONANTS if kind == "consonant" else ())]
        table = measured.with_columns(phone=finished[kind])
        return {
            "kind": kind,
            "tokens": table.select(*shown, "phone", doubt=_doubt(kind)).to_dict(as_series=False),
            "recordings": [each.identity for each in reviewed],
            "foldersAbove": folders_above(found),
            "given": self._given(measured, progress),
            "earlier": earlier_lists(page.path, measured),
            "nucleus": self._nucleus,
            "limits": {"hertz": HERTZ_LIMITS, "farthestMark": FARTHEST_MARK, "sameTime": SAME_TIME},
            "palette": PALETTE,
            "rate": RATE,
            "step": STEP,
            "clipsInPart": _CLIPS_IN_PART,
        }

    def _recordings(
        self, found: Sequence[Source], page: Page, progress: Progress, jobs: int | None
    ) -> Iterator[_Reviewed]:
        """Without their clips, which are in the page by then."""
        waiting, parts = list[Clip](), 0
        for source, result in zip(found, run_each(self._measure, found, jobs, progress.advance), strict=True):
            progress.advance(source.name, 1)
            if isinstance(result, InputError):
                progress.fail(result)
                continue
            waiting += result.clips
            for note in result.notes:
                progress.note(note)
            while len(waiting) >= _CLIPS_IN_PART:
                page.add(f"clips-{parts}", _together(waiting[:_CLIPS_IN_PART]))
                waiting, parts = waiting[_CLIPS_IN_PART:], parts + 1
            yield result._replace(clips=[])
        page.add(f"clips-{parts}", _together(waiting))

    def _measure(self, source: Source, workers: Workers) -> _Reviewed:
        job = self._study.job
        measured = job.measure(recording := opened(source), workers)
        kept = self._study.filters.kept(table := job.table(measured))
        table, measured = table.filter(kept), replace(measured, intervals=measured.intervals.rows(kept.to_numpy()))
        table = table.with_columns(_rivals(measured, table["time"].to_numpy()))
        advice = (_OF_STOPS,) if job.kind == "vowel" and _has_stops(measured) else ()
        return _Reviewed(table, clips(recording, measured, table), identity(source), measured.notes + advice)

    def _given(self, measured: pl.DataFrame, progress: Progress) -> dict[str, Any] | None:
        """Each line has the `index` of its token. One with none is of a token that the page does not show."""
        if (corrections := self._corrections) is None:
            return None
        shown = corrections.of_rows(measured).select("index", *corrections.lines.columns)
        others = corrections.lines.filter(pl.col("line").is_in(list(corrections.unused)))
        if others.height:
            progress.note(
                f"{corrections.name}: the page shows no token for {others.height} of the lines, "
                "and keeps those in its download."
            )
        return {"name": corrections.name, "saved": corrections.saved, "lines": shown.to_dicts() + others.to_dicts()}


def _has_stops(measured: MeasuredIntervals) -> bool:
    places = zip(measured.intervals.speaker_index.tolist(), measured.intervals.label_index.tolist(), strict=True)
    phones = (measured.annotation.speakers[speaker].phones[label] for speaker, label in places)
    return any(phone and phone.manner == "stop" for phone in phones)


def _rivals(measured: MeasuredIntervals, time: Floats) -> list[pl.Series]:
    """From the nearest frame, since two frames may have different rivals, with nothing in between."""
    rivals = np.full((len(_RIVALS), len(time)), np.nan)
    for channel, frames in measured.frames.items():
        own = measured.intervals.channel == channel
        nearest = np.round(time[own] / STEP).astype(int)
        rivals[:, own] = [frames.columns[name].take(nearest, mode="clip") for name in _RIVALS]
    return [pl.Series(name, values.round(1), nan_to_null=True) for name, values in zip(_RIVALS, rivals, strict=True)]


def _doubt(kind: str) -> pl.Expr:
    """How uncertain a token's measures are, and how far they lie from the speaker's others of its phone."""

    def outlying(value: pl.Expr, least_spread: float) -> pl.Expr:
        """In robust standard deviations, squared."""
        spread = least_spread + 1.5 * (value - value.median()).abs().median().over("speaker", "phone")
        return ((value - value.median().over("speaker", "phone")) / spread) ** 2

    squares = pl.lit(0.0)
    for name in ("F1", "F2"):
        squares += outlying(pl.col(name).log(), 0.04) + (pl.col(f"{name}_sd") / pl.col(name) / 0.04).fill_null(0) ** 2
    if kind == "consonant":
        # A stop with no voice after it has no VOT, and is none the worse for that.
        of_stops = outlying(pl.col("vot"), 0.005).fill_null(0) + (4 * (1 - pl.col("certainty"))) ** 2
        of_fricatives = outlying(pl.col("centre_of_gravity").log(), 0.04)
        squares = pl.when(manner="stop").then(of_stops).otherwise(pl.coalesce(squares, of_fricatives))
    return (squares.sqrt().fill_nan(None).fill_null(99) + (pl.col("status") != "ok")).round(2)


def _together(own: Sequence[Clip]) -> dict[str, Any]:
    return {f"{name} {number}": values for number, clip in enumerate(own) for name, values in clip.items()}
