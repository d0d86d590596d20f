"""The errors of an aligner's boundaries."""

import difflib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import voxtract
from benchmarks.peers import Interval

_SILENCE = {"", "sil", "sp", "spn"}


def read_tier(path: Path, name: str) -> list[Interval]:
    """A TextGrid's "words" or "phones", without the silences."""
    tier = getattr(voxtract.read_labels(path).speakers()[0], name)
    return [each for each in zip(tier.labels, tier.starts, tier.ends, strict=True) if each[0].strip() not in _SILENCE]


def pairs(truth: Sequence[tuple], found: Sequence[tuple]) -> Iterator[tuple[tuple, tuple]]:
    """The intervals that pair up by their labels, which come first, or in a substitution of equal length."""
    labels = ([re.sub(r"\d", "", each[0].lower()) for each in tier] for tier in (truth, found))
    for _, i, i_end, j, j_end in difflib.SequenceMatcher(None, *labels, autojunk=False).get_opcodes():
        if i_end - i == j_end - j:
            yield from zip(truth[i:i_end], found[j:j_end], strict=True)


def errors(truths: Sequence[Sequence[Interval]], results: Sequence[Sequence[Interval]]) -> dict:
    """Of both edges of each pair. `paired_percent` shows whether the hard intervals were left out."""
    paired = [pair for tiers in zip(truths, results, strict=True) for pair in pairs(*tiers)]
    size = 1000 * np.abs([np.subtract(found[1:], truth[1:]) for truth, found in paired])
    return {
        "mean_ms": size.mean(),
        "within_20_ms_percent": 100 * np.mean(size <= 20),
        "over_100_ms_percent": 100 * np.mean(size > 100),
        "paired_percent": 100 * len(paired) / sum(map(len, truths)),
    }
