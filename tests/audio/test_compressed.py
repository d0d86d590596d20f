import gc
import io
import os
import pickle
import struct
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile

import voxtract
from tests.audio.media import RATE, encode, noise, onset
from tests.speech import DATA
from voxtract.audio import compressed
from voxtract.audio.files import is_silent_video, open_audio
from voxtract.engine.finding import find

FAULTS = DATA / "faults"
FIRST, SECOND = noise(3), noise(2, seed=1)
EARLY, LATE = FIRST[RATE // 4 : RATE // 2], FIRST[-RATE // 2 : -RATE // 4]  # from 0.25 s and from 2.5 s
EXACT = [  # the formats that record the encoder's delay, or have none
    *(("a" + suffix, "aac") for suffix in (".m4a", ".mp4", ".mov", ".3gp", ".mka")),
    *(("a" + suffix, "libopus") for suffix in (".webm", ".opus", ".mp4")),
    *(("a" + suffix, "alac") for suffix in (".m4a", ".caf")),
    *(("a" + suffix, "flac") for suffix in (".oga", ".mka")),
    ("a.mov", "pcm_s24le"),
    ("a.wv", "wavpack"),
]
VIDEOS = [("a.mp4", "aac"), ("a.mov", "aac"), ("a.mov", "pcm_s16le"), ("a.webm", "libopus"), ("a.mkv", "aac")]


def millisecond(seconds):
    return pytest.approx(seconds, abs=0.0011)


def joined(path, *contents):
    path.write_bytes(b"".join(each.read_bytes() if isinstance(each, Path) else each for each in contents))
    return path


def by_soundfile(path, samples, subtype=None, rate=RATE, **options):
    soundfile.write(path, samples, rate, subtype, **options)
    return path


@pytest.mark.parametrize(("name", "codec"), EXACT)
def test_the_sound_is_whole_and_in_time(tmp_path, name, codec, capfd):
    sound = voxtract.read(encode(tmp_path / name, codec, FIRST))
    assert (sound.rate, sound.length) == (RATE, len(FIRST))
    assert (onset(sound, EARLY), onset(sound, LATE)) == pytest.approx((0.25, 2.5), abs=1.1 / RATE)
    assert np.std(sound.samples) == pytest.approx(0.1, rel=0.1)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("name", "codec"), [("a.wav", "libmp3lame"), ("a.avi", "libmp3lame"), ("a.aac", "aac"), ("a.wma", "wmav2")]
)
def test_a_format_that_records_no_delay_is_whole(tmp_path, name, codec):
    sound = voxtract.read(encode(tmp_path / name, codec, FIRST))
    assert sound.duration == pytest.approx(3, abs=0.15)
    assert onset(sound, LATE) - onset(sound, EARLY) == 2.25


@pytest.mark.parametrize(
    ("name", "codec"), [*EXACT, ("a.mp3", "libmp3lame"), ("a.wav", "libmp3lame"), ("a.wma", "wmav2"), ("a.avi", "aac")]
)
@pytest.mark.parametrize("share", [0.6, 0.9])
def test_a_truncated_file_is_refused(tmp_path, name, codec, share):
    content = encode(tmp_path / name, codec, FIRST).read_bytes()
    with pytest.raises(voxtract.InputError, match=f"{name}: .*truncated"):
        voxtract.read(joined(tmp_path / name, content[: int(share * len(content))]))


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "aac", {"movflags": "faststart"}),
        ("a.mp4", "aac", {"movflags": "frag_keyframe+delay_moov", "frag_duration": "500000"}),
        ("a.webm", "libopus", {"live": "1"}),  # as a browser records, with no length
    ],
)
def test_a_streamed_file_is_whole_unless_it_is_cut(tmp_path, name, codec, options):
    path = encode(tmp_path / name, codec, FIRST, options=options)
    sound = voxtract.read(path)
    assert onset(sound, LATE) == millisecond(2.5) and 3 <= sound.duration < 3.07
    with pytest.raises(voxtract.InputError, match="truncated"):
        voxtract.read(joined(path, path.read_bytes()[:-2000]))


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.m4a", "aac"), ("a.webm", "libopus"), ("a.opus", "libopus"), ("a.mp3", "libmp3lame"), ("a.aac", "aac")],
)
@pytest.mark.parametrize("filling", [bytes(6000), np.random.default_rng(0).bytes(6000)], ids=["zeros", "noise"])
def test_damage_in_the_middle_is_refused(tmp_path, name, codec, filling):
    content = encode(tmp_path / name, codec, noise(6)).read_bytes()
    with pytest.raises(voxtract.InputError, match="damaged"):
        voxtract.read(joined(tmp_path / name, content[:15000], filling, content[21000:]))


