"""A transcript as a hidden Markov model, whose states run from left to right.

Before each word and after the last lies a gap of two states. One is a pause. The other is astray from the transcript:
it takes any sound, and leads to the next gap's without taking time, which passes over a word that was not said.
"""

import math
from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxtract.alignment.states import ANY_SPEECH, ANYTHING, PAUSE, States
from voxtract.arrays import Floats, Ints
from voxtract.phones.words import Kind, Word

GAP_STATES = 2
NO_WORD = -1
# Functions marked @kernel read these constants, and naming that here makes their cache depend on this file too.
WITHIN, ACROSS, INSTANT = range(3)  # an arc lies within a phone, crosses a boundary, or takes no time

_LEAST_UNKNOWN = 6  # frames of unknown speech or of a noise


class Graph(NamedTuple):
    column: Ints  # of each state, in the table of fits
    word: Ints  # of each state, or NO_WORD in a gap
    pronunciation: Ints
    phone: Ints  # its place in that pronunciation
    gaps: Ints  # the first state of each
    first_arc: Ints  # the arcs into state s run from first_arc[s] to first_arc[s + 1]
    source: Ints
    cost: Floats
    kind: Ints


Arc = tuple[int, float, int]  # its source, cost and kind


class GraphBuilder:
    def __init__(self) -> None:
        self.count, self._states, self._arcs, self._gaps = 0, array("i"), array("f"), array("i")

    def state(self, column: int, place: tuple[int, int, int], arcs: Sequence[Arc], staying: float = 0) -> int:
        """Add a state that may also follow itself. `place` is its word, pronunciation and phone."""
        row = [self.count, staying, WITHIN]
        for arc in arcs:
            row += arc
        self._arcs.fromlist(row)
        self._states.fromlist([column, *place, len(self._arcs) // 3])
        self.count += 1
        return self.count - 1

    def gap(self, ends: Sequence[Arc], pausing: float, leaving: float, skipping: float) -> list[Arc]:
        """Add a gap that follows the arcs `ends`, and give the arcs that lead on to the next word."""
        pause, astray, nowhere = self.count, self.count + 1, (NO_WORD, 0, 0)
        skips = [(self._gaps[-1] + 1, skipping, INSTANT)] if self._gaps else []
        self.state(PAUSE, nowhere, [(astray, 0, ACROSS), *((end, cost + pausing, kind) for end, cost, kind in ends)])
        entries = [(pause, 0, ACROSS), *ends]
        self.state(ANYTHING, nowhere, [*((end, cost + leaving, kind) for end, cost, kind in entries), *skips])
        self._gaps.append(pause)
        return [*entries, (astray, 0, ACROSS)]

    def graph(self) -> Graph:
        column, word, pronunciation, phone, stops = np.array(self._states, np.int32).reshape(-1, 5).T.copy()
        source, cost, kind = np.frombuffer(self._arcs, np.float32).reshape(-1, 3).T
        arcs = np.append(np.int32(0), stops), source.astype(np.int32), cost.astype(np.float32), kind.astype(np.int8)
        return Graph(column, word, pronunciation, phone, np.array(self._gaps), *arcs)


def word_graph(words: Sequence[Word], states: States, forced: bool = False) -> Graph:
    """Each phone has an onset, a middle and an offset. If `forced`, no word may be passed over."""
    builder, costs = GraphBuilder(), states.costs
    gap_costs = costs.pausing, costs.leaving, math.inf if forced else costs.skipping
    entries = builder.gap([], *gap_costs)
    for number, word in enumerate(words):
        ends = []
        for variant, labels in enumerate(word.pronunciations):
            arcs = entries
            for position, label in enumerate(labels):
                columns, place = states.columns(word, label), (number, variant, position)
                onset = builder.state(columns[0], place, arcs)
                middle = builder.state(columns[1], place, [(onset, 0, WITHIN)])
                offset = builder.state(columns[2], place, [(middle, 0, WITHIN), (onset, costs.hurrying, WITHIN)])
                arcs = [(offset, 0, ACROSS)]
            ends += arcs
        if not word.pronunciations:
            ends, column = entries, ANYTHING if word.kind == Kind.NOISE else ANY_SPEECH
            for _ in range(_LEAST_UNKNOWN):
                last = builder.state(column, (number, 0, 0), ends)
                ends = [(last, 0, WITHIN)]
            ends = [(last, 0, ACROSS)]
        entries = builder.gap(ends, *gap_costs)
    return builder.graph()


def least_frames(word: Word) -> int:
    return 2 * min(map(len, word.pronunciations)) if word.pronunciations else _LEAST_UNKNOWN
