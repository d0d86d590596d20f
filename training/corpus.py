"""The real recordings, decoded once into files that every process of a run can map."""

import hashlib
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

import voxtract
from training.examples import UNLABELLED, VALIDATION_SEED
from voxtract.arrays import Floats, Ints
from voxtract.dsp.conditioning import condition
from voxtract.dsp.frames import frame_count
from voxtract.engine.finding import find
from voxtract.network.features import HOP, RATE, STEP
from voxtract.network.manners import PHONES

_INDEX = np.dtype([("first", "i8"), ("frames", "i8"), ("aligned", "?"), ("held_out", "?")])
_HELD_OUT_EVERY = 16  # speakers


@dataclass(frozen=True)
class Corpus:
    """The recordings lie end to end, each a whole number of frames long."""

    folder: Path
    labeller: str = "teacher"  # the stage whose network gives the truth

    @classmethod
    def of(cls, recordings: Path, folder: Path) -> "Corpus":
        """A recording with a TextGrid of ARPAbet phones is its own speaker, and any other is its folder's."""
        if (folder / "index.npy").exists():
            return cls(folder)
        folder.mkdir(parents=True, exist_ok=True)
        index, phones, first, digest = [], [], 0, hashlib.sha256()
        with (folder / "samples.f16").open("wb") as file:
            for path, name in find([recordings]):
                sound, grid = voxtract.read(path), path.with_suffix(".TextGrid")
                samples = condition(sound.samples, sound.rate, RATE)
                frames, speaker = frame_count(len(samples), HOP), name if grid.exists() else path.parent.name
                file.write(np.pad(samples, (0, frames * HOP - len(samples))).astype(np.float16).tobytes())
                phones.append(_phones(grid, frames) if grid.exists() else np.full(frames, UNLABELLED))
                index.append((first, frames, grid.exists(), zlib.crc32(speaker.encode()) % _HELD_OUT_EVERY == 0))
                first += frames
                digest.update(path.read_bytes())
        (folder / "sha256").write_text(digest.hexdigest())
        np.save(folder / "phones.npy", np.concatenate(phones).astype(np.int8))
        np.save(folder / "index.npy", np.array(index, _INDEX))
        return cls(folder)

    def __reduce__(self) -> tuple[type, tuple[Path, str]]:
        return Corpus, (self.folder, self.labeller)

    @cached_property
    def index(self) -> np.ndarray:
        return np.load(self.folder / "index.npy")

    @cached_property
    def phones(self) -> Ints:
        return np.load(self.folder / "phones.npy")

    @property
    def truth_path(self) -> Path:
        return self.folder / f"truth-by-{self.labeller}.npy"

    @cached_property
    def truth(self) -> np.ndarray:
        """Of each frame, once `real.label_corpus` has written it."""
        return np.load(self.truth_path, "r")

    @cached_property
    def _samples(self) -> Floats:
        return np.memmap(self.folder / "samples.f16", np.float16, "r")

    def frames(self, number: int) -> slice:
        first, count = self.index[number].tolist()[:2]
        return slice(first, first + count)

    def samples(self, number: int) -> Floats:
        own = self.frames(number)
        return np.array(self._samples[own.start * HOP : own.stop * HOP - 1], np.float32)

    def draw(self, seed: int, rng: np.random.Generator, aligned: bool) -> int:
        """A recording, with odds by its length. A seed of the validation set draws a speaker who is held out."""
        weights = self.index["frames"] * (self.index["aligned"] | (not aligned))
        own = weights * (self.index["held_out"] == (seed >= VALIDATION_SEED))
        weights = own if own.any() else weights  # a corpus too small to spare anyone
        return int(rng.choice(len(weights), p=weights / weights.sum()))

    def description(self) -> dict[str, object]:
        hours = round(float(self.index["frames"].sum()) * STEP / 3600, 2)
        return {"recordings": len(self.index), "hours": hours, "sha256": (self.folder / "sha256").read_text()}


def _phones(grid: Path, frames: int) -> Ints:
    tier = voxtract.read_labels(grid).speakers()[0].phones
    names = [label.lower().rstrip("012") or "sil" for label in tier.labels]
    numbers = [PHONES.index(name) if name in PHONES else UNLABELLED for name in names]
    return np.array([*numbers, PHONES.index("sil")])[tier.at(np.arange(frames) * STEP)]
