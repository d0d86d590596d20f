"""From a function of one block to a result over files and folders."""

import math
import os
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from voxtract.corpus.blocks import Block, blocks, blocks_with_egg
from voxtract.corpus.channels import layout
from voxtract.corpus.finding import Found, find
from voxtract.corpus.runner import run
from voxtract.corpus.workers import Workers
from voxtract.errors import InputError, UsageError
from voxtract.jobs.findings import EggFindings
from voxtract.jobs.options import Selection, check_range
from voxtract.jobs.results import Part, Rows
from voxtract.network.weights import SHIPPED
from voxtract.sound import LOWEST_SPEECH_RATE, Recording, Sound
from voxtract.version import __version__

Input: TypeAlias = str | os.PathLike[str] | Sound
Inputs: TypeAlias = Input | Iterable[Input]
Result = TypeVar("Result", bound=Rows)


@dataclass(frozen=True)
class Job(Generic[Result]):
    command: str
    analyse: Callable[[Block], Result]
    options: Any  # the dataclass that `analyse` follows, if any
    selection: Selection
    wants_egg: bool = False

    def provenance(self) -> dict[str, Any]:
        options = {
            name: _plain(value) for each in (self.options, self.selection) if each for name, value in vars(each).items()
        }
        return {"voxtract": __version__, "command": self.command, "weights": SHIPPED.fingerprint, "options": options}

    def each(self, sources: Sequence[Found | Sound], jobs: int | None) -> Generator[Result | InputError, None, None]:
        check_range("jobs", jobs, 1, math.inf, whole=True)
        if self.wants_egg and len(sources) > 1 and isinstance(self.selection.egg_choice, Path | Sound):
            raise UsageError(
                f"one EGG file cannot serve {len(sources)} recordings: put each beside its speech, as x.egg"
            )
        return run(self._one, sources, jobs)

    def all(self, inputs: Inputs, jobs: int | None) -> Result:
        """One result. A bad recording among good ones gives a warning and is listed in `failures`."""
        outcomes = list(self.each(sources(inputs), jobs))
        results = [outcome for outcome in outcomes if not isinstance(outcome, InputError)]
        failures = tuple(outcome for outcome in outcomes if isinstance(outcome, InputError))
        if not results:
            raise failures[0]
        for failure in failures:
            warnings.warn(str(failure), stacklevel=3)
        return results[0].join(
            results,
            [part for result in results for part in result.parts],
            failures=failures,
            provenance=self.provenance(),
        )

    def _one(self, recording: Recording, workers: Workers) -> Result:
        if recording.rate < LOWEST_SPEECH_RATE:
            raise InputError(
                recording.name, f"the sampling rate is {recording.rate} Hz; speech needs {LOWEST_SPEECH_RATE}"
            )
        duration = recording.length / recording.rate
        start, end = self.selection.start or 0, min(self.selection.end or duration, duration)
        if start >= end:
            raise InputError(recording.name, f"it ends at {duration:g} s, before the start of {start:g} s")
        eggs = layout(recording, self.selection.channel, self.selection.egg_choice, self.wants_egg)
        work = chain(
            blocks(recording, [channel for channel, egg in eggs.items() if not egg], start, end),
            *(blocks_with_egg(recording, n, egg.recording, egg.channel, start, end) for n, egg in eggs.items() if egg),
        )
        pieces: dict[int, list[Result]] = {channel: [] for channel in eggs}
        for channel, piece in workers.map(lambda block: (block.channel, self.analyse(block)), work):
            pieces[channel].append(piece)
        parts = []
        for (channel, own), egg in zip(pieces.items(), eggs.values(), strict=True):
            found = [each for piece in own for each in piece.egg]
            findings = egg and EggFindings.join(found, recording.name, channel, egg.label)
            parts.append(Part(recording, channel, start, end, sum(map(len, own)), egg, findings))
        ordered = list(chain(*pieces.values()))
        return ordered[0].join(ordered, parts)


def sources(inputs: Inputs) -> Sequence[Found | Sound]:
    items = list(inputs) if isinstance(inputs, Iterable) and not isinstance(inputs, str) else [inputs]
    if sounds := [item for item in items if isinstance(item, Sound)]:
        if len(sounds) == len(items) == len({sound.name for sound in sounds}):
            return sounds
        raise UsageError("give either paths or Sounds, and each Sound its own name")
    paths = [Path(item) for item in items if isinstance(item, str | os.PathLike)]
    if not paths or len(paths) < len(items):
        raise UsageError("the input must be a path, a voxtract.Sound(samples, rate), or a list of them")
    return find(paths)


def _plain(value: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(value, Sound):
        return value.name
    return os.fspath(value) if isinstance(value, os.PathLike) else np.asarray(value).tolist()
