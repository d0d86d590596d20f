"""Recordings: in memory, or anything else that can be read a piece at a time."""

import base64
import copy
import html
import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from voxtract.arrays import Floats
from voxtract.checks import check_range
from voxtract.errors import InputError, UsageError

LOWEST_RATE, LOWEST_SPEECH_RATE, HIGHEST_RATE = 1000, 8000, 192000  # an EGG may be slower than speech
MOST_CHANNELS, LONGEST_SECONDS = 256, 48 * 3600
_CHUNK_VALUES, _NOTEBOOK_SECONDS = 1 << 18, 120


class Recording(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def rate(self) -> int: ...
    @property
    def channels(self) -> int: ...
    @property
    def length(self) -> int: ...
    @property
    def duration(self) -> float: ...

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
        check_shape(name, rate, len(given) * bool(given.size), given.shape[1] if given.ndim == 2 else 1)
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

    def cut(self, start: float | None = None, end: float | None = None, *, channel: int | None = None) -> Self:
        """The seconds from `start` to `end`, of one `channel` (from 1) or of all. The new sound's times start at 0."""
        check_range("start", start, 0, self.duration, " s")
        check_range("end", end, 0, self.duration + 0.5 / self.rate, " s")
        check_range("channel", channel, 1, self.channels, whole=True)
        samples = self.samples[round((start or 0) * self.rate) : None if end is None else round(end * self.rate)]
        if not len(samples):
            raise UsageError(f"there is no sample from {start or 0:g} to {self.duration if end is None else end:g} s")
        samples = (samples[:, channel - 1] if channel and samples.ndim == 2 else samples).copy()
        samples.flags.writeable = False
        return self._with(samples=samples)

    def renamed(self, name: str) -> Self:
        return self._with(name=name)

    def _with(self, **changes: object) -> Self:
        """As `dataclasses.replace`, which would copy and check the samples again."""
        new = copy.copy(self)
        vars(new).update(changes)
        return new

    def _repr_html_(self) -> str:
        """A notebook shows a player."""
        played = self.samples[: _NOTEBOOK_SECONDS * self.rate]
        cut = f", of which the first {_NOTEBOOK_SECONDS} s play here" * (len(played) < self.length)
        caption = html.escape(f"{self.name}: {self.duration:.2f} s at {self.rate} Hz{cut}")
        player = f'<audio controls src="{wav_url(played, self.rate)}"></audio>'
        return f"<figure>{player}<figcaption>{caption}</figcaption></figure>"

    def chunks(self, start: int, stop: int) -> Iterator[Floats]:
        size, columns = chunk_length(self.channels), self.samples.reshape(self.length, -1)[:stop]
        return (columns[first : first + size] for first in range(start, stop, size))


@dataclass(frozen=True)
class Excerpt:
    """`length` samples of a recording, from its sample `first`."""

    whole: Recording
    first: int
    length: int

    @classmethod
    def of(cls, whole: Recording, start: float, end: float) -> Self:
        """From `start` to `end` seconds, with at least one sample."""
        first = round(start * whole.rate)
        return cls(whole, first, max(round(end * whole.rate) - first, 1))

    @property
    def name(self) -> str:
        return self.whole.name

    @property
    def rate(self) -> int:
        return self.whole.rate

    @property
    def channels(self) -> int:
        return self.whole.channels

    @property
    def duration(self) -> float:
        return self.length / self.rate

    def chunks(self, start: int, stop: int) -> Iterator[Floats]:
        return self.whole.chunks(self.first + start, self.first + stop)


def wav_url(samples: Floats, rate: int) -> str:
    """A 16-bit WAV file as a data URL, scaled down if it would clip."""
    import soundfile

    content = io.BytesIO()
    soundfile.write(content, samples / max(float(np.abs(samples).max()), 1), rate, "PCM_16", format="WAV")
    return "data:audio/wav;base64," + base64.b64encode(content.getbuffer()).decode()


def chunk_length(channels: int) -> int:
    return max(_CHUNK_VALUES // channels, 1)


def check_shape(name: str, rate: float, length: int, channels: int) -> None:
    if not (LOWEST_RATE <= rate <= HIGHEST_RATE and rate == int(rate)):
        raise InputError(
            name, f"the sampling rate is {rate} Hz, not a whole number from {LOWEST_RATE} to {HIGHEST_RATE}"
        )
    if length == 0:
        raise InputError(name, "the recording is empty: it holds no samples")
    if channels > MOST_CHANNELS:
        raise InputError(name, f"it has {channels} channels, and the limit is {MOST_CHANNELS}")
    if length > LONGEST_SECONDS * rate:
        hours = f"{length / rate / 3600:.0f} hours, and the limit is {LONGEST_SECONDS // 3600}"
        raise InputError(name, f"it states a length of {hours}: split it, or mend its header")


def check_finite(name: str, samples: Floats, rate: float, start: int) -> None:
    finite = np.isfinite(samples)
    if not finite.all():
        first = start + np.unravel_index(finite.argmin(), finite.shape)[0]
        raise InputError(name, f"a sample is NaN or infinite, the first at {first / rate:.3f} s")
