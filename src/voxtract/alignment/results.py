"""What the aligner is given, and what it gives. Times are in seconds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from voxtract.phones.words import Word


class Utterance(NamedTuple):
    """Words that were said in this order, at about these times."""

    words: Sequence[Word]
    start: float = 0
    end: float = math.inf


class TimedPhone(NamedTuple):
    """The confidence of a boundary is the probability that it is right to within 20 ms."""

    label: str
    start: float
    end: float
    start_confidence: float
    end_confidence: float


class TimedWord(NamedTuple):
    word: Word
    start: float
    end: float
    phones: tuple[TimedPhone, ...]  # none for unknown speech or a noise
    confidence: float  # the probability that the word was said here, by one voice alone
    spoilt: bool  # whether it does not fit the sound; tables and TextGrids call that misaligned


class Alignment(NamedTuple):
    words: tuple[TimedWord, ...]  # one for each word given
    foreign: bool  # whether the transcript is of another recording
