"""One speaker's utterances, aligned with the frame scores of their channel."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from voxtract.alignment.confidence import boundary_cues, probability, word_cues
from voxtract.alignment.graph import least_frames
from voxtract.alignment.guide import UNANCHORED_REACH, word_limits
from voxtract.alignment.results import Alignment, TimedPhone, TimedWord, Utterance
from voxtract.alignment.search import Found, search
from voxtract.alignment.states import States
from voxtract.arrays import Bools, Floats, Ints
from voxtract.errors import RefusalError
from voxtract.network.features import STEP
from voxtract.network.weights import Weights
from voxtract.phones.words import Word

MOST_SECONDS = 4 * 3600
MOST_WORDS = 60_000

_SLACK = 50  # frames by which an utterance's given times may be off
_SMALL_SEARCH = 200_000  # words times frames, which need no guide
_MOST_WORDS_AT_ONCE = 40  # on average; given times that overlap more than this are no guide
_MOST_CROWDING = 4  # a text that would take this many times the recording at the greatest speed is not tried,
_SHORT_TEXT = 2000  # unless it would take fewer frames than this
_SPOILT = 0.5  # a word with less confidence than this is marked as misaligned
_FOREIGN = 0.8  # with this share of its words marked so, a transcript is taken for another recording's
_LEAST_PHONES = 12  # in a transcript that is long enough to tell
_EXCERPT = 0.25  # words that fit so much of a recording are its own, whatever else the text holds
_UNHEARD = Found(0, np.empty(0), np.empty(0), fit=-3, expected_fit=3, overlap=0, astray=(True, True))


def align(scores: Floats, utterances: Sequence[Utterance], weights: Weights) -> Alignment:
    """`scores` are the `frame_scores` of a whole channel, and the utterances are in order of time."""
    words = [word for utterance in utterances for word in utterance.words]
    if not words:
        return Alignment((), False)
    if len(scores) < 3 or sum(map(least_frames, words)) > max(_MOST_CROWDING * len(scores), _SHORT_TEXT):
        raise RefusalError(
            f"its transcript has {len(words)} words, far more than {(len(scores) - 1) * STEP:g} s can hold"
        )
    tables = weights.aligner_tables
    found, passed_over = locate(scores, utterances, States(tables))
    confidence = probability(word_cues(found, passed_over), tables.word_gains)
    confidence *= [1 - each.overlap for each in found]
    sure = probability(boundary_cues(np.concatenate([each.certainty for each in found])), tables.boundary_gains)
    timed = tuple(map(_timed, words, found, confidence.tolist(), itertools.repeat(iter(sure.tolist()))))
    judged = [each for each in timed if each.phones]
    spoilt_share = sum(each.spoilt for each in judged) / max(len(judged), 1)
    fitted_seconds = sum(each.end - each.start for each in judged if not each.spoilt)
    foreign = (
        spoilt_share >= _FOREIGN
        and sum(len(each.phones) for each in judged) >= _LEAST_PHONES
        and fitted_seconds < _EXCERPT * len(scores) * STEP
    )
    return Alignment(timed, foreign)


def locate(scores: Floats, utterances: Sequence[Utterance], states: States) -> tuple[list[Found], Bools]:
    """A place for every word, and whether the best path passed over it."""
    words = [word for utterance in utterances for word in utterance.words]
    limits = _limits(scores, [each for each in utterances if each.words], states)
    found = search(scores, words, states, limits)
    passed_over, placed = np.array([each is None for each in found]), list[Found]()
    spoken_by = np.repeat(np.arange(len(utterances)), [len(each.words) for each in utterances])
    for is_missing, run in itertools.groupby(range(len(words)), passed_over.__getitem__):
        numbers = list(run)
        if not is_missing:
            placed += filter(None, (found[number] for number in numbers))
            continue
        following = found[numbers[-1] + 1] if numbers[-1] + 1 < len(words) else None
        start, end = placed[-1].edges[-1] if placed else 0, following.edges[0] if following else len(scores) - 1
        groups = [list(own) for _, own in itertools.groupby(numbers, spoken_by.__getitem__)]
        spans = [(limits[own[0], 0], limits[own[-1], 1]) for own in groups]
        for own, span in zip(groups, _apart(np.array(spans, float), start, end), strict=True):
            placed += _forced(scores, [words[number] for number in own], states, *span)
    return placed, passed_over


def _limits(scores: Floats, utterances: Sequence[Utterance], states: States) -> Ints:
    """The first and last frame that each word may take. Neither falls from one word to the next."""
    spans = np.array([(each.start / STEP - _SLACK, each.end / STEP + _SLACK) for each in utterances])
    spans = spans.clip(0, len(scores) - 1).astype(int)
    is_small = sum(len(each.words) for each in utterances) * len(scores) <= _SMALL_SEARCH
    rows = [
        np.tile((first, last), (len(each.words), 1))
        if is_small or len(each.words) <= 2 * UNANCHORED_REACH or last <= first
        else first + word_limits(scores[first : last + 1], each.words, states)
        for each, (first, last) in zip(utterances, spans, strict=True)
    ]
    earliest, latest = np.vstack(rows).T
    earliest = np.minimum.accumulate(earliest[::-1])[::-1]
    latest = np.maximum.accumulate(np.maximum(earliest, latest))
    if not is_small and len(utterances) > 1 and (latest - earliest).sum() > _MOST_WORDS_AT_ONCE * len(scores):
        return word_limits(scores, [word for each in utterances for word in each.words], states)
    return np.c_[earliest, latest]


def _apart(spans: Floats, start: float, end: float) -> Floats:
    """The spans, cut so that they lie in order from `start` to `end`. If that leaves one empty, all share alike."""
    spans = spans.clip(start, end)
    middles = (spans[:-1, 1] + spans[1:, 0]) / 2
    spans[:-1, 1], spans[1:, 0] = np.minimum(spans[:-1, 1], middles), np.maximum(spans[1:, 0], middles)
    edges = np.linspace(start, end, len(spans) + 1)
    return spans if (np.diff(spans) > 0).all() else np.c_[edges[:-1], edges[1:]]


def _forced(scores: Floats, words: Sequence[Word], states: States, start: float, end: float) -> list[Found]:
    """Words that fit nowhere take the best places from frame `start` to `end`, or, with no room, even shares."""
    first, stop = int(np.ceil(start)), int(end) + 1
    if sum(map(least_frames, words)) < stop - first <= _SMALL_SEARCH // len(words):
        found = filter(None, search(scores[first:stop], words, states, forced=True))
        return [each._replace(edges=each.edges + first) for each in found]
    counts = np.cumsum([0, *(len(word.pronunciations[0]) if word.pronunciations else 1 for word in words)])
    edges = np.linspace(start, end, counts[-1] + 1)
    return [
        _UNHEARD._replace(edges=edges[before : after + 1], certainty=np.zeros(after - before + 1))
        for before, after in itertools.pairwise(counts)
    ]


def _timed(word: Word, found: Found, confidence: float, boundaries: Iterator[float]) -> TimedWord:
    """`boundaries` gives the confidence of each edge in turn, were the word right."""
    times = (found.edges * STEP).tolist()
    sure = [confidence * next(boundaries) for _ in times]
    labels = word.pronunciations[found.pronunciation] if word.pronunciations else ()
    phones = tuple(map(TimedPhone, labels, times, times[1:], sure, sure[1:]))
    return TimedWord(word, times[0], times[-1], phones, confidence, confidence < _SPOILT)
