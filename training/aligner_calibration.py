"""The aligner's costs and confidences, fitted on speakers and simulations that its network has not heard."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from training import segments
from training.aligner_fitting import realigned, scores_of, tables_of
from training.aligner_rounds import Material, Trained
from training.examples import VALIDATION_SEED
from training.landmarks import on_landmarks
from training.regression import logistic
from voxtract.alignment.aligning import locate
from voxtract.alignment.confidence import boundary_cues, word_cues
from voxtract.alignment.results import Utterance
from voxtract.alignment.search import search
from voxtract.alignment.states import Costs, States
from voxtract.arrays import Bools, Floats
from voxtract.network.acoustic_model import frame_posteriors
from voxtract.network.aligner import aligner_features
from voxtract.network.weights import AlignerTables, Weights
from voxtract.phones.words import Word

# The values that are tried for each cost: first those that time the boundaries, then those that find the faults.
_TIMING = {"pause_gain": (0, 1, 2, 3), "sharpness": (0.1, 0.15, 0.2, 0.3), "boundary_gain": (1, 1.5, 2.5, 4)}
# A larger share would give up on the true words of a language unlike any in training.
_FINDING = {"expected_share": (0, 0.2, 0.35, 0.5), "leaving": (30, 50, 70, 100)}
_FAULTY_SENTENCES = 0.25
_FAULTY_WORDS = 0.02
_BADLY_TIMED = 8  # frames
_SIMULATIONS = 150
_RIDGE = 1.0


class Trial(NamedTuple):
    scores: Floats
    words: list[Word]
    spans: Floats  # the frames between which each word was said; NaN if it was not
    landmarks: Floats | None = None  # the boundaries of a sentence, as training would label them


def calibrated(given: Material, trained: Trained, weights: Weights, fraction: float) -> AlignerTables:
    tables = tables_of(trained.model, Costs(duration_spread=trained.duration_spread), trained.durations)
    sentences = _held_out(given, trained, tables)
    trials = list(_trials(sentences, np.random.default_rng(0)))
    tables = _best(tables, _TIMING, partial(_timing_error, [each for own in sentences.values() for each in own][::2]))
    tables = _best(tables, _FINDING, partial(_mistakes, trials))
    cues, right, _ = _judged(trials, tables)
    simulations = range(VALIDATION_SEED, VALIDATION_SEED + max(round(_SIMULATIONS * fraction), 4))
    certainty, near = np.hstack([_simulated_boundaries(seed, trained, tables, weights) for seed in simulations])
    return replace(
        tables,
        word_gains=logistic_gains(cues, right),
        boundary_gains=logistic_gains(boundary_cues(certainty), near),
    )


def logistic_gains(cues: Floats, answers: Floats | Bools) -> list[float]:
    return logistic(cues, answers, _RIDGE).round(4).tolist()


def _best(
    tables: AlignerTables, values: dict[str, tuple[float, ...]], error: Callable[[AlignerTables], float]
) -> AlignerTables:
    """With the best value of each cost, one after another."""
    for name, own in values.items():
        tried = [replace(tables, costs={**tables.costs, name: value}) for value in own]
        tables = min(tried, key=error)
    return tables


def _held_out(given: Material, trained: Trained, tables: AlignerTables) -> dict[tuple[str, int], list[Trial]]:
    """The sentences of each language in each take. One with a word that cannot be spelt is left out."""
    sentences: dict[tuple[str, int], list[Trial]] = {}
    for number in np.flatnonzero(given.held_out if given.held_out.any() else ~given.held_out):
        language, words = given.transcripts[number]
        if not words or not all(word.pronunciations for word in words):
            continue
        scores = [scores_of(trained.model, each.of(number)) for each in given.real]
        found = list(filter(None, search(scores[0], words, States(tables), forced=True)))
        labels = on_landmarks(realigned(scores[0], words, tables), given.real[0].of(number))
        if len(found) == len(words):
            spans = np.array([each.edges[[0, -1]] for each in found])
            for n, take in enumerate(given.real):
                trial = Trial(scores[n], words, spans / take.notes[number], labels.edges / take.notes[number])
                sentences.setdefault((language, n), []).append(trial)
    return sentences


def _trials(sentences: dict[tuple[str, int], list[Trial]], rng: np.random.Generator) -> Iterator[Trial]:
    """Passages, sentences and single words, some of them with a faulty transcript."""
    for own in sentences.values():
        edges = np.cumsum([0, *rng.integers(1, 6, len(own))])
        order = [own[n] for n in rng.permutation(len(own))]
        for first, stop in itertools.pairwise(edges[: np.searchsorted(edges, len(own)) + 1]):
            parts = [_with_faults(each, own, rng) for each in order[first:stop]]
            offsets = np.cumsum([0, *(len(each.scores) for each in parts)])
            if words := [word for each in parts for word in each.words]:
                spans = np.vstack([each.spans + offset for each, offset in zip(parts, offsets, strict=False)])
                yield Trial(np.vstack([each.scores for each in parts]), words, spans)
        for scores, words, spans, _ in own:
            n = max(rng.integers(len(words), size=2), key=lambda n: np.ptp(spans[n]))
            first, stop = int(spans[n, 0]), int(spans[n, 1]) + 3
            trial = _with_faults(Trial(scores[first:stop], [words[n]], spans[n : n + 1] - first), own, rng)
            if len(trial.words) == 1:
                yield trial


def _with_faults(trial: Trial, others: Sequence[Trial], rng: np.random.Generator) -> Trial:
    """Its text may be left out, replaced, or followed by more; or a word of it may be wrong."""
    words, spans = list(trial.words), trial.spans.copy()
    other = others[rng.integers(len(others))].words[: 1 if len(words) == 1 else None]
    if other[0].text in (word.text for word in words[:1]):
        return trial
    if rng.random() < _FAULTY_SENTENCES:
        kept, added = ((0, []), (0, other), (len(words), other))[rng.choice(3, p=(0.3, 0.5, 0.2))]
        return Trial(trial.scores, words[:kept] + added, np.vstack([spans[:kept], np.full((len(added), 2), np.nan)]))
    for n in np.flatnonzero(rng.random(len(words)) < _FAULTY_WORDS):
        words[n], spans[n] = other[rng.integers(len(other))], np.nan
    return Trial(trial.scores, words, spans)


def _timing_error(sentences: Sequence[Trial], tables: AlignerTables) -> float:
    """In frames, from each landmark to the nearest boundary that is found."""
    total = 0.0
    for scores, words, _, landmarks in sentences:
        edges = np.hstack([each.edges for each in search(scores, words, States(tables), forced=True) if each])
        total += np.abs(landmarks[1:-1, None] - edges).min(1).sum()
    return total


def _judged(trials: Sequence[Trial], tables: AlignerTables) -> tuple[Floats, Bools, Bools]:
    """Of each word: its cues, whether it is placed where it was said, and whether it was said and is badly timed."""
    cues, edges, spans = [], [], np.vstack([trial.spans for trial in trials])
    for trial in trials:
        found, passed_over = locate(trial.scores, [Utterance(trial.words)], States(tables))
        cues.append(word_cues(found, passed_over))
        edges += [each.edges[[0, -1]] for each in found]
    middles, errors = np.mean(edges, 1), np.abs(edges - spans).max(1)
    return np.vstack(cues), (middles >= spans[:, 0]) & (middles <= spans[:, 1]), errors > _BADLY_TIMED


def _mistakes(trials: Sequence[Trial], tables: AlignerTables) -> int:
    """The words that a user would find badly timed, or wrongly flagged or trusted."""
    cues, right, badly_timed = _judged(trials, tables)
    return int((badly_timed | (right != (cues @ logistic_gains(cues, right) > 0))).sum())


def _simulated_boundaries(seed: int, trained: Trained, tables: AlignerTables, weights: Weights) -> Floats:
    """The certainty of the start of each phone, and whether it is within two frames of the truth."""
    samples, exact = segments.simulated(seed)
    features = aligner_features(samples, frame_posteriors(samples, weights))
    labels = [sound[0] if sound else "" for sound in exact.sounds]
    runs = (tuple(run) for is_speech, run in itertools.groupby(labels, bool) if is_speech)
    words = [Word("", (run,), dict(zip(run, run, strict=True))) for run in runs]
    found = list(filter(None, search(scores_of(trained.model, features), words, States(tables), forced=True)))
    truth = on_landmarks(exact, features, inner=False).edges[:-1][np.array(labels) != ""]
    starts = np.hstack([[], *(each.edges[:-1] for each in found)])
    certainty = np.hstack([[], *(each.certainty[:-1] for each in found)])
    return np.array([certainty, np.abs(starts - truth) <= 2])
