"""Recordings: in memory, or anything else that can be read a piece at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from voxtract.arrays import Floats
from voxtract.errors import InputError

LOWEST_RATE, LOWEST_SPEECH_RATE, HIGHEST_RATE = 1000, 8000, 192000  # an EGG may be slower than speech
_CHUNK_VALUES = 1 << 18


class Recording(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def rate(self) -> int: ...
    @property
    def channels(self) -> int: ...
    @property
    def length(self) -> int: ...

    def chunks(self, start: int, stop: int) -> Iterator[Floats]:
        """Consecutive finite (samples, channels) arrays that cover samples `start` to `stop`."""


@dataclass(frozen=True, init=False, eq=False)
class Sound:
    """Audio in memory.

    `samples` is (samples,) or (samples, channels), of any real type and scale. It is copied as float32, with
    integers of up to 32 bits scaled so that their full range is -1 to 1, as in a file.
    """

    samples: Floats
    rate: int
    name: str

    def __init__(self, samples: ArrayLike, rate: float, name: str = "sound") -> None:
        given = np.asarray(samples)
        if given.dtype.kind not in "fiu" or given.ndim not in (1, 2):
            raise InputError(name, f"samples must be real numbers on one or two axes, not {given.dtype} {given.shape}")
        if given.ndim == 2 and given.shape[1] > max(len(given), 8) and len(given):
            raise InputError(name, f"samples must be (samples, channels), not {given.shape}: transpose them")
        check_shape(name, rate, given.size)
        with np.errstate(over="ignore"):
            values = given.astype(np.float32, order="C")
        if given.dtype.kind in "iu" and given.itemsize <= 4:
            values = values / 2.0 ** (8 * given.itemsize - 1) - (given.dtype.kind == "u")
        check_finite(name, values, rate, 0)
        values.flags.writeable = False
        for field, value in (("samples", values), ("rate", int(rate)), ("name", name)):
            object.__setattr__(self, field, value)

    @property
    def channels(self) -> int:
        return self.samples.size // self.length

    @property
    def length(self) -> int:
        return len(self.samples)

    @property
    def duration(self) -> float:
        return self.length / self.rate

    def chunks(self, start: int, stop: int) -> Iterator[Floats]:
        size, columns = chunk_length(self.channels), self.samples.reshape(self.length, -1)[:stop]
        return (columns[first : first + size] for first in range(start, stop, size))


def chunk_length(channels: int) -> int:
    return max(_CHUNK_VALUES // channels, 1)


def check_shape(name: str, rate: float, length: int) -> None:
    if not (LOWEST_RATE <= rate <= HIGHEST_RATE and rate == int(rate)):
        raise InputError(
            name, f"the sampling rate is {rate} Hz, not a whole number from {LOWEST_RATE} to {HIGHEST_RATE}"
        )
    if length == 0:
        raise InputError(name, "the recording is empty: it holds no samples")


def check_finite(name: str, samples: Floats, rate: float, start: int) -> None:
    finite = np.isfinite(samples)
    if not finite.all():
        first = start + np.unravel_index(finite.argmin(), finite.shape)[0]
        raise InputError(name, f"a sample is NaN or infinite, the first at {first / rate:.3f} s")
