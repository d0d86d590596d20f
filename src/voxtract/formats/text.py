"""Users' text files."""

import math
from pathlib import Path

from voxtract.errors import InputError

LARGEST_TEXT = 1 << 28  # bytes: a TextGrid of a day's speech is a third of this
PRAAT_ENCODINGS, TABLE_ENCODINGS = ("utf_8", "utf_16", "latin_1"), ("utf_8", "utf_16", "cp1252")


def read_bytes(path: Path, name: str) -> bytes:
    try:
        if not path.is_file():
            raise InputError(name, "cannot be read: " + ("it is not a file" if path.exists() else "no such file"))
        if path.stat().st_size > LARGEST_TEXT:
            raise InputError(name, f"the file is over the limit of {LARGEST_TEXT >> 20} MB for labels and tables")
        return path.read_bytes()
    except OSError as error:
        raise InputError(name, f"cannot be read: {error.strerror}") from error


def decode(content: bytes, name: str, encodings: tuple[str, ...]) -> str:
    """In the first of `encodings` that the bytes are valid in."""
    from charset_normalizer import from_bytes

    matches = from_bytes(content, cp_isolation=list(encodings), threshold=math.inf, steps=1, chunk_size=64)
    for match in sorted(matches, key=lambda match: (*encodings, match.encoding).index(match.encoding)):
        if "\0" not in (text := str(match)):
            return text.removeprefix("\ufeff")
    raise InputError(name, "it is not text in UTF-8, UTF-16 or a Western encoding: save it as UTF-8")