@pytest.mark.parametrize("place", [500, 25000, -9])
def test_a_wrong_byte_in_an_ogg_page_is_refused(tmp_path, place):
    content = bytearray(encode(tmp_path / "a.opus", "libopus", noise(6)).read_bytes())
    content[place] ^= 1
    with pytest.raises(voxtract.InputError, match="damaged"):
        voxtract.read(joined(tmp_path / "a.opus", content))


def test_an_mp3_of_variable_rate_needs_no_length_tag(tmp_path):
    loud_then_quiet = np.r_[FIRST, np.zeros(5 * RATE), SECOND]
    path = by_soundfile(tmp_path / "a.mp3", loud_then_quiet, bitrate_mode="VARIABLE", compression_level=0.1)
    content = path.read_bytes()
    sound = voxtract.read(joined(path, content[content.index(content[:2], 4) :]))
    assert b"Xing" in content and b"Xing" not in path.read_bytes()
    assert onset(sound, SECOND) - onset(sound, FIRST) == pytest.approx(8)


@pytest.mark.parametrize(("name", "codec"), [("a.opus", "libopus"), ("a.oga", "flac")])
def test_a_broadcast_may_be_recorded_from_its_middle(tmp_path, name, codec):
    sound = voxtract.read(encode(tmp_path / name, codec, FIRST, start=50))
    assert (onset(sound, LATE), sound.duration) == millisecond((2.5, 3))


@pytest.mark.parametrize(
    ("before", "after"),
    [(bytes(3000), b""), (b"", bytes(20000)), *((b"", np.random.default_rng(n).bytes(9000)) for n in range(4))],
    ids=range(6),
)
def test_junk_around_an_mp3_leaves_it_in_time(tmp_path, before, after):
    expected = soundfile.read(path := by_soundfile(tmp_path / "a.mp3", FIRST))[0]
    sound = voxtract.read(joined(path, picture_tag(), before, path, after))
    np.testing.assert_allclose(sound.samples[: len(FIRST)], expected, atol=1e-5)
    assert sound.duration < 3.1


@pytest.mark.parametrize("filling", [bytes(6000), np.random.default_rng(0).bytes(6000)], ids=["zeros", "noise"])
def test_damage_is_found_in_an_mp3_with_no_length_tag(tmp_path, filling):
    content = encode(tmp_path / "a.mp3", "libmp3lame", noise(6), options={"write_xing": "0"}).read_bytes()
    with pytest.raises(voxtract.InputError, match=r"damaged.* at 1\.\d+ s"):
        voxtract.read(joined(tmp_path / "a.mp3", content[:15000], filling, content[21000:]))


def test_an_mp3s_title_is_no_length_tag(tmp_path):
    path = tmp_path / "a.mp3"
    encode(path, "libmp3lame", FIRST, options={"write_xing": "0"}, tags={"title": "Informant 3"})
    assert voxtract.read(path).duration == pytest.approx(3, abs=0.12)


def picture_tag():
    picture = b"\0image/jpeg\0\3\0" + np.random.default_rng(0).bytes(30000)
    frame = b"APIC" + struct.pack(">IH", len(picture), 0) + picture
    return b"ID3\3\0\0" + bytes(len(frame) >> shift & 127 for shift in (21, 14, 7, 0)) + frame


def ape_tag():
    item = struct.pack("<II", 7, 0) + b"MP3GAIN_MINMAX\0" + b"121,210"
    header, footer = (b"APETAGEX" + struct.pack("<4I8x", 2000, len(item) + 32, 1, flags << 29) for flags in (5, 4))
    return header + item + footer


