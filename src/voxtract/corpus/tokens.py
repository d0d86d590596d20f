"""The labelled stretches that are to be measured, with what stands around each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from voxtract.arrays import Bools, Floats
from voxtract.corpus.annotation import Talker
from voxtract.phones.label_sets import bare, is_silence, matches, stress
from voxtract.phones.tiers import Tier

_TOUCHING = 0.002  # seconds: a smaller gap is no pause, and a smaller overlap none at all
_FAVE_RANGE = 7.0  # dB under the vowel's loudest, which is about FAVE's tenth of the intensity
_AT_F1_PEAK, _HALFWAY_TO_IT = ("aɪ", "aj", "ai", "eɪ", "ej", "ei"), ("oʊ", "ow", "ou", "aʊ", "aw", "au")
_CORONAL = ("dental", "alveolar", "postalveolar")


def tokens_of(talker: Talker, others: Sequence[Talker], select: Sequence[str]) -> dict[str, Any]:
    """Columns with a row for each chosen label: by default the vowels, or all the points of a point tier."""
    tier = talker.tier
    everything = tier.points and (not select or "*" in select)
    chosen = np.flatnonzero(
        np.ones(len(tier.labels)) if everything else matches(select or ["vowel"], tier.labels, talker.phones)
    )
    starts, ends, labels = tier.starts[chosen], tier.ends[chosen], [tier.labels[n].strip() for n in chosen]
    words = talker.words or Tier.of("", ())
    word = words.at((starts + ends) / 2)
    return {
        "word": _labels(words, word, 0),
        "label": labels,
        "start": starts,
        "end": ends,
        "vowel": [bare(label) for label in labels],
        "stress": [stress(label) for label in labels],
        "previous_phone": _labels(tier, chosen, -1),
        "next_phone": _labels(tier, chosen, 1),
        "previous_word": _labels(words, word, -1),
        "next_word": _labels(words, word, 1),
        "overlapped": np.any(
            [np.zeros(len(chosen), bool), *(_spoken_in(each.tier, starts, ends) for each in others)], 0
        ),
        "rule": np.array([_fave_rule(talker, n) for n in chosen.tolist()], object),
    }


def fave_times(
    rules: Sequence[str], starts: Floats, ends: Floats, step: float, f1: Floats, intensity: Floats
) -> Floats:
    """A third of the way in, unless the vowel has a rule of its own. The tracks lie at multiples of `step`."""
    times = starts + (ends - starts) / 3
    for n in np.flatnonzero([bool(rule) for rule in rules]).tolist():
        frames = np.arange(int(np.ceil(starts[n] / step)), min(int(ends[n] / step) + 1, len(f1)))
        level = np.nan_to_num(intensity[frames], nan=-np.inf)
        loud = frames[(level >= level.max(initial=-np.inf) - _FAVE_RANGE) & np.isfinite(f1[frames])]
        if len(loud):
            peak, onset = loud[f1[loud].argmax()] * step, loud[0] * step
            times[n] = {"peak": peak, "halfway": max((starts[n] + peak) / 2, onset), "onset": onset}[rules[n]]
    return times


def _fave_rule(talker: Talker, number: int) -> str:
    phone, before = talker.phones[number], talker.phones[number - 1] if number else None
    symbols = phone.symbols if phone else ""
    if symbols in ("u", "ʉ") and before and before.place in _CORONAL:
        return "onset"
    return "peak" if symbols in _AT_F1_PEAK else "halfway" if symbols in _HALFWAY_TO_IT else ""


def _labels(tier: Tier, numbers: np.ndarray[Any, Any], offset: int) -> list[str | None]:
    """Of the interval `offset` from each; None where there is none, or a gap lies between."""
    found: list[str | None] = []
    for own in numbers.tolist():
        first, last = sorted((own, own + offset))
        there = (
            first >= 0 and last < len(tier.labels) and (tier.points or tier.starts[last] - tier.ends[first] < _TOUCHING)
        )
        found.append((tier.labels[own + offset].strip() or None) if there else None)
    return found


def _spoken_in(tier: Tier, starts: Floats, ends: Floats) -> Bools:
    spoken = np.array([not is_silence(label) for label in tier.labels], bool)
    following = np.searchsorted(tier.ends[spoken], starts + _TOUCHING)
    return np.r_[tier.starts[spoken], np.inf][following] < ends - _TOUCHING
