"""The Linguistic Data Consortium's free sample of TIMIT, with the phone labels that were made by hand at MIT."""

import functools
from pathlib import Path
from typing import NamedTuple

import voxtract
from voxtract.phones.tiers import Tier


class Recording(NamedTuple):
    path: Path
    labels: Path
    sound: voxtract.Sound
    phones: Tier


@functools.cache
def speakers(data: Path) -> dict[str, list[Recording]]:
    """By the speaker's code, which starts with f or m."""
    found = {}
    for path in sorted((data / "transcribed").glob("*.flac")):
        labels = path.parent / "phn" / f"{path.stem}.phn"
        recording = Recording(path, labels, voxtract.read(path), voxtract.read_labels(labels).speakers()[0].phones)
        found.setdefault(path.name.split("_")[0], []).append(recording)
    return found
