"""The table of `voxtract consonants`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from voxtract.arrays import Bools, Floats, Ints
from voxtract.dsp.multitaper import Moments
from voxtract.engine.annotation import TOUCHING, Annotation, SpeakerLabels, beside
from voxtract.engine.finding import InputFile, Source, as_file, destinations
from voxtract.engine.job import Delivery, opened
from voxtract.engine.workers import Workers
from voxtract.errors import UsageError
from voxtract.formats.labels import read_labels
from voxtract.formats.praat_objects import write_textgrid
from voxtract.options.corpus import ConsonantOptions, TokenOptions
from voxtract.options.measuring import FormantOptions
from voxtract.options.selection import Selection
from voxtract.phones.tiers import Tier
from voxtract.sound import Recording
from voxtract.tokens.columns import (
    IN_STATISTICS,
    Columns,
    Points,
    as_table,
    described,
    mean_where_mostly_known,
    token_columns,
)
from voxtract.tokens.intervals import Intervals
from voxtract.tokens.measuring import IntervalJob, MeasuredIntervals, Tabulated
from voxtract.tokens.obstruents import Obstruents
from voxtract.tokens.stop_marks import given_marks, with_marks

_GRID = (".TextGrid",)
_INTO_VOWEL = 0.01  # seconds after its onset, since a frame on the onset itself is half in the consonant
_TIMIT_RELEASES = {"bcl": ("b",), "dcl": ("d", "jh"), "gcl": ("g",), "pcl": ("p",), "tcl": ("t", "ch"), "kcl": ("k",)}


class ConsonantJob(IntervalJob):
    command, kind, manners = "consonants", "consonant", ("stop", "fricative", "nasal", "approximant")
    own_options, also_measured = (ConsonantOptions,), ("vowel",)

    def __init__(
        self, options: TokenOptions, tracking: FormantOptions, selection: Selection, own: ConsonantOptions
    ) -> None:
        if not options.shares:
            raise UsageError("FAVE's rules are for vowels: measure consonants at midpoint, mean or percentages")
        super().__init__(options, tracking, selection, own)
        self._own = own

    def files_written(self, found: Sequence[Source]) -> list[Path]:
        marks, grids = self._own.marks, self._own.textgrids
        if marks and len(found) > 1 and not os.path.isdir(marks):
            raise UsageError(f"'{marks}' cannot serve {len(found)} recordings: give a folder with a file for each")
        return destinations(list(map(as_file, found)), Path(grids), _GRID) if grids else []

    def files_read(self, file: InputFile) -> list[Path]:
        reviewed = [self.reviewed.path] if self.reviewed and self.reviewed.has_marks(file.name) else []
        return [*super().files_read(file), *filter(None, [self._marks_file(file.name)]), *reviewed]

    def corrected(self) -> dict[str, tuple[Path, Sequence[str]]]:
        return super().corrected() | ({"marks": (Path(self._own.marks), _GRID)} if self._own.marks else {})

    def annotation(self, recording: Recording) -> Annotation:
        annotation = super().annotation(recording)
        return replace(annotation, speakers=list(map(with_closures_joined, annotation.speakers)))

    def sample_measures(self, recording: Recording | None, annotation: Annotation, intervals: Intervals) -> Obstruents:
        given = None
        if recording and (path := self._marks_file(recording.name)):
            labels = read_labels(path, path.name).on_audio_of(recording.duration)
            given = given_marks(labels, annotation, intervals)
        reviewed = self.reviewed.stop_marks(intervals) if self.reviewed else None
        return Obstruents(annotation, intervals, self.times(intervals), self._own.limits, given, reviewed)

    def run(self, source: Source, workers: Workers) -> Tabulated:
        measured = self.measure(recording := opened(source), workers)
        table, found = self.table(measured), _obstruents(measured)
        notes = (*measured.notes, *_band_notes(table, self._own.limits[1]))
        if not self._own.textgrids:
            return Tabulated(table, notes)
        labels = with_marks(measured.annotation, measured.intervals, found.marks)
        labels = replace(labels, end=labels.end or recording.duration)
        return Tabulated(table, notes, (labels, self.files_written([source])[0]))

    def deliver(self, result: Tabulated, destination: Path | None) -> Delivery:
        if result.textgrid:
            write_textgrid(*result.textgrid)
        return Delivery([result.table], result.notes, (result.textgrid[1],) if result.textgrid else ())

    def table(self, measured: MeasuredIntervals) -> pl.DataFrame:
        """A row for each point of each token. A stop's measures are the same in all of its rows."""
        found, points = _obstruents(measured), Points.of(measured, self.times(measured.intervals))
        token, context = np.repeat(np.arange(len(measured.intervals)), points.per_token), points.context
        timing, phones = _timing_columns(found, token), described("", context.sound)
        stops, fricatives = phones["manner"] == "stop", phones["manner"] == "fricative"
        before_voice = np.array([bool(each) and each.manner in ("vowel", "approximant") for each in context.next], bool)
        onsets = np.where(stops, timing["vowel_onset"], np.where(before_voice, points.rows.end, np.nan))
        own = {"vot": timing["vot"]} | _spectral_columns(found) | timing
        own |= _onset_columns(measured, points.rows, onsets) | phones

        of_resonances = {name: flags & ~stops & ~fricatives for name, flags in points.faults_of_resonances().items()}
        faults = {
            "no burst": stops & np.isnan(own["burst"]),
            "no voice onset": stops & before_voice & np.isnan(own["vot"]),
            "narrow band": fricatives & own["narrow_band"].astype(bool),
            "silent": fricatives & np.isnan(own["centre_of_gravity"]),
            "unvoiced": of_resonances["unvoiced"],
            "uncertain": of_resonances["uncertain"] | (own["certainty"] < 0.5),
        }
        status = points.rows.status(self.options.shortest, faults)
        status[found.corrected[token] & ~faults["no burst"]] = "corrected"

        _blank_resonances(points, stops | fricatives)
        columns = token_columns(measured, points, self.options, status, self.kind, own)
        for name in [each for each in columns if "_dct" in each]:
            columns[name][stops | fricatives] = np.nan
        return as_table(columns | {"stress": context.syllable_stress, IN_STATISTICS: phones["manner"] == "vowel"})

    def _marks_file(self, name: str) -> Path | None:
        return beside(None, name, Path(self._own.marks), _GRID) if self._own.marks else None


