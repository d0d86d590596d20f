"""Speed and memory, beside the peers in the same run.

    python -m benchmarks.speed [FOLDER_OF_SPEECH]

Needs the `bench` extra, and Linux. Without a folder, the speech is simulated.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import parselmouth
import pyreaper
import soundfile
import soxr

import voxtract
from voxtract.arrays import Floats
from voxtract.corpus.finding import find
from voxtract.synthesis.simulator import random_speech

RATE, SECONDS = 16000, 600
CORES = sorted(os.sched_getaffinity(0))
COMMANDS = ("formants", "pitch", "cycles", "features")


def speech(folder: Path | None) -> Floats:
    if folder is None:
        pieces = [random_speech(seed, 6).samples for seed in range(SECONDS // 6)]
    else:
        pieces = [
            soxr.resample(s.samples, s.rate, RATE) for s in (voxtract.read(found.path) for found in find([folder]))
        ]
    return np.resize(np.concatenate(pieces), SECONDS * RATE).astype(np.float64)


@contextlib.contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Holds every thread, so that no library's own threads help."""
    for thread in Path("/proc/self/task").iterdir():
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(int(thread.name), CORES[:count])
    yield
    os.sched_setaffinity(0, CORES)


def seconds(work: Callable[[], object], repeats: int = 3, cores: int = 1) -> float:
    times = []
    with on_cores(cores):
        for _ in range(repeats):
            began = time.perf_counter()
            work()
            times.append(time.perf_counter() - began)
    return min(times)


def process(*arguments: object, **environment: str) -> tuple[float, float]:
    """Seconds and peak megabytes of a command. A small parent starts it, as a child inherits its parent's peak."""
    parent = (
        "import resource, subprocess as s, sys, time; t = time.perf_counter();"
        "s.run(sys.argv[1:], check=True, stdout=s.DEVNULL, stderr=s.DEVNULL);"
        "print(time.perf_counter() - t, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    command = [sys.executable, "-c", parent, sys.executable, "-m", "voxtract", *map(str, arguments)]
    elapsed, megabytes = subprocess.check_output(command, env=os.environ | environment).split()
    return float(elapsed), float(megabytes)


def reaper(samples: Floats, rate: int) -> None:
    """In pieces of 20 s, where it is at its fastest; and without its chatter."""
    kept = os.dup(1)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        for first in range(0, len(samples), 20 * rate):
            pyreaper.reaper((samples[first : first + 20 * rate] * 32767).astype(np.int16), rate)
        os.dup2(kept, 1)


def against_peers(samples: Floats) -> None:
    print(
        "| Job | kHz | Length | voxtract | Peer | Peer's speed | Ratio |\n| --- | --- | --- | --- | --- | --- | --- |"
    )
    for rate, length, repeats in ((16000, SECONDS, 3), (48000, SECONDS, 3), (16000, 3, 30)):
        wave = soxr.resample(samples[: length * RATE], RATE, rate)
        sound, praat = voxtract.Sound(wave, rate), parselmouth.Sound(wave, rate)
        minute = min(length, 60)
        for job, peer, work, share in (
            ("formants", "Praat Burg", partial(praat.to_formant_burg, 0.01), 1),
            ("pitch", "Praat, 60 to 500 Hz", partial(praat.to_pitch_ac, 0.01, 60, pitch_ceiling=500), 1),
            ("pitch", "Praat, 75 to 600 Hz", partial(praat.to_pitch_ac, 0.01), 1),
            ("cycles", "REAPER", partial(reaper, wave[: minute * rate], rate), minute / length),
            ("features", "", None, 1),
        ):
            ours = length / seconds(partial(getattr(voxtract, job), sound, jobs=1), repeats)
            theirs = share * length / seconds(work, max(repeats // 3, 2)) if work else None
            beside = f"{theirs:.0f} | {ours / theirs:.1f}" if theirs else " | "
            print(f"| `{job}` | {rate // 1000} | {length} s | {ours:.0f} | {peer} | {beside} |", flush=True)


def whole_commands(samples: Floats, folder: Path) -> None:
    short, long, hour, clips, table = (
        folder / name for name in ("3s.wav", "10min.wav", "hour.wav", "clips", "out.csv")
    )
    wave = soxr.resample(samples, RATE, 48000)
    soundfile.write(short, samples[: 3 * RATE], RATE)
    soundfile.write(long, wave, 48000)
    with soundfile.SoundFile(hour, "w", 48000, 1) as file:
        for _ in range(3600 // SECONDS):
            file.write(wave)
    clips.mkdir()
    for number, clip in enumerate(np.split(samples, SECONDS // 3)):
        soundfile.write(clips / f"{number}.wav", clip, RATE)

    print(f"\n`voxtract --help`: {min(process('--help')[0] for _ in range(5)):.2f} s\n")
    print("| Command | First run | 3 s file | An hour | Its memory | Two cores: 10 min; the hour; 200 clips |")
    print("| --- | --- | --- | --- | --- | --- |")
    for command in COMMANDS:
        first = process(command, short, NUMBA_CACHE_DIR=str(folder / command))[0]
        cached = min(process(command, short)[0] for _ in range(5))
        with on_cores(1):
            alone = process(command, hour, "-o", table)[0]
        with on_cores(2):
            elapsed, megabytes = process(command, hour, "-o", table)
        job = getattr(voxtract, command)
        gains = [seconds(partial(job, path), cores=1) / seconds(partial(job, path), cores=2) for path in (long, clips)]
        figures = f"{first:.1f} s | {cached:.2f} s | {elapsed:.1f} s | {megabytes:.0f} MB"
        print(f"| `{command}` | {figures} | {gains[0]:.2f}; {alone / elapsed:.2f}; {gains[1]:.2f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--only", choices=("peers", "commands"))
    options = parser.parse_args()
    samples = speech(options.folder)
    voxtract.features(voxtract.Sound(samples[:RATE], RATE))  # compiles
    if options.only != "commands":
        against_peers(samples)
    if options.only != "peers":
        with tempfile.TemporaryDirectory() as scratch:
            whole_commands(samples, Path(scratch))