ID3V1 = b"TAG" + b"Informant 3".ljust(90, b"\0") + b"1996" + bytes(30) + b"\xff"


@pytest.mark.parametrize(
    ("before", "after"),
    [(b"", b""), (picture_tag(), b""), (b"", ID3V1), (picture_tag(), ape_tag() + ID3V1)],
    ids=["bare", "ID3v2", "ID3v1", "all"],
)
@pytest.mark.parametrize("first", [FIRST, noise(50)], ids=["short", "long"])
def test_joined_mp3_files_are_whole_whatever_their_tags(tmp_path, first, before, after, capfd):
    one, two = by_soundfile(tmp_path / "1.mp3", first), by_soundfile(tmp_path / "2.mp3", SECOND)
    sound = voxtract.read(joined(tmp_path / "a.mp3", before, one, after, before, two, after))
    assert onset(sound, first) == 0
    assert 0 <= onset(sound, SECOND) - len(first) / RATE < 0.15  # a player keeps the padding between them too
    np.testing.assert_array_equal(sound.samples, voxtract.read(joined(tmp_path / "b.mp3", one, two)).samples)
    assert capfd.readouterr().err == ""


WRITERS = {
    "a.ogg": by_soundfile,
    "a.flac": by_soundfile,
    "a.wav": by_soundfile,
    "a.aiff": by_soundfile,
    "a.au": by_soundfile,
    "a.w64": by_soundfile,
    "a.caf": by_soundfile,
    "a.opus": lambda path, samples: encode(path, "libopus", samples),
    "a.oga": lambda path, samples: encode(path, "flac", samples),
    "a.m4a": lambda path, samples: encode(path, "aac", samples),
    "a.webm": lambda path, samples: encode(path, "libopus", samples),
}


@pytest.mark.parametrize("name", WRITERS)
def test_joined_files_are_their_parts_one_after_another(tmp_path, name):
    one, two = WRITERS[name](tmp_path / f"1{name}", FIRST), WRITERS[name](tmp_path / f"2{name}", SECOND)
    expected = np.concatenate([voxtract.read(each).samples for each in (one, two, one)])
    np.testing.assert_array_equal(voxtract.read(joined(tmp_path / name, one, two, one)).samples, expected)
    assert len(expected) == 8 * RATE


