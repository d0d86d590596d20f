import struct

import numpy as np
import pytest
import soundfile
import soxr

import voxtract
from voxtract.formats.audio import open_audio

RATE = 16000
TONE = 0.5 * np.sin(2 * np.pi * 440 * np.arange(3 * RATE) / RATE) + 0.01 * np.random.default_rng(0).standard_normal(
    3 * RATE
)
FORMATS = [
    *(("WAV", subtype) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW")),
    ("WAVEX", "PCM_24"),
    ("RF64", "PCM_16"),
    ("W64", "PCM_16"),
    ("AU", "PCM_16"),
    ("CAF", "PCM_16"),
    ("FLAC", "PCM_24"),
    ("AIFF", "PCM_16"),
    ("NIST", "PCM_16"),
    ("OGG", "VORBIS"),
    ("MP3", "MPEG_LAYER_III"),
]


def written(tmp_path, kind, subtype, samples=TONE):
    path = tmp_path / "tône 1.WAV"  # the content decides, not the name
    soundfile.write(path, samples, RATE, subtype, format=kind)
    return path


@pytest.mark.parametrize(("kind", "subtype"), FORMATS)
def test_each_format_is_read(tmp_path, kind, subtype):
    sound = voxtract.read(written(tmp_path, kind, subtype))
    assert (sound.rate, sound.length) == (RATE, len(TONE))
    assert np.std(sound.samples - TONE) < 0.02


@pytest.mark.parametrize(("kind", "subtype"), FORMATS)
def test_a_truncated_file_is_named(tmp_path, kind, subtype):
    path = written(tmp_path, kind, subtype)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(voxtract.InputError, match=r"tône 1\.WAV: .*truncated"):
        voxtract.read(path)


@pytest.mark.parametrize(("kind", "subtype"), [("FLAC", "PCM_16"), ("OGG", "VORBIS"), ("MP3", "MPEG_LAYER_III")])
def test_pieces_from_the_middle_equal_the_whole(tmp_path, kind, subtype, capfd):
    path = written(tmp_path, kind, subtype, soxr.resample(TONE, 1, 12))
    piece = np.concatenate(list(open_audio(path, "a").chunks(100_001, 560_000)))[:, 0]
    np.testing.assert_allclose(piece, soundfile.read(path)[0][100_001:560_000], atol=1e-5)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("size", [0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000])
def test_a_streamed_wav_is_whole(tmp_path, size):
    path = written(tmp_path, "WAV", "PCM_16")
    content = path.read_bytes()
    path.write_bytes(content[:4] + struct.pack("<I", size) + content[8:40] + struct.pack("<I", size) + content[44:])
    assert voxtract.read(path).length == len(TONE)


@pytest.mark.parametrize("size", [0, 1000])
def test_sound_beyond_the_stated_length_is_not_dropped_silently(tmp_path, size):
    path = written(tmp_path, "WAV", "PCM_16")
    content = path.read_bytes()
    path.write_bytes(
        content[:4] + struct.pack("<I", size + 36) + content[8:40] + struct.pack("<I", size) + content[44:]
    )
    with pytest.raises(voxtract.InputError, match="header"):
        voxtract.read(path)


def test_a_tag_after_the_sound_is_no_fault(tmp_path):
    path = written(tmp_path, "WAV", "PCM_16")
    path.write_bytes(path.read_bytes() + b"ID3\x03\0\0" + bytes(9000))
    assert voxtract.read(path).length == len(TONE)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.wav", b"", "empty"),
        ("a.wav", b"time,F1\n" * 50, "not an audio file"),
        ("a.mp3", b"time,F1\n" * 50, "not an audio file"),
        ("a.wav", b"RIFF\x24\x00\x01\x00WAVEfmt ", "truncated"),
        ("a.m4a", b"\0\0\0\x20ftypM4A " + bytes(99), "ffmpeg -i ./a.m4a"),
        ("a.raw", bytes(99), "no header"),
    ],
)
def test_a_bad_file_gets_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(voxtract.InputError, match=f"{name}: .*{cause}"):
        voxtract.read(tmp_path / name)


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [(TONE[:0], RATE, "no samples"), (np.r_[TONE[:8000], np.nan], RATE, r"NaN.* 0\.500 s"), (TONE, 4000, "4000 Hz")],
)
def test_bad_samples_get_their_cause(tmp_path, samples, rate, cause):
    soundfile.write(tmp_path / "a.wav", samples, rate, "FLOAT")
    for attempt in (
        lambda: voxtract.formants(tmp_path / "a.wav"),
        lambda: voxtract.formants(voxtract.Sound(samples, rate)),
    ):
        with pytest.raises(voxtract.InputError, match=cause):
            attempt()


def test_channels_first_is_refused():
    with pytest.raises(voxtract.InputError, match="transpose"):
        voxtract.Sound(np.zeros((2, 800)), RATE)


@pytest.mark.parametrize("kind", ["int16", "int32"])
def test_integers_have_the_scale_of_their_file(tmp_path, kind):
    path = written(tmp_path, "WAV", "PCM_16")
    np.testing.assert_array_equal(
        voxtract.Sound(*soundfile.read(path, dtype=kind)).samples, voxtract.read(path).samples
    )
