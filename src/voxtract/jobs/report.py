"""`voxtract.report`."""

import hashlib
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import polars as pl

from voxtract.arrays import Floats, singles
from voxtract.corpus.annotation import beside
from voxtract.corpus.blocks import BLOCK_SECONDS, Block, blocks
from voxtract.corpus.channels import layout
from voxtract.corpus.runner import run, run_one
from voxtract.corpus.workers import Workers
from voxtract.dsp.conditioning import without_baseline
from voxtract.errors import InputError, UsageError, VoxtractError
from voxtract.formats.audio import AudioFile
from voxtract.formats.labels import read_labels
from voxtract.jobs.analysis import Analysis
from voxtract.jobs.batch import Listener
from voxtract.jobs.companions import Companions
from voxtract.jobs.formants import Tracker, formant_fields
from voxtract.jobs.measuring import Measurement
from voxtract.jobs.options import PITCH_LIMITS, FormantOptions, Selection, by_name
from voxtract.jobs.pitch import best_contour
from voxtract.jobs.results import rounded
from voxtract.jobs.running import Inputs, Source, announced, extent, listed_inputs, opened, sources, through_blocks
from voxtract.jobs.vowels import check_corpus, prepared
from voxtract.network.features import RATE, STEP
from voxtract.phones.tiers import Labels
from voxtract.sound import Recording
from voxtract.views.formants import formant_ceiling
from voxtract.views.pages import Page, as_pcm, packed

_HIGHEST_RATE = 24000
_OUTLINE_STEP = 0.1  # seconds, of the overview
_CONTEXT, _LONGEST_CLIP, _CLIPS_IN_PART = 0.15, 2.0, 40  # seconds each side of a token; seconds
_REVIEWED = ("file", "speaker", "token", "word", "label", "vowel", "start", "end", "time", "F1", "F2", "F3", "status")


def report(inputs: Inputs, output: str | os.PathLike[str] | None = None, **options: Any) -> Path:
    """Write a page to inspect one recording, or to review the vowels of a folder or a list; gives its path.

    The options are those of `voxtract.formants` for a recording, and of `voxtract.vowels` for a corpus.
    """
    given, listener = listed_inputs(inputs), _Quiet()
    path = write_report(given, sources(given), None if output is None else Path(output), listener, options)
    announced(listener.said)
    return path


def write_report(
    given: Sequence[Any], found: Sequence[Source], output: Path | None, listener: Listener, options: dict[str, Any]
) -> Path:
    of_corpus = len(found) > 1 or (isinstance(given[0], str | os.PathLike) and os.path.isdir(given[0]))
    name = (Path(os.path.abspath(given[0])).name if len(given) == 1 else "corpus") if of_corpus else found[0].name
    path, jobs = output or Path(f"{name if of_corpus else PurePath(name).stem}-report.html"), options.pop("jobs", None)
    listener.begin(dict.fromkeys((each.name for each in found), 1), 0)
    with Page(path) as page:
        if of_corpus:
            page.write("corpus.html", name, _corpus(given, found, page, listener, jobs, options))
        else:
            formants, selection = by_name(options, FormantOptions, Selection, of="the report of one recording")

            def work(source: Source, workers: Workers) -> dict[str, Any]:
                own = workers.reporting(lambda share: listener.advance(source.name, share))
                return _recording(opened(source), Tracker.of(formants), Companions(selection), page, listener, own)

            page.write("recording.html", name, run_one(work, found[0], jobs))
    return path


class _Quiet:
    def __init__(self) -> None:
        self.said: list[str] = []

    def begin(self, sizes: Mapping[str, int], kept: int) -> None:
        """Python callers are shown no progress."""

    def advance(self, name: str, share: float) -> None:
        """As `begin`."""

    def note(self, text: str) -> None:
        self.said.append(text)

    def fail(self, error: InputError | str) -> None:
        self.said.append(str(error))


