"""Which channels of a recording to analyse."""

import logging

from voxtract.errors import InputError
from voxtract.sound import Recording


def speech_channels(recording: Recording, chosen: int | None) -> list[int]:
    """The channel chosen, or else every one that is not a copy of an earlier one. They count from 1."""
    if chosen is not None:
        if chosen > recording.channels:
            raise InputError(recording.name, f"there is no channel {chosen}: it has {recording.channels}")
        return [chosen]
    channels = distinct_channels(recording)
    if len(channels) < recording.channels:
        logging.getLogger("voxtract").debug("%s: identical channels are analysed once", recording.name)
    return channels


def distinct_channels(recording: Recording) -> list[int]:
    first_alike = [0] * recording.channels
    for chunk in recording.chunks(0, recording.length) if recording.channels > 1 else ():
        seen: dict[tuple[int, bytes], int] = {}
        first_alike = [seen.setdefault((first, chunk[:, n].tobytes()), n) for n, first in enumerate(first_alike)]
        if len(seen) == recording.channels:
            break
    return sorted({first + 1 for first in first_alike})