@pytest.mark.parametrize(
    ("name", "is_first"),
    [(name, False) for name in WRITERS] + [(name, True) for name in WRITERS if name not in ("a.au", "a.w64", "a.caf")],
)
def test_a_truncated_part_is_refused(tmp_path, name, is_first):
    whole = WRITERS[name](tmp_path / name, FIRST).read_bytes()
    cut = whole[: len(whole) * 2 // 3]
    with pytest.raises(voxtract.InputError, match=r"truncated|more follows"):
        voxtract.read(joined(tmp_path / name, *((cut, whole) if is_first else (whole, cut))))


@pytest.mark.parametrize("suffix", [".mp3", ".ogg", ".flac"])
def test_parts_of_different_rates_are_refused(tmp_path, suffix):
    one, two = (by_soundfile(tmp_path / f"{rate}{suffix}", FIRST, rate=rate) for rate in (16000, 44100))
    with pytest.raises(voxtract.InputError, match="from 1 channel at 16000 Hz to 1 channel at 44100 Hz"):
        voxtract.read(joined(tmp_path / f"a{suffix}", one, two))


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
@pytest.mark.parametrize("channels", [1, 2, 3, 5, 6, 7, 8, 9])
def test_ogg_has_the_rate_and_channels_that_libsndfile_gives(tmp_path, subtype, channels):
    samples = np.stack([noise(1, seed=seed) for seed in range(channels)], 1)
    path = by_soundfile(tmp_path / "a.ogg", samples, subtype, compression_level=0)
    (expected, rate), sound = soundfile.read(path, always_2d=True), voxtract.read(path)
    assert (sound.rate, sound.length) == (rate, len(expected))
    assert np.std(sound.samples.reshape(expected.shape) - expected) < (1e-6 if subtype == "VORBIS" else 0.01)


@pytest.mark.parametrize(("name", "codec"), VIDEOS)
@pytest.mark.parametrize(("audio", "video", "delay"), [(0, 0, 0), (0.5, 0, 0.5), (0, 0.5, 0), (10.5, 10, 0.5)])
def test_time_counts_from_the_start_of_the_video(tmp_path, name, codec, audio, video, delay):
    sound = voxtract.read(encode(tmp_path / name, codec, FIRST, start=audio, video=video))
    assert (onset(sound, EARLY), onset(sound, LATE)) == millisecond((0.25 + delay, 2.5 + delay))
    assert -0.001 < sound.duration - 3 - delay < 0.064  # the last packet may be padded


def test_what_an_edit_list_trims_is_left_out(tmp_path):
    sound = voxtract.read(encode(tmp_path / "a.m4a", "aac", FIRST, start=-1))
    assert (onset(sound, LATE), sound.duration) == (1.5, 2)


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libopus"), ("a.mp4", "aac")])
@pytest.mark.parametrize("lost", [0.07, 1])
def test_a_gap_is_silence_and_keeps_later_sound_in_time(tmp_path, name, codec, lost):
    sound = voxtract.read(encode(tmp_path / name, codec, FIRST, stamp=lambda t: None if 1 < t < 1 + lost else t))
    assert (onset(sound, EARLY), onset(sound, LATE)) == millisecond((0.25, 2.5))
    assert np.sum(np.abs(sound.samples) < 1e-4) / RATE == pytest.approx(lost, abs=0.03)


def test_sound_that_runs_ahead_of_its_clock_is_brought_back(tmp_path):
    path = encode(tmp_path / "a.mka", "aac", FIRST, stamp=lambda time: time - 0.04 * (time > 1))
    assert onset(voxtract.read(path), LATE) == millisecond(2.46)


def test_uneven_stamps_leave_the_sound_as_it_is(tmp_path):
    def late_at_times(time):
        return time + 0.018 * (round(time / 0.02) % 3 == 2)

    even, uneven = (
        encode(tmp_path / f"{n}.webm", "libopus", FIRST, stamp=f) for n, f in enumerate((None, late_at_times))
    )
    np.testing.assert_array_equal(voxtract.read(uneven).samples, voxtract.read(even).samples)


def test_a_gap_of_hours_is_refused(tmp_path):
    with pytest.raises(voxtract.InputError, match=r"jumps ahead by 20\.0 hours"):
        voxtract.read(encode(tmp_path / "a.webm", "libopus", FIRST, stamp=lambda time: time + 72000 * (time > 1)))


def test_each_sound_track_gives_its_channels(tmp_path):
    sound = voxtract.read(encode(tmp_path / "a.mov", "aac", SECOND, np.stack([FIRST[::-1], FIRST], 1), video=0))
    assert sound.samples.shape == (len(FIRST), 3)
    assert (onset(sound, SECOND, channel=0), onset(sound, LATE, channel=2)) == (0, 2.5)


def test_a_video_without_sound_is_told_from_a_broken_one(tmp_path):
    silent, spoken = encode(tmp_path / "a.mp4", "aac", video=0), encode(tmp_path / "b.mp4", "aac", FIRST, video=0)
    broken = joined(tmp_path / "c.mp4", spoken.read_bytes()[:5000])
    assert [is_silent_video(each) for each in (silent, spoken, broken)] == [True, False, False]
    with pytest.raises(voxtract.InputError, match=r"a\.mp4: it has no sound track"):
        voxtract.read(silent)


def test_a_converted_copy_stands_in_for_its_original(tmp_path):
    for name in ("a.m4a", "b.mp4", "c.mp4"):
        encode(tmp_path / name, "aac", SECOND)
    for name in ("a.wav", "b.wav"):
        by_soundfile(tmp_path / name, SECOND)
    assert [each.name for each in find([tmp_path])] == ["a.wav", "b.wav", "c.mp4"]


@pytest.mark.parametrize("name", ["a.m4a", "a.m3u8", "a.ffconcat"])
@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.aac\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nother.aac\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "hls"],
)
def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch, name, playlist):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "other.aac", "aac", FIRST)
    with pytest.raises(voxtract.InputError, match=r"not an audio file|no index"):
        voxtract.read(joined(tmp_path / name, playlist.encode()))


