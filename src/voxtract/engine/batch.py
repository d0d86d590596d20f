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
from voxtract.engine.packs import Pack, packs, singly, size_in_bytes, unpacked
from voxtract.engine.store import Kept, Store, loaded, read_table
from voxtract.engine.workers import Workers, attempt, run_each
from voxtract.errors import InputError, OutputError, UsageError
from voxtract.formats.checksums import provenance_path
from voxtract.formats.output import Claim, current_claim, remove_drafts, under
from voxtract.options.selection import Running


class BatchItem(NamedTuple):
    file: InputFile
    destination: Path | None  # for a command that writes a file for each recording
    key: str = ""

    @property
    def name(self) -> str:
        return self.file.name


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
            within = items[0].destination not in (None, output)
            folder = output / ".voxtract" if within else output.with_name(f".{output.name}.voxtract")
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
        store, progress, (jobs, cluster) = self._store, self._progress, (self._running.jobs, self._running.cluster)
        earlier = store.kept() if store else {}
        waiting = [item for item in self._items if item.key not in earlier]
        sizes = {item.name: size_in_bytes(item.file) for item in waiting}
        progress.begin(sizes, len(self._items) - len(waiting))
        packed = packs(waiting, sizes.values(), jobs) if self._job.takes_packs and not cluster else singly(waiting)
        work = partial(_do_pack, self._job, current_claim(), store, bool(cluster))
        if cluster:
            running = run_on_cluster(work, packed, cluster, progress.note)
        else:
            running = run_each(work, packed, jobs, progress.advance)
        fresh = unpacked(packed, self._stack.enter_context(closing(running)))
        for item in self._items:
            outcome = (None, earlier[item.key]) if item.key in earlier else next(fresh)
            progress.advance(item.name, 1)
            if isinstance(outcome, InputError):
                progress.fail(outcome)
                continue
            done, kept = outcome
            if store and done is None:
                if not (kept := kept or store.saved_alone(item.key)):
                    raise OutputError(f"what a worker wrote in '{store.folder}' is not there: it needs a shared disk")
                done = loaded(kept, self._read)
            assert done is not None
            self._good.append(item)
            self._kept += [kept] if kept else []
            for note in done.notes:
                progress.note(note)
            yield done
        self._finished = True


def _do_pack(
    job: BatchJob[Any], claim: Claim, store: Store | None, remote: bool, pack: Pack[BatchItem], workers: Workers
) -> list[tuple[Delivery | None, Kept | None] | InputError]:
    """It runs in another thread, or on a `remote` worker, whose tables go back through the store."""
    with under(claim):
        results = job.run_pack([item.file for item in pack.members], workers)
        outcomes = _delivered(job, pack.members, results, workers)
        good = {
            item.key: each
            for item, each in zip(pack.members, outcomes, strict=True)
            if not isinstance(each, InputError)
        }
        saved = store.save(good) if store and good else {}
    return [
        each if isinstance(each, InputError) else (None, None) if remote else saved.get(item.key, (each, None))
        for item, each in zip(pack.members, outcomes, strict=True)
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
