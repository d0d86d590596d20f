"""Files and corpora of any size, cut from the user's recordings. Each is written once, as 16-bit WAV."""

import itertools
import os
import random
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import soundfile
import soxr

import voxtract
from benchmarks.peers import Interval
from voxtract.arrays import Floats
from voxtract.engine.finding import find
from voxtract.formats.praat_objects import write_textgrid
from voxtract.phones.tiers import Labels, Tier

RATE, FULL_RATE = 16000, 48000
_SPEAKERS = 10


class Labelled:
    """Recordings with TextGrids of words and phones beside them, joined in a shuffled order that then repeats."""

    def __init__(self, folders: Sequence[Path], scratch: Path, seconds: int) -> None:
        paths = [found.path for folder in folders for found in find([folder])]
        random.Random(0).shuffle(paths)
        self.scratch, self.seconds = scratch, seconds
        self.tiers: dict[str, list[Interval]] = {"words": [], "phones": []}
        waves, now = [], 0.0
        for path in itertools.cycle(paths):
            waves.append(_mono(path, FULL_RATE))
            length = len(waves[-1]) / FULL_RATE
            speaker = voxtract.read_labels(path.with_suffix(".TextGrid")).speakers()[0]
            for name, tier in (("words", speaker.words or speaker.phones), ("phones", speaker.phones)):
                self.tiers[name] += zip(
                    tier.labels, tier.starts + now, np.minimum(tier.ends, length) + now, strict=True
                )
            if (now := now + length) >= seconds:
                break
        self.samples = np.concatenate(waves)

    def file(self, length: int, rate: int = RATE, start: int = 0) -> Path:
        """With its TextGrid. A length beyond the material's is a multiple of it."""
        path = self.scratch / f"{length}s-{rate}-from-{start}.wav"
        if path.exists():
            return path
        part = min(length, self.seconds)
        repeats, start = length // part, start % (self.seconds - part + 1)
        wave = soxr.resample(self.samples[start * FULL_RATE : (start + part) * FULL_RATE], FULL_RATE, rate)
        with soundfile.SoundFile(path, "w", rate, 1) as file:
            for _ in range(repeats):
                file.write(wave)
        tiers = []
        for name, intervals in self.tiers.items():
            own = [(max(a - start, 0), min(b - start, part), label) for label, a, b in intervals if b > start]
            own = [(a + n * part, b + n * part, label) for n in range(repeats) for a, b, label in own if b - a > 1e-3]
            tiers.append(Tier.of(name, own))
        write_textgrid(Labels("", tuple(tiers), end=repeats * part), path.with_suffix(".TextGrid"))
        return path

    def corpus(self, count: int, length: int) -> Path:
        def nth(number: int) -> Path:
            return self.file(length, RATE, number % max(self.seconds // length, 1) * length)

        return _linked(self.scratch / f"{count}x{length}", count, nth, ".TextGrid")


class Transcribed:
    """English sentences, each with its text beside it in a .txt file."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self.paths, self.scratch = [found.path for found in find([folder])], scratch

    def file(self, length: int, rate: int = RATE, start: int = 0) -> Path:
        """Whole sentences, from the one numbered `start`, until there are `length` seconds; with one untimed text."""
        path = self.scratch / f"sentences-{length}s-{rate}-from-{start}.wav"
        if not path.exists():
            texts, sentences = [], itertools.islice(itertools.cycle(self.paths), start, None)
            with soundfile.SoundFile(path, "w", rate, 1) as file:
                while file.frames < length * rate:
                    file.write(_mono(sentence := next(sentences), rate))
                    texts.append(sentence.with_suffix(".txt").read_text("utf-8"))
            path.with_suffix(".txt").write_text("\n".join(texts), "utf-8")
        return path

    def corpus(self, count: int, length: int) -> Path:
        def nth(number: int) -> Path:
            return self.file(length, RATE, number % len(self.paths))

        return _linked(self.scratch / f"sentences-{count}x{length}", count, nth, ".txt")


def _mono(path: Path, rate: int) -> Floats:
    sound = voxtract.read(path).cut(channel=1)
    return 0.5 * soxr.resample(sound.samples, sound.rate, rate)  # the half leaves room for resampling's overshoot


def _linked(folder: Path, count: int, nth: Callable[[int], Path], sidecar: str) -> Path:
    if not folder.exists():
        for number in range(count):
            (speaker := folder / f"speaker{number % _SPEAKERS}").mkdir(parents=True, exist_ok=True)
            for suffix in (".wav", sidecar):
                os.link(nth(number).with_suffix(suffix), speaker / f"{number}{suffix}")
    return folder
