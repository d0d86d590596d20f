"""One job over many recordings."""

from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

from voxtract.corpus.finding import Found
from voxtract.corpus.workers import Workers, available_cores
from voxtract.errors import InputError
from voxtract.formats.audio import open_audio
from voxtract.sound import Recording, Sound

Result = TypeVar("Result")


def run(
    job: Callable[[Recording, Workers], Result], sources: Sequence[Found | Sound], jobs: int | None
) -> Generator[Result | InputError, None, None]:
    """Each recording's result or fault, in order.

    Some threads read files and others analyse their blocks, so that the cores stay busy whatever the files' lengths.
    """
    jobs = min(jobs or available_cores(), 4 * available_cores())
    with Workers(min(jobs, len(sources) or 1)) as readers, Workers(jobs) as analysts:

        def attempt(source: Found | Sound) -> Result | InputError:
            try:
                return job(source if isinstance(source, Sound) else open_audio(*source), analysts)
            except InputError as error:
                return error

        yield from readers.map(attempt, sources)
