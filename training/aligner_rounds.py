"""The rounds in which the aligner's network is trained.

The network first learns from the simulator, whose boundaries are exact. In each round after that it aligns real speech
with its transcripts, the boundaries are moved onto landmarks, and it learns from those.
No other aligner's times are read.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from training import segments, takes
from training.aligner import Aligner
from training.aligner_fitting import Lesson, durations_of, fit, realigned, scores_of, tables_of
from training.corpus import Corpus
from training.landmarks import on_landmarks
from training.segments import UNKNOWN, Inventory, Segments
from voxtract.alignment.states import Costs
from voxtract.network.weights import Weights
from voxtract.phones.words import Word


class Round(NamedTuple):
    share: float  # of the recordings, which are aligned afresh
    steps: int
    rate: float
    decay: float  # the last share of the steps, in which the rate falls to zero
    any_speech: float  # low while the network is poor, or it would give up on most words


# A further round lowers the loss, but the boundaries then drift away from where phoneticians put them.
ROUNDS = (
    Round(0, 200, 4e-3, 0.3, 0),
    Round(0.1, 120, 4e-3, 0.3, -7),
    Round(0.25, 350, 4e-3, 0.3, -4),
    Round(1, 1200, 4e-3, 0.3, -1.5),
)
_SIMULATIONS = 1500
_SIMULATED_SHARE = 0.12  # of a batch
_OVERLAPPED_SHARE = 0.07
_ENGLISH_SHARE = 0.64  # of the real speech in a batch; it is three quarters of the corpus


class Material(NamedTuple):
    transcripts: list[tuple[str, list[Word]]]
    held_out: np.ndarray  # of each recording
    real: tuple[takes.Takes, takes.Takes]  # as recorded, and degraded
    simulated: takes.Takes
    exact: list[Segments]  # of the simulations
    overlapped: Lesson


def material(corpus: Corpus, recordings: Path, weights: Weights, work: Path, seed: int, fraction: float) -> Material:
    work.mkdir(parents=True, exist_ok=True)
    seeds = range(seed * _SIMULATIONS, seed * _SIMULATIONS + max(round(_SIMULATIONS * fraction), 8))
    simulated = takes.stored(work / "simulated.f16", map(segments.simulated, seeds), weights)
    clean = takes.stored(work / "clean.f16", takes.as_recorded(corpus), weights)
    degraded = takes.stored(work / "degraded.f16", takes.degraded(corpus, seed), weights)
    transcripts = list(segments.transcripts(recordings))
    exact = [on_landmarks(each, simulated.of(n), inner=False) for n, each in enumerate(simulated.notes)]
    mixed = takes.stored(work / "overlapped.f16", (takes.two_voices(corpus, each) for each in seeds), weights)
    targets = np.full(len(mixed.features), UNKNOWN)
    targets["overlap"] = np.concatenate(mixed.notes)
    overlapped = Lesson(mixed.features, targets, np.arange(len(targets)), _OVERLAPPED_SHARE)
    return Material(transcripts, corpus.index["held_out"], (clean, degraded), simulated, exact, overlapped)


class Trained(NamedTuple):
    model: Aligner
    durations: dict[str, float]
    duration_spread: float
    loss: float


def trained(given: Material, work: Path, seed: int, fraction: float) -> Trained:
    """A round that is finished is not done again."""
    spoken = [sound for _, words in given.transcripts for word in words for sound in segments.sounds_of(word)]
    inventory = Inventory([*spoken, *(sound for each in given.exact for sound in each.sounds if sound)])
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    so_far = Trained(Aligner(inventory.states), {}, Costs().duration_spread, np.nan)
    for number, own in enumerate(ROUNDS):
        if not (path := work / f"round-{number}.pt").exists():
            rng = np.random.default_rng([seed, number])
            usable = [n for n in np.flatnonzero(~given.held_out) if given.transcripts[n][1]]
            chosen = rng.permutation(usable)[: int(np.ceil(own.share * len(usable)))]
            found = aligned(given, chosen, so_far, own.any_speech)
            durations, spread = durations_of(found.values()) if found else (so_far.durations, so_far.duration_spread)
            steps, lessons = max(round(own.steps * fraction), 2), _lessons(given, found, inventory)
            loss = fit(so_far.model, lessons, steps, own.rate, own.decay, int(rng.integers(2**31)))
            torch.save((so_far.model.state_dict(), durations, spread, loss), draft := path.with_suffix(".part"))
            draft.replace(path)
            print(f"aligner: round {number}, loss {loss:.3f}", flush=True)
        state, *rest = torch.load(path)
        so_far = Trained(so_far.model.eval(), *rest)
        so_far.model.load_state_dict(state)
    return so_far


def aligned(given: Material, numbers: np.ndarray, so_far: Trained, any_speech: float) -> dict[int, Segments]:
    tables, found = tables_of(so_far.model, Costs(any_speech), so_far.durations), {}
    for number in numbers.tolist():
        features, words = given.real[0].of(number), given.transcripts[number][1]
        found[number] = on_landmarks(realigned(scores_of(so_far.model, features), words, tables), features)
    return found


def _lessons(given: Material, found: dict[int, Segments], inventory: Inventory) -> list[Lesson]:
    lessons = [Lesson.of(given.simulated, dict(enumerate(given.exact)), inventory, _SIMULATED_SHARE)]
    lessons += [given.overlapped] * bool(found)
    for is_english, share in ((True, _ENGLISH_SHARE), (False, 1 - _ENGLISH_SHARE)):
        own = {n: each for n, each in found.items() if (given.transcripts[n][0] == "en") == is_english}
        lessons += [
            Lesson.of(each, own, inventory, share * (1 - _SIMULATED_SHARE - _OVERLAPPED_SHARE) / 2, each.notes)
            for each in given.real
        ]
    return [lesson for lesson in lessons if len(lesson.starts)]
