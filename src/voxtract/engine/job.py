"""What every command is built on: the work on one recording, and the loops over its blocks and over many recordings."""

import os
import warnings
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np

from voxtract.audio.files import open_audio
from voxtract.engine.analysis import Analysis
from voxtract.engine.blocks import Block, blocks, blocks_with_egg
from voxtract.engine.channels import Channels, EggSource
from voxtract.engine.egg_report import EggReport
from voxtract.engine.finding import InputFile, Source
from voxtract.engine.packs import packs, singly, size_in_bytes, unpacked
from voxtract.engine.sidecars import Sidecars
from voxtract.engine.weight_set import WeightSet
from voxtract.engine.workers import Workers, attempt, run_each
from voxtract.errors import InputError, VoxtractWarning
from voxtract.formats.trained_models import given_model, read_tracker
from voxtract.options.measuring import FormantOptions
from voxtract.options.selection import Selection, selected
from voxtract.sound import LOWEST_SPEECH_RATE, Recording, Sound
from voxtract.tracking.methods import Tracker
from voxtract.tracking.phone_model import PhoneModel
from voxtract.version import __version__

if TYPE_CHECKING:
    import polars as pl

Result = TypeVar("Result")
Value = TypeVar("Value")


class Job(ABC, Generic[Result]):
    """A command with its options. A subclass says in `run` what becomes of one recording."""

    command: str
    uses_egg = True
    needs_labels = False  # whether labels beside a recording are read, even if no option names them
    takes_packs = False  # whether `run_pack` is quicker than one recording at a time
    tract_length: float | None = None  # a hint for the network

    def __init__(self, selection: Selection, *options: object) -> None:
        """`options` are the dataclasses that hold all the other options, for the provenance."""
        self.selection, self._options = selection, options
        self.weights = WeightSet.from_environment()
        select = [label for each in options for label in selected(getattr(each, "select", ()))]
        self.sidecars = Sidecars(selection, self.weights, select)

    @abstractmethod
    def run(self, source: Source, workers: Workers) -> Result: ...

    def run_pack(self, sources: Sequence[Source], workers: Workers) -> Sequence[Result | InputError]:
        return [attempt(self.run, source, workers) for source in sources]

    def run_all(self, found: Sequence[Source], jobs: int | None) -> tuple[list[Result], tuple[InputError, ...]]:
        """The good results and the failures, each of which gives a warning. If all fail, the first is raised."""
        self.selection.check_serves(len(found), self.uses_egg)
        packed = packs(found, map(size_in_bytes, found), jobs) if self.takes_packs else singly(found)
        outcomes = run_each(lambda pack, workers: self.run_pack(pack.members, workers), packed, jobs)
        results = list(unpacked(packed, outcomes))
        failures = tuple(each for each in results if isinstance(each, InputError))
        if len(failures) == len(results):
            raise failures[0]
        for failure in failures:
            warnings.warn(str(failure), VoxtractWarning, stacklevel=4)
        return [each for each in results if not isinstance(each, InputError)], failures

    def measure_blocks(
        self,
        recording: Recording,
        channels: Channels,
        span: tuple[float, float],
        measure: Callable[[Analysis], Value],
        workers: Workers,
        share: float = 1,
        keep: Callable[[Block, Value], Value] = lambda block, value: value,
        ready: Sequence[Analysis] = (),
    ) -> dict[int, list[Value]]:
        """What `measure` makes of each block, for each channel. That is `share` of the work on the recording.

        `measure` runs in any thread. `keep` gets each value in order, in this thread, and returns what is to be held.
        A clip's analyses may be `ready` beforehand.
        """
        begun: deque[Block] = deque()  # without their samples, to bound the memory

        def analyses() -> Iterator[Analysis]:
            for analysis in ready or self.analyses(recording, channels, span):
                begun.append(replace(analysis.block, samples=np.zeros(0), egg=None))
                yield analysis

        values: dict[int, list[Value]] = {channel: [] for channel in channels}
        for value in workers.map(measure, analyses()):
            block = begun.popleft()
            values[block.channel].append(keep(block, value))
            workers.advance(share * (block.end - block.start) / ((span[1] - span[0]) * len(channels)))
        return values

    def analyses(self, recording: Recording, channels: Channels, span: tuple[float, float]) -> Iterator[Analysis]:
        without_egg = blocks(recording, [n for n, egg in channels.items() if not egg], *span)
        with_egg = (
            blocks_with_egg(recording, n, egg.recording, egg.channel, *span) for n, egg in channels.items() if egg
        )
        return (Analysis(block, self.weights.networks, self.tract_length) for block in chain(without_egg, *with_egg))

    def tracker_for(self, options: FormantOptions) -> Tracker:
        model = given_model(options.model, read_tracker, PhoneModel) if options.model else self.weights.tracker
        return Tracker(options, model)

    def provenance(self, *options: object) -> dict[str, Any]:
        """With these `options` in place of the job's own, if any are given."""
        records = (*(options or self._options), self.selection)
        named = {name: _as_json(value) for each in records for name, value in vars(each).items()}
        weights = self.weights.networks.fingerprint
        return {"voxtract": __version__, "command": self.command, "weights": weights, "options": named}

    def files_read(self, file: InputFile) -> list[Path]:
        """With the provenance, these are all that a recording's result depends on."""
        models = (getattr(each, "model", None) for each in self._options)
        model_files = [Path(each) for each in models if isinstance(each, str | os.PathLike)]
        return [*self.sidecars.files(file, self.needs_labels), *model_files]


