"""Which channels of a recording hold speech, and where the EGG of each is."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from voxtract.arrays import Floats
from voxtract.audio.files import AudioFile, open_audio
from voxtract.dsp.conditioning import condition
from voxtract.engine.finding import egg_beside
from voxtract.errors import InputError
from voxtract.network.features import RATE, features
from voxtract.network.source_model import source_posteriors
from voxtract.network.weights import Weights
from voxtract.options.selection import Selection
from voxtract.sound import Recording, Sound
from voxtract.source.egg_recognition import LEAST_VOICE, is_egg, is_lone_egg, shows_formants

_STRETCH_SECONDS = 4
_MOST_STRETCHES, _ENOUGH_STRETCHES = 32, 6  # looked at; with some voice
_LONE_STRETCHES = 3
_EGG_FILE = re.compile(r"\.(egg|lar)$|\.egg\.\w+$", re.I)


class EggSource(NamedTuple):
    recording: Recording
    channel: int
    label: str


Channels: TypeAlias = dict[int, EggSource | None]  # the speech channels, counted from 1, each with its EGG


def speech_channels(recording: Recording, selection: Selection, weights: Weights, wants_egg: bool = False) -> Channels:
    """The channel chosen, or else each that is neither an EGG nor a copy."""
    chosen, egg = selection.channel, selection.egg_choice
    for number in (chosen, egg):
        if isinstance(number, int) and number > recording.channels:
            raise InputError(recording.name, f"there is no channel {number}: it has {recording.channels}")
    if chosen and egg == "auto":
        _refuse_egg(recording, chosen, weights)
    if chosen and not wants_egg:
        return {chosen: None}
    originals = original_channels(recording)
    distinct = sorted(set(originals))
    eggs, affinity = [originals[egg - 1]] if isinstance(egg, int) else [], np.zeros((recording.channels + 1,) * 2)
    if egg == "auto" and len(distinct) > 1:
        eggs, affinity[np.ix_(distinct, distinct)] = _survey(recording, distinct, weights)
    speech = [chosen] if chosen else [channel for channel in distinct if channel not in eggs]
    if not speech:
        raise InputError(recording.name, "apart from the EGG, no channel is left for the speech")
    if egg == "auto" and not chosen and len(distinct) == 1:
        _refuse_egg(recording, speech[0], weights)
    if not wants_egg:
        return dict.fromkeys(speech)
    if eggs := [channel for channel in eggs if not chosen or channel != originals[chosen - 1]]:
        partners = {channel: eggs[affinity[originals[channel - 1], eggs].argmax()] for channel in speech}
        return {channel: EggSource(recording, n, f"channel {n}") for channel, n in partners.items()}
    beside = egg_beside(recording.path) if egg == "auto" and isinstance(recording, AudioFile) else egg
    return dict.fromkeys(speech, _separate_egg(recording, beside) if isinstance(beside, Path | Sound) else None)


def original_channels(recording: Recording) -> list[int]:
    """For each channel, the first one that is identical to it."""
    originals = [1] * recording.channels
    for chunk in recording.chunks(0, recording.length) if recording.channels > 1 else ():
        seen: dict[tuple[int, bytes], int] = {}
        originals = [seen.setdefault((first, chunk[:, n].tobytes()), n + 1) for n, first in enumerate(originals)]
        if len(seen) == recording.channels:
            break
    return originals


def _refuse_egg(recording: Recording, channel: int, weights: Weights) -> None:
    """For a channel that is to be measured with no other to compare it with."""
    if (recording.channels == 1 and _EGG_FILE.search(recording.name)) or _sounds_like_egg(recording, channel, weights):
        raise InputError(
            recording.name,
            f"{f'channel {channel}' if recording.channels > 1 else 'it'} is an EGG, not speech: give the microphone's "
            "recording and name this with --egg, or measure it all the same with --egg none",
        )


def _sounds_like_egg(recording: Recording, channel: int, weights: Weights) -> bool:
    def signal(pieces: Iterable[Floats]) -> Floats:
        return condition(np.concatenate([piece[:, channel - 1] for piece in pieces]), recording.rate, RATE)

    middle = max((recording.length - recording.rate) // 2, 0)
    if shows_formants(signal(recording.chunks(middle, min(middle + recording.rate, recording.length)))):
        return False
    samples = signal(islice(_stretches(recording), _LONE_STRETCHES))
    return is_lone_egg(samples, lambda: source_posteriors(features(samples), weights).voicing)


def _separate_egg(speech: Recording, given: Path | Sound) -> EggSource:
    egg = given if isinstance(given, Sound) else open_audio(given, f"{speech.name}: its EGG {given.name}")
    if max(original_channels(egg)) > 1:
        raise InputError(egg.name, f"an EGG file must have one channel, not {egg.channels}")
    return EggSource(egg, 1, given.name)


def _survey(recording: Recording, channels: list[int], weights: Weights) -> tuple[list[int], Floats]:
    """The channels that are EGGs, and how much each pair of channels is voiced at the same times."""
    votes, affinity, stretches = np.zeros(len(channels)), np.zeros((len(channels),) * 2), 0
    for stretch in _stretches(recording):
        signals = [condition(stretch[:, channel - 1], recording.rate, RATE) for channel in channels]
        voicing = np.stack([source_posteriors(features(samples), weights).voicing for samples in signals])
        if (voicing > 0.5).sum(1).max() < LEAST_VOICE:
            continue
        # An EGG sounds voiced too, so each of the most voiced channels is tried as the speech.
        voices = np.argsort(-voicing.sum(1), kind="stable")[:4]
        votes += [any(is_egg(own, signals[m], voicing[m]) for m in voices if m != n) for n, own in enumerate(signals)]
        affinity -= np.square(voicing[:, None] - voicing).sum(2)
        stretches += 1
        if stretches == _ENOUGH_STRETCHES:
            break
    # An EGG may be unplugged for a while, or its speaker silent.
    return [channel for channel, count in zip(channels, votes, strict=True) if count > stretches / 4], affinity


def _stretches(recording: Recording) -> Iterator[Floats]:
    """In an order that spreads the first few over the whole recording."""
    size = _STRETCH_SECONDS * recording.rate
    count = min(max(round(recording.length / size), 1), _MOST_STRETCHES)
    for number in sorted(range(count), key=lambda number: f"{number:05b}"[::-1]):
        start = recording.length * number // count
        yield np.concatenate(
            list(recording.chunks(start, min(start + size * 3 // 2, recording.length * (number + 1) // count)))
        )
