"""The layers that the networks are built of."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from voxtract.network.features import FEATURES, STRIDE


class Block(nn.Module):
    """A residual layer, half of whose channels come from other frames.

    Shifting channels trains over twice as fast on a CPU as a depthwise convolution.
    With no `offsets`, those channels are averaged over 27 frames, which tells the speaker and the noise.
    """

    def __init__(self, width: int, offsets: tuple[int, ...]) -> None:
        super().__init__()
        self.offsets, self.width = offsets, width
        self.norm, self.inner, self.outer = nn.LayerNorm(width), nn.Linear(width, width), nn.Linear(width, width)
        nn.init.zeros_(self.outer.weight)

    def forward(self, state: Tensor) -> Tensor:
        shifts, half = [sign * offset for offset in self.offsets for sign in (1, -1)], self.width // 2
        own, *parts = self.norm(state).split([half, *([half // len(shifts)] * len(shifts) if shifts else [half])], -1)
        if shifts:
            context = [_delayed(part, shift) for part, shift in zip(parts, shifts, strict=True)]
        else:
            (shared,) = parts
            for offset in (1, 3, 9):
                shared = (shared + _delayed(shared, offset) + _delayed(shared, -offset)) * 0.4
            context = [shared]
        return state + self.outer(self.inner(torch.cat([own, *context], -1)).relu())


class Trunk(nn.Module):
    """The speaker and the numbering of the peaks change slowly, so the middle layers run once in STRIDE frames."""

    def __init__(self, entry: int, width: int, context: int, exits: int) -> None:
        """The widths of the first layer, of each frame's state and of the middle layers; and how many blocks follow."""
        super().__init__()
        self.entry = nn.Sequential(nn.Linear(FEATURES, entry), nn.ReLU(), nn.Linear(entry, width), Block(width, (1,)))
        self.context = nn.Sequential(
            nn.Linear(width, context),
            *(Block(context, offsets) for offsets in ((1,), (2, 4), (), (1, 2))),
            nn.Linear(context, width),
        )
        self.exit = nn.Sequential(*(Block(width, each) for each in ((2, 4), (1, 2))[-exits:]), nn.LayerNorm(width))

    def trunk(self, features: Tensor) -> Tensor:
        state = self.entry(features)
        grouped = state.reshape(*state.shape[:-2], -1, STRIDE, state.shape[-1])
        return self.exit((grouped + self.context(grouped.mean(-2)).unsqueeze(-2)).flatten(-3, -2))


def _delayed(values: Tensor, frames: int) -> Tensor:
    """Shift (..., time, channels) later, or earlier if `frames` is negative, filling with zeros."""
    if frames > 0:
        return functional.pad(values, (0, 0, frames, 0))[..., :-frames, :]
    return functional.pad(values, (0, 0, 0, -frames))[..., -frames:, :]
