"""A reviewer's decisions: the table that the review page downloads, and what it does to the tokens."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from voxtract.arrays import Floats
from voxtract.engine.finding import Source
from voxtract.formats.sheets import Sheet, column_key, read_sheet
from voxtract.options.selection import Selection
from voxtract.phones.label_sets import normal
from voxtract.study.recordings import Recordings
from voxtract.study.side_tables import loose_name
from voxtract.tokens.columns import WRITTEN_START
from voxtract.tokens.intervals import Intervals

FORMANTS, STOP_MARKS = ("F1", "F2", "F3"), ("burst", "voice_onset")  # the columns that can be corrected
HERTZ_LIMITS = 50, 10000
FARTHEST_MARK = 1.0  # seconds from the start of its stop's label
SAME_TIME = 0.0015  # seconds
_LONGEST_HALF = 0.5  # seconds from the start of a token to its middle
_FINGERPRINT = re.compile("sha256:([0-9a-f]{16})")
_DECISIONS = ("reject", "correct", "accept")
_NUMBERS = (*FORMANTS, *STOP_MARKS, "time")
_HAS_FORMANTS, _HAS_MARKS = (
    (pl.col("decision") == "correct") & pl.any_horizontal(pl.col(names).is_not_null())
    for names in (FORMANTS, STOP_MARKS)
)


class Corrections:
    """A token is known by its file and start, which outlast a change of the selection, and by its speaker where the
    file has one of that name.

    A token is corrected or accepted at one instant, unless it is measured at a `nucleus` that moves with the tracks.
    """

    def __init__(self, path: Path, nucleus: bool = False) -> None:
        self.path, self.name, self._nucleus = path, path.name, nucleus
        required = dict.fromkeys(("file", "speaker", "start", "decision"), ())
        optional = {name: [column_key(name)] for name in (*_NUMBERS, "token", "label", "decided", "audio", "carried")}
        sheet = read_sheet(path, path.name, required, optional)
        self.saved = path.stat().st_mtime
        self.lines = _lines(sheet, self.saved)
        for row, line in enumerate(self.lines.iter_rows(named=True)):
            if cause := _fault(line):
                raise sheet.fault(row, cause)
        self.unused = set(self.lines["line"])
        self.of_other_audio, self._of_absent_recordings = set[int](), set[int]()
        self._labels, self._speakers = set[str](), set[str]()
        self._own, self._with_marks = self.lines, self.lines.filter(_HAS_MARKS)

    def locate(self, found: Sequence[Source]) -> None:
        """Before any use: gives each line the name that its recording has in this run, or marks it as `foreign`."""
        recordings, names, foreign = Recordings(found), [], []
        meant = {each: recordings.meant(*each) for each in self.lines.select("file", "audio").unique().rows()}
        for line, name, audio in self.lines.select("line", "file", "audio").rows():
            own = meant[name, audio]
            is_found = own is not None and len(own) == 1
            names.append(own[0] if own and is_found else name)
            foreign.append(not is_found)
            if not is_found and name in recordings.by_name:
                self.of_other_audio.add(line)
            elif own == []:
                self._of_absent_recordings.add(line)
        self.lines = self.lines.with_columns(
            pl.Series("file", names, pl.String), pl.Series("foreign", foreign, pl.Boolean)
        )
        self._own = self.lines.filter(~pl.col("foreign"))
        self._with_marks = self._own.filter(_HAS_MARKS)

    def left_out(self, selection: Selection, by_label: bool) -> set[int]:
        """The unused lines that are of tokens which this run was not asked for. Any other may be a lost decision.

        A line that is `carried` had no token in the page that wrote it either, and the page has said so.
        """
        return {
            line["line"]
            for line in self.lines.filter(pl.col("line").is_in(list(self.unused))).iter_rows(named=True)
            if line["carried"]
            or line["line"] in self._of_absent_recordings
            or (by_label and line["label"] and normal(line["label"]) not in self._labels)
            or (selection.tier and loose_name(line["speaker"]) not in self._speakers)
            or not (selection.start or -np.inf) <= line["start"] <= (selection.end or np.inf) - _LONGEST_HALF
        }

    def __call__(self, table: pl.DataFrame) -> pl.DataFrame:
        """With the decisions' statuses and formants. The marks of stops have had their effect in the measuring."""
        own = pl.DataFrame({"index": pl.int_range(table.height, dtype=pl.UInt32, eager=True)})
        own = own.join(self.of_rows(table), "index", "left", maintain_order="left")
        decision, changes = own["decision"], {}
        for name in FORMANTS:
            new = own[name].is_not_null() & (decision == "correct").fill_null(False)
            changes[name] = pl.when(new).then(own[name]).otherwise(pl.col(name))
            changes[f"{name}_sd"] = pl.when(~new).then(pl.col(f"{name}_sd"))
        good_already = pl.col("status").is_in(["ok", "corrected"]) & (decision == "accept")
        return table.with_columns(status=pl.coalesce(pl.when(~good_already).then(decision + "ed"), "status"), **changes)

    def of_rows(self, table: pl.DataFrame) -> pl.DataFrame:
        """The newest line for each row that has any, with the row's `index`."""
        written = pl.col(WRITTEN_START if WRITTEN_START in table.columns else "start")
        is_stop = (pl.col("manner") == "stop").fill_null(False) if "manner" in table.columns else pl.lit(False)
        self._labels.update(map(normal, table["label"].drop_nulls().unique()))
        self._speakers.update(map(loose_name, table["speaker"].unique()))
        rows = table.select("file", "speaker", "label", "start", written=written, measured="time", is_stop=is_stop)
        found = _matched(self._own, rows).filter(pl.col("is_stop") | ~_HAS_MARKS)
        elsewhere = ((pl.col("measured") - pl.col("time")).abs() > SAME_TIME).fill_null(False)
        found = found.filter((pl.col("decision") == "reject") | _HAS_MARKS | ~elsewhere | self._nucleus)
        self.unused -= set(found["line"])
        return _newest(found)

    def has_marks(self, recording: str) -> bool:
        return normal(recording) in self._with_marks["file"]

    def stop_marks(self, intervals: Intervals) -> Floats:
        """(intervals, STOP_MARKS), with NaN where a mark is not corrected."""
        marks = np.full((len(intervals), len(STOP_MARKS)), np.nan)
        if len(intervals) and self.has_marks(intervals.file[0]):
            names = {name: getattr(intervals, name).tolist() for name in ("file", "speaker", "label")}
            rows = pl.DataFrame({**names, "start": intervals.start, "written": intervals.written_start})
            found = _newest(_matched(self._own, rows)).filter(_HAS_MARKS)
            marks[found["index"].to_numpy()] = found.select(STOP_MARKS).to_numpy()
        return marks


