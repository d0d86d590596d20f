"""The second network, which sets the tracker's variances. It is trained through the smoother."""

import numpy as np
import torch
from torch import Tensor, nn

from training.layers import Block
from voxtract.dsp.kalman import Dynamics, Observations
from voxtract.tracking import variance_model

WIDTH = 48


class VarianceModel(nn.Module):
    """Each frame has four rows, one for each formant, so a shift of four rows stays with one formant."""

    inputs, outputs = (100, variance_model.CUES), ("adjustments",)

    def __init__(self) -> None:
        super().__init__()
        self.entry = nn.Sequential(nn.Linear(variance_model.CUES, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        self.blocks = nn.Sequential(Block(WIDTH, (4,)), Block(WIDTH, (8, 16)))
        self.heads = nn.Linear(WIDTH, 2 * variance_model.ADJUSTMENTS)
        nn.init.zeros_(self.heads.weight)

    def forward(self, cues: Tensor) -> Tensor:
        return 5 * torch.tanh(self.heads(self.blocks(self.entry(cues))) / 5)

    def loss(self, cases: np.ndarray) -> Tensor:
        """The Laplace likelihood of the truth under the smoothed tracks, for (batch, frames) cases."""
        known = {name: torch.from_numpy(cases[name].astype(np.float32)).transpose(0, 1) for name in cases.dtype.names}
        frames, batch = known["weight"].shape[:2]
        adjustments = self(known["cues"].transpose(0, 1).reshape(batch, frames * 4, -1))
        by_track = adjustments.reshape(batch, frames, 4, 2, -1).permute(1, 0, 3, 2, 4).reshape(frames, batch, 8, -1)
        sources = known["value"], known["sd"], known["doubt"]
        mean, variance = smooth(*variance_model.state_space(*sources, by_track, torch))
        variance = variance + known["doubt"] ** 2
        error = (mean - known["truth"]).abs()
        surprise = error * (2 / variance).sqrt() + variance.log() / 2 - known["sd"].log()
        return ((surprise * known["weight"]) @ torch.tensor((1, 1, 1, 0.6, 0.2, 0.2, 0.2, 0.1))).mean()


def smooth(dynamics: Dynamics, observations: Observations) -> tuple[Tensor, Tensor]:
    """`kalman.smooth` in a form that gradients pass through."""
    precision = observations.value.isfinite() / observations.variance
    noises = 1 / precision.sum(-1)
    values = (observations.value.nan_to_num() * precision).sum(-1) * noises
    phi, steps = float(dynamics.persistence), []
    mean, variance = dynamics.target[0], dynamics.variance[0] / (1 - phi**2)
    for target, step_variance, value, noise in zip(dynamics.target, dynamics.variance, values, noises, strict=True):
        expected, spread = phi * mean + (1 - phi) * target, phi**2 * variance + step_variance
        gain = spread / (spread + noise)
        mean, variance = torch.lerp(expected, value, gain), gain * noise
        steps.append((expected, spread, mean, variance))
    smoothed = [(mean, variance)]
    for (_, _, own_mean, own_variance), (expected, spread, _, _) in zip(steps[-2::-1], steps[:0:-1], strict=True):
        gain = phi * own_variance / spread
        mean, variance = own_mean + gain * (mean - expected), own_variance + gain**2 * (variance - spread)
        smoothed.append((mean, variance.clamp(min=1e-6)))
    means, variances = zip(*reversed(smoothed), strict=True)
    return torch.stack(means), torch.stack(variances)