def _recording(
    recording: Recording, tracker: Tracker, companions: Companions, page: Page, listener: Listener, workers: Workers
) -> dict[str, Any]:
    selection, rate, classical = (
        companions.selection,
        min(recording.rate, _HIGHEST_RATE),
        Tracker.of(FormantOptions("lpc")),
    )
    span, eggs = extent(recording, selection), layout(recording, selection.channel, selection.egg_choice, True)
    said, notes = companions.transcripts_if_given(recording, list(eggs))

    def part(block: Block) -> dict[str, Any]:
        analysis, time = Analysis(block, tracker.options.tract_length), block.grid(STEP)
        local, marks = time - block.origin, analysis.glottis.marks
        tracks, lpc = (
            formant_fields(each(analysis, said.get(block.channel, ())), local) for each in (tracker, classical)
        )
        first, stop = (round((each - block.origin) * rate) for each in (block.start, block.end))
        samples = without_baseline(block.samples, block.rate, rate)[first:stop]
        return {
            **{
                name: singles(rounded(values, 1))
                for name, values in (
                    *((key, tracks[key]) for key in ("frequency", "bandwidth", "sd")),
                    ("lpc", lpc["frequency"]),
                )
            },
            "observed": tracks["observed"],
            "f0": singles(rounded(singles(best_contour(analysis, *PITCH_LIMITS).at(local).f0), 2)),
            "closures": marks[analysis.answers_for(marks)] + block.origin,
            "first": np.array([round(block.start * rate), math.ceil(block.start / STEP - 1e-7)], float),
            **as_pcm(samples),
        }

    outlines: dict[int, list[tuple[Floats, ...]]] = {channel: [] for channel in eggs}
    for block, own in through_blocks(recording, eggs, span, part, workers):
        page.add(f"{block.channel}-{int(block.start) // BLOCK_SECONDS}", own)
        every, size = round(_OUTLINE_STEP / STEP), round(_OUTLINE_STEP * rate)
        peaks = (
            np.maximum.reduceat(np.abs(np.append(own["pcm"], 0)), np.arange(0, max(len(own["pcm"]), 1), size))
            * own["gain"][0]
        )
        outlines[block.channel].append(
            (peaks, np.resize(np.append(own["f0"][::every], np.nan), len(peaks)), own["frequency"][::every])
        )
    for note in notes:
        listener.note(note)
    labels = _labels(recording, companions, listener)
    return {
        "start": span[0], "end": span[1], "rate": rate, "step": STEP, "partSeconds": BLOCK_SECONDS, "outlineStep": _OUTLINE_STEP,
        "channels": [_channel(channel, *map(np.concatenate, zip(*own, strict=True))) for channel, own in outlines.items()],
        "tiers": [{"name": each.name, "starts": each.starts.tolist(), "ends": each.ends.tolist(), "labels": each.labels} for each in labels.tiers],
    }  # fmt: skip


def _channel(number: int, peaks: Floats, f0: Floats, frequency: Floats) -> dict[str, Any]:
    voiced = f0[np.isfinite(f0)]
    low, high = np.quantile(voiced, (0.01, 0.99)) if len(voiced) else (100, 200)
    outline = {"peaks": packed(singles(peaks)), "f0": packed(singles(f0))}
    return {
        "number": number,
        "outline": outline,
        "ceiling": float(formant_ceiling(frequency)),
        "pitchRange": [float(low) / 1.25, float(high) * 1.25],
    }


def _labels(recording: Recording, companions: Companions, listener: Listener) -> Labels:
    """Those given; or else any beside the recording, which are shown but guide no track."""
    if companions.selection.labels:
        return companions.annotation(recording).labels
    if path := beside(
        recording.path if isinstance(recording, AudioFile) else None,
        recording.name,
        None,
        (".TextGrid", ".phn", ".PHN"),
    ):
        try:
            labels = read_labels(path, path.name, recording.rate)
            for tier in labels.tiers:
                labels.check(tier, recording.length / recording.rate)
            return labels
        except InputError as error:
            listener.note(f"The labels are left out. {error}")
    return Labels("", ())


