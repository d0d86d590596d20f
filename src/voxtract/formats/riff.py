"""The lengths that a WAV or AIFF file states, against what it holds. libsndfile reads the lesser without a word."""

import re
import struct
from pathlib import Path
from typing import BinaryIO, NamedTuple

_FORMS = {b"RIFF": ("<4sI", b"data"), b"RIFX": (">4sI", b"data"), b"FORM": (">4sI", b"SSND")}
_UNKNOWN_SIZE = range(0x7FFF0000, 0x80010000), range(0xFFFF0000, 0x100000000)  # what programs write when they stream
_TAG = re.compile(rb"ID3|TAG|LIST|id3 |iXML|axml|bext|cue |_PMX")
_MOST_CHUNKS, _LONGEST_JUNK = 10_000, 4096


class Mismatch(NamedTuple):
    cut_short: bool = False
    runs_on: bool = False  # what follows the last chunk is more than padding or a tag


def mismatch(path: Path, samples: int) -> Mismatch | None:
    """Of a file in which libsndfile finds so many `samples`. None for a file of another kind."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if (form := _FORMS.get(file.read(4))) is None:
            return None
        (layout, sound), position, seen = form, 12, False
        for _ in range(_MOST_CHUNKS):
            if (chunk := _chunk(file, position, layout)) is None:
                break
            name, start, length = chunk
            if name == sound and not seen:
                seen = True
                if length == 0 and samples:  # libsndfile has mended this header, and reads to the end
                    return Mismatch()
                if start + length > size + 1:
                    with_header = size, size - 8, size - start + 8  # some programs count one among the samples
                    return Mismatch(cut_short=not is_unknown(length) and length not in with_header)
            elif start + length > size:
                break
            position = start + length
        file.seek(position)
        rest = file.read(1 << 20)
    runs_on = len(rest.strip(b"\0")) > _LONGEST_JUNK and not _TAG.search(rest[:32])
    return Mismatch(runs_on=runs_on) if seen else None


def is_unknown(length: int) -> bool:
    return any(length in lengths for lengths in _UNKNOWN_SIZE)


def _chunk(file: BinaryIO, position: int, layout: str) -> tuple[bytes, int, int] | None:
    """The name, start and length of the next chunk's content. Not every program pads the one before to an even end."""
    file.seek(position)
    heading = re.match(rb"[^!-~]?([ -~]{4}.{4})", file.read(9), re.S)
    if heading is None:
        return None
    name, length = struct.unpack(layout, heading[1])
    return name, position + heading.end(), length
