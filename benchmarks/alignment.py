"""The aligner on long, spoilt and foreign transcripts, and the vowels that it gives.

python -m benchmarks.alignment FOLDER [--only STUDY ...]

FOLDER is laid out as for `benchmarks.accuracy align`.
"""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

import voxtract
from benchmarks.accuracy import boundaries
from benchmarks.accuracy.align import read_reference
from benchmarks.arguments import folder_parser
from benchmarks.peers import Interval
from benchmarks.tables import heading, row
from voxtract.alignment.aligning import align
from voxtract.alignment.results import TimedWord, Utterance
from voxtract.arrays import Floats
from voxtract.engine.analysis import Analysis
from voxtract.engine.blocks import blocks
from voxtract.engine.weight_set import WeightSet
from voxtract.network.aligner import frame_scores
from voxtract.phones.label_sets import from_arpabet
from voxtract.phones.words import Word
from voxtract.pronunciation.lexicon import Lexicon

RATE = 16000
WEIGHTS = WeightSet.from_environment().networks


class Sentence(NamedTuple):
    path: Path
    samples: Floats
    text: str
    words: list[Word]
    phones: list[Interval]  # the reference's


def sentences_in(folder: Path) -> list[Sentence]:
    marked, lexicon = read_reference(folder), Lexicon.of("en")
    texts = {path: path.with_suffix(".txt").read_text() for path in sorted(folder.glob("*.flac"))}
    return [
        Sentence(path, soundfile.read(path, dtype="float32")[0], text, lexicon.words(text), marked[path.stem, "phones"])
        for path, text in texts.items()
    ]


def scores_of(samples: Floats) -> Floats:
    sound = voxtract.Sound(samples, RATE)
    analyses = (Analysis(block, WEIGHTS) for block in blocks(sound, [1], 0, sound.duration))
    return np.concatenate([frame_scores(each.samples, each.posteriors, WEIGHTS)[each.own_frames] for each in analyses])


def aligned(scores: Floats, words: Sequence[Word]) -> tuple[TimedWord, ...]:
    return align(scores, [Utterance(words)], WEIGHTS).words


def paired(sentence: Sentence, words: Iterable[TimedWord], offset: float = 0) -> list[tuple[Interval, Floats, Floats]]:
    """Each reference phone that pairs with ours, by label or in a substitution, with our times and confidences."""
    pairs = boundaries.pairs(sentence.phones, [phone for word in words for phone in word.phones])
    return [(truth, np.array(phone[1:3]) - offset, np.array(phone[3:])) for truth, phone in pairs]


def by_sentence(sentences: list[Sentence], words: Sequence[TimedWord]) -> list[Sequence[TimedWord]]:
    edges = np.cumsum([0, *(len(each.words) for each in sentences)])
    return [words[edges[n] : edges[n + 1]] for n in range(len(sentences))]


def joined(sentences: list[Sentence]) -> tuple[Floats, Floats]:
    """The scores of one long recording, and the time at which each sentence starts in it."""
    offsets = np.cumsum([0, *(len(each.samples) / RATE for each in sentences)])
    return scores_of(np.concatenate([each.samples for each in sentences])), offsets


def long_file(sentences: list[Sentence]) -> None:
    scores, offsets = joined(sentences)
    together = by_sentence(sentences, aligned(scores, [word for each in sentences for word in each.words]))
    apart = [aligned(scores_of(each.samples), each.words) for each in sentences]
    heading("Phone boundaries", "Mean error, ms", "Within 20 ms, %")
    for name, found, starts in (("One file", together, offsets[:-1]), ("A file a sentence", apart, 0 * offsets[:-1])):
        pairs = [pair for each in zip(sentences, found, starts, strict=True) for pair in paired(*each)]
        errors = 1000 * np.abs([times - truth[1:] for truth, times, _ in pairs])
        row(name, f"{errors.mean():.1f}", f"{100 * (errors <= 20).mean():.1f}")
    confidence = np.array([each[2] for each in pairs])
    heading("Confidence of a boundary", "Boundaries, %", "Within 20 ms, %")
    for low, high in ((0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1)):
        own = (confidence > low) & (confidence <= high)
        row(f"{low} to {high}", f"{100 * own.mean():.0f}", f"{100 * (errors[own] <= 20).mean():.0f}")


