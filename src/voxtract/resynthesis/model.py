"""An analysed recording: its parameters, their stored form, and their sound."""

import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from voxtract.arrays import Floats
from voxtract.dsp.clipping import limited
from voxtract.errors import InputError, UsageError
from voxtract.formats.audio_out import FLOATING
from voxtract.formats.output import claimed
from voxtract.formats.voice_models import read_voices, write_voices
from voxtract.sound import MOST_CHANNELS, check_finite
from voxtract.vocoder.checking import check_voice
from voxtract.vocoder.rendering import pieces_of, render
from voxtract.vocoder.voice import Scheme, Voice

if TYPE_CHECKING:
    import polars as pl

_DESCRIBED = ("length", "method", "preset", "name", "subtype")
_LIMITER_REACH = 0.003  # seconds
_SNRS = ("prediction_snr", "synthesis_snr")


@dataclass(frozen=True, eq=False, kw_only=True)
class VocoderModel:
    """Parameters only. `voxtract.Model` adds its table and pictures."""

    voices: tuple[Voice, ...]
    scheme: Scheme
    length: int  # in samples
    channels: tuple[int, ...]  # which of `voices` each channel is, from 0
    method: str
    preset: str | None
    prediction_snr: float  # dB, the mean over voiced frames; NaN if there are none
    synthesis_snr: float  # of the frames alone, before noise and gains
    name: str
    subtype: str  # the recording's sample format

    def __post_init__(self) -> None:
        if not (0 < len(self.channels) <= MOST_CHANNELS and set(self.channels) <= set(range(len(self.voices)))):
            raise UsageError("each channel must be one of the voices")
        for voice in self.voices:
            check_voice(voice, self.scheme, self.length)

    @property
    def rate(self) -> int:
        return self.scheme.rate

    @classmethod
    def load(cls, path: str | os.PathLike[str], name: str | None = None) -> Self:
        def make(voices: tuple[Voice, ...], scheme: Scheme, header: Mapping[str, Any]) -> Any:
            snrs: dict[str, Any] = {key: math.nan if header[key] is None else float(header[key]) for key in _SNRS}
            described: dict[str, Any] = {key: header[key] for key in _DESCRIBED} | {"name": name or str(header["name"])}
            return cls(voices=voices, scheme=scheme, channels=tuple(header["channels"]), **snrs, **described)

        return read_voices(Path(path), name or Path(path).name, make)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """To a .npz file."""
        snrs = {key: None if math.isnan(getattr(self, key)) else getattr(self, key) for key in _SNRS}
        about = {key: getattr(self, key) for key in (*_DESCRIBED, "channels")} | snrs
        with claimed([Path(path)], overwrite):
            write_voices(Path(path), self.voices, self.scheme, about)

    def summary(self) -> "pl.DataFrame":
        """The row that the command prints."""
        import polars as pl

        snrs = [pl.Series(key, np.round([getattr(self, key)], 2), nan_to_null=True) for key in _SNRS]
        return pl.DataFrame([pl.Series("file", [self.name]), pl.Series("method", [self.method]), *snrs])


@dataclass(frozen=True)
class Synthesis:
    """A model's sound, as a recording that is made while it is read."""

    model: VocoderModel

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def rate(self) -> int:
        return self.model.rate

    @property
    def channels(self) -> int:
        return len(self.model.channels)

    @property
    def length(self) -> int:
        return self.model.length

    @property
    def duration(self) -> float:
        return self.length / self.rate

    def chunks(self, start: int, stop: int) -> Iterator[Floats]:
        for span in pieces_of(start, stop, self.rate):
            with np.errstate(over="ignore", invalid="ignore"):
                voices = np.stack([self._rendered(voice, *span) for voice in self.model.voices], 1)
            try:
                check_finite(self.name, voices, self.rate, span[0])
            except InputError as error:
                raise InputError(self.name, f"the model's values are out of range: {error.cause}") from error
            yield voices[:, self.model.channels]

    def _rendered(self, voice: Voice, start: int, stop: int) -> Floats:
        """A copy's peaks differ from the original's, and a few high ones must not cost the whole its level."""
        reach = round(_LIMITER_REACH * self.rate)
        samples = render(voice, self.model.scheme, start - 2 * reach, stop + 2 * reach)
        return (samples if self.model.subtype in FLOATING else limited(samples, reach))[2 * reach : -2 * reach]
