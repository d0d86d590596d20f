"""Audio files, through libsndfile."""

import os
import re
import shlex
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from voxtract.arrays import Floats
from voxtract.errors import InputError
from voxtract.sound import Recording, Sound, check_finite, check_shape, chunk_length

READABLE = {".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".ogg", ".oga", ".opus"}
READABLE |= {".mp3", ".sph", ".nist", ".au", ".caf"}
UNDECODED = {".m4a", ".aac", ".wma", ".amr"}  # found in folders too, so that they are named rather than passed over

_HEAD_BYTES, _LONGEST_JUNK = 1 << 16, 4096
_UNKNOWN_SIZE = range(0x7FFF0000, 0x80010000), range(0xFFFF0000, 0x100000000)  # what programs write when they stream


@dataclass(frozen=True)
class AudioFile:
    """A recording that stays on disk."""

    path: Path
    name: str
    rate: int
    channels: int
    length: int
    subtype: str  # the sample format, as libsndfile names it
    dtype: str = "float32"  # of the chunks

    def chunks(self, start: int, stop: int) -> Iterator[Floats]:
        with _opened(self.path, self.name) as file:
            position = start if file.seekable() else 0
            if position:
                file.seek(position)
            while position < stop:
                chunk = _read(file, min(chunk_length(self.channels), stop - position), self.dtype)
                if len(chunk) == 0:
                    raise _truncated(self.name)
                check_finite(self.name, chunk, self.rate, position)
                if position + len(chunk) > start:
                    yield chunk[max(start - position, 0) :]
                position += len(chunk)


def open_audio(path: Path, name: str) -> AudioFile:
    with _opened(path, name) as file:
        length = file.frames
        if file.format == "MP3":  # its length is a guess unless a tag states it
            length = sum(iter(lambda: len(_read(file, chunk_length(file.channels))), 0))
        if _is_cut_short(file, _head(path), length):
            raise _truncated(name)
        if _runs_past_its_header(file, path):
            command = shlex.join(["ffmpeg", "-ignore_length", "1", "-i", *_conversion(path)])
            stated = (
                f"its header states {length / file.samplerate:.2f} s, but more follows, as when a recorder loses power"
            )
            raise InputError(name, f"{stated}; recover it with: {command}")
        check_shape(name, file.samplerate, length, file.channels)
        return AudioFile(path, name, file.samplerate, file.channels, length, file.subtype)


def load(recording: Recording) -> Sound:
    samples = np.concatenate(list(recording.chunks(0, recording.length)))
    return Sound(samples[:, 0] if recording.channels == 1 else samples, recording.rate, recording.name)


@contextmanager
def _opened(path: Path, name: str) -> Iterator[soundfile.SoundFile]:
    opened = False
    try:
        mode = path.stat().st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            raise InputError(name, "it is a pipe or a device: save the audio to a file first")
        if not _head(path):
            raise InputError(name, "the file is empty")
        if path.suffix.lower() == ".raw":
            raise InputError(name, "raw samples have no header to give their rate: convert them to WAV")
        with _Stream(os.fsencode(path) if os.name == "posix" else path) as file:
            opened = True
            yield file
    except OSError as error:
        raise InputError(name, f"cannot be read: {error.strerror}") from error
    except soundfile.LibsndfileError as error:
        detail = error.error_string.removeprefix("Error : ").rstrip(". ")
        raise InputError(
            name, f"the file is truncated or damaged ({detail})" if opened else _refusal(path, detail)
        ) from error


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    """MP3 is only read from the front: a seek, which soundfile makes after every read, upsets its decoder."""

    def seekable(self) -> bool:
        return bool(self.format != "MP3" and super().seekable())


def _read(file: soundfile.SoundFile, count: int, dtype: str = "float32") -> Floats:
    return file.read(count, dtype, always_2d=True)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _refusal(path: Path, detail: str) -> str:
    head = _head(path)
    if path.suffix.lower() in UNDECODED or head[4:8] == b"ftyp" or (head[:4] == b"NIST" and b"shorten" in head[:1024]):
        command = shlex.join(["ffmpeg", "-i", *_conversion(path)])
        return f"this kind of compression is not decoded; convert it with: {command}"
    if head[:4] in (b"RIFF", b"RF64", b"FORM", b"fLaC", b"OggS", b"NIST", b"riff", b"caff"):
        return f"the file is truncated or damaged ({detail})"
    return "not an audio file: it is not WAV, FLAC, AIFF, OGG, MP3 or SPHERE"


def _is_cut_short(file: soundfile.SoundFile, head: bytes, length: int) -> bool:
    """libsndfile reads what there is of such a file, and at most notes it in its log."""
    log = file.extra_info
    if sizes := re.search(r"(?:data|SSND|Data Size|riff) *: (\d+) \(should be (\d+)\)", log):
        promised, held = map(int, sizes.groups())
        return promised > held + 1 and not any(promised in sizes for sizes in _UNKNOWN_SIZE)
    if file.format == "RF64" and (sizes := re.search(r"Data size *: (\d+)", log)):
        return int(sizes[1]) > Path(os.fsdecode(file.name)).stat().st_size
    if file.format == "NIST" and (count := re.search(rb"sample_count -i (\d+)", head)):
        return int(count[1]) > length * file.channels
    if file.format == "MP3":
        return (b"Xing" in head or b"Info" in head) and length < file.frames - file.samplerate // 10
    return file.format == "OGG" and ("lacks an end-of-stream" in log or length >= 2**62)


def _runs_past_its_header(file: soundfile.SoundFile, path: Path) -> bool:
    """Whether what follows a WAV file's last chunk is more than padding or a tag. libsndfile would ignore it."""
    stray = re.search(r"(?:Unknown chunk marker \S+|Have 0 marker) at position (\d+)", file.extra_info)
    if file.format not in ("WAV", "WAVEX") or not stray:
        return False
    with path.open("rb") as raw:
        raw.seek(max(int(stray[1]) - 8, 0))
        rest = raw.read(1 << 20)
    return len(rest.strip(b"\0")) > _LONGEST_JUNK and not re.search(rb"ID3|TAG|LIST|id3 ", rest[:32])


def _conversion(path: Path) -> tuple[str, str]:
    return f"./{path.name}", f"./{path.stem}-converted.wav"


def _truncated(name: str) -> InputError:
    return InputError(name, "the file is truncated: it ends before the length that it states")