def spoilt(sentences: list[Sentence], trials: int = 20) -> None:
    """A word is spoilt if its middle lies outside that word's own place, as the true transcript gives it."""
    scores, _ = joined(sentences)
    right = by_sentence(sentences, aligned(scores, [word for each in sentences for word in each.words]))
    heading("A tenth of the sentences", "Spoilt words", "Flagged, %", "Other words", "Flagged, %")
    for name in ("dropped from the text", "swapped in pairs", "never said", "all three"):
        rng, wrong, flagged = np.random.default_rng(0), [], []
        for _ in range(trials):
            text, chosen = [list(each) for each in right], rng.permutation(len(right))[: len(right) // 20 * 2]
            for n, (one, other) in enumerate(chosen.reshape(-1, 2)):
                fault = ("dropped", "swapped", "never")[n % 3] if name == "all three" else name.split()[0]
                if fault == "swapped":
                    text[one], text[other] = text[other], text[one]
                else:
                    text[one], text[other] = (
                        ([], []) if fault == "dropped" else (text[one] + text[other], text[other] + text[one])
                    )
            given = [word for each in text for word in each]
            for ours in aligned(scores, [each.word for each in given]):
                middle = (ours.start + ours.end) / 2
                there = (word for each in right for word in each if word.start <= middle <= word.end)
                wrong.append(ours.end - ours.start < 0.015 or all(word.word.text != ours.word.text for word in there))
                flagged.append(ours.spoilt)
        shares = [np.array(flagged)[np.array(wrong) == wanted] for wanted in (True, False)]
        row(name, *(cell for own in shares for cell in (len(own), f"{100 * own.mean():.1f}" if len(own) else "")))


def under_another(sentence: Sentence, other: Sentence, decibels: float = 0) -> Floats:
    voice = np.resize(
        other.samples[round(other.phones[0][1] * RATE) : round(other.phones[-1][2] * RATE)], len(sentence.samples)
    )
    return sentence.samples + voice * (sentence.samples.std() / voice.std() * 10 ** (decibels / 20))


def overlap(sentences: list[Sentence]) -> None:
    heading("A second voice, dB", "Words flagged, %")
    for decibels in (0, -10, -20):
        mixtures = (under_another(each, sentences[n - 25], decibels) for n, each in enumerate(sentences))
        found = (aligned(scores_of(samples), each.words) for samples, each in zip(mixtures, sentences, strict=True))
        row(decibels, f"{100 * np.mean([word.spoilt for each in found for word in each]):.0f}")


def foreign(sentences: list[Sentence]) -> None:
    scores = [scores_of(each.samples) for each in sentences]
    heading("Refused, %", "With its own transcript", "With another's")
    for count in (1, 3):
        starts = range(0, len(sentences), count)
        sounds = [np.concatenate(scores[n : n + count]) for n in starts]
        passages = [sentences[n : n + count] for n in starts]
        verdicts: tuple[list[bool], list[bool]] = [], []
        for n, step in itertools.product(range(len(passages)), range(5)):
            own, other = passages[n], passages[n - step]
            if not step or not {each.text for each in own} & {each.text for each in other}:
                words = [word for each in other for word in each.words]
                verdicts[step > 0].append(align(sounds[n], [Utterance(words)], WEIGHTS).foreign)
        row(f"{count} sentence{'s' * (count > 1)}", *(f"{100 * np.mean(each):.1f}" for each in verdicts))


def midpoints(sentences: list[Sentence]) -> None:
    differences = []
    for sentence in sentences:
        tracks = voxtract.formants(sentence.path)
        for (label, *truth), times, _ in paired(sentence, aligned(scores_of(sentence.samples), sentence.words)):
            if (phone := from_arpabet(label)) and phone.manner == "vowel":
                middles = np.mean(truth), times.mean()
                differences.append([np.ptp(np.interp(middles, tracks.time, each)) for each in tracks.frequency.T[:2]])
    heading("Vowels", "Median difference of F1, Hz", "Of F2")
    row(len(differences), *np.median(np.nan_to_num(differences, nan=np.inf), 0).round(1))


if __name__ == "__main__":
    studies = {study.__name__: study for study in (long_file, spoilt, overlap, foreign, midpoints)}
    parser = folder_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=studies, default=list(studies))
    options = parser.parse_args()
    material = sentences_in(options.folder)
    for chosen_study in options.only:
        studies[chosen_study](material)
