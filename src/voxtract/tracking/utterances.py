"""What the phone model learns from: labelled frames, with their cepstra and a teacher's tracks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxtract.arrays import Bools, Floats, Ints
from voxtract.phones.ipa import MANNERS, SILENCE
from voxtract.phones.targets import Unit, units
from voxtract.phones.tiers import PhoneLabels
from voxtract.tracking import ekf
from voxtract.tracking.methods import AnalysedSpeech, first_pass, tract_scale
from voxtract.tracking.phone_model import PhoneModel, frame_units

ORAL_SONORANTS = ("vowel", "approximant")


@dataclass(frozen=True, eq=False)
class Utterance:
    cepstra: Floats
    scale: Floats
    units: list[Unit]
    unit: Ints  # of each frame
    tracked: Floats  # F1..F3 by the teacher, an ordinary tracker
    reliable: Bools  # where the sound shows those: never in an obstruent or a nasal

    def ekf_inputs(self, model: PhoneModel) -> ekf.EkfInputs:
        return ekf.EkfInputs(self.cepstra, model.labelled_targets(self.units, self.unit), self.scale)

    @property
    def manner(self) -> Ints:
        return np.array([MANNERS.index(unit.manner) for unit in self.units])[self.unit]


def utterance_of(speech: AnalysedSpeech, labels: Sequence[PhoneLabels], times: Floats, frames: Ints) -> Utterance:
    """What the model learns from in these `frames`, which lie at `times` in the labels."""
    posteriors, (found, unit) = speech.posteriors, frame_units(labels, times)
    found += units(SILENCE)  # for the frames with no known unit, numbered -1, whose cepstra are left out
    cepstra, unit = np.where(unit[:, None] >= 0, speech.cepstra[frames], np.nan), unit % len(found)
    sonorant = np.array([each.manner in ORAL_SONORANTS for each in found])[unit]
    reliable = sonorant & (posteriors.observed[frames, :3].min(1) > 0.5) & (posteriors.voicing[frames] > 0.5)
    tracked = first_pass(speech, posteriors).frequency[frames, :3]
    return Utterance(cepstra, tract_scale(posteriors)[frames], found, unit, tracked, reliable)
