"""`voxtract.read` and `voxtract.read_labels`."""

import os
from pathlib import Path

from voxtract.formats import labels
from voxtract.formats.audio import load, open_audio
from voxtract.phones.tiers import Labels
from voxtract.sound import Sound


def read(path: str | os.PathLike[str]) -> Sound:
    """A whole audio file in memory. The analyses take paths too, and then read a block at a time."""
    return load(open_audio(Path(path), Path(path).name))


def read_labels(path: str | os.PathLike[str], rate: int = 16000) -> Labels:
    """The tiers of a TextGrid, .phn, .lab, or aligner's JSON or CSV file. A .phn file counts samples at `rate`."""
    return labels.read_labels(Path(path), Path(path).name, rate)