def test_scattered_pieces_equal_the_whole_and_are_decoded_once(tmp_path, monkeypatch):
    path, calls, tracks = encode(tmp_path / "a.m4a", "aac", noise(20)), [], compressed.tracks
    expected = voxtract.read(io.BytesIO(path.read_bytes())).samples
    monkeypatch.setattr(compressed, "tracks", lambda file: calls.append(file) or tracks(file))
    audio = pickle.loads(pickle.dumps(open_audio(path, "a")))
    for start in (300_001, 17, 150_000, 0):
        piece = np.concatenate(list(audio.chunks(start, start + 9999)))
        np.testing.assert_array_equal(piece[:, 0], expected[start : start + 9999])
    assert len(calls) == 1


def test_a_batch_keeps_few_decoded_copies_and_can_read_each_again(tmp_path, monkeypatch):
    files, temporary = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: files.append(temporary()) or files[-1])
    recordings = [open_audio(encode(tmp_path / f"{n}.m4a", "alac", SECOND), "a") for n in range(6)]
    gc.collect()
    assert [file.closed for file in files] == [True] * 4 + [False] * 2
    np.testing.assert_allclose(next(recordings[0].chunks(5, 99))[:, 0], SECOND[5:99], atol=1e-6)


def test_a_file_that_is_replaced_is_read_afresh(tmp_path):
    before = open_audio(encode(tmp_path / "a.m4a", "aac", FIRST), "a")
    assert voxtract.read(encode(tmp_path / "a.m4a", "aac", SECOND)).length == len(SECOND)
    with pytest.raises(voxtract.InputError, match="changed"):
        next(before.chunks(0, 9))


def test_memory_does_not_grow_with_the_length(tmp_path):
    path = encode(tmp_path / "a.mka", "flac", np.zeros(300 * RATE, np.float32))  # 19 MB when decoded
    tracemalloc.start()
    audio = open_audio(path, "a")
    length, peak = sum(map(len, audio.chunks(0, audio.length))), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == 300 * RATE and peak < 5e6


def test_a_missing_temporary_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(voxtract.InputError, match="set TMPDIR"):
        voxtract.read(encode(tmp_path / "a.m4a", "aac", SECOND))


def test_wav_and_flac_do_not_import_pyav(tmp_path):
    paths = [by_soundfile(tmp_path / name, SECOND) for name in ("a.wav", "a.flac")]
    code = "import sys, voxtract; [*map(voxtract.read, sys.argv[1:])]; print('av' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, *paths], text=True).strip() == "False"


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_object_reads_as_its_file(tmp_path, name):
    expected = voxtract.read(path := WRITERS[name](tmp_path / name, SECOND))
    (just_written := io.BytesIO()).write(path.read_bytes())
    np.testing.assert_array_equal(voxtract.read(just_written).samples, expected.samples)
    with path.open("rb") as file:
        assert voxtract.read(file).name == name and not file.closed
    with pytest.raises(voxtract.InputError, match=r"sound: .*truncated"):
        voxtract.read(io.BytesIO(path.read_bytes()[:-1000]))


def test_a_file_object_need_not_seek(tmp_path):
    out, into = os.pipe()
    with open(into, "wb") as file:  # noqa: PTH123
        file.write(by_soundfile(tmp_path / "a.wav", SECOND[:999]).read_bytes())
    with open(out, "rb") as file:  # noqa: PTH123
        assert voxtract.read(file).length == 999


@pytest.mark.parametrize("given", [io.StringIO("a"), b"RIFF", None])
def test_anything_else_is_a_wrong_call(given):
    with pytest.raises(voxtract.UsageError, match="binary file object"):
        voxtract.read(given)


@pytest.mark.skipif(not FAULTS.is_dir(), reason="VOXTRACT_DATA has no folder of faulty recordings")
@pytest.mark.parametrize(("name", "seconds"), [("untagged.mp3", 6.975), ("joined.mp3", 9.939), ("joined.ogg", 9.825)])
def test_real_recordings_are_whole(name, seconds):
    assert voxtract.read(FAULTS / name).duration == pytest.approx(seconds, abs=0.001)
