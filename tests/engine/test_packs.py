import os

import numpy as np
import pytest
import soundfile

import voxtract
from tests.speech import run
from voxtract.audio import files
from voxtract.engine.packs import packs
from voxtract.errors import VoxtractWarning
from voxtract.simulator.speech import random_speech

CLIPS = 14


@pytest.fixture
def clips(tmp_path):
    """Of many lengths, levels and rates. One is silent, one has two channels, and one is too long to be a clip."""
    (folder := tmp_path / "clips").mkdir()
    rng, speech = np.random.default_rng(0), random_speech(3, 6).samples
    for n in range(CLIPS):
        samples = speech if n == 9 else speech[rng.integers(40000) :][: rng.integers(100, 20000)]
        samples = np.stack([samples, samples[::-1]], 1) if n == 6 else samples * (n != 4) * rng.uniform(0.01, 1)
        soundfile.write(folder / f"{n:02}.wav", samples, rng.choice((16000, 16000, 22050)), "FLOAT")
    return folder


@pytest.mark.parametrize("command", ["formants", "pitch", "cycles", "classify", "features"])
def test_a_clip_gives_the_same_rows_alone_and_in_a_pack(clips, command):
    alone = [run(command, path, "--egg", "none").stdout.splitlines()[1:] for path in sorted(clips.iterdir())]
    for jobs in (1, 2):
        together = run(command, clips, "--egg", "none", "--jobs", jobs).stdout.splitlines()[1:]
        assert together == [row for rows in alone for row in rows] and len(together) > 500


def test_a_bad_clip_fails_by_itself(clips):
    good = voxtract.pitch([path for path in sorted(clips.iterdir()) if path.stem not in ("01", "02")])
    (clips / "01.wav").write_bytes(b"no sound")
    soundfile.write(clips / "02.wav", np.full(800, np.nan), 16000, "FLOAT")
    with pytest.warns(VoxtractWarning):
        found = voxtract.pitch(clips, jobs=1)
    assert [str(each).partition(":")[0] for each in found.failures] == ["01.wav", "02.wav"]
    assert found.to_frame().equals(good.to_frame())


@pytest.mark.parametrize("command", [["pitch"], ["edit", "--intensity", -3, "-o", "out"]])
def test_a_compressed_file_is_decoded_once_in_a_pack(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    speech = random_speech(3, 6).samples
    for n in range(12):  # three to a pack; the first is too long to be a clip
        soundfile.write(f"{n:02}.ogg", speech[: 8000 if n else None], 16000)
    decoded, decode = [], files.Decoded
    monkeypatch.setattr(files, "Decoded", lambda parts: decoded.append(1) or decode(parts))
    assert run(*command, ".", "--egg", "none", "--jobs", 1).exit_code == 0 and len(decoded) == 12


def test_a_compressed_clip_is_decoded_once_from_python_too(tmp_path, monkeypatch):
    for n in range(12):
        soundfile.write(tmp_path / f"{n:02}.ogg", random_speech(3, 0.5).samples, 16000)
    decoded, decode = [], files.Decoded
    monkeypatch.setattr(files, "Decoded", lambda parts: decoded.append(1) or decode(parts))
    assert len(voxtract.pitch(tmp_path, egg="none", jobs=1).parts) == len(decoded) == 12


def test_only_the_changed_clips_of_a_pack_are_done_again(clips, tmp_path):
    (clips / "02.wav").write_bytes(b"no sound")
    assert run("formants", clips, "-o", tmp_path / "f.csv", "--jobs", 1).exit_code == 1
    soundfile.write(clips / "02.wav", random_speech(4, 1).samples, 16000)
    os.utime(clips / "00.wav", (0, 0))
    assert f"{CLIPS - 2} of {CLIPS} recordings" in run("formants", clips, "-o", tmp_path / "f.csv").stderr
    assert (tmp_path / "f.csv").read_bytes() == run("formants", clips).stdout_bytes


@pytest.mark.parametrize("seed", range(5))
def test_packs_keep_the_order_and_a_large_file_is_alone(seed):
    rng = np.random.default_rng(seed)
    sizes = (10 ** rng.uniform(2, 7, rng.integers(1, 400))).astype(int).tolist()
    found = [pack.members for pack in packs(range(len(sizes)), sizes, 2)]
    assert [n for members in found for n in members] == list(range(len(sizes)))
    assert all(len(members) == 1 or sum(sizes[n] for n in members) <= 3_000_000 for members in found)
    assert len(found) >= min(len(sizes), 4)
