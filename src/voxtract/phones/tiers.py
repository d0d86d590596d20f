"""Labelled stretches of time, whatever file they came from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from voxtract.arrays import Bools, Floats, Ints
from voxtract.errors import InputError
from voxtract.phones.ipa import Phone

_SLACK = 0.001 + 1e-9  # seconds of overlap that aligners write
_OVERRUN = 0.03  # an aligner's last frame may end after the audio
_OTHER_LENGTH = 0.25
_ALWAYS_WHOLE = 60  # seconds; a longer recording is often labelled only in part
MISALIGNED = "misaligned"  # in a tier of confidences, it marks a word that does not fit the sound
_NAME = re.compile(r"(?:(.+?)[-_:\s]+)??(?:(?P<words>words?|ort(?:-mau)?)|phones?|phonemes?|segments?|seg|mau)", re.I)
_MAUS_EXTRA = re.compile(r"(?!ORT)[A-Z]{2}[A-Z\d]-MAU")  # KAN-MAU and KAS-MAU hold whole words, and name no speaker


@dataclass(frozen=True, eq=False)
class Tier:
    """Intervals in order of time; in a tier of points, each ends where it starts."""

    name: str
    starts: Floats
    ends: Floats
    labels: tuple[str, ...]
    points: bool = False

    @classmethod
    def of(cls, name: str, entries: Iterable[tuple[float, float, str]], points: bool = False) -> Self:
        rows = sorted(entries, key=lambda entry: entry[:2])
        starts, ends = np.array([row[:2] for row in rows], float).reshape(-1, 2).T
        return cls(name, starts, ends, tuple(row[2] for row in rows), points)

    def at(self, times: Floats) -> Ints:
        """The interval that holds each time, or -1."""
        index = np.searchsorted(self.starts, times + 1e-9, "right") - 1
        return np.where(times < np.r_[self.ends, -np.inf][index] + _SLACK, index, -1)

    def between(self, start: float, end: float) -> Self:
        """What lies within those seconds, with times from `start`."""
        inside = (self.starts >= start) & (self.ends <= end)
        kept = np.flatnonzero(inside if self.points else (self.ends > start + _SLACK) & (self.starts < end - _SLACK))
        starts, ends = (times[kept].clip(start, end) - start for times in (self.starts, self.ends))
        return replace(self, starts=starts, ends=ends, labels=tuple(self.labels[n] for n in kept))

    @property
    def is_called_phones(self) -> bool:
        return _role(self)[1] == "phones"

    @property
    def is_called_words(self) -> bool:
        return _role(self)[1] == "words"

    @property
    def owner(self) -> str | None:
        """The speaker in a name such as "s01 - phones"."""
        return _role(self)[0]


PhoneLabels = tuple[Tier, Sequence[Phone | None]]  # one speaker's tier, and the phone of each label where it is known


class SpeakerTiers(NamedTuple):
    name: str | None  # None where the tiers name no one
    phones: Tier
    words: Tier | None


@dataclass(frozen=True, eq=False)
class Labels:
    name: str
    tiers: tuple[Tier, ...]
    start: float = 0
    end: float | None = None  # the length of the recording, if the file states it

    def speakers(self, tier: str | None = None) -> list[SpeakerTiers]:
        """Each tier of phones with its words; or the tiers of that name, or the one of that number from 1."""
        chosen = self.named(tier) if tier else [each for each in self.tiers if _role(each)[1] == "phones"]
        if tier and not chosen:
            raise InputError(self.name, f"there is no tier '{tier}', only {self._listed()}")
        if not chosen:
            chosen = [each for each in self.tiers if not each.points and _role(each)[1] != "words"]
            if len(chosen) != 1:
                raise InputError(self.name, f"no tier is called phones: choose one with --tier from {self._listed()}")
        owners = [_role(each)[0] for each in chosen]
        if len(set(owners)) < len(owners):
            raise InputError(
                self.name, f"several tiers could be meant: give --tier the number of one of {self._listed()}"
            )
        words = {_role(each)[0]: each for each in reversed(self.tiers) if _role(each)[1] == "words"}
        return [SpeakerTiers(owner, each, words.get(owner)) for owner, each in zip(owners, chosen, strict=True)]

    def bystanders(self, chosen: Sequence[SpeakerTiers]) -> dict[str, Tier]:
        """The phones, or else the words, of each other name. If the `chosen` have no name, any tier may be theirs."""
        names = {each.name for each in chosen}
        roles = [(*_role(each), each) for each in self.tiers if None not in names]
        return {
            owner: each
            for wanted in ("words", "phones")
            for owner, role, each in roles
            if role == wanted and owner and owner not in names
        }

    def between(self, start: float, end: float) -> Self:
        """The labels of those seconds, with times from `start`."""
        return replace(self, tiers=tuple(each.between(start, end) for each in self.tiers), start=0, end=end - start)

    def on_audio_of(self, duration: float) -> Self:
        """With times from the audio's start.

        Praat's "preserve times" keeps an excerpt's place in the TextGrid, but an audio file always starts at 0. Labels
        that start later and are not as long as the audio are of a part of it, and stay where they are.
        """
        if self.end is None or abs(self.end - self.start - duration) >= min(abs(self.end - duration), _OTHER_LENGTH):
            return self
        tiers = (replace(each, starts=each.starts - self.start, ends=each.ends - self.start) for each in self.tiers)
        return replace(self, tiers=tuple(tiers), start=0, end=self.end - self.start)

    def check(self, tier: Tier, duration: float) -> None:
        """Refuse a tier that overlaps itself or does not fit a recording of `duration` seconds."""
        used = np.flatnonzero([bool(label.strip()) for label in tier.labels])
        starts, ends = tier.starts[used], tier.ends[used]
        for wrong, times, fault in (
            (ends < starts, starts, "ends before it starts at {:g} s"),
            (np.r_[False, starts[1:] < ends[:-1] - _SLACK][: len(used)], starts, "overlaps the label before at {:g} s"),
            (ends > duration + _OVERRUN, ends, f"runs to {{:g}} s, past the audio's end at {duration:g} s"),
        ):
            if wrong.any():
                label, time = tier.labels[used[wrong.argmax()]], times[wrong.argmax()]
                raise InputError(self.name, f"in tier '{tier.name}', {label!r} {fault.format(time)}")
        excess = 0 if self.end is None else self.end - duration
        if excess > _OTHER_LENGTH or (excess < -_OTHER_LENGTH and duration < _ALWAYS_WHOLE):
            raise InputError(
                self.name,
                f"tier '{tier.name}' ends at {self.end:g} s and the audio at {duration:g} s: "
                "the labels seem to belong to another recording",
            )

    def named(self, name: str) -> list[Tier]:
        """The tiers of that name, or the one of that number from 1."""
        found = [each for each in self.tiers if each.name == name]
        found = found or [each for each in self.tiers if name.casefold() in (each.name.casefold(), _role(each)[1])]
        if not found and name.isdecimal() and 1 <= int(name) <= len(self.tiers):
            return [self.tiers[int(name) - 1]]
        return found

    def marked_misaligned(self, speaker: str | None, phones: Tier) -> Bools:
        """For each of the speaker's phones, whether the aligner has marked its word."""
        marked = np.zeros(len(phones.labels), bool)
        for tier in (each for each in self.tiers if each.name == confidence_tier(speaker)):
            words = np.array([*(MISALIGNED in label for label in tier.labels), False])
            marked |= words[tier.at((phones.starts + phones.ends) / 2)]
        return marked

    def _listed(self) -> str:
        return ", ".join(f"{number} '{tier.name}'" for number, tier in enumerate(self.tiers, 1)) or "none"


def confidence_tier(speaker: str | None, of: str = "word") -> str:
    """The name of the aligner's tier of confidences, which are `of` each "word" or "boundary"."""
    return f"{speaker} - {of} confidence" if speaker else f"{of} confidence"


def _role(tier: Tier) -> tuple[str | None, str | None]:
    """Whose tier it is, and whether it holds "phones" or "words"."""
    match = None if tier.points or _MAUS_EXTRA.fullmatch(tier.name.strip()) else _NAME.fullmatch(tier.name.strip())
    return (match[1], "words" if match["words"] else "phones") if match else (None, None)


def without_gaps(
    entries: list[tuple[float, float, str]], reached: float, end: float
) -> Iterator[tuple[float, float, str]]:
    for first, last, label in entries:
        if first > reached + 1e-9:
            yield reached, first, ""
            reached = first
        if last > reached:
            yield reached, last, label
            reached = last
    if end > reached + 1e-9:
        yield reached, end, ""
