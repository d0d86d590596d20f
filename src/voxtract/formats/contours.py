"""A value in Hz over time, from a Praat object or a table."""

from pathlib import Path

import numpy as np

from voxtract.arrays import Floats
from voxtract.errors import InputError
from voxtract.formats.praat_objects import read_formants, read_pitch_tier
from voxtract.formats.sheets import read_sheet
from voxtract.formats.text import read_bytes


def read_contour(path: Path, column: str) -> tuple[Floats, Floats]:
    """Times and values of "f0" or of one of "f1" to "f4". Rows without a value are passed over."""
    if b"ooTextFile" in (head := read_bytes(path, path.name)[:80].replace(b"\0", b"")) or b"ooBinary" in head:
        if column == "f0":
            return read_pitch_tier(path, path.name)
        tracks = read_formants(path, path.name)
        times, values = tracks.time, tracks.frequency[:, int(column[1]) - 1]
    else:
        others = ("f0hz", "pitch") if column == "f0" else (f"{column}hz",)
        columns = {"time": ("t", "times", "seconds"), column: (*others, "frequency", "hz", "value")}
        sheet = read_sheet(path, path.name, columns)
        times, values = np.array(sheet.numbers("time")), np.array(sheet.numbers(column, required=False))
        if len(back := np.flatnonzero(np.diff(times) <= 0)):
            raise sheet.fault(
                back[0] + 1, "the times must rise; a table of several files or channels is no one contour"
            )
    if not (known := np.isfinite(values) & (values != 0)).any():
        raise InputError(path.name, f"it holds no value of {column.upper()}")
    return times[known], values[known]
