"""How far the EKF trusts its targets against the sound, fitted so that its tracks agree with the teacher's.

EM makes each step likely, and knows nothing of the filter that will use it. The teacher's tracks are smooth, so EM
finds slow phones and a small Q. With those the EKF misses quick transitions, and once its F2 has slipped onto F3,
nothing pulls it back. EM also takes the cepstra's errors to be independent, though they last through a consonant.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voxtract.arrays import Floats
from voxtract.phones.ipa import MANNERS
from voxtract.tracking import ekf
from voxtract.tracking.phone_model import PhoneModel
from voxtract.tracking.utterances import ORAL_SONORANTS, Utterance

_MOST_FRAMES = 60_000
# The search is over the logs of three factors: on each learnt Phi, on Q, and on the consonants' R.
_STEPS, _LOWEST, _HIGHEST = np.array((-0.2, 1.0, 1.0)), (-1, -2, -2), (0, 3, 3)
_HALVINGS = 2
_SPOKEN = tuple(each for each in MANNERS if each != "silence")


def balanced(model: PhoneModel, utterances: Sequence[Utterance], manners: Sequence[str] = _SPOKEN) -> PhoneModel:
    """The model with the three factors that give the least relative error in those manners, by a compass search."""
    sample = utterances[:: 1 + sum(len(each.unit) for each in utterances) // _MOST_FRAMES]

    def adjusted(factors: Floats) -> PhoneModel:
        persistence, drift, noise = np.exp(factors)
        return replace(
            model,
            persistences={key: persistence * own for key, own in model.persistences.items()},
            drift=drift * model.drift,
            noise=np.where(np.isin(MANNERS, ORAL_SONORANTS), 1, noise)[:, None, None] * model.noise,
        )

    best = np.zeros(len(_STEPS))
    least = _error(model, sample, manners)
    for step in np.vstack([np.diag(_STEPS) / 2**n for n in range(_HALVINGS + 1)]):
        for way in (step, -step):
            start = best
            while (trial := np.clip(best + way, _LOWEST, _HIGHEST)).tolist() != best.tolist():
                if not (error := _error(adjusted(trial), sample, manners)) < least:
                    break
                best, least = trial, error
            if best is not start:
                break
    return adjusted(best)


def _error(model: PhoneModel, utterances: Sequence[Utterance], manners: Sequence[str]) -> float:
    total = 0.0
    for each in utterances:
        counted = np.isin(MANNERS, manners)[each.manner]
        total += np.abs(ekf.estimate(model, each.ekf_inputs(model)).mean / each.tracked - 1)[counted].sum()
    return total