def _obstruents(measured: MeasuredIntervals) -> Obstruents:
    assert isinstance(measured.of_samples, Obstruents)
    return measured.of_samples


def _blank_resonances(points: Points, rows: Bools) -> None:
    """In a closure or a hiss the tracks are mostly inferred, and would pass for measured in an ok row."""
    *values, observed = points.frames.formants
    for each in values:
        each[rows] = np.nan
    observed[rows] = False


def _timing_columns(found: Obstruents, token: Ints) -> Columns:
    (closure, _, burst, vowel), voice = found.marks[token].T, found.voice_onsets[token]
    seconds = {"vot": voice - burst, "burst": burst, "voice_onset": voice, "vowel_onset": vowel}
    columns = {name: values.round(5) for name, values in (seconds | {"closure_duration": burst - closure}).items()}
    certainty = np.where(found.corrected, np.nan, found.certainty)
    return columns | {"closure_voiced": found.voiced_share[token].round(3), "certainty": certainty[token].round(3)}


def _spectral_columns(found: Obstruents) -> Columns:
    *shape, limit, narrow = mean_where_mostly_known(found.spectra.reshape(-1, *found.spectra.shape[2:])).T
    columns = {
        name: values.round(3 if name in ("skewness", "kurtosis") else 1)
        for name, values in zip(Moments._fields, shape, strict=True)
    }
    flags = (narrow >= 0.5).astype(object)
    flags[np.isnan(narrow)] = None
    return columns | {"band_limit": limit.round(), "narrow_band": flags}


def _onset_columns(measured: MeasuredIntervals, rows: Intervals, onsets: Floats) -> Columns:
    """F0 needs a few cycles, so where it has none yet it is taken a frame later."""
    first, second = (measured.at(rows.channel, np.nan_to_num(onsets) + n * _INTO_VOWEL) for n in (1, 2))
    formants = np.where(first.formants.observed, first.formants.frequency, np.nan).round(1)
    values = np.where(np.isnan(first.pitch.f0), second.pitch.f0, first.pitch.f0).round(2), *formants.T[:2]
    names = ("onset_f0", "onset_F1", "onset_F2")
    return {name: np.where(np.isnan(onsets), np.nan, each) for name, each in zip(names, values, strict=True)}


def _band_notes(table: pl.DataFrame, wanted: float) -> list[str]:
    """They name no recording, so that a corpus gives each only once."""
    cause = f"the band of {wanted:g} Hz" if np.isfinite(wanted) else "the spectra of some fricatives or bursts"
    advice = "See the column narrow_band, and give --band to compare all tokens within what is there."
    limits = sorted({round(limit / 1000) for limit in table["band_limit"].filter(table["narrow_band"])})
    return [f"Sound that ends near {limit} kHz is too narrow for {cause}. {advice}" for limit in limits]


def with_closures_joined(speaker: SpeakerLabels) -> SpeakerLabels:
    """TIMIT labels a closure and its release apart, but they are one stop."""
    tier, names = speaker.tier, [label.strip().lower() for label in speaker.tier.labels]
    closures = [
        n
        for n, name in enumerate(names[:-1])
        if names[n + 1] in _TIMIT_RELEASES.get(name, ()) and tier.starts[n + 1] - tier.ends[n] < TOUCHING
    ]
    if not closures:
        return speaker
    starts, kept = tier.starts.copy(), np.delete(np.arange(len(names)), closures)
    starts[np.add(closures, 1)] = starts[closures]
    joined = Tier(tier.name, starts[kept], tier.ends[kept], tuple(tier.labels[n] for n in kept))
    return speaker._replace(tier=joined, phones=[speaker.phones[n] for n in kept.tolist()])
