"""What the commands that measure frames or cycles share: their rows, and the job that gives them."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, TypeVar

import numpy as np

from voxtract.arrays import Floats, Ints
from voxtract.engine.analysis import Analysis
from voxtract.engine.annotation import Annotation
from voxtract.engine.channels import Channels, speech_channels
from voxtract.engine.egg_report import EggReport
from voxtract.engine.finding import Inputs, sources
from voxtract.engine.job import BatchJob, ChannelSpan, Delivery, extent, warn_of
from voxtract.engine.label_check import LabelCheck
from voxtract.engine.measures import DECIMALS, rounded
from voxtract.engine.packs import is_clip
from voxtract.engine.stepped import SteppedJob
from voxtract.engine.workers import Workers
from voxtract.errors import InputError, RefusalError, UsageError
from voxtract.formats.output import claimed
from voxtract.options.measuring import praat_kind
from voxtract.sound import Recording

if TYPE_CHECKING:
    import polars as pl

_PIECE_ROWS = 20_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Rows:
    """Read-only arrays with one entry per row of the table, in order of file, channel and time."""

    time: Floats
    parts: tuple[ChannelSpan, ...] = field(default=(), repr=False)
    provenance: Mapping[str, Any] = field(default_factory=dict, repr=False)
    failures: tuple[InputError, ...] = ()  # the recordings of a batch that could not be used
    egg: tuple[EggReport, ...] = ()  # for each channel that has an EGG
    notes: tuple[str, ...] = ()  # for the user, such as the labels that were not known

    def __post_init__(self) -> None:
        for values in self._arrays().values():
            values.flags.writeable = False

    def __len__(self) -> int:
        return len(self.time)

    @property
    def file(self) -> np.ndarray[Any, Any]:
        return np.array([part.recording.name for part in self.parts], object)[self._part_numbers()]

    @property
    def channel(self) -> Ints:
        return np.array([part.channel for part in self.parts])[self._part_numbers()]

    def split(self) -> list[Self]:
        """One result for each channel of each recording."""
        edges, arrays = np.cumsum([0, *(part.rows for part in self.parts)]), self._arrays()
        return [
            replace(
                self, **_about((part,)), failures=(), **{name: values[first:stop] for name, values in arrays.items()}
            )
            for part, first, stop in zip(self.parts, edges, edges[1:], strict=False)
        ]

    def to_frame(self) -> "pl.DataFrame":
        """The table that the command writes, with null for a missing value."""
        import polars as pl

        names = pl.Series("file", [part.recording.name for part in self.parts], pl.String).gather(self._part_numbers())
        columns = {"channel": self.channel, "time": self.time.round(7), **dict(self._columns())}
        return pl.DataFrame([names, *(pl.Series(name, values, nan_to_null=True) for name, values in columns.items())])

    def to_frames(self) -> Iterator["pl.DataFrame"]:
        """The same table in pieces, to save memory."""
        for own in self.split():
            for first in range(0, len(own) or 1, _PIECE_ROWS):
                arrays = {name: values[first : first + _PIECE_ROWS] for name, values in own._arrays().items()}
                yield replace(own, parts=(own.parts[0]._replace(rows=len(arrays["time"])),), **arrays).to_frame()

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the table and its provenance to a .csv, .tsv, .parquet or .npz file, or write a Praat object.

        Labels or a Praat object of your own are replaced only with `overwrite`.
        """
        from voxtract.formats.archives import write_arrays
        from voxtract.formats.tables import check_table_path, option_files, table_files, write_table

        path = Path(path)
        kind, archive = praat_kind(path.suffix), path.suffix.lower() == ".npz"
        if not (kind or archive):
            check_table_path(path)
        with claimed(table_files(path), overwrite, option_files(self.provenance)):
            if kind:
                self._save_for_praat(path, kind)
            elif archive:
                write_arrays(self.to_frame(), path, self.provenance)
            else:
                write_table(self.to_frames(), path, self.provenance)

    def _repr_png_(self) -> bytes | None:
        """A notebook shows the picture, where one can hold the result."""
        return self.plot()._repr_png_() if len(self.parts) == 1 else None  # type: ignore[attr-defined]

    @classmethod
    def join(cls, results: Sequence[Self], parts: Sequence[ChannelSpan], **changes: Any) -> Self:
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(result, name) for result in results]) for name in results[0]._arrays()
        }
        return replace(results[0], **arrays, **_about(parts), **changes)

    def _save_for_praat(self, path: Path, kind: str) -> None:
        if len(self.parts) > 1:
            raise UsageError(f"a Praat {kind} holds one channel of one recording: choose one, or save each of split()")
        raise UsageError(f"this result cannot be saved as a Praat {kind}")

    def _only_part(self) -> ChannelSpan:
        if len(self.parts) > 1:
            raise UsageError("this picture shows one channel of one recording: choose a channel")
        return self.parts[0]

    def _domain(self) -> tuple[float, float]:
        return 0, self.parts[0].recording.duration

    def _columns(self) -> Iterator[tuple[str, np.ndarray[Any, Any]]]:
        """The table's columns after `time`: each field that has one value in a row."""
        for name, values in self._arrays().items():
            if name != "time" and values.ndim == 1:
                yield name, values.astype(str) if values.dtype == object else rounded(values, DECIMALS[name])

    def _arrays(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def _part_numbers(self) -> Ints:
        return np.repeat(np.arange(len(self.parts)), [part.rows for part in self.parts])


class Measured(Protocol):
    """What a `ResultJob` needs of its results, which are dataclasses."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def parts(self) -> tuple[ChannelSpan, ...]: ...
    @property
    def egg(self) -> tuple[EggReport, ...]: ...
    @property
    def notes(self) -> tuple[str, ...]: ...
    def to_frames(self) -> Iterator["pl.DataFrame"]: ...
    @classmethod
    def join(cls, results: Sequence[Self], parts: Sequence[ChannelSpan], **changes: Any) -> Self: ...


Result = TypeVar("Result", bound=Measured)
RowsResult = TypeVar("RowsResult", bound=Rows)


class ResultJob(BatchJob[Result]):
    """A job whose results are joined into one table, or else written to a file each."""

    _write: Callable[[Result, Path], None] | None = None

    def result(self, inputs: Inputs, jobs: int | None) -> Result:
        """Of all the inputs. A bad recording among good ones gives a warning and is listed in `failures`."""
        results, failures = self.run_all(sources(inputs), jobs)
        parts = [part for result in results for part in result.parts]
        notes = warn_of(note for result in results for note in result.notes)
        return results[0].join(results, parts, failures=failures, notes=notes, provenance=self.provenance())

    def writing(self, variant: str, write: Callable[[Any, Path], None] = Rows.save) -> Self:
        """The same job for a batch that makes a file of each recording, instead of rows of one table."""
        job = copy.copy(self)
        job.variant, job._write = variant, write
        return job

    def deliver(self, result: Result, destination: Path | None) -> Delivery:
        several = len({part.channel for part in result.parts}) > 1
        notes = (*(f"{each.file}{f', channel {each.channel}' * several}: {each}" for each in result.egg), *result.notes)
        if self._write is None or destination is None:
            return Delivery(result.to_frames(), notes)
        try:
            self._write(replace(result, provenance=self.provenance()), destination)
        except UsageError as error:  # such as several channels for one Praat object, which is this recording's fault
            raise RefusalError(str(error)) from error
        return Delivery((), notes, (destination,))


class RowsJob(ResultJob[RowsResult], SteppedJob[RowsResult]):
    """A subclass says in `measure` what rows one block gives."""

    steps: tuple[str, ...] = ()  # those of an `Analysis` that `measure` will ask for; a pack's clips take each in turn

    @abstractmethod
    def measure(self, analysis: Analysis, check: LabelCheck) -> RowsResult: ...

    def in_steps(self, recording: Recording, workers: Workers) -> Iterator[RowsResult | None]:
        span = extent(recording, self.selection)  # before any aligning, so that a mistake shows at once
        annotation = self.sidecars.given_annotation(recording)
        if not is_clip(recording):
            yield self.rows(recording, span, annotation, workers)
            return
        yield None
        channels, check = self._channels(recording, annotation)
        analyses = yield from self.analysed(recording, channels, span, self.steps)
        pieces = {analysis.block.channel: [self.measure(analysis, check)] for analysis in analyses}
        analyses.clear()
        workers.advance(0)  # where an interrupt stops the pack
        yield None
        yield self._joined(recording, span, channels, check, pieces)

    def deliver_pack(self, results: Sequence[RowsResult]) -> list[Delivery]:
        """One table is made and then cut, since making it costs little more than making each part of it."""
        table = results[0].join(results, [part for result in results for part in result.parts]).to_frame()
        firsts = accumulate(map(len, results), initial=0)
        return [
            self.deliver(result, None)._replace(tables=[table.slice(first, len(result))])
            for result, first in zip(results, firsts, strict=False)
        ]

    def rows(
        self, recording: Recording, span: tuple[float, float], annotation: Annotation | None, workers: Workers
    ) -> RowsResult:
        channels, check = self._channels(recording, annotation)
        pieces = self.measure_blocks(recording, channels, span, partial(self.measure, check=check), workers)
        return self._joined(recording, span, channels, check, pieces)

    def _channels(self, recording: Recording, annotation: Annotation | None) -> tuple[Channels, LabelCheck]:
        channels = speech_channels(recording, self.selection, self.weights.networks, self.uses_egg)
        return channels, LabelCheck(recording, list(channels), annotation, self.selection.trust_labels)

    def _joined(
        self,
        recording: Recording,
        span: tuple[float, float],
        channels: Channels,
        check: LabelCheck,
        pieces: Mapping[int, list[RowsResult]],
    ) -> RowsResult:
        notes, parts, ordered = check.finish().notes, [], []
        for channel, egg in channels.items():
            ordered += (own := pieces[channel])
            reports = [each for piece in own for each in piece.egg]
            report = egg and EggReport.join(reports, recording.name, channel, egg.label)
            parts.append(ChannelSpan(recording, channel, *span, sum(map(len, own)), egg, report, self.weights))
        return ordered[0].join(ordered, parts, notes=notes)


def _about(parts: Sequence[ChannelSpan]) -> dict[str, Any]:
    return {"parts": tuple(parts), "egg": tuple(part.egg_report for part in parts if part.egg_report)}
