"""The labels of a recording: which file holds them, who speaks, and what each label is."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from voxtract.arrays import Bools, Floats
from voxtract.errors import InputError
from voxtract.formats.labels import namesakes
from voxtract.phones.ipa import SILENCE, Phone
from voxtract.phones.label_sets import doubtful_consonants, is_unknown_word, recognise
from voxtract.phones.tiers import Labels, Tier
from voxtract.sound import Recording

TOUCHING = 0.002  # seconds: a smaller gap is no pause, and a smaller overlap none at all
_SAME_SPEECH = 0.9  # with this share of either's labels during the other's, two tiers transcribe one person


class SpeakerLabels(NamedTuple):
    name: str | None
    tier: Tier
    words: Tier | None
    phones: Sequence[Phone | None]  # of each label; None for one that is not known

    @classmethod
    def of_text(cls, tier: Tier) -> Self:
        """From a tier of utterances, which says only when they speak."""
        return cls(tier.name, tier, None, [None if label.strip() else SILENCE for label in tier.labels])

    @property
    def spoken(self) -> Bools:
        """For each label, whether it is speech, known or not."""
        return np.array([phone != SILENCE for phone in self.phones], bool)

    def speaks_in(self, starts: Floats, ends: Floats) -> Bools:
        spoken = self.spoken
        following = np.searchsorted(self.tier.ends[spoken], starts + TOUCHING)
        return np.r_[self.tier.starts[spoken], np.inf][following] < ends - TOUCHING


@dataclass(frozen=True)
class Annotation:
    labels: Labels  # with times from the audio's start
    speakers: list[SpeakerLabels]
    notes: tuple[str, ...] = ()  # on labels that could not be read for certain
    origin: float = 0  # the time that the label file gives to the audio's start
    bystanders: Sequence[SpeakerLabels] = ()  # who are not measured, but may speak over those who are

    def overlapped(self, speaker: SpeakerLabels) -> Bools:
        """For each of a speaker's labels, whether someone else speaks during it."""
        everyone = *self.speakers, *self.bystanders
        others = (each.speaks_in(speaker.tier.starts, speaker.tier.ends) for each in everyone if each is not speaker)
        return np.any([np.zeros(len(speaker.phones), bool), *others], 0)


def beside(audio: Path | None, name: str, given: Path | None, suffixes: Sequence[str]) -> Path | None:
    """The file given; or the first named like the recording, in the folder given or else beside the audio."""
    return next(iter(namesakes(audio, name, given, suffixes)), None)


def annotate(recording: Recording, written: Labels, tier: str | None, phone_map: Mapping[str, Phone]) -> Annotation:
    """The tiers chosen, on the recording's time axis and checked against its length."""
    labels = written.on_audio_of(recording.duration)
    chosen = labels.speakers(tier)
    try:
        for each in (each for speaker in chosen for each in (speaker.phones, speaker.words) if each):
            labels.check(each, recording.duration)
    except InputError as error:
        if labels.name.lower().endswith(".phn") and chosen[0].phones.ends.max() > recording.duration:
            cause = f"{error.cause}: it may count samples at a higher rate than the audio's {recording.rate} Hz"
            raise InputError(error.name, cause) from error
        raise
    known = recognise({label for speaker in chosen for label in speaker.phones.labels}, phone_map)
    speakers = [SpeakerLabels(*each, [known[label] for label in each.phones.labels]) for each in chosen]
    notes, others = tuple(_notes(labels.name, known, phone_map)), []
    for name, own in labels.bystanders(chosen).items():
        phones = recognise(set(own.labels), phone_map)
        other = SpeakerLabels(name, own, None, [phones[label] for label in own.labels])
        if not any(_lies_within(other, each) or _lies_within(each, other) for each in speakers):
            others.append(other)
    return Annotation(labels, speakers, notes, written.start - labels.start, others)


def _lies_within(one: SpeakerLabels, other: SpeakerLabels) -> bool:
    """As "manual - phones" does within "auto - phones"."""
    during = other.speaks_in(one.tier.starts, one.tier.ends)[one.spoken]
    return bool(len(during) and during.mean() >= _SAME_SPEECH)


def _notes(name: str, known: Mapping[str, Phone | None], phone_map: Mapping[str, Phone]) -> Iterator[str]:
    for label in sorted({label.strip() for label in known if known[label] is None and not is_unknown_word(label)}):
        yield f"Unknown label {label!r}: it counts as no phone unless --phone-map describes it."
    for label in doubtful_consonants(known, phone_map):
        yield f"{name}: {label!r} is read as a consonant of ARPAbet. If it is a vowel, describe it in --phone-map."
