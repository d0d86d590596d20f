"""Tiers of labels as the pages draw them, with the aligner's doubts laid on the words and phones themselves."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from voxtract.arrays import Bools, Floats
from voxtract.engine.annotation import Annotation, SpeakerLabels
from voxtract.phones.tiers import Labels, Tier, confidence_tier

_CONFIDENCE = re.compile(r"[01]\.\d+\b")


class PageTier(NamedTuple):
    """Each array has a value for every label. A confidence is NaN unless voxtract's aligner gave one."""

    tier: Tier
    misaligned: Bools
    confidence: Floats  # that the label's word was said there
    start_confidence: Floats  # that the label starts there

    @classmethod
    def plain(cls, tier: Tier) -> "PageTier":
        return cls(tier, np.zeros(len(tier.labels), bool), *np.full((2, len(tier.labels)), np.nan))

    def for_page(self, start: float = -math.inf, end: float = math.inf) -> dict[str, Any]:
        """The labels that reach into those seconds."""
        tier = self.tier
        own = slice(max(int(np.searchsorted(tier.starts, start)) - 1, 0), np.searchsorted(tier.starts, end))
        return {
            "name": tier.name,
            "starts": tier.starts[own].round(6).tolist(),
            "ends": tier.ends[own].round(6).tolist(),
            "labels": tier.labels[own],
            "misaligned": self.misaligned[own].astype(int).tolist(),
            "confidence": _with_nulls(self.confidence[own]),
            "startConfidence": _with_nulls(self.start_confidence[own]),
        }


def speaker_tiers(labels: Labels, speaker: SpeakerLabels, misaligned: Bools) -> list[PageTier]:
    """The speaker's words, if there are any, and phones. `misaligned` has a flag for each phone."""
    of_words, of_boundaries = _confidence_tiers(labels, speaker)
    return [
        PageTier(
            tier,
            np.append(misaligned, False)[speaker.tier.at(middles := (tier.starts + tier.ends) / 2)],
            _confidences(of_words, middles),
            _confidences(of_boundaries, tier.starts),
        )
        for tier in filter(None, (speaker.words, speaker.tier))
    ]


def all_tiers(annotation: Annotation, misaligned: Sequence[Bools]) -> list[PageTier]:
    """In the labels' order, without the tiers of confidences that are shown on a speaker's own."""
    labels, speakers = annotation.labels, annotation.speakers
    own = {each.tier: each for pair in zip(speakers, misaligned, strict=True) for each in speaker_tiers(labels, *pair)}
    shown_on_others = {each for speaker in speakers for each in _confidence_tiers(labels, speaker)}
    return [own.get(each) or PageTier.plain(each) for each in labels.tiers if each not in shown_on_others]


def _confidence_tiers(labels: Labels, speaker: SpeakerLabels) -> list[Tier | None]:
    tiers = {each.name: each for each in labels.tiers}
    return [tiers.get(confidence_tier(speaker.name, of)) for of in ("word", "boundary")]


def _confidences(tier: Tier | None, times: Floats) -> Floats:
    if tier is None:
        return np.full(len(times), np.nan)
    values = [float(found[0]) if (found := _CONFIDENCE.match(label)) else np.nan for label in tier.labels]
    return np.array([*values, np.nan])[tier.at(times)]


def _with_nulls(values: Floats) -> list[float | None]:
    return [None if math.isnan(each) else each for each in values.tolist()]
