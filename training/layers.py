"""The layer that all the networks are built of."""

import torch
from torch import Tensor, nn
from torch.nn import functional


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


def _delayed(values: Tensor, frames: int) -> Tensor:
    """Shift (..., time, channels) later, or earlier if `frames` is negative, filling with zeros."""
    if frames > 0:
        return functional.pad(values, (0, 0, frames, 0))[..., :-frames, :]
    return functional.pad(values, (0, 0, 0, -frames))[..., -frames:, :]
