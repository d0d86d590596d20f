"""The size of a change, in any form that a user may give: a number, a shape, arrays, points as text, or a file."""

import os
import re
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from voxtract.arrays import Floats
from voxtract.errors import InputError, UsageError, as_usage_error
from voxtract.formats.praat_objects import read_formants, read_pitch_tier, read_tier
from voxtract.formats.praat_text import Reader
from voxtract.formats.sheets import column_key, read_sheet
from voxtract.formats.text import read_bytes
from voxtract.options.changes import CONTOURED, PITCH_SHAPES

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)"
_POINT = re.compile(rf"\s*({_NUMBER})\s*:\s*({_NUMBER})\s*")
_TRACK = re.compile(r"[fb]\d")
_TIERS = {"duration_scale": "DurationTier", "intensity": "IntensityTier"}


def target_of(name: str, given: Any) -> Any:
    """A number or a shape as it is, and a contour as checked arrays. `name` is one of CONTOURED."""
    is_shape = name == "pitch" and isinstance(given, str) and given in PITCH_SHAPES
    if given is None or isinstance(given, Real) or is_shape:
        return given
    times, values = _from_text(name, given) if isinstance(given, str | os.PathLike) else _from_pair(given)
    words, low, high, unit = CONTOURED[name]
    rising = len(times) and np.isfinite(times).all() and (np.diff(times) >= 0).all()
    if not (rising and low <= values.min() <= values.max() <= high):
        raise UsageError(f"the contour of {words} needs rising times, and values from {low:g} to {high:g}{unit}")
    return times, values


def _from_text(name: str, given: Any) -> tuple[Floats, Floats]:
    points = [_POINT.fullmatch(each) for each in str(given).replace("−", "-").split(",")]
    if all(points):
        return _from_pair(np.array([each.groups() for each in points if each], float).T)
    if not os.path.isfile(given):
        shapes = f"{', '.join(PITCH_SHAPES)}, " if name == "pitch" else ""
        forms = f"a number, {shapes}points as TIME:VALUE,TIME:VALUE, or a file that exists"
        raise UsageError(f"{CONTOURED[name].words} must be {forms}, not '{given}'")
    with as_usage_error():
        return _read_contour(Path(given), name)


def _from_pair(pair: Any) -> tuple[Floats, Floats]:
    try:
        times, values = np.array(pair, float)
        return times[np.isfinite(values)], values[np.isfinite(values)]
    except (TypeError, ValueError, IndexError) as error:
        raise UsageError("a contour is a file, or a pair of equally many times and values") from error


def _read_contour(path: Path, name: str) -> tuple[Floats, Floats]:
    """Rows without a value are passed over. Other programs write a missing pitch or formant as 0."""
    head = read_bytes(path, path.name)[:80].replace(b"\0", b"")
    times, values = (_read_praat if b"ooTextFile" in head or b"ooBinary" in head else _read_table)(path, name)
    known = np.isfinite(values) & ((values != 0) | (not (name == "pitch" or _TRACK.fullmatch(name))))
    if not known.any():
        raise InputError(path.name, f"it holds no value of {CONTOURED[name].words}")
    return times[known], values[known]


def _read_praat(path: Path, name: str) -> tuple[Floats, Floats]:
    if name == "pitch":
        return read_pitch_tier(path, path.name)
    if _TRACK.fullmatch(name):
        tracks = read_formants(path, path.name)
        return tracks.time, (tracks.frequency if name[0] == "f" else tracks.bandwidth)[:, int(name[1]) - 1]
    reader, wanted = Reader.of(path, path.name), _TIERS.get(name, "RealTier")
    if (kind := reader.kind()) != wanted:
        raise InputError(path.name, f"it holds a Praat {kind}, but {CONTOURED[name].words} needs a table or {wanted}")
    return read_tier(reader)


def _read_table(path: Path, name: str) -> tuple[Floats, Floats]:
    others: tuple[str, ...]
    if name == "pitch" or _TRACK.fullmatch(name):
        column = "f0" if name == "pitch" else name
        others = (f"{column}hz", *(("pitch",) if name == "pitch" else ()), "frequency", "hz", "value")
    else:  # a column whose name starts with f is read as Hz, where 1.125 would be ambiguous
        column = name if name.endswith("_shift") else "value"
        others = (column_key(name), name.replace("_", "-"), f"{name}(db)", "value")
    sheet = read_sheet(path, path.name, {"time": ("t", "times", "seconds"), column: others})
    times, values = np.array(sheet.numbers("time")), np.array(sheet.numbers(column, required=False))
    if len(back := np.flatnonzero(np.diff(times) <= 0)):
        raise sheet.fault(back[0] + 1, "the times must rise; a table of several files or channels is no one contour")
    return times, values
