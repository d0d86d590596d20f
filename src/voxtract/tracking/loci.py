"""The consonants' targets, from the transitions beside them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from voxtract.arrays import Floats
from voxtract.dsp.grids import runs
from voxtract.phones.targets import Unit
from voxtract.tracking.utterances import ORAL_SONORANTS, Utterance

_EDGE_REACH, _TRANSITION = 2, 4  # frames
_PRIOR_TOKENS = 10  # that the published locus is worth


def refined_loci(utterances: Sequence[Utterance]) -> dict[str, Floats]:
    """F1..F3 by each consonant's key. F1 stays as published, since it falls too late to be seen."""
    found: dict[Unit, list[Floats]] = defaultdict(list)
    for utterance in utterances:
        for unit, edge, inside in _transitions(utterance):
            # The consonant lies half as far again as the transition has come. That is only part of the way from the
            # vowel's edge to the locus, because a consonant follows its neighbours (see `through_consonants`).
            found[unit].append(edge + 0.5 * (edge - inside) / (1 - unit.following))
    loci = {}
    for unit, values in found.items():
        share = len(values) / (len(values) + _PRIOR_TOKENS) * np.array((0, 1, 1))
        loci[unit.key] = (1 - share) * unit.target[:3] + share * np.median(values, 0)
    return loci


def _transitions(utterance: Utterance) -> Iterator[tuple[Unit, Floats, Floats]]:
    """A consonant, and the reference tract's F1..F3 at the edge of the sonorant beside it and further inside."""
    for first, stop in zip(*runs(utterance.reliable), strict=True):
        for edge, step in ((first, -1), (stop - 1, 1)) if stop - first >= _TRANSITION + 2 else ():
            near = utterance.unit[np.clip(edge + step * np.arange(1, _EDGE_REACH + 1), 0, len(utterance.unit) - 1)]
            unit = next((utterance.units[n] for n in near if utterance.units[n].manner not in ORAL_SONORANTS), None)
            if unit and unit.following < 1:
                yield unit, *(utterance.tracked[[edge, edge - _TRANSITION * step]] / utterance.scale[edge])
