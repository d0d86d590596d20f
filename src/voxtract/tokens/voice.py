"""The work of `voxtract voice` on one recording: which rows it has, and one pass over its blocks for all of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from voxtract.arrays import Floats, Ints
from voxtract.engine.analysis import Analysis
from voxtract.engine.blocks import Block
from voxtract.engine.channels import Channels, speech_channels
from voxtract.engine.egg_report import EggReport
from voxtract.engine.job import ChannelSpan, Job, extent
from voxtract.engine.label_check import LabelCheck
from voxtract.engine.workers import Workers
from voxtract.options.measuring import FormantOptions
from voxtract.options.voice import VoiceOptions
from voxtract.sound import Recording
from voxtract.tokens.intervals import Intervals
from voxtract.tokens.measuring import are_phones, corrected_pitch, no_row_note, within_selection
from voxtract.tokens.voice_frames import AVERAGED, BlockSums, VoiceTrack
from voxtract.tokens.voice_table import measure_columns, voice_row

_LABEL_COLUMNS = ("speaker", "token", "word", "label")


class MeasuredVoice(NamedTuple):
    table: pl.DataFrame
    sources: tuple[tuple[ChannelSpan, VoiceTrack], ...]  # for each row, its seconds and its channel's track
    egg: tuple[EggReport, ...]
    notes: tuple[str, ...]


class _BlockResult(NamedTuple):
    track: VoiceTrack
    egg: Sequence[EggReport]
    sums: BlockSums


class VoiceMeasurement:
    """A row for each speech channel, or for each interval if the options select any."""

    def __init__(self, job: Job[Any], options: VoiceOptions, recording: Recording) -> None:
        self._job, self._options, self._recording = job, options, recording
        selection, self._tracker = job.selection, job.tracker_for(FormantOptions())
        self._span = extent(recording, selection)
        self._annotation = annotation = job.sidecars.annotation(recording) if options.select else None
        channels = speech_channels(recording, selection, job.weights.networks, wants_egg=True)
        self._check = LabelCheck(recording, list(channels), annotation, selection.trust_labels)
        self._every = self._intervals = Intervals.empty()
        self._row_channels: Ints = np.array(list(channels))
        self._row_spans: Floats = np.tile(np.array(self._span, float), (len(channels), 1))
        if annotation:
            self._every = Intervals.of(
                recording.name, annotation, self._check.channels, options.select, (), options.speaker_by
            )
            self._intervals = rows = within_selection(self._every, selection)
            self._row_channels, self._row_spans = rows.channel, np.column_stack([rows.start, rows.end])
            self._span = 0, recording.duration
        self._are_phones = annotation is not None and are_phones(annotation, options.select)
        self._channels: Channels = {n: egg for n, egg in channels.items() if n in self._row_channels}
        self._closures = {channel: job.sidecars.closures(recording, channel) for channel in self._channels}
        self._sums = np.zeros((len(self._row_spans), len(AVERAGED), 2))

    def run(self, workers: Workers) -> MeasuredVoice:
        recording, tracks, eggs = self._recording, {}, []
        pieces = self._job.measure_blocks(recording, self._channels, self._span, self._measure, workers, keep=self._add)
        for channel, egg in self._channels.items():
            blocks = [each for each in pieces[channel] if each]
            tracks[channel] = VoiceTrack.join([each.track for each in blocks])
            if egg and (reports := [report for each in blocks for report in each.egg]):
                eggs.append(EggReport.join(reports, recording.name, channel, egg.label))
        sources = tuple(
            (ChannelSpan(recording, n, start, end, 1, self._channels[n], None, self._job.weights), tracks[n])
            for n, (start, end) in zip(self._row_channels.tolist(), self._row_spans.tolist(), strict=True)
        )
        misaligned, notes = self._check.finish(self._are_phones)
        if not sources:
            notes += (no_row_note(recording.name, "matches the selection", self._every),)
        return MeasuredVoice(
            self._table(sources, self._intervals.with_misaligned(misaligned)), sources, tuple(eggs), notes
        )

    def _measure(self, analysis: Analysis) -> _BlockResult | None:
        """None for a block that no row touches."""
        block, (starts, ends) = analysis.block, self._row_spans.T
        touched = (ends >= block.start) & ((starts <= block.end) | block.last)
        rows = np.flatnonzero(touched & (self._row_channels == block.channel))
        if len(rows) == 0:
            return None
        labels = self._check.usable_labels(analysis)
        formants = self._tracker.track(analysis, labels if self._are_phones else ())
        pitch = corrected_pitch(analysis, self._closures[block.channel], self._options.pitch_limits)
        sums = BlockSums.of(analysis, formants, pitch, rows, self._row_spans[rows])
        return _BlockResult(VoiceTrack.of(analysis, pitch), EggReport.of(analysis), sums)

    def _add(self, _block: Block, result: _BlockResult | None) -> _BlockResult | None:
        if result:
            self._sums[result.sums.rows] += result.sums.sums
        return result

    def _table(self, sources: Sequence[tuple[ChannelSpan, VoiceTrack]], intervals: Intervals) -> pl.DataFrame:
        of_labels = intervals.status(0, {}) if self._annotation else ["ok"] * len(sources)
        rows, statuses = [], []
        for (part, track), sums, status in zip(sources, self._sums, of_labels, strict=True):
            own, duration = track.between(part.start, part.end), part.end - part.start
            row, reasons = voice_row(own, sums, duration, self._recording.rate, part.egg is not None, self._options)
            rows.append(row)
            statuses.append("; ".join([status] * (status != "ok") + reasons) or "ok")
        starts, ends = self._row_spans.round(7).T
        return pl.DataFrame(
            [
                pl.Series("file", [self._recording.name] * len(rows), pl.String),
                pl.Series("channel", self._row_channels, pl.Int64),
                *(
                    pl.Series(name, getattr(intervals, name).tolist(), pl.Int64 if name == "token" else pl.String)
                    for name in (_LABEL_COLUMNS if self._annotation else ())
                ),
                pl.Series("start", starts),
                pl.Series("end", ends),
                pl.Series("status", statuses, pl.String),
                *measure_columns(rows),
            ]
        )
