"""All that is known of the cycles in a stretch of speech, with or without an EGG."""

from typing import NamedTuple

import numpy as np

from voxtract.arrays import Bools, Floats
from voxtract.dsp.grids import nearest
from voxtract.network.source_model import PitchPosteriors
from voxtract.source import egg_delay
from voxtract.source.egg import Contact, contact, egg_marks, egg_marks_under_rumble
from voxtract.source.marks import joined
from voxtract.source.quotients import contact_quotients

# An EGG is used if it gives an ample share of the cycles. With a smaller share, most must be as long as the speech's.
_LEAST_SHARE, _AMPLE_SHARE, _LEAST_AGREEMENT = 0.4, 0.7, 0.85


class Glottis(NamedTuple):
    """One entry per closure. Those found in the speech have NaN for what only an EGG tells."""

    marks: Floats  # seconds, as they reach the microphone
    from_egg: Bools
    delay: Floats
    contact_by_derivative: Floats
    contact_by_threshold: Floats
    egg: Contact | None = None

    @property
    def periods(self) -> Floats:
        """To the next closure, or NaN for the last of a train."""
        return np.r_[np.where(joined(self.marks), np.diff(self.marks), np.nan), np.nan][: len(self.marks)]


def from_speech(marks: Floats) -> Glottis:
    return Glottis(marks, np.zeros(len(marks), bool), *np.full((3, len(marks)), np.nan))


def with_egg(speech_marks: Floats, egg: Floats, posteriors: PitchPosteriors) -> Glottis:
    """The EGG's closures wherever it is good, and the speech's elsewhere."""
    signal, f0 = contact(egg, posteriors.voicing), posteriors.f0
    marks = egg_marks(signal.signal, f0, posteriors.voicing)
    best = _aligned(speech_marks, marks, contact_quotients(signal.signal, marks))
    if _share(best) < _AMPLE_SHARE:
        marks = egg_marks_under_rumble(signal.signal, f0, posteriors.voicing)
        edges = _aligned(speech_marks, marks, np.full((2, len(marks)), np.nan))  # rumble hides the contact's shape
        if _share(edges) > _share(best) + 0.1 and edges.from_egg.sum() < 1.1 * len(speech_marks):
            best = edges
    usable = _share(best) >= _AMPLE_SHARE or (
        _share(best) >= _LEAST_SHARE and _agreement(best, speech_marks) >= _LEAST_AGREEMENT
    )
    return (best if usable else from_speech(speech_marks))._replace(egg=signal)


def _aligned(speech_marks: Floats, marks: Floats, quotients: Floats | tuple[Floats, Floats]) -> Glottis:
    delay = egg_delay.delays(marks, speech_marks)
    if not np.isfinite(delay).any():
        return from_speech(speech_marks)
    merged = egg_delay.merge(marks + delay, speech_marks)
    columns = np.full((3, len(merged.marks)), np.nan)
    columns[:, merged.from_egg] = np.vstack([delay, *quotients])[:, merged.egg_index]
    return Glottis(merged.marks, merged.from_egg, *columns)


def _agreement(glottis: Glottis, speech_marks: Floats) -> float:
    """By their lengths and not their places, as the speech cannot tell where a nearly sinusoidal cycle begins."""
    marks = glottis.marks[glottis.from_egg]
    alike = np.abs(np.diff(speech_marks[nearest(speech_marks, marks)] - marks)) < egg_delay.MATCH / 2
    return float((alike & joined(marks)).sum() / max(joined(marks).sum(), 1))


def _share(glottis: Glottis) -> float:
    return float(glottis.from_egg.sum() / max(len(glottis.marks), 1))
