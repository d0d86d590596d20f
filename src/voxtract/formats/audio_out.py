"""Audio out, a piece at a time."""

from collections.abc import Iterable
from pathlib import Path

import soundfile

from voxtract.arrays import Floats
from voxtract.errors import UsageError
from voxtract.formats.checksums import CHECKSUM_COMMENT
from voxtract.formats.output import written_whole

SUFFIXES = (".wav", ".flac", ".aiff", ".aif")
FLOATING = ("FLOAT", "DOUBLE")
_KEPT = ("PCM_U8", "PCM_S8", "PCM_16", "PCM_24", "PCM_32", *FLOATING, "ULAW", "ALAW")
_LARGEST_WAV = 4_240_000_000  # bytes of samples: a little under all that a WAV header can count


def sample_format(subtype: str, path: Path) -> str:
    """`subtype` if a file of that name can hold it without loss, and otherwise the nearest that can."""
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(f"the name of an audio file must end in {', '.join(SUFFIXES)}, not '{path}'")
    if subtype in _KEPT and soundfile.check_format(_container(path), subtype):
        return subtype
    return "PCM_24" if subtype in ("PCM_32", *FLOATING) else "PCM_16"


def write_audio(
    path: Path, pieces: Iterable[Floats], rate: int, shape: tuple[int, int], subtype: str = "PCM_16"
) -> None:
    """The pieces make up `shape`, (samples, channels), and lie within -1 and 1 unless `subtype` is floating."""
    subtype, container = sample_format(subtype, path), _container(path)
    width = {"PCM_16": 2, "PCM_24": 3, "DOUBLE": 8}.get(subtype, 4)
    container = "RF64" if container == "WAV" and shape[0] * shape[1] * width > _LARGEST_WAV else container
    with written_whole(path) as file:
        try:
            with soundfile.SoundFile(
                file.fileno(), "w", rate, shape[1], subtype, format=container, closefd=False
            ) as out:
                out.comment = CHECKSUM_COMMENT
                for piece in pieces:
                    out.write(piece)
        except (soundfile.LibsndfileError, AssertionError) as error:  # the second is how a short write shows
            raise OSError(f"the disk may be full, or the format unable to hold this sound ({error})") from error
        file.seek(0)
        if subtype in FLOATING and (peak := file.read(256).find(b"PEAK")) >= 0:
            file.seek(peak + 12)
            file.write(bytes(4))  # the time of writing, which would make two runs differ


def _container(path: Path) -> str:
    return {".wav": "WAV", ".flac": "FLAC"}.get(path.suffix.lower(), "AIFF")
