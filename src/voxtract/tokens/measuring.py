"""The job that finds a recording's intervals and measures the frames around them. A subclass makes its table."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from voxtract.arrays import Floats, Ints, singles
from voxtract.dsp.grids import interpolate
from voxtract.engine.analysis import Analysis
from voxtract.engine.annotation import Annotation
from voxtract.engine.channels import speech_channels
from voxtract.engine.finding import Source
from voxtract.engine.job import BatchJob, Delivery, extent, opened
from voxtract.engine.label_check import LabelCheck
from voxtract.engine.measures import VOICE_MEASURES, creak, intensity, voice_measures
from voxtract.engine.workers import Workers
from voxtract.errors import InputError
from voxtract.network.features import STEP
from voxtract.options.corpus import TRACK_POINTS, TokenOptions
from voxtract.options.measuring import PITCH_LIMITS, FormantOptions
from voxtract.options.selection import Selection
from voxtract.phones.tiers import Labels, PhoneLabels
from voxtract.sound import Recording
from voxtract.source.glottis import from_speech
from voxtract.source.pitch import Contour, with_cycles
from voxtract.tokens.context import named_tier
from voxtract.tokens.intervals import NOBODY, Intervals
from voxtract.tracking.tracks import FormantTracks, Tracks

# The columns that every row has beside formants and F0, each at seconds from a block's origin.
FRAME_COLUMNS: dict[str, Callable[[Analysis, Floats], Floats]] = {"intensity": intensity, "creak": creak}
_NEAR = 0.5  # seconds; a block with no interval as near as this is not analysed


class FrameMeasures(NamedTuple):
    """Each array has a row for every STEP of one channel, or for each of some times."""

    formants: Tracks
    pitch: Contour
    columns: dict[str, Floats]  # FRAME_COLUMNS, and any measures of the voice

    @classmethod
    def missing(cls, count: int, names: Sequence[str]) -> "FrameMeasures":
        frequency, bandwidth, sd = np.full((3, count, 4), np.nan)
        formants = Tracks(frequency, bandwidth, sd, np.zeros((count, 4), bool))
        return cls(formants, Contour(*np.full((2, count), np.nan)), {name: np.full(count, np.nan) for name in names})

    @classmethod
    def join(cls, pieces: Sequence["FrameMeasures"]) -> "FrameMeasures":
        """End to end, as float32."""

        def joined(arrays: Sequence[np.ndarray]) -> np.ndarray:
            return np.concatenate([each if each.dtype == bool else singles(each) for each in arrays])

        return cls(
            Tracks(*map(joined, zip(*(each.formants for each in pieces), strict=True))),
            Contour(*map(joined, zip(*(each.pitch for each in pieces), strict=True))),
            {name: joined([each.columns[name] for each in pieces]) for name in pieces[0].columns},
        )


class SampleMeasures(Protocol):
    """What a job measures of its intervals in the samples themselves, which are gone once a block is done."""

    def measure(self, analysis: Analysis) -> None: ...


class ReviewedMarks(Protocol):
    """What a job reads of `study.corrections.Corrections`."""

    path: Path

    def has_marks(self, recording: str) -> bool: ...
    def stop_marks(self, intervals: Intervals) -> Floats: ...


class Tabulated(NamedTuple):
    """One recording's rows."""

    table: pl.DataFrame
    notes: tuple[str, ...]
    textgrid: tuple[Labels, Path] | None = None  # still to be written


