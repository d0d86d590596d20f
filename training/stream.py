"""Fresh examples, made in a second process while the first one trains."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Self

import numpy as np

Maker = Callable[[int], np.ndarray]  # from a seed to one example: a structured array with a row for each frame

_BUNDLE = 50
_maker: Maker


class Stream:
    """Batches from the latest `capacity` examples. What they hold depends on the seeds alone, never on timing."""

    def __init__(self, make: Maker, first_seed: int, capacity: int) -> None:
        self._process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _install, (make,))
        self._fresh = self._examples(first_seed)
        first = next(self._fresh)
        self._pool, self._count = np.empty((capacity, *first.shape), first.dtype), 1
        self._pool[0] = first

    def add(self, count: int) -> None:
        for _ in range(count):
            self._pool[self._count % len(self._pool)] = next(self._fresh)
            self._count += 1

    def batch(self, rng: np.random.Generator, stretches: int, frames: int) -> np.ndarray:
        examples = rng.integers(min(self._count, len(self._pool)), size=stretches)
        starts = rng.integers(self._pool.shape[1] - frames + 1, size=stretches)
        return np.stack(
            [self._pool[example, start : start + frames] for example, start in zip(examples, starts, strict=True)]
        )

    def _examples(self, seed: int) -> Iterator[np.ndarray]:
        ahead = [self._process.submit(_bundle, seed + _BUNDLE * k) for k in range(4)]
        while True:
            ahead.append(self._process.submit(_bundle, seed + 4 * _BUNDLE))
            yield from ahead.pop(0).result()
            seed += _BUNDLE

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.shutdown(cancel_futures=True)


def _install(make: Maker) -> None:
    global _maker
    _maker = make


def _bundle(seed: int) -> np.ndarray:
    return np.stack([_maker(seed + k) for k in range(_BUNDLE)])
