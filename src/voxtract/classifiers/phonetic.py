"""The thesis's network as a classifier of manner and voicing, for a user's own labelled speech."""

from collections.abc import Sequence

import numpy as np

from voxtract.arrays import Floats
from voxtract.classifiers.recurrent import Recurrent, class_targets
from voxtract.dsp.cepstra import mel_cepstra
from voxtract.dsp.frames import frames, sliding_max
from voxtract.network.features import HOP, LEVEL_REACH, RATE
from voxtract.network.manners import Classes
from voxtract.phones.ipa import MANNERS, Phone

FEATURES, OUTPUTS = 28, len(MANNERS) + 1
_AHEAD = 3  # frames. The network remembers only the past, so it is shown what is coming.


def phonetic_features(samples: Floats) -> Floats:
    """13 MFCCs and the level against the loudest nearby, now and a little later. `samples` are at RATE."""
    power = np.square(frames(samples, 2 * HOP, HOP)).sum(1) + 1e-30
    now = np.column_stack([mel_cepstra(samples, RATE, HOP), np.log(power / sliding_max(power, LEVEL_REACH) + 1e-7)])
    return np.hstack([now, now[np.minimum(np.arange(len(now)) + _AHEAD, len(now) - 1)] - now])


def phonetic_targets(phones: Sequence[Phone | None], kind: str) -> Floats:
    """For the phone of each frame. One that is not known teaches nothing."""
    rows = {
        each: [*(each.manner == name for name in MANNERS), each.voiced] if each else [np.nan] * OUTPUTS
        for each in set(phones)
    }
    return class_targets([rows[each] for each in phones], kind)


def classes_of(net: Recurrent, samples: Floats) -> Classes:
    """With fixed targets, least squares makes each output twice a probability, less 1."""
    odds = np.clip((net.run(phonetic_features(samples))[0] + 1) / 2, 1e-6, None)
    return Classes(odds[:, :-1] / odds[:, :-1].sum(1, keepdims=True), odds[:, -1].clip(0, 1))
