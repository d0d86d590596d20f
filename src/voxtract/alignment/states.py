"""How well each frame fits each state of a transcript's phones."""

import functools
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats, Ints
from voxtract.dsp.products import product
from voxtract.network.aligner import BOUNDARY, EMBEDDING, EXPECTED, NORMALISER
from voxtract.network.weights import AlignerTables
from voxtract.phones.features import PARTS, SILENT, Features, part_features
from voxtract.phones.label_sets import stress
from voxtract.phones.words import Word

# Functions marked @kernel read these constants, and naming that here makes their cache depend on this file too.
# The first columns of a table of fits. The states of phones follow.
PAUSE = 0
ANY_SPEECH = 1
ANYTHING = 2  # speech or a pause
NEW_PHONE = 3  # not a state: what a path gains by crossing a boundary at this frame
FIRST_PHONE = 4

FINAL = "before a pause"  # a feature that only a phone's duration has

_WORST_FIT = -7.0  # a knock or an accent can make any frame look wrong, so no one frame may count for more
_USUAL_BOUNDARY = -2.3  # the log odds of a boundary at any frame of speech, which has about nine phones a second
_PAUSE_LEAD = 0.05  # so that silence goes to a pause, and not to a noise beside it


class Costs(NamedTuple):
    """In nats, as the fits are. Training stores those that it fits to the network."""

    any_speech: float = 0  # the fit of speech that the transcript does not describe
    expected_share: float = 0  # of the fit that the network expects, which is added to that; it is low in noise
    leaving: float = 50  # the transcript, for such speech or to pass over words
    skipping: float = 2  # each word that is passed over
    pausing: float = 3
    hurrying: float = 6  # a phone of two frames, which has no middle
    boundary_gain: float = 1  # on the network's log odds of a boundary, in timing it
    sharpness: float = 0.15  # neighbouring frames repeat their evidence, so each counts this much in timing a boundary
    duration_spread: float = 0.35  # the scale of the log of a phone's length, about what is expected
    pause_gain: float = 2  # in timing a boundary, since so common a state as a pause never fits by much


class States:
    """Gives each state a column when it is first asked for."""

    def __init__(self, tables: AlignerTables) -> None:
        self.costs, self._tables = Costs(**tables.costs), tables
        self._columns: dict[tuple[str, str], range] = {}
        self._vectors = [_vector(tables, SILENT)] * FIRST_PHONE  # of each column
        self._usual = [np.nan] * FIRST_PHONE
        self._matrix: Floats = np.empty((EMBEDDING, 0), np.float32)

    def __len__(self) -> int:
        return len(self._vectors)

    def columns(self, word: Word, label: str) -> range:
        """Those of the parts of one of the word's phones."""
        key = label, word.sounds[label]
        if key not in self._columns:
            vectors, usual = _phone(self._tables, *key)
            self._columns[key] = range(len(self), len(self) + len(PARTS))
            self._vectors += vectors
            self._usual += [usual] * len(PARTS)
        return self._columns[key]

    def of_segments(self, onsets: Ints) -> tuple[Ints, Floats]:
        """From the first columns of a path's segments: those of all their parts, and their usual log lengths."""
        is_phone = onsets >= FIRST_PHONE
        lengthening = self._tables.durations.get(FINAL, 0) * np.append(~is_phone[1:], True)
        return onsets[:, None] + is_phone[:, None] * np.arange(len(PARTS)), np.take(self._usual, onsets) + lengthening

    def fits(self, scores: Floats) -> Floats:
        """(frames, columns): the log of how much likelier each frame is in each state than in speech at large."""
        if self._matrix.shape[1] < len(self):
            self._matrix = np.stack(self._vectors, 1)
        scores = scores.astype(np.float32)
        table = product(scores[:, :EMBEDDING], self._matrix)
        table -= scores[:, NORMALISER, None]
        np.maximum(table, _WORST_FIT, out=table)
        table[:, ANY_SPEECH] = self.costs.any_speech + self.costs.expected_share * scores[:, EXPECTED]
        table[:, ANYTHING] = np.maximum(table[:, PAUSE] - _PAUSE_LEAD, table[:, ANY_SPEECH])
        table[:, NEW_PHONE] = scores[:, BOUNDARY] - _USUAL_BOUNDARY
        return table


@functools.lru_cache(4096)
def _phone(tables: AlignerTables, label: str, ipa: str) -> tuple[tuple[Floats, ...], float]:
    """The vector of each part, and the usual log length if there is one."""
    parts = part_features(ipa, unstressed=stress(label) == 0)
    usual = sum(tables.durations.get(name, 0) for name in parts[0])
    return tuple(_vector(tables, part) for part in parts), usual or np.nan


def _vector(tables: AlignerTables, features: Features) -> Floats:
    """A feature that training never met adds nothing."""
    return sum((tables.vectors[name] for name in features if name in tables.vectors), np.zeros(EMBEDDING, np.float32))