@dataclass(frozen=True, eq=False)
class MeasuredIntervals:
    intervals: Intervals
    annotation: Annotation  # whose speakers `intervals.speaker_index` counts
    frames: dict[int, FrameMeasures]  # of each channel that has an interval
    column_names: tuple[str, ...]
    of_samples: SampleMeasures | None
    notes: tuple[str, ...] = ()

    def at(self, channels: Ints, times: Floats) -> FrameMeasures:
        """A row for each time, from that row's channel. F0 is NaN where there is no voice."""
        found = FrameMeasures.missing(len(times), self.column_names)
        for channel, frames in self.frames.items():
            own = channels == channel
            pitch = frames.pitch._replace(f0=np.nan_to_num(frames.pitch.f0, nan=1))  # its logarithm is interpolated
            values = (*frames.formants.at(times[own]), *pitch.at(times[own]))
            for target, value in zip((*found.formants, *found.pitch), values, strict=True):
                target[own] = value
            for name, target in found.columns.items():
                target[own] = interpolate(frames.columns[name], times[own] / STEP)
        return found


class IntervalJob(BatchJob[Tabulated]):
    needs_labels = True
    manners: tuple[str, ...]  # those that are measured unless the user selects other labels
    kind: str  # what a token is called, and the column of its class
    also_measured: tuple[str, ...] = ()  # manners that give a speaker's statistics, whatever is selected
    own_options: tuple[type, ...] = ()  # the dataclasses of any further options, which follow the selection
    own_frame_columns: tuple[str, ...] = ()
    reviewed: ReviewedMarks | None = None

    def __init__(self, options: TokenOptions, tracking: FormantOptions, selection: Selection, *own: object) -> None:
        super().__init__(selection, options, tracking, *own)
        self.options, self.tracker, self.tract_length = options, self.tracker_for(tracking), tracking.tract_length
        self._column_names = (*FRAME_COLUMNS, *(VOICE_MEASURES if options.voice else ()), *self.own_frame_columns)

    @abstractmethod
    def table(self, measured: MeasuredIntervals) -> pl.DataFrame: ...

    def own_frames(self, analysis: Analysis, formants: Tracks, pitch: Contour, times: Floats) -> dict[str, Floats]:
        """The `own_frame_columns`, at seconds from the block's origin."""
        return {}

    def sample_measures(
        self, recording: Recording | None, annotation: Annotation, intervals: Intervals
    ) -> SampleMeasures | None:
        return None

    def files_written(self, found: Sequence[Source]) -> list[Path]:
        """Beside the table."""
        return []

    def corrected(self) -> dict[str, tuple[Path, Sequence[str]]]:
        """As `Sidecars.corrected`."""
        return self.sidecars.corrected

    def times(self, intervals: Intervals) -> Floats:
        """(tokens, points, samples): a point has several samples where it stands for a mean."""
        if self.options.averaged:
            return intervals.times_at(TRACK_POINTS)[:, None, :]
        return intervals.times_at(self.options.shares)[:, :, None]

    def annotation(self, recording: Recording) -> Annotation:
        """With the user's choice of words."""
        annotation = self.sidecars.annotation(recording)
        if self.options.word_tier is None:
            return annotation
        labels, name, speakers = annotation.labels, str(self.options.word_tier), []
        for speaker in annotation.speakers:
            if (words := named_tier(labels, name, speaker.name)) is None or words.points:
                listed = ", ".join(f"'{each.name}'" for each in labels.tiers if not each.points)
                raise InputError(labels.name, f"there is no tier of intervals '{name}' for the words, only {listed}")
            labels.check(words, recording.duration)
            speakers.append(speaker._replace(words=words))
        return replace(annotation, speakers=speakers)

    def empty_table(self) -> pl.DataFrame:
        """With the columns that measuring will give."""
        of_samples = self.sample_measures(None, NOBODY, Intervals.empty())
        return self.table(MeasuredIntervals(Intervals.empty(), NOBODY, {}, self._column_names, of_samples))

    def run(self, source: Source, workers: Workers) -> Tabulated:
        measured = self.measure(opened(source), workers)
        return Tabulated(self.table(measured), measured.notes)

    def deliver(self, result: Tabulated, destination: Path | None) -> Delivery:
        return Delivery([result.table], result.notes)

    def measure(self, recording: Recording, workers: Workers) -> MeasuredIntervals:
        selection, options = self.selection, self.options
        annotation = self.annotation(recording)
        extent(recording, selection)  # which refuses a start past the end
        channels = speech_channels(recording, selection, self.weights.networks, options.voice)
        check = LabelCheck(recording, list(channels), annotation, selection.trust_labels)
        every = Intervals.of(
            recording.name,
            annotation,
            check.channels,
            options.select,
            self.manners,
            options.speaker_by,
            self.also_measured,
        )
        intervals = within_selection(every, selection)
        channels = {channel: egg for channel, egg in channels.items() if channel in intervals.channel}
        tracks = {channel: self.sidecars.tracks(recording, channel) for channel in channels}
        closures = {channel: self.sidecars.closures(recording, channel) for channel in channels}
        phonetic = are_phones(annotation, options.select)
        of_samples = self.sample_measures(recording, annotation, intervals)

        def measure_block(analysis: Analysis) -> FrameMeasures:
            block = analysis.block
            near = (intervals.end > block.start - _NEAR) & (intervals.start < block.end + _NEAR)
            if not (near & (intervals.channel == block.channel)).any():
                return FrameMeasures.missing(len(block.grid(STEP)), self._column_names)
            labels = check.usable_labels(analysis)
            if of_samples:
                of_samples.measure(analysis)
            return self._frames(analysis, labels if phonetic else (), tracks[block.channel], closures[block.channel])

        whole = 0, recording.duration
        pieces = self.measure_blocks(recording, channels, whole, measure_block, workers)
        frames = {channel: FrameMeasures.join(own) for channel, own in pieces.items()}
        misaligned, notes = check.finish(phonetic)
        intervals = intervals.with_misaligned(misaligned)
        if not intervals.token.any():
            wanted = "matches the selection" if options.select else f"is a known {self.kind}"
            notes += (no_row_note(recording.name, wanted, every.rows(every.token > 0)),)
        return MeasuredIntervals(intervals, annotation, frames, self._column_names, of_samples, notes)

    def _frames(
        self, analysis: Analysis, labels: Sequence[PhoneLabels], tracks: FormantTracks | None, closures: Floats | None
    ) -> FrameMeasures:
        """Of one block. `tracks` and `closures` are the user's corrections."""
        block = analysis.block
        times, formants = block.grid(STEP) - block.origin, self.tracker.track(analysis, labels, tracks)
        pitch = corrected_pitch(analysis, closures)
        columns = {name: measure(analysis, times) for name, measure in FRAME_COLUMNS.items()}
        columns |= voice_measures(analysis, formants, pitch, times) if self.options.voice else {}
        columns |= self.own_frames(analysis, formants, pitch, times)
        return FrameMeasures(formants.at(times), Contour(*(interpolate(each, times / STEP) for each in pitch)), columns)


def within_selection(every: Intervals, selection: Selection) -> Intervals:
    """Those whose middle lies between the selection's start and end."""
    middles = (every.start + every.end) / 2
    return every.rows((middles >= (selection.start or -np.inf)) & (middles <= (selection.end or np.inf)))


def are_phones(annotation: Annotation, select: Sequence[str]) -> bool:
    """A user's own intervals or points are no phones, and must not guide the tracks."""
    return "*" not in select and not any(each.tier.points for each in annotation.speakers)


def no_row_note(name: str, wanted: str, at_any_time: Intervals) -> str:
    return f"{name} has no row: no label {wanted}{' in that time' * bool(len(at_any_time))}."


def corrected_pitch(analysis: Analysis, closures: Floats | None, limits: tuple[float, float] = PITCH_LIMITS) -> Contour:
    """The user's `closures`, if there are any, take the place of those in the analysis, and set the pitch."""
    if closures is None:
        return analysis.pitch(limits)
    block = analysis.block
    within = (closures >= block.origin) & (closures < block.origin + len(block.samples) / block.rate)
    analysis.glottis = glottis = from_speech(closures[within] - block.origin)
    return with_cycles(analysis.contour, glottis.marks, glottis.periods, *limits)