class Delivery(NamedTuple):
    """What the command line gets of one recording."""

    tables: Iterable["pl.DataFrame"] = ()
    notes: tuple[str, ...] = ()
    written: tuple[Path, ...] = ()

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """The tables may be made only as they are asked for, which another process cannot do."""
        return Delivery, (list(self.tables), self.notes, self.written)


class BatchJob(Job[Result]):
    """A job that the command line can resume, or send to a cluster. It must be picklable."""

    variant = ""  # tells apart the kinds of file that one job may write, so that neither is resumed as the other

    @abstractmethod
    def deliver(self, result: Result, destination: Path | None) -> Delivery:
        """Write the result if it has a `destination`, and give any rows for the run's table."""

    def deliver_pack(self, results: Sequence[Result]) -> list[Delivery]:
        """For several results that have no destinations."""
        return [self.deliver(result, None) for result in results]


class ChannelSpan(NamedTuple):
    """The seconds of one channel that a result covers, with what is needed to draw them again."""

    recording: Recording
    channel: int
    start: float
    end: float
    rows: int = 0
    egg: EggSource | None = None
    egg_report: EggReport | None = None
    weights: WeightSet = WeightSet()


def opened(source: Source) -> Recording:
    recording = source if isinstance(source, Sound) else open_audio(*source)
    if recording.rate < LOWEST_SPEECH_RATE:
        raise InputError(recording.name, f"the sampling rate is {recording.rate} Hz; speech needs {LOWEST_SPEECH_RATE}")
    return recording


def extent(recording: Recording, selection: Selection) -> tuple[float, float]:
    duration = recording.duration
    start, end = selection.start or 0, min(selection.end or duration, duration)
    if start >= end:
        raise InputError(recording.name, f"it ends at {duration:g} s, before the start of {start:g} s")
    return start, end


def warn_of(notes: Iterable[str]) -> tuple[str, ...]:
    """Give each distinct note as a warning, and return them."""
    for note in (distinct := tuple(dict.fromkeys(notes))):
        warnings.warn(note, VoxtractWarning, stacklevel=4)
    return distinct


def _as_json(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, tuple | list):
        return [_as_json(each) for each in value]
    plain = np.asarray(value).tolist()
    return plain if isinstance(plain, str | int | float | list | None) else getattr(value, "name", type(value).__name__)