def _lines(sheet: Sheet, saved: float) -> pl.DataFrame:
    """`decided` is in seconds since 1970. A line that does not say when it was decided is as old as its file."""

    def texts(name: str) -> list[str]:
        return sheet.texts(name) if name in sheet.places else [""] * len(sheet.rows)

    def numbers(name: str) -> Sequence[float]:
        return sheet.numbers(name, name == "start") if name in sheet.places else [math.nan] * len(sheet.rows)

    words = {name: texts(name) for name in ("speaker", "token", "label")}
    words["file"] = [normal(name).removeprefix("./") for name in texts("file")]
    words["decision"] = [each.lower().removesuffix("ed") for each in texts("decision")]
    audio = [found[1] if (found := _FINGERPRINT.fullmatch(each)) else None for each in texts("audio")]
    return pl.DataFrame(words, dict.fromkeys(words, pl.String)).with_columns(
        pl.Series("audio", audio, pl.String),
        pl.Series("carried", [each.lower() == "yes" for each in texts("carried")], pl.Boolean),
        *(pl.Series(name, numbers(name), pl.Float64).fill_nan(None) for name in ("start", *_NUMBERS)),
        pl.Series("decided", [_instant(each, saved) for each in texts("decided")], pl.Float64),
        pl.Series("line", [line for line, _ in sheet.rows], pl.Int64),
    )


