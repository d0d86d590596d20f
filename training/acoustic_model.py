"""The main network: one trunk over the frames of a recording, and a linear head for each thing that it tells."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.examples import UNLABELLED
from training.layers import Trunk
from training.optimiser import reduced_precision
from voxtract.network.acoustic_model import TRUNK
from voxtract.network.features import FEATURES
from voxtract.network.manners import PHONES
from voxtract.network.outputs import FORMANT_BINS, FORMANT_SCALES, PITCH_SCALE, TARGET_BLUR

_FLAGS = {"voicing": (1.5,), "speech": (0.7,), "creak": (0.7,), "observed": (0.25,) * 4}  # and how much each matters
_HEADS = {"pitch": PITCH_SCALE.bins, "flags": 7}
_TYPICAL_LOG_BANDWIDTH = 4.8


class ResonanceHeads(nn.Module):
    """They are exported by themselves, since pitch, manners and aligning have no use for them."""

    inputs, outputs = (100, TRUNK), ("formants", "bandwidths")

    def __init__(self) -> None:
        super().__init__()
        self.formants, self.bandwidths = nn.Linear(TRUNK, 4 * FORMANT_BINS), nn.Linear(TRUNK, 8)

    def raw(self, trunk: Tensor) -> tuple[Tensor, Tensor]:
        return self.formants(trunk).reshape(*trunk.shape[:-1], 4, FORMANT_BINS), self.bandwidths(trunk)

    def forward(self, trunk: Tensor) -> tuple[Tensor, Tensor]:
        """Probabilities over the scales; and B1..B4 in Hz, then their relative sd."""
        formants, bandwidths = self.raw(trunk)
        offset = torch.tensor([_TYPICAL_LOG_BANDWIDTH] * 4 + [np.log(np.sqrt(2))] * 4, dtype=torch.float32)
        return formants.softmax(-1), (bandwidths + offset).exp()


class AcousticModel(Trunk):
    inputs, outputs = (100, FEATURES), (*_HEADS, "trunk")

    def __init__(self) -> None:
        super().__init__(entry=256, width=TRUNK, context=256, exits=2)
        self.heads = nn.Linear(TRUNK, sum(_HEADS.values()))
        self.resonance_heads = ResonanceHeads()
        self.phone_heads = nn.Linear(TRUNK, len(PHONES))  # not shipped: it makes the trunk keep what tells phones apart

    def raw(self, features: Tensor) -> tuple[Tensor, ...]:
        trunk = self.trunk(features)
        return *self.heads(trunk).split(list(_HEADS.values()), -1), trunk

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
        """Probabilities over the scale of pitch, and of each flag; and the trunk."""
        pitch, flags, trunk = self.raw(features)
        return pitch.softmax(-1), flags.sigmoid(), trunk

    def loss(self, batch: np.ndarray) -> Tensor:
        truth = batch["truth"]
        known = {name: torch.from_numpy(truth[name].copy()) for name in truth.dtype.names}
        labelled = known["phone"] != UNLABELLED
        with reduced_precision():
            pitch, flags, trunk = self.raw(torch.from_numpy(batch["features"].copy()).float())
            formants, bandwidths = self.resonance_heads.raw(trunk)
            phones = self.phone_heads(trunk[labelled]).float()
        bandwidths, flags = bandwidths.float(), flags.float()
        centre, upper = (
            np.stack([scale.position(hertz[..., n]) for n, scale in enumerate(FORMANT_SCALES)], -1)
            for hertz in (truth["frequency"], truth["frequency"] + truth["doubt"])
        )
        formant_loss = _cross_entropy(formants, centre, np.hypot(TARGET_BLUR, upper - centre)) * known["weight"]
        pitch_loss = _cross_entropy(pitch, PITCH_SCALE.position(truth["f0"]), np.array(TARGET_BLUR)) * known["voicing"]
        error = (bandwidths[..., :4] + _TYPICAL_LOG_BANDWIDTH - known["bandwidth"].log()).abs()
        bandwidth_loss = ((error * (-bandwidths[..., 4:]).exp() + bandwidths[..., 4:]) * known["weight"]).mean(-1)
        answers = torch.cat([known[name].reshape(*labelled.shape, -1) for name in _FLAGS], -1)
        flag_loss = functional.binary_cross_entropy_with_logits(flags, answers, reduction="none")
        flag_loss = flag_loss @ torch.tensor(sum(_FLAGS.values(), ()))
        phone_loss = functional.cross_entropy(phones, known["phone"][labelled].long(), reduction="sum")
        each_frame = (
            formant_loss @ torch.tensor((1.1, 1.1, 1, 0.5)) + 0.6 * pitch_loss + 0.4 * bandwidth_loss + flag_loss
        )
        return each_frame.mean() + 0.7 * phone_loss / labelled.numel()


def _cross_entropy(logits: Tensor, centre: np.ndarray, blur: np.ndarray) -> Tensor:
    """Against a bump of sd `blur` at bin `centre`. It is taken at nine points, to be quick."""
    last = logits.shape[-1] - 1
    centre, blur = (torch.as_tensor(each, dtype=torch.float32)[..., None] for each in (centre.clip(0, last), blur))
    bins = (centre + torch.arange(-4, 5) * (0.6 * blur).clamp(min=1)).round_()
    bump = (bins - centre).div_(blur).square_().mul_(-0.5).exp_() * ((bins >= 0) & (bins <= last))
    chosen = logits.log_softmax(-1).gather(-1, bins.clamp_(0, last).long()).float()
    return -(chosen * bump).sum(-1) / bump.sum(-1)