def _corpus(
    given: Sequence[Any],
    found: Sequence[Source],
    page: Page,
    listener: Listener,
    jobs: int | None,
    options: dict[str, Any],
) -> dict[str, Any]:
    measurer, finisher, _ = prepared(options)
    measurer.companions.selection.check_serves(len(found))
    if len(measurer.options.shares) > 1:
        raise UsageError("tokens are reviewed at one point each")

    def work(source: Source, workers: Workers) -> tuple[pl.DataFrame, tuple[str, ...], list[dict[str, Any]]]:
        measured = measurer(source, workers)
        return measured.table, measured.notes, [clip for _, clip in sorted(_clips(measured), key=lambda each: each[0])]

    tables, waiting, parts = [], list[dict[str, Any]](), 0
    for stray in check_corpus(given, found, measurer):
        listener.fail(stray)
    for source, outcome in zip(
        found, run(work, found, jobs, lambda source, share: listener.advance(source.name, share)), strict=True
    ):
        listener.advance(source.name, 1)
        if isinstance(outcome, InputError):
            listener.fail(outcome)
            continue
        tables.append(outcome[0])
        waiting += outcome[2]
        for note in outcome[1]:
            listener.note(note)
        while len(waiting) >= _CLIPS_IN_PART:
            page.add(f"clips-{parts}", _together(waiting[:_CLIPS_IN_PART]))
            waiting, parts = waiting[_CLIPS_IN_PART:], parts + 1
    page.add(f"clips-{parts}", _together(waiting))
    if not any(table.height for table in tables):
        raise VoxtractError(
            "there is no token to review" + (f": {finisher.faults(measurer.options.select)[0]}" if tables else "")
        )
    measured = pl.concat(tables, rechunk=True)
    (table,) = finisher.finished(lambda: [measured])
    for fault in finisher.faults(measurer.options.select):
        listener.fail(fault)
    # A corrected token is shown as it was measured, with its correction as a decision that is exported again.
    decided = (
        table.with_row_index()
        .filter(pl.col("status").is_in(["rejected", "corrected"]))
        .select("index", "status", "F1", "F2", "F3")
    )
    table = measured.with_columns(vowel=table["vowel"])
    columns = table.select(*_REVIEWED, "F1_sd", "F2_sd", "F3_sd", doubt=_doubt()).to_dict(as_series=False)
    identity = hashlib.sha256(table.select("file", "speaker", "start", "time").write_csv().encode()).hexdigest()[:16]
    return {
        "tokens": columns,
        "decided": decided.rows(),
        "identity": identity,
        "rate": RATE,
        "step": STEP,
        "clipsInPart": _CLIPS_IN_PART,
    }


def _doubt() -> pl.Expr:
    """How wide a token's error bars are, and how far it lies from the speaker's others of its vowel, in robust sd."""
    kin, parts = ("speaker", "vowel"), []
    for name in ("F1", "F2"):
        offset = pl.col(name).log() - pl.col(name).log().median().over(kin)
        spread = 0.04 + 1.5 * (pl.col(name).log() - pl.col(name).log().median()).abs().median().over(kin)
        parts += [(offset / spread) ** 2, (pl.col(f"{name}_sd") / pl.col(name) / 0.04).fill_null(0) ** 2]
    return (sum(parts, pl.lit(0.0)).sqrt().fill_null(99) + (pl.col("status") != "ok")).round(2)


def _clips(measured: Measurement) -> Iterator[tuple[int, dict[str, Any]]]:
    """For each row: the sound around its time, and the tracks there."""
    table, duration = measured.table, measured.recording.length / measured.recording.rate
    time, channels = table["time"].to_numpy(), table["channel"].to_numpy()
    firsts = np.floor(
        np.maximum(np.maximum(table["start"].to_numpy() - _CONTEXT, time - _LONGEST_CLIP / 2), 0) / STEP
    ).astype(int)
    lasts = (
        np.ceil(np.minimum(table["end"].to_numpy() + _CONTEXT, time + _LONGEST_CLIP / 2) / STEP)
        .astype(int)
        .clip(firsts + 1)
    )
    for block in blocks(measured.recording, list(measured.frames), 0, duration) if measured.frames else ():
        rows = np.flatnonzero(
            (channels == block.channel) & (block.first | (time >= block.start)) & (block.last | (time < block.end))
        )
        samples = without_baseline(block.samples, block.rate, RATE) if len(rows) else block.samples
        for row in rows:
            first, stop = (round((each[row] * STEP - block.origin) * RATE) for each in (firsts, lasts))
            tracks = {
                name: measured.frames[block.channel][name][firsts[row] : lasts[row] + 1]
                for name in ("frequency", "sd", "observed")
            }
            yield (
                row,
                {
                    "pcm": as_pcm(samples[first:stop])["pcm"],
                    "first": [float(firsts[row])],
                    **{name: each.copy() for name, each in tracks.items()},
                },
            )


def _together(clips: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return {f"{name} {number}": values for number, clip in enumerate(clips) for name, values in clip.items()}
