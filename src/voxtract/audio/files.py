"""Audio files. libsndfile reads PCM and FLAC, and PyAV decodes the rest."""

import os
import shlex
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import soundfile

from voxtract.arrays import Floats
from voxtract.audio import containers, riff
from voxtract.audio.decoded import Decoded, Track, cached
from voxtract.audio.faults import damaged, truncated
from voxtract.audio.spliced import Part, Spliced, size_of
from voxtract.errors import InputError, RefusalError
from voxtract.sound import Recording, Sound, check_finite, check_shape, chunk_length

AUDIO_SUFFIXES = {".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".ogg", ".oga"}
AUDIO_SUFFIXES |= {".opus", ".mp3", ".sph", ".nist", ".au", ".caf"}
_VIDEO = {".mp4", ".m4v", ".mov", ".3gp", ".webm", ".mkv", ".avi"}
# Read too, but people convert these for other programs. In a folder, a copy of the same name stands in for one.
OFTEN_CONVERTED_SUFFIXES = _VIDEO | {".m4a", ".aac", ".wma", ".amr", ".3ga", ".weba", ".mka"}
OFTEN_CONVERTED_SUFFIXES |= {".shn", ".wv", ".wv1", ".wv2", ".ape"}

_MP4 = {".m4a", ".mp4", ".m4v", ".mov", ".3gp", ".3ga"}
_LEFT_TO_PYAV = ("MPEG", "VORBIS", "OPUS")  # of which libsndfile reads only a part, in some files
_UNSTATED = 2**62  # libsndfile's length is over this where a stream does not state it


@dataclass(frozen=True)
class AudioFile:
    """A recording that stays on disk."""

    path: Path
    name: str
    rate: int
    channels: int
    length: int
    subtype: str  # the sample format, as libsndfile names it; or else the codec
    dtype: str = "float32"  # of the chunks
    is_seekable: bool = True  # if not, it is read from a decoded copy

    @property
    def duration(self) -> float:
        return self.length / self.rate

    def chunks(self, start: int, stop: int) -> Iterator[Floats]:
        if (held := vars(self).get("held")) is not None:
            yield held[start:stop]
            return
        with _named_faults(self.name):
            position = start
            for chunk in self._read(start, stop) if self.is_seekable else self._read_decoded(start, stop):
                check_finite(self.name, chunk, self.rate, position)
                position += len(chunk)
                yield chunk
            if position < stop:
                raise truncated()

    @contextmanager
    def in_memory(self) -> Iterator[None]:
        """For a short file that is about to be read more than once.

        The samples are no field, since results keep their recordings, and a copy in another `dtype` must read its own.
        """
        vars(self)["held"] = np.concatenate(list(self.chunks(0, self.length)))
        try:
            yield
        finally:
            del vars(self)["held"]

    def _read(self, start: int, stop: int) -> Iterator[Floats]:
        with _sound_file(self.path) as sound:
            if start:
                sound.seek(start)
            yield from _read_on(sound, stop - start, self.dtype)

    def _read_decoded(self, start: int, stop: int) -> Iterator[Floats]:
        decoded, size = _decoded(self.path), chunk_length(self.channels)
        if (decoded.rate, decoded.channels, decoded.length) != (self.rate, self.channels, self.length):
            raise RefusalError("the file has changed since it was opened")
        stop = min(stop, self.length)
        for first in range(start, stop, size):
            yield decoded.read(first, min(first + size, stop)).astype(self.dtype, copy=False)


def open_audio(path: Path, name: str) -> AudioFile:
    with _named_faults(name):
        _check_is_file(path)
        with path.open("rb") as file:
            header = _header(path)
            is_plain = header and len(_parts(file, path, header)) == 1
        if header and header.is_seekable and is_plain:
            audio = AudioFile(path, name, header.rate, header.channels, header.length, header.subtype)
        else:
            sound = _decoded(path)
            audio = AudioFile(path, name, sound.rate, sound.channels, sound.length, sound.subtype, is_seekable=False)
    check_shape(name, audio.rate, audio.length, audio.channels)
    return audio


def load(recording: Recording) -> Sound:
    samples = np.concatenate(list(recording.chunks(0, recording.length)))
    return Sound(samples[:, 0] if recording.channels == 1 else samples, recording.rate, recording.name)


def is_silent_video(path: Path) -> bool:
    """A video with no sound track is not a recording. One that cannot be opened may be, so it is not called silent."""
    if path.suffix.lower() not in _VIDEO or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    from voxtract.audio import compressed

    with path.open("rb") as file:
        return compressed.lacks_sound(Spliced(file, [range(size_of(file))]))


@contextmanager
def _named_faults(name: str) -> Iterator[None]:
    try:
        yield
    except RefusalError as error:
        raise InputError(name, str(error)) from error
    except OSError as error:
        raise InputError(name, f"cannot be read: {error.strerror}") from error
    except soundfile.LibsndfileError as error:
        raise InputError(name, str(damaged(error.error_string.removeprefix("Error : ").rstrip(". ")))) from error


def _check_is_file(path: Path) -> None:
    status = path.stat()
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        raise RefusalError("it is a pipe or a device: save the audio to a file first")
    if stat.S_ISREG(status.st_mode) and status.st_size == 0:
        raise RefusalError("the file is empty")
    if path.suffix.lower() == ".raw":
        raise RefusalError("raw samples have no header to give their rate: convert them to WAV")


class _Header(NamedTuple):
    container: str
    subtype: str
    rate: int
    channels: int
    length: int
    is_seekable: bool


def _header(source: Path | Spliced) -> _Header | None:
    """None for a file that is not libsndfile's to read."""
    if isinstance(source, Path) and source.suffix.lower() == ".mp3":  # its MP3 decoder prints warnings as it opens
        return None
    try:
        with _sound_file(source) as sound:
            if sound.subtype.startswith(_LEFT_TO_PYAV):
                return None
            is_seekable = sound.seekable() and sound.frames < _UNSTATED
            return _Header(sound.format, sound.subtype, sound.samplerate, sound.channels, sound.frames, is_seekable)
    except soundfile.LibsndfileError:
        return None


def _sound_file(source: Path | Spliced) -> soundfile.SoundFile:
    return soundfile.SoundFile(os.fsencode(source) if isinstance(source, Path) and os.name == "posix" else source)


def _parts(file: BinaryIO, path: Path, header: _Header | None) -> list[Part]:
    """The files that were joined into this one, each checked against the length that it states."""
    if forms := list(riff.forms(file, has_samples=bool(header and header.length))):
        if forms[-1].runs_on:
            raise _runs_on(path, header)
        return [[range(size_of(file))]] if header and len(forms) == 1 else [form.tidied for form in forms]
    if header:
        if header.container == "NIST" and containers.sphere_sample_count(file) > header.length:
            raise truncated()
        return containers.parts(file, header.container)
    from voxtract.audio import compressed

    if container := compressed.container_name(Spliced(file, [range(size_of(file))])):
        return containers.parts(file, container)
    if path.suffix.lower() in _MP4:
        raise damaged("it has no index of its sound, as when a recording or a copy is interrupted")
    raise RefusalError("not an audio file, or one so truncated or damaged that it cannot be opened")


def _decoded(path: Path) -> Decoded:
    def decode() -> Decoded:
        with path.open("rb") as file:
            return Decoded(_tracks(Spliced(file, part), path) for part in _parts(file, path, _header(path)))

    status = path.stat()
    return cached((path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns), decode)


def _tracks(part: Spliced, path: Path) -> list[Track]:
    if path.suffix.lower() != ".mp3" and (header := _header(part)):
        return [Track(header.rate, header.channels, header.subtype, _read_through(part, header.length))]
    from voxtract.audio import compressed

    return compressed.tracks(part)


class _FrontToBack(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after every read unless told that it cannot, and that fails in a FLAC of unstated length."""

    def seekable(self) -> bool:
        return False


def _read_through(part: Spliced, length: int) -> Iterator[Floats]:
    part.seek(0)
    count = 0
    with _FrontToBack(part) as sound:
        for chunk in _read_on(sound, length, "float32"):
            count += len(chunk)
            yield chunk
    if count < length < _UNSTATED:
        raise truncated()


def _read_on(sound: soundfile.SoundFile, count: int, dtype: str) -> Iterator[Floats]:
    """So many samples, or as many as there are."""
    while count > 0 and len(chunk := sound.read(min(chunk_length(sound.channels), count), dtype, always_2d=True)):
        count -= len(chunk)
        yield chunk


def _runs_on(path: Path, header: _Header | None) -> RefusalError:
    stated = f"{header.length / header.rate:.2f} s" if header else "a length"
    cause = f"its header states {stated}, but more follows, as when a recorder loses power"
    if header and header.container == "AIFF":
        return RefusalError(cause)
    result = path.with_suffix(".wav").name  # where the suffix changes, the name that its labels share is kept
    if path.suffix.lower() == ".wav" or os.path.exists(path.with_name(result)):
        result = f"{path.stem}-converted.wav"
    words = ["ffmpeg", "-ignore_length", "1", "-i", f"./{path.name}", f"./{result}"]
    command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    return RefusalError(f"{cause}; recover it, in its folder, with: {command}")
