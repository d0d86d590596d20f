"""A command's work over many files: in threads or on a cluster, with finished files kept for a run that is stopped."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import polars as pl

from voxtract.engine.cluster import run_on_cluster
from voxtract.engine.finding import InputFile
from voxtract.engine.job import BatchJob, Delivery
from voxtract.engine.packs import MOST_BYTES, Pack, packs, singly, size_in_bytes, unpacked
from voxtract.engine.processes import SharedWork, spare_processes
from voxtract.engine.store import Kept, Store, loaded, read_table
from voxtract.engine.workers import Workers, attempt, run_each
from voxtract.errors import InputError, OutputError, UsageError
from voxtract.formats.checksums import provenance_path
from voxtract.formats.output import Claim, current_claim, remove_drafts, under
from voxtract.options.selection import Running


class BatchItem(NamedTuple):
    file: InputFile
    destination: Path | None  # for a command that writes a file for each recording
    key: str = ""  # in the store

    @property
    def name(self) -> str:
        return self.file.name


class _Done(NamedTuple):
    """One recording's work. A cluster's worker gives neither field, and leaves its work in the store."""

    delivery: Delivery | None = None  # None where it is to be read from the store
    kept: Kept | None = None


class Progress(Protocol):
    """Where a run reports how far it is, and what the user should know."""

    def begin(self, sizes: Mapping[str, int], kept: int) -> None:
        """The recordings still to do, by name, and how many an earlier run has done."""

    def advance(self, name: str, share: float) -> None: ...
    def note(self, text: str) -> None: ...
    def fail(self, error: InputError | str) -> None: ...


class Batch:
    """The store beside `output` is removed when all has gone well, unless it is `lasting`."""

    def __init__(
        self,
        job: BatchJob[Any],
        items: Sequence[BatchItem],
        output: Path | None,
        running: Running,
        progress: Progress,
        lasting: bool = False,
    ) -> None:
        if running.cluster and output is None:
            raise UsageError("--cluster needs an output on a disk that the workers share")
        self._job, self._running, self._progress, self._lasting = job, running, progress, lasting
        self._stack, self._good, self._finished, self._store = ExitStack(), list[BatchItem](), False, None
        self._kept, self._read = list[Kept](), lru_cache(1)(read_table)
        if output is not None and (len(items) > 1 or running.cluster):
            is_folder = items[0].destination not in (None, output)
            folder = output / ".voxtract" if is_folder else output.with_name(f".{output.name}.voxtract")
            self._store = Store(folder.absolute(), job.provenance())
            if os.path.isdir(folder):
                destinations = [each.destination for each in items if each.destination]
                remove_drafts(destinations or [output, provenance_path(output)])
        elif lasting:  # its tables may be read twice
            self._store = Store(Path(self._stack.enter_context(tempfile.TemporaryDirectory())), job.provenance())
        store = self._store
        self._items = (
            [each._replace(key=store.key(each.name + job.variant, job.files_read(each.file))) for each in items]
            if store
            else items
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        with self._stack:
            if self._store and self._finished and error_type is None:
                wanted = self._lasting or len(self._good) < len(self._items)
                with suppress(OSError):
                    self._store.keep_only(self._kept if wanted else ())

    def tables(self) -> Iterator[pl.DataFrame]:
        """In the order of the recordings. The first call does the work, and a later one reads the store."""
        if self._finished and self._store:
            return (table for kept in self._kept for table in loaded(kept, self._read).tables)
        return (table for done in self._results() for table in done.tables)

    @property
    def any_good(self) -> bool:
        return bool(self._good)

    @property
    def written(self) -> list[Path]:
        return [each.destination for each in self._good if each.destination]

    def _results(self) -> Iterator[Delivery]:
        progress, earlier = self._progress, self._store.kept() if self._store else {}
        fresh = self._run([item for item in self._items if item.key not in earlier])
        for item in self._items:
            outcome = _Done(None, earlier[item.key]) if item.key in earlier else next(fresh)
            progress.advance(item.name, 1)
            if isinstance(outcome, InputError):
                progress.fail(outcome)
                continue
            delivery, kept = outcome
            if delivery is None:
                delivery = loaded(kept := kept or self._left_by_worker(item), self._read)
            self._good.append(item)
            self._kept += [kept] if kept else []
            for note in delivery.notes:
                progress.note(note)
            yield delivery
        self._finished = True

    def _run(self, items: Sequence[BatchItem]) -> Iterator[_Done | InputError]:
        progress, jobs, cluster = self._progress, self._running.jobs, self._running.cluster
        sizes = {item.name: size_in_bytes(item.file) for item in items}
        progress.begin(sizes, len(self._items) - len(items))
        packed = packs(items, sizes.values(), jobs) if self._job.takes_packs and not cluster else singly(items)
        work = partial(_do_pack, self._job, current_claim(), self._store, bool(cluster))
        if cluster:
            running = run_on_cluster(work, packed, cluster, progress.note)
        else:
            small = {name for name, size in sizes.items() if size <= MOST_BYTES}
            shared = SharedWork(work, lambda pack: pack.name in small, spare_processes(len(small), jobs))
            running = run_each(self._stack.enter_context(shared), packed, jobs, progress.advance)
        return unpacked(packed, self._stack.enter_context(closing(running)))

    def _left_by_worker(self, item: BatchItem) -> Kept:
        assert self._store
        if not (kept := self._store.saved_alone(item.key)):
            raise OutputError(f"what a worker wrote in '{self._store.folder}' is not there: it needs a shared disk")
        return kept


def _do_pack(
    job: BatchJob[Any], claim: Claim, store: Store | None, remote: bool, pack: Pack[BatchItem], workers: Workers
) -> list[_Done | InputError]:
    """It runs in another thread or process, or on a `remote` worker, whose tables go back through the store."""
    keys = [item.key for item in pack.members]
    with under(claim):
        outcomes = _delivered(job, pack.members, job.run_pack([item.file for item in pack.members], workers), workers)
        good = {key: each for key, each in zip(keys, outcomes, strict=True) if isinstance(each, Delivery)}
        saved = store.save(good) if store and good else {}
    return [
        each if isinstance(each, InputError) else _Done() if remote else _Done(*saved.get(key, (each,)))
        for key, each in zip(keys, outcomes, strict=True)
    ]


def _delivered(
    job: BatchJob[Any], items: Sequence[BatchItem], results: Sequence[Any], workers: Workers
) -> list[Delivery | InputError]:
    good = [each for each in results if not isinstance(each, InputError)]
    together = iter(job.deliver_pack(good)) if len(good) > 1 and items[0].destination is None else None

    def deliver(result: Any, item: BatchItem, _: Workers) -> Delivery:
        return next(together) if together else job.deliver(result, item.destination)

    return [
        each if isinstance(each, InputError) else attempt(partial(deliver, each), item, workers)
        for item, each in zip(items, results, strict=True)
    ]
