"""Audio files, through libsndfile."""

import os
import re
import shlex
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from voxtract.arrays import Floats
from voxtract.errors import InputError
from voxtract.formats import riff
from voxtract.sound import Recording, Sound, check_finite, check_shape, chunk_length

READABLE = {".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".ogg", ".oga", ".opus"}
READABLE |= {".mp3", ".sph", ".nist", ".au", ".caf"}
# Found in folders too, so that they are named rather than passed over.
UNDECODED = {".m4a", ".aac", ".wma", ".amr", ".3gp", ".3ga", ".webm", ".weba", ".shn", ".wv", ".wv1", ".wv2", ".ape"}

_HEAD_BYTES = 1 << 16
_UNSTATED = 2**62  # libsndfile's length is over this where a stream does not state it
# MP4 and its kin, WebM and Matroska, WMA, AMR, AVI, Shorten by itself or in SPHERE, WavPack, and Monkey's Audio.
_UNDECODED_HEAD = re.compile(
    rb".{4}ftyp|\x1aE\xdf\xa3|0&\xb2u|#!AMR|RIFF.{4}AVI |ajkg|NIST.{,1020}shorten|wvpk|MAC ", re.S
)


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
        if _is_uncounted(file):
            length = sum(iter(lambda: len(_read(file, chunk_length(file.channels))), 0))
        fault = riff.mismatch(path, length) or riff.Mismatch(cut_short=_is_cut_short(file, _head(path), length))
        if fault.cut_short:
            raise _truncated(name)
        if fault.runs_on:
            stated = (
                f"its header states {length / file.samplerate:.2f} s, but more follows, as when a recorder loses power"
            )
            advice = f"; recover it, in its folder, with: {_conversion(path, '-ignore_length', '1')}"
            raise InputError(name, stated + advice * (file.format != "AIFF"))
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
    """Some files are only read from the front: a seek, which soundfile makes after every read, upsets the decoder."""

    def seekable(self) -> bool:
        return bool(not _is_uncounted(self) and super().seekable())


def _is_uncounted(file: soundfile.SoundFile) -> bool:
    """The length of an MP3 is a guess unless a tag states it, and FLAC that went through a pipe states none."""
    return bool(file.format == "MP3" or (file.format == "FLAC" and file.frames >= _UNSTATED))


def _read(file: soundfile.SoundFile, count: int, dtype: str = "float32") -> Floats:
    return file.read(count, dtype, always_2d=True)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _refusal(path: Path, detail: str) -> str:
    head = _head(path)
    if path.suffix.lower() in UNDECODED or _UNDECODED_HEAD.match(head):
        return f"this kind of compression is not decoded; convert it, in its folder, with: {_conversion(path)}"
    if head[:4] in (b"RIFF", b"RF64", b"FORM", b"fLaC", b"OggS", b"NIST", b"riff", b"caff"):
        return f"the file is truncated or damaged ({detail})"
    return "not an audio file: it is not WAV, FLAC, AIFF, OGG, MP3 or SPHERE"


def _is_cut_short(file: soundfile.SoundFile, head: bytes, length: int) -> bool:
    """libsndfile reads what there is of such a file, and at most notes it in its log."""
    log = file.extra_info
    if sizes := re.search(r"(?:data|SSND|Data Size|riff) *: (\d+) \(should be (\d+)\)", log):
        promised, held = map(int, sizes.groups())
        return promised > held + 1 and not riff.is_unknown(promised)
    if file.format == "RF64" and (sizes := re.search(r"Data size *: (\d+)", log)):
        return int(sizes[1]) > Path(os.fsdecode(file.name)).stat().st_size
    if file.format == "NIST" and (count := re.search(rb"sample_count -i (\d+)", head)):
        return int(count[1]) > length * file.channels
    if file.format == "MP3":
        return (b"Xing" in head or b"Info" in head) and length < file.frames - file.samplerate // 10
    return file.format == "OGG" and ("lacks an end-of-stream" in log or length >= _UNSTATED)


def _conversion(path: Path, *options: str) -> str:
    """The command, for the file's own folder. Where the suffix changes, the name that its labels share is kept."""
    result = path.with_suffix(".wav").name
    if path.suffix.lower() == ".wav" or os.path.exists(path.with_name(result)):
        result = f"{path.stem}-converted.wav"
    words = ["ffmpeg", *options, "-i", f"./{path.name}", f"./{result}"]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _truncated(name: str) -> InputError:
    return InputError(name, "the file is truncated: it ends before the length that it states")
