"""A long recording as overlapping blocks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voxtract.arrays import Bools, Floats
from voxtract.sound import Recording

# Whole seconds, so that blocks share one grid at every sampling rate.
BLOCK_SECONDS = 35
MARGIN_SECONDS = 2  # further than any analysis looks
_MOST_VALUES = 1 << 24  # held at once; more channels than fit are read in another pass
_SLACK = 1e-7  # of a step: a time that rounding puts just past a limit is on it

# glibc keeps freed memory for reuse up to twice the largest piece that it has freed so far, to a limit of 32 MB.
# Without this, every block's arrays would come as fresh pages from the system, at a fifth of the time of `pitch`.
np.empty(31 << 20, np.uint8)


@dataclass(frozen=True)
class Block:
    """One channel from `origin` seconds on. Results are taken from `start` to `end`; the rest is margin."""

    samples: Floats
    rate: int
    channel: int
    origin: int
    start: float
    end: float
    last: bool  # whether `end` itself is included
    egg: "Block | None" = None
    first: bool = True

    def owns(self, times: Floats) -> Bools:
        """For seconds of the recording. Each has one owner, as the first and last block take any that lie outside."""
        return (self.first | (times >= self.start)) & (self.last | (times < self.end))

    def grid(self, step: float) -> Floats:
        """The multiples of `step` from `start` to `end`."""
        stop = math.floor(self.end / step + _SLACK) + 1 if self.last else math.ceil(self.end / step - _SLACK)
        return np.arange(math.ceil(self.start / step - _SLACK), stop) * step


def blocks(
    recording: Recording, channels: Sequence[int], start: float, end: float, whole: bool = False
) -> Iterator[Block]:
    """Cover `start` to `end` seconds of each channel (from 1), reading the recording from front to back."""
    inner = range((int(start) // BLOCK_SECONDS + 1) * BLOCK_SECONDS, math.ceil(end), BLOCK_SECONDS)
    edges = [start, *(() if whole else inner), end]
    longest = min((BLOCK_SECONDS + 2 * MARGIN_SECONDS) * recording.rate, recording.length)
    together = max(_MOST_VALUES // longest, 1)
    for first in range(0, len(channels), together):
        yield from _one_pass(recording, channels[first : first + together], edges)


def blocks_with_egg(
    speech: Recording, channel: int, egg: Recording, egg_channel: int, start: float, end: float, whole: bool = False
) -> Iterator[Block]:
    """The EGG may have any rate, and may end early."""
    both = blocks(speech, [channel], start, end, whole), blocks(egg, [egg_channel], start, end, whole)
    for block, beside in zip(*both, strict=True):
        yield replace(block, egg=beside)


def _one_pass(recording: Recording, channels: Sequence[int], edges: list[float]) -> Iterator[Block]:
    rate, columns = recording.rate, [channel - 1 for channel in channels]
    origins = [max(int(edge) - MARGIN_SECONDS, 0) for edge in edges[:-1]]
    stops = [min((math.ceil(edge) + MARGIN_SECONDS) * rate, recording.length) for edge in edges[1:]]
    chunks = recording.chunks(min(origins[0] * rate, stops[-1]), stops[-1])
    held, held_from = np.empty((len(columns), 0), np.float32), origins[0] * rate
    for number, (origin, stop) in enumerate(zip(origins, stops, strict=True)):
        pieces, held_from = [held[:, origin * rate - held_from :]], origin * rate
        while held_from + sum(piece.shape[1] for piece in pieces) < stop:
            chunk = next(chunks).T
            pieces.append(chunk if len(columns) == len(chunk) else chunk[columns])
        held = np.concatenate(pieces, 1)
        for channel, samples in zip(channels, held[:, : max(stop - held_from, 0)], strict=True):
            start, end = edges[number : number + 2]
            yield Block(samples, rate, channel, origin, start, end, last=number == len(stops) - 1, first=number == 0)
