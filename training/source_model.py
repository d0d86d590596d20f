"""The small network for pitch, voicing and creak. It learns from the truth and from the acoustic model's answers."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.layers import Trunk
from training.optimiser import reduced_precision
from voxtract.network.features import FEATURES
from voxtract.network.outputs import FORMANT_BINS, PITCH_SCALE, TARGET_BLUR

_WIDTH = 96
_HEADS = {"pitch": PITCH_SCALE.bins, "first_formant": FORMANT_BINS, "flags": 3}
_FLAG_WEIGHTS = (2.5, 0.4, 0.7)  # of voicing, speech and creak
_TAUGHT_SHARE = 0.5  # of each target that is the acoustic model's answer
_UNVOICED_WEIGHT = 0.03  # the marker looks a period ahead at the edges of the voice too, so it needs a guess there


class SourceModel(Trunk):
    inputs, outputs = (100, FEATURES), tuple(_HEADS)

    def __init__(self) -> None:
        super().__init__(entry=160, width=_WIDTH, context=_WIDTH, exits=1)
        self.heads = nn.Linear(_WIDTH, sum(_HEADS.values()))

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
        pitch, first_formant, flags = self.heads(self.trunk(features)).split(list(_HEADS.values()), -1)
        return pitch.softmax(-1), first_formant.softmax(-1), flags.sigmoid()

    def loss(self, batch: np.ndarray) -> Tensor:
        known = {name: torch.from_numpy(batch[name].copy()).float() for name in batch.dtype.names}
        with reduced_precision():
            logits = self.heads(self.trunk(known["features"]))
        pitch, first_formant, flags = logits.float().split(list(_HEADS.values()), -1)
        true_pitch = _bump(known["f0_bin"], PITCH_SCALE.bins) * known["flags"][..., :1]
        taught_pitch = known["taught_pitch"] * known["taught_flags"][..., :1]
        pitch_target = true_pitch.lerp(taught_pitch, _TAUGHT_SHARE) + _UNVOICED_WEIGHT * known["taught_pitch"]
        f1_target = _bump(known["f1_bin"], FORMANT_BINS) * known["f1_weight"][..., None]
        answers = known["flags"].lerp(known["taught_flags"], _TAUGHT_SHARE)
        flag_loss = functional.binary_cross_entropy_with_logits(flags, answers, reduction="none")
        return (
            flag_loss @ torch.tensor(_FLAG_WEIGHTS)
            - (pitch_target * pitch.log_softmax(-1)).sum(-1)
            - 0.15 * (f1_target * first_formant.log_softmax(-1)).sum(-1)
        ).mean()


def _bump(centre: Tensor, bins: int) -> Tensor:
    distance = (torch.arange(bins) - centre[..., None]) / TARGET_BLUR
    return (-0.5 * distance**2).clamp(min=-30).softmax(-1)
