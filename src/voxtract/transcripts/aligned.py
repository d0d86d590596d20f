"""A transcript once it is aligned, and its tiers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple, Self

from voxtract.alignment.results import TimedPhone, TimedWord
from voxtract.phones.tiers import MISALIGNED, Labels, Tier, confidence_tier, without_gaps
from voxtract.transcripts.transcript import Transcript

UNKNOWN_PHONES = "spn"  # as the Montreal Forced Aligner labels a word whose phones it does not know
_MOST_LISTED = 10  # words in a message


class AlignedSpeaker(NamedTuple):
    name: str | None  # as in the names of the tiers
    channel: int
    words: Sequence[TimedWord]

    def between(self, start: float, end: float) -> Self:
        return self._replace(words=[each for each in self.words if start <= (each.start + each.end) / 2 <= end])

    def phones(self) -> Iterator[tuple[int, TimedPhone]]:
        """Each with the place of its word."""
        for place, word in enumerate(self.words):
            nothing = TimedPhone(UNKNOWN_PHONES, word.start, word.end, float("nan"), float("nan"))
            yield from ((place, phone) for phone in word.phones or [nothing])


@dataclass(frozen=True, eq=False)
class AlignedTranscript:
    transcript: Transcript
    speakers: Sequence[AlignedSpeaker]
    duration: float
    language: str  # by its name

    @property
    def labels(self) -> Labels:
        """Words and phones first, as other programs expect, then the user's tiers, and then the confidences."""
        own = [_tiers(each, self.duration) for each in self.speakers]
        tiers = [tier for each in own for tier in each[:2]]
        tiers += _apart([*self.transcript.labels.tiers, *self.transcript.kept], self.duration)
        return Labels(self.transcript.name, (*tiers, *(tier for each in own for tier in each[2:])), 0, self.duration)

    @property
    def guesses(self) -> dict[str, list[str]]:
        """The phones of each word that no dictionary has, with spaces between."""
        words = (each.word for speaker in self.speakers for each in speaker.words if each.word.guessed)
        return {each.text: [*map(" ".join, each.pronunciations)] or [UNKNOWN_PHONES] for each in words}

    def notes_on_words(self) -> Iterator[str]:
        """A language that is spelt by rule has no dictionary, so its words are not worth naming."""
        missing = [word for word, ways in self.guesses.items() if ways == [UNKNOWN_PHONES]]
        guessed = [word for word in self.guesses if self.language == "English" and word not in missing]
        for words, said in ((guessed, "guessed the sounds of"), (missing, "no phones are known for")):
            if words:
                more = f" and {len(words) - _MOST_LISTED} more" * (len(words) > _MOST_LISTED)
                yield f"{self.transcript.name}: {said} {', '.join(map(repr, words[:_MOST_LISTED]))}{more}."

    def notes_on_fit(self) -> Iterator[str]:
        for speaker in self.speakers:
            if stretches := [
                list(words) for spoilt, words in groupby(speaker.words, lambda each: each.spoilt) if spoilt
            ]:
                first, more = stretches[0], f" (the first of {len(stretches)} stretches)" * (len(stretches) > 1)
                said = " ".join(each.word.text for each in first[:3]) + "…" * (len(first) > 3)
                where = f"from {first[0].start:.2f} to {first[-1].end:.2f} s"
                yield f"{self.transcript.name}: {said!r}, {where}, does not fit the sound{more}."


def _tiers(speaker: AlignedSpeaker, duration: float) -> list[Tier]:
    def with_pauses(name: str, entries: list[tuple[float, float, str]]) -> Tier:
        """An empty interval is known to be silence, and a gap is not."""
        return Tier.of(name, without_gaps(sorted(entries), 0, duration) if entries else ())

    prefix, phones = f"{speaker.name} - " if speaker.name else "", list(speaker.phones())
    boundaries = {
        time: confidence
        for word in speaker.words
        for each in word.phones
        for time, confidence in ((each.start, each.start_confidence), (each.end, each.end_confidence))
    }
    marks = [
        (each.start, each.end, f"{each.confidence:.2f}" + f" {MISALIGNED}" * each.spoilt) for each in speaker.words
    ]
    points = [(at, at, f"{value:.2f}") for at, value in boundaries.items()]
    return [
        with_pauses(f"{prefix}words", [(each.start, each.end, each.word.text) for each in speaker.words]),
        with_pauses(f"{prefix}phones", [(each.start, each.end, each.label) for _, each in phones]),
        Tier.of(confidence_tier(speaker.name), marks),
        Tier.of(confidence_tier(speaker.name, "boundary"), points, True),
    ]


def _apart(tiers: Sequence[Tier], duration: float) -> list[Tier]:
    """The user's tiers, renamed where they would pass for the new ones, and within the recording."""
    kept = []
    for tier in tiers:
        clashes = tier.is_called_phones or tier.is_called_words or tier.name.endswith(" confidence")
        kept.append(replace(tier.between(0, duration), name=tier.name + " (original)" * clashes))
    return kept
