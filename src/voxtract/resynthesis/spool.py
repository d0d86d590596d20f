"""A sound that is being made, and its way into memory or a file without clipping."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from voxtract.arrays import Floats
from voxtract.dsp.clipping import HEADROOM
from voxtract.errors import OutputError
from voxtract.formats.audio_out import FLOATING, sample_format, write_audio
from voxtract.formats.output import claimed, remove
from voxtract.formats.overwriting import stale_labels
from voxtract.formats.praat_objects import write_textgrid
from voxtract.phones.tiers import Labels
from voxtract.sound import Sound, chunk_length

_IN_MEMORY = 1 << 25  # bytes of each channel; the rest waits on disk

Share = Callable[[int, int], Floats | float]  # how new each of these samples is, from 0 to 1


class Rendered(NamedTuple):
    """A finished sound. These are the arguments of `voxtract.Audio`."""

    samples: Floats
    rate: int
    name: str
    subtype: str
    labels: Labels | None
    notes: tuple[str, ...]

    @property
    def sound(self) -> Sound:
        return Sound(self.samples, self.rate, self.name)


class Spool:
    """Holds a sound while it is made, since the gain that keeps it from clipping is known only at its end.

    Only what is new is scaled down, so that the rest stays the original.
    """

    def __init__(
        self, name: str, rate: int, columns: Sequence[int], subtype: str, labels: Labels | None = None
    ) -> None:
        """`columns` says which of the signals that are added each channel is."""
        self.name, self.rate, self.subtype, self.labels, self.length = name, rate, subtype, labels, 0
        self.shares: dict[int, Share] = {}
        self.notes: tuple[str, ...] = ()  # for the user
        self._columns, self._dtype = list(columns), np.dtype("f8" if subtype in ("PCM_32", "DOUBLE") else "f4")
        self._files = {column: tempfile.SpooledTemporaryFile(_IN_MEMORY) for column in columns}  # noqa: SIM115
        self._new_gain, self._old_peak = 1.0, 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for file in self._files.values():
            with _reporting():
                file.close()

    def add(self, column: int, samples: Floats, share: Floats | float) -> None:
        if max(samples.max(initial=0), -samples.min(initial=0)) > 1:
            size, share = np.abs(samples), share + np.zeros(len(samples))
            mendable = (size > 1) & (share > 0.5)
            self._new_gain = float((1 - (1 - HEADROOM / size[mendable]) / share[mendable]).min(initial=self._new_gain))
            self._old_peak = float(size[~mendable].max(initial=self._old_peak))
        with _reporting():
            self._files[column].write(np.ascontiguousarray(samples, self._dtype).data)
        self.length = max(self.length, self._files[column].tell() // self._dtype.itemsize)

    def write(self, path: Path, overwrite: bool = False) -> tuple[tuple[str, ...], tuple[Path, ...]]:
        """Gives notes for the user, and the files written."""
        gains, notes = self._gains(sample_format(self.subtype, path))
        paths = (path,) if self.labels is None else (path, path.with_suffix(".TextGrid"))
        with claimed(paths, overwrite):
            stale = stale_labels(path, self.length / self.rate) if self.labels is None else None
            write_audio(path, self._pieces(*gains), self.rate, (self.length, len(self._columns)), self.subtype)
            if self.labels is not None:
                write_textgrid(self.labels, paths[-1])
            elif stale:
                remove(stale)
        return self.notes + notes, paths

    def rendered(self, unclipped: bool = True) -> Rendered:
        gains, notes = self._gains(self.subtype) if unclipped else ((1.0, 1.0), ())
        samples = np.concatenate(list(self._pieces(*gains)))
        return Rendered(
            samples[:, 0] if samples.shape[1] == 1 else samples,
            self.rate,
            self.name,
            self.subtype,
            self.labels,
            self.notes + notes,
        )

    def _gains(self, subtype: str) -> tuple[tuple[float, float], tuple[str, ...]]:
        """Of what is new, and of the whole. A floating-point sound that was far over 1 is on a scale of its own."""
        own_scale = subtype in FLOATING and self._new_gain < 0.25
        new = 1.0 if own_scale else max(self._new_gain, 0.0)
        whole = HEADROOM / self._old_peak if self._old_peak > 1 and subtype not in FLOATING else 1.0
        if new * whole == 1:
            return (new, whole), ()
        what = "it was" if whole < 1 else "what was changed is"
        decibels = -20 * np.log10(max(new * whole, 1e-30))
        return (new, whole), (f"{self.name}: {what} scaled down by {decibels:.2f} dB, so that it does not clip.",)

    def _pieces(self, new_gain: float, whole_gain: float) -> Iterator[Floats]:
        size = chunk_length(len(self._columns))
        for file in self._files.values():
            file.seek(0)
        for start in range(0, self.length, size):
            signals = {
                n: np.frombuffer(file.read(size * self._dtype.itemsize), self._dtype) for n, file in self._files.items()
            }
            if new_gain * whole_gain < 1:
                for n, samples in signals.items():
                    share = self.shares[n](start, start + len(samples)) if n in self.shares else 1.0
                    signals[n] = samples * (whole_gain * (1 - share * (1 - new_gain)))
            yield np.stack([signals[column] for column in self._columns], 1)


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"{tempfile.gettempdir()}: cannot hold the sound while it is made: {error.strerror}"
        ) from error