def _instant(text: str, otherwise: float) -> float:
    """A date that a spreadsheet has rewritten in a local form is no reason to refuse a line."""
    try:
        instant = datetime.fromisoformat(text)
    except ValueError:
        return otherwise
    return instant.replace(tzinfo=instant.tzinfo or UTC).timestamp()


def _fault(line: dict[str, Any]) -> str | None:
    hertz, marks = ([line[name] for name in names if line[name] is not None] for names in (FORMANTS, STOP_MARKS))
    if line["decision"] not in _DECISIONS:
        return f"the decision must be accept, reject or correct, not {line['decision']!r}"
    if line["decision"] == "accept" and (hertz or marks):
        return "an accepted token keeps its measured values: to give it new ones, write correct"
    if line["decision"] != "correct":
        return None
    if not (hertz or marks):
        return "a correction needs F1, F2 or F3 in Hz, or a stop's burst or voice_onset in seconds"
    if hertz and not (hertz == sorted(set(hertz)) and HERTZ_LIMITS[0] <= hertz[0] <= hertz[-1] <= HERTZ_LIMITS[1]):
        return "a correction needs F1, F2 or F3 in Hz, in rising order"
    if any(abs(mark - line["start"]) > FARTHEST_MARK for mark in marks):
        return f"burst and voice_onset are seconds into the recording, within {FARTHEST_MARK:g} s of the token's start"
    return None


def _matched(lines: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Each row's `index` with the lines that mean its token, whose times are moved onto the audio's axis."""
    files = {each: normal(each) for each in rows["file"].unique()}  # macOS may store é as e and an accent
    names = {each: loose_name(each) for table in (lines, rows) for each in table["speaker"].unique()}
    rows = rows.with_columns(pl.col("file").replace(files), pl.col("speaker").replace(names)).with_row_index()
    rows = rows.rename({"speaker": "own", "start": "begins", "label": "own_label"})
    # Speakers' names change with --speaker-by. But a name that the rows lack may also be of someone who is not
    # selected, and who began to speak at the same instant, so the label must then agree.
    labels = {
        each: normal(each) for column in (lines["label"], rows["own_label"].drop_nulls()) for each in column.unique()
    }
    same_label = (pl.col("label") == "") | (pl.col("label").replace(labels) == pl.col("own_label").replace(labels))
    known = rows.select("file", by="own", named=True).unique()
    lines = lines.with_columns(by=pl.col("speaker").replace(names)).join(known, ["file", "by"], "left")

    def meeting(start: str) -> pl.DataFrame:
        """Rows and lines are paired within slots of time, since all the pairs of a long recording are too many."""
        slots = [(pl.col("start") / SAME_TIME).floor().cast(pl.Int64, strict=False) + near for near in (-1, 0, 1)]
        near = pl.concat(lines.with_columns(slot=each) for each in slots)
        pairs = rows.with_columns(slot=(pl.col(start) / SAME_TIME).floor().cast(pl.Int64)).join(near, ["file", "slot"])
        same_speaker = (pl.col("own") == pl.col("by")) | (pl.col("named").is_null() & same_label)
        pairs = pairs.filter(same_speaker, (pl.col(start) - pl.col("start")).abs() < SAME_TIME)
        return pairs.with_columns(by_labels=start == "written", shift=pl.col(start) - pl.col("begins"))

    # The lines for an excerpt may be timed as its label file is.
    pairs = pl.concat([meeting("begins"), meeting("written")])
    pairs = pairs.filter(pl.col("by_labels") == (pl.col("by_labels").mean() > 0.5).over("file"))
    pairs = pairs.with_columns(pl.col("time", *STOP_MARKS) - pl.col("shift"))
    return pairs.filter(pl.col("own").n_unique().over("line") == 1)


def _newest(found: pl.DataFrame) -> pl.DataFrame:
    return found.sort("decided", "line").unique("index", keep="last")
