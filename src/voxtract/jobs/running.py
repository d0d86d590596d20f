"""From a function of one block to a result over files and folders."""

import math
import os
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

from voxtract.corpus.blocks import Block, blocks
from voxtract.corpus.channels import speech_channels
from voxtract.corpus.finding import Found, find
from voxtract.corpus.runner import run
from voxtract.corpus.workers import Workers
from voxtract.errors import InputError, UsageError
from voxtract.jobs.options import Selection, check_range
from voxtract.jobs.results import Part, Rows
from voxtract.network.weights import SHIPPED
from voxtract.sound import Recording, Sound
from voxtract.version import __version__

Input: TypeAlias = str | os.PathLike[str] | Sound
Inputs: TypeAlias = Input | Iterable[Input]
Result = TypeVar("Result", bound=Rows)


@dataclass(frozen=True)
class Job(Generic[Result]):
    command: str
    analyse: Callable[[Block], Result]
    options: Any  # the dataclass that `analyse` follows
    selection: Selection

    def provenance(self) -> dict[str, Any]:
        options = asdict(self.options) | asdict(self.selection)
        return {"voxtract": __version__, "command": self.command, "weights": SHIPPED.fingerprint, "options": options}

    def each(self, sources: Sequence[Found | Sound], jobs: int | None) -> Generator[Result | InputError, None, None]:
        check_range("jobs", jobs, 1, math.inf, whole=True)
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
        return results[0].join(results, failures=failures, provenance=self.provenance())

    def _one(self, recording: Recording, workers: Workers) -> Result:
        duration = recording.length / recording.rate
        start, end = self.selection.start or 0, min(self.selection.end or duration, duration)
        if start >= end:
            raise InputError(recording.name, f"it ends at {duration:g} s, before the start of {start:g} s")
        pieces: dict[int, list[Result]] = {
            channel: [] for channel in speech_channels(recording, self.selection.channel)
        }
        work = blocks(recording, list(pieces), start, end)
        for channel, piece in workers.map(lambda block: (block.channel, self.analyse(block)), work):
            pieces[channel].append(piece)
        parts = tuple(Part(recording, channel, start, end, sum(map(len, own))) for channel, own in pieces.items())
        ordered = [piece for own in pieces.values() for piece in own]
        return ordered[0].join(ordered, parts=parts)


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
