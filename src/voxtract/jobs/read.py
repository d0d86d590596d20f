"""`voxtract.read`."""

import os
from pathlib import Path

from voxtract.formats.audio import load, open_audio
from voxtract.sound import Sound


def read(path: str | os.PathLike[str]) -> Sound:
    """A whole audio file in memory. The analyses take paths too, and then read a block at a time."""
    return load(open_audio(Path(path), Path(path).name))
