"""A user's tables that bear on the tokens: a map for recoding, facts about the speakers, and corrections."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from voxtract.formats.sheets import read_sheet
from voxtract.phones.label_sets import normal

_SPEAKER = ("speakerid", "id", "name", "participant", "participantid", "subject", "subjectid", "talker", "file")
_SAME_START = 0.0015  # seconds
_CORRECTED = ("F1", "F2", "F3")


class Recoding:
    """From a label, with or without its stress and perhaps only in one word, to the `vowel` column."""

    def __init__(self, path: Path) -> None:
        columns = {"label": ("from", "old"), "vowel": ("to", "new", "class", "recode", "code")}
        sheet, self._map = read_sheet(path, path.name, columns, {"word": ()}), dict[tuple[str, str], str]()
        words = sheet.texts("word") if "word" in sheet.places else [""] * len(sheet.rows)
        for row, (label, word, new) in enumerate(zip(sheet.texts("label"), words, sheet.texts("vowel"), strict=True)):
            if not (label and new) or self._map.setdefault((normal(label), normal(word).casefold()), new) != new:
                raise sheet.fault(row, f"{label!r} needs one new label, and only one")

    def __call__(self, table: pl.DataFrame) -> pl.DataFrame:
        def recoded(label: str, bare: str, word: str | None) -> str:
            keys = ((normal(each), own) for own in (normal(word or "").casefold(), "") for each in (label, bare))
            return next((self._map[key] for key in keys if key in self._map), bare)

        rows = table.select("label", "vowel", "word").iter_rows()
        return table.with_columns(pl.Series("vowel", [recoded(*row) for row in rows], pl.String))


class Speakers:
    """Each other column is joined as text. Case and leading zeros, which spreadsheets lose, matter only in a tie."""

    def __init__(self, path: Path) -> None:
        sheet, self.name, self.missing = (
            read_sheet(path, path.name, {"speaker": _SPEAKER}),
            path.name,
            dict[str, None](),
        )
        others = [place for place, name in enumerate(sheet.header) if name and place != sheet.places["speaker"]]
        self._names, self._rows = [sheet.header[place] for place in others], dict[str, tuple[str | None, ...]]()
        columns = [_with_decimal_points(sheet.texts(place)) for place in others]
        for row, (speaker, *facts) in enumerate(zip(sheet.texts("speaker"), *columns, strict=True)):
            own = tuple(fact or None for fact in facts)
            if speaker and self._rows.setdefault(normal(speaker), own) != own:
                raise sheet.fault(row, f"speaker {speaker!r} has a second row that differs from the first")
        self._loosely: dict[str, list[str]] = {}
        for speaker in self._rows:
            self._loosely.setdefault(_loose(speaker), []).append(speaker)

    def __call__(self, table: pl.DataFrame) -> pl.DataFrame:
        present = table["speaker"].unique(maintain_order=True).to_list()
        names = [f"speaker_{name}" if name in table.columns else name for name in self._names]
        rows = [(speaker, *self._facts(speaker)) for speaker in present]
        facts = pl.DataFrame(rows, dict.fromkeys(["speaker", *names], pl.String), orient="row")
        return table.join(facts, "speaker", "left", maintain_order="left")

    def _facts(self, speaker: str) -> tuple[str | None, ...]:
        alike = [normal(speaker)] if normal(speaker) in self._rows else self._loosely.get(_loose(speaker), [])
        if len(alike) != 1:
            self.missing[speaker] = None
        return self._rows[alike[0]] if len(alike) == 1 else (None,) * len(self._names)


class Corrections:
    """The decisions that the review page gives. A token is known by its file, speaker and start, which outlast a
    change of the selection."""

    def __init__(self, path: Path) -> None:
        columns = dict.fromkeys(("file", "speaker", "start", "decision"), ())
        sheet, self.name = read_sheet(path, path.name, columns, dict.fromkeys((*_CORRECTED, "time"), ())), path.name
        values = {
            name: sheet.numbers(name, False) if name in sheet.places else [math.nan] * len(sheet.rows)
            for name in (*_CORRECTED, "time")
        }
        decisions = [each.lower().removesuffix("ed") for each in sheet.texts("decision")]
        for row, decision in enumerate(decisions):
            given = [values[name][row] for name in _CORRECTED if not math.isnan(values[name][row])]
            if decision not in ("reject", "correct"):
                raise sheet.fault(row, f"the decision must be reject or correct, not {decision!r}")
            if decision == "correct" and not (
                given and given == sorted(set(given)) and 50 <= given[0] <= given[-1] <= 10000
            ):
                raise sheet.fault(row, "a correction needs F1, F2 or F3 in Hz, in rising order")
        self.unused = {line for line, _ in sheet.rows}
        known: dict[str, list[Any]] = {
            "file": [normal(name).removeprefix("./") for name in sheet.texts("file")],
            "by": list(map(_loose, sheet.texts("speaker"))),
        }
        known |= {"line": [line for line, _ in sheet.rows], "at": sheet.numbers("start"), "decision": decisions}
        types = {"file": pl.String, "by": pl.String, "line": pl.Int64, "at": pl.Float64, "decision": pl.String}
        new = [pl.Series(f"new {name}", own, pl.Float64).fill_nan(None) for name, own in values.items()]
        self._table = pl.DataFrame(known, types).with_columns(new)

    def __call__(self, table: pl.DataFrame) -> pl.DataFrame:
        speakers = {each: _loose(each) for each in table["speaker"].unique()}
        files = {each: normal(each) for each in table["file"].unique()}  # macOS may store é as e and an accent
        keys = table.select(
            pl.col("file").replace(files), "start", "time", by=pl.col("speaker").replace(speakers)
        ).with_row_index()
        found = keys.join(self._table, ["file", "by"]).filter((pl.col("start") - pl.col("at")).abs() < _SAME_START)
        # A corrected value is of one instant. In a table of several points, or of another point, it is not theirs.
        elsewhere = ((pl.col("time") - pl.col("new time")).abs() > _SAME_START).fill_null(False)
        found = found.filter((pl.col("decision") == "reject") | ~elsewhere).sort("line").unique("index", keep="last")
        self.unused -= set(found["line"])
        own = keys.select("index").join(found, "index", "left", maintain_order="left")
        decision, changes = own["decision"], {}
        for name in _CORRECTED:
            new = own[f"new {name}"].is_not_null() & (decision == "correct").fill_null(False)
            changes[name] = pl.when(new).then(own[f"new {name}"]).otherwise(pl.col(name))
            changes[f"{name}_sd"] = pl.when(~new).then(pl.col(f"{name}_sd"))
        return table.with_columns(status=pl.coalesce(decision + "ed", "status"), **changes)


def _loose(speaker: str) -> str:
    return re.sub(r"^0+(?=\d+$)", "", normal(speaker).casefold())


def _with_decimal_points(cells: Iterable[str]) -> list[str]:
    """A column of numbers gets decimal points; 1,250 could be a count, and stays."""
    cells = list(cells)
    numbers = all(re.fullmatch(r"(-?\d+(,\d+)?)?", cell) for cell in cells)
    decimal = numbers and any(re.search(r",(\d{1,2}|\d{4,})$|^0,", cell) for cell in cells)
    return [cell.replace(",", ".") for cell in cells] if decimal else cells
