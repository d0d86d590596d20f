"""Which channels of a recording hold speech, and where its EGG is."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats
from voxtract.corpus.finding import egg_beside
from voxtract.dsp.conditioning import condition
from voxtract.errors import InputError
from voxtract.formats.audio import AudioFile, open_audio
from voxtract.network.features import HOP, RATE
from voxtract.network.listener import listen
from voxtract.network.weights import SHIPPED
from voxtract.sound import Recording, Sound
from voxtract.source.egg_recognition import is_egg

EggChoice = str | int | Path | Sound

_LOWEST_EGG_RATE = 1000
_SURVEY_SECONDS, _ENOUGH_VOICE = 4, 100  # at a time; frames


class EggSource(NamedTuple):
    recording: Recording
    channel: int
    label: str


class Layout(NamedTuple):
    speech: list[int]  # channels, from 1
    egg: EggSource | None


def layout(recording: Recording, chosen: int | None, egg: EggChoice, wants_egg: bool) -> Layout:
    """The channel chosen, or else each that is neither an EGG nor a copy of an earlier one."""
    for number in (chosen, egg):
        if isinstance(number, int) and number > recording.channels:
            raise InputError(recording.name, f"there is no channel {number}: it has {recording.channels}")
    if chosen and not wants_egg:
        return Layout([chosen], None)
    distinct = distinct_channels(recording)
    eggs = [egg] if isinstance(egg, int) else _egg_channels(recording, distinct) if egg == "auto" else []
    speech = [chosen] if chosen else [channel for channel in distinct if channel not in eggs]
    if not speech:
        raise InputError(recording.name, f"with channel {egg} as the EGG, no channel is left for the speech")
    if not wants_egg:
        return Layout(speech, None)
    if eggs := [channel for channel in eggs if channel != chosen]:
        return Layout(speech, EggSource(recording, eggs[0], f"channel {eggs[0]}"))
    beside = egg_beside(recording.path) if egg == "auto" and isinstance(recording, AudioFile) else egg
    return Layout(speech, _separate_egg(recording, beside) if isinstance(beside, Path | Sound) else None)


def distinct_channels(recording: Recording) -> list[int]:
    first_alike = [0] * recording.channels
    for chunk in recording.chunks(0, recording.length) if recording.channels > 1 else ():
        seen: dict[tuple[int, bytes], int] = {}
        first_alike = [seen.setdefault((first, chunk[:, n].tobytes()), n) for n, first in enumerate(first_alike)]
        if len(seen) == recording.channels:
            break
    return sorted({first + 1 for first in first_alike})


def _separate_egg(speech: Recording, given: Path | Sound) -> EggSource:
    egg = (
        given
        if isinstance(given, Sound)
        else open_audio(given, f"{speech.name}: its EGG {given.name}", _LOWEST_EGG_RATE)
    )
    if len(distinct_channels(egg)) > 1:
        raise InputError(egg.name, f"an EGG file must have one channel, not {egg.channels}")
    return EggSource(egg, 1, given.name)


def _egg_channels(recording: Recording, channels: list[int]) -> list[int]:
    if len(channels) < 2:
        return []
    signals, voicing = _survey(recording, channels)
    # An EGG sounds voiced too, so each of the most voiced channels is tried as the speech.
    speech = np.argsort(-voicing.sum(1), kind="stable")[:3]
    found = [
        n for n in range(len(channels)) if any(is_egg(signals[n], signals[m], voicing[m]) for m in speech if m != n)
    ]
    return [channels[n] for n in found]


def _survey(recording: Recording, channels: list[int]) -> tuple[Floats, Floats]:
    """Each channel's samples and voicing in the first stretches that hold some voice."""
    nothing: Floats = np.zeros((len(channels), 0), np.float32)
    signals, voicings, waiting, read = [nothing], [nothing], [], 0
    for chunk in recording.chunks(0, recording.length):
        waiting.append(chunk)
        read += len(chunk)
        if sum(map(len, waiting)) < _SURVEY_SECONDS * recording.rate and read < recording.length:
            continue
        stretch, waiting = np.concatenate(waiting), []
        own = np.stack([condition(stretch[:, channel - 1], recording.rate, RATE) for channel in channels])
        count = own.shape[1] // HOP
        voicing = np.stack([listen(samples, SHIPPED).voicing[:count] for samples in own])
        if (voicing > 0.5).sum(1).max() >= 5:
            signals.append(own[:, : count * HOP])
            voicings.append(voicing)
        if (np.hstack(voicings) > 0.5).sum(1).max() >= _ENOUGH_VOICE:
            break
    return np.hstack(signals)[:, :-1], np.hstack(voicings)
