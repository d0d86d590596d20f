"""Running a job for a command: progress, failures and the exit status."""

import sys
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any, Self

import click

from voxtract.corpus.finding import Found, destinations, egg_beside, find, refuse_overwriting
from voxtract.errors import InputError, UsageError
from voxtract.formats.arrays import write_arrays
from voxtract.formats.audio import write_wav
from voxtract.formats.tables import SUFFIXES, check_table_path, write_table
from voxtract.jobs.running import Job
from voxtract.network.features import RATE


def tabulate(job: Job[Any], inputs: list[Path], output: Path | None, jobs: int | None) -> None:
    check_table_path(output)
    with Batch(job, find(inputs, output), jobs, progress=output is not None or not sys.stdout.isatty()) as batch:
        write_table((piece for _, result in batch.results for piece in result.to_frames()), output, job.provenance())


def tabulate_or_archive(job: Job[Any], inputs: list[Path], output: Path | None, jobs: int | None) -> None:
    if output is None or output.suffix.lower() in SUFFIXES:
        return tabulate(job, inputs, output, jobs)
    found = find(inputs, output)
    paths = destinations(found, output, (".npz", *SUFFIXES))
    _write_each(job, found, paths, jobs, lambda result, path: write_arrays(result.to_frame(), path, job.provenance()))


def write_flow(job: Job[Any], inputs: list[Path], output: Path, jobs: int | None) -> None:
    found = find(inputs, output)
    paths = destinations(found, output, (".wav",))
    eggs = (job.selection.egg_choice, *(egg_beside(each.path) for each in found))
    refuse_overwriting(paths, (egg for egg in eggs if isinstance(egg, Path)))
    _write_each(job, found, paths, jobs, lambda result, path: write_wav(path, result.samples(), RATE))


def draw(job: Job[Any], picture: Callable[[Any], Any], inputs: list[Path], output: Path, jobs: int | None) -> None:
    from voxtract.jobs.plot import write_picture
    from voxtract.views import canvas

    found = find(inputs)  # pictures are never taken for audio, so the output folder may hold the inputs
    paths = destinations(found, output, canvas.SUFFIXES)
    _write_each(job, found, paths, jobs, lambda result, path: write_picture(picture(result), path))


def _write_each(
    job: Job[Any], found: list[Found], paths: list[Path], jobs: int | None, write: Callable[[Any, Path], None]
) -> None:
    path_of = dict(zip(found, paths, strict=True))
    with Batch(job, found, jobs) as batch:
        for recording, result in batch.results:
            try:
                write(result, path_of[recording])
            except UsageError as error:
                batch.fail(InputError(recording.name, str(error)))
    click.echo(f"Wrote {click.format_filename(paths[0]) if len(paths) == 1 else f'{len(paths)} files'}", err=True)


class Batch:
    """Gives the good results. Each failure is named as it comes, and makes the exit status 1 at the end."""

    def __init__(self, job: Job[Any], found: list[Found], jobs: int | None, progress: bool = True) -> None:
        self._count, self._failures = len(found), 0
        self._outcomes = job.each(found, jobs)
        self.results = self._good(_with_progress(found) if progress else iter(found))

    def fail(self, error: InputError) -> None:
        self._failures += 1
        click.echo(f"Error: {error}", file=sys.stderr)

    def _good(self, found: Iterator[Found]) -> Generator[tuple[Found, Any], None, None]:
        for recording, outcome in zip(found, self._outcomes, strict=True):
            if isinstance(outcome, InputError):
                self.fail(outcome)
            else:
                for findings in outcome.egg:
                    channel = f", channel {findings.channel}" if len(outcome.parts) > 1 else ""
                    click.echo(f"{findings.file}{channel}: {findings}", file=sys.stderr)
                yield recording, outcome

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        self.results.close()
        self._outcomes.close()
        if self._failures and error_type is None:
            if self._count > 1:
                click.echo(f"{self._failures} of {self._count} recordings could not be used.", err=True)
            sys.exit(1)


def _with_progress(found: list[Found]) -> Iterator[Found]:
    if len(found) == 1 or not sys.stderr.isatty():
        yield from found
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        yield from progress.track(found, description=f"{len(found)} recordings")
