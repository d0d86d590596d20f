"""The labels of a recording: which file holds them, who speaks on which channel, and what each label is."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats
from voxtract.errors import InputError
from voxtract.formats.labels import SUFFIXES, read_labels
from voxtract.phones.ipa import Phone
from voxtract.phones.label_sets import is_silence, recognise
from voxtract.phones.tiers import Labels, Tier
from voxtract.sound import Recording

_SPELLINGS = (".TextGrid", *(form for suffix in SUFFIXES for form in (suffix, suffix.upper())))
_LEVEL_STEP = 0.02  # seconds


class Talker(NamedTuple):
    name: str | None
    tier: Tier
    words: Tier | None
    phones: Sequence[Phone | None]  # of each label; None for one that is not known


@dataclass(frozen=True)
class Annotation:
    labels: Labels
    talkers: list[Talker]

    @property
    def unknown(self) -> list[str]:
        pairs = (pair for each in self.talkers for pair in zip(each.tier.labels, each.phones, strict=True))
        return sorted({label.strip() for label, phone in pairs if phone is None})


def beside(audio: Path | None, name: str, given: Path | None, suffixes: Sequence[str] = _SPELLINGS) -> Path | None:
    """The file given; or the one named like the recording, in the folder given or else beside the audio."""
    if given is not None and not os.path.isdir(given):
        return given
    places = [audio] if given is None else [given / name, given / PurePath(name).name]
    candidates = (place.with_suffix(suffix) for place in places if place for suffix in suffixes)
    return next((path for path in candidates if os.path.isfile(path)), None)


def annotation(recording: Recording, path: Path | None, tier: str | None, own: Mapping[str, Phone]) -> Annotation:
    """The tiers chosen, checked against the recording. `own` is the user's map of labels."""
    if path is None:
        raise InputError(recording.name, "there is no label file of its name (TextGrid, .phn, .lab, .json or .csv)")
    labels = read_labels(path, str(PurePath(recording.name).with_name(path.name).as_posix()), recording.rate)
    speakers = labels.speakers(tier)
    for speaker in speakers:
        for each in filter(None, speaker[1:]):
            labels.check(each, recording.length / recording.rate)
    known = recognise({label for speaker in speakers for label in speaker.phones.labels}, own)
    return Annotation(
        labels, [Talker(*speaker, [known[label] for label in speaker.phones.labels]) for speaker in speakers]
    )


def own_channels(recording: Recording, channels: Sequence[int], talkers: Sequence[Talker]) -> list[int]:
    """For each talker, the channel that favours them most against the others while they speak alone."""
    if len(channels) == 1:
        return [channels[0]] * len(talkers)
    power = np.concatenate(list(_powers(recording)))[:, [channel - 1 for channel in channels]] + 1e-30
    times = (np.arange(len(power)) + 0.5) * max(round(_LEVEL_STEP * recording.rate), 1) / recording.rate
    speaking = np.array([speaks(talker.tier, times) for talker in talkers])
    alone = speaking & (speaking.sum(0) == 1)
    turns = np.where(alone.any(1, keepdims=True), alone, speaking)
    levels = np.log([power[turn].sum(0) / max(turn.sum(), 1) + 1e-30 for turn in turns])
    heard = turns.any(1)
    if heard.sum() > 1:  # each microphone has its own gain
        levels -= levels[heard].mean(0)
    return [channels[best] for best in levels.argmax(1)]


def speaks(tier: Tier, times: Floats) -> np.ndarray:
    return np.array([*(not is_silence(label) for label in tier.labels), False])[tier.at(times)]


def _powers(recording: Recording) -> Iterator[Floats]:
    size, rest = max(round(_LEVEL_STEP * recording.rate), 1), np.zeros((0, recording.channels), np.float32)
    for chunk in recording.chunks(0, recording.length):
        held = np.concatenate([rest, chunk])
        whole, rest = np.split(held, [len(held) // size * size])
        yield whole.reshape(-1, size, recording.channels).var(1, dtype=np.float64)
