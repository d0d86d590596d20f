"""A user's tables that bear on the tokens: a map for recoding, and facts about the speakers."""

import functools
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from voxtract.errors import InputError
from voxtract.formats.sheets import column_key, read_sheet
from voxtract.phones.label_sets import bare, normal

_SPEAKER = ("speakerid", "id", "name", "participant", "participantid", "subject", "subjectid", "talker", "file")
_PHONES = ("label", "previous_phone", "next_phone")


class _Rule(NamedTuple):
    conditions: dict[str, str | float]  # the value of each column
    new: str


class Recoding:
    """From a label to the column `kind`. Every other column of the sheet is a condition on that of the `table`."""

    def __init__(self, path: Path, table: pl.DataFrame, kind: str = "vowel") -> None:
        self._kind = kind
        sheet = read_sheet(path, path.name, {"label": ("from", "old"), kind: ("to", "new", "class", "recode", "code")})
        known, cells = {column_key(name): name for name in table.columns}, dict[str, list[Any]]()
        for place, heading in enumerate(sheet.header):
            if heading and place not in sheet.places.values():
                if (column := known.get(column_key(heading))) is None:
                    cause = f"its column {heading!r} is no condition, since the table has only"
                    raise InputError(path.name, f"{cause} {', '.join(table.columns)}")
                numeric = table[column].dtype.is_numeric()
                cells[column] = sheet.numbers(place, required=False) if numeric else sheet.texts(place)
        rules: dict[tuple[Any, ...], _Rule] = {}
        for row, (label, new) in enumerate(zip(sheet.texts("label"), sheet.texts(kind), strict=True)):
            given = {"label": label} | {column: own[row] for column, own in cells.items()}
            conditions = {column: _comparable(column, value) for column, value in given.items() if _is_filled(value)}
            rule = _Rule(conditions, new)
            if not (label and new) or rules.setdefault(tuple(conditions.items()), rule) != rule:
                raise sheet.fault(row, f"{label!r} needs one new label, and only one")
        self._columns, self._rules = (
            list(dict.fromkeys(["label", *cells])),
            dict[str | float, list[tuple[int, _Rule]]](),
        )
        for number, rule in enumerate(rules.values()):
            self._rules.setdefault(rule.conditions["label"], []).append((number, rule))
        self.name = path.name
        self.unmet = {
            (column, value) for rule in rules.values() for column, value in rule.conditions.items() if column in _PHONES
        }

    def __call__(self, table: pl.DataFrame) -> pl.DataFrame:
        recoded = functools.cache(self._recoded)
        new = pl.Series([recoded(row) for row in table.select(self._columns).iter_rows()], dtype=pl.String)
        return table.with_columns(pl.coalesce(new, self._kind).alias(self._kind))

    def _recoded(self, row: tuple[Any, ...]) -> str | None:
        """By the rule with the most conditions; then by one that gives the stress; then by the first."""
        forms = {
            column: {_comparable(column, value), *([bare(value)] if column in _PHONES else [])}
            for column, value in zip(self._columns, row, strict=True)
            if value is not None
        }
        self.unmet -= {(column, value) for column, own in forms.items() for value in own}
        ranked = [
            (-len(rule.conditions), label != normal(row[0]), number, rule.new)
            for label in forms["label"]
            for number, rule in self._rules.get(label, ())
            if all(value in forms.get(column, ()) for column, value in rule.conditions.items())
        ]
        return min(ranked)[-1] if ranked else None


def _is_filled(cell: str | float) -> bool:
    return bool(cell) if isinstance(cell, str) else not math.isnan(cell)


def _comparable(column: str, value: str | float | bool) -> str | float:
    """Case tells phones apart, as in SAMPA, but not words."""
    if not isinstance(value, str | bool):
        return float(value)
    return normal(str(value)) if column in _PHONES else loose_name(str(value))


class SpeakerTable:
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
            self._loosely.setdefault(loose_name(speaker), []).append(speaker)

    def __call__(self, table: pl.DataFrame) -> pl.DataFrame:
        present = table["speaker"].unique(maintain_order=True).to_list()
        names = [f"speaker_{name}" if name in table.columns else name for name in self._names]
        rows = [(speaker, *self._facts(speaker)) for speaker in present]
        facts = pl.DataFrame(rows, dict.fromkeys(["speaker", *names], pl.String), orient="row")
        return table.join(facts, "speaker", "left", maintain_order="left")

    def _facts(self, speaker: str) -> tuple[str | None, ...]:
        alike = [normal(speaker)] if normal(speaker) in self._rows else self._loosely.get(loose_name(speaker), [])
        if len(alike) != 1:
            self.missing[speaker] = None
        return self._rows[alike[0]] if len(alike) == 1 else (None,) * len(self._names)


def loose_name(speaker: str) -> str:
    return re.sub(r"^0+(?=\d+$)", "", normal(speaker).casefold())


def _with_decimal_points(cells: Iterable[str]) -> list[str]:
    """A column of numbers gets decimal points; 1,250 could be a count, and stays."""
    cells = list(cells)
    numbers = all(re.fullmatch(r"(-?\d+(,\d+)?)?", cell) for cell in cells)
    decimal = numbers and any(re.search(r",(\d{1,2}|\d{4,})$|^0,", cell) for cell in cells)
    return [cell.replace(",", ".") for cell in cells] if decimal else cells
