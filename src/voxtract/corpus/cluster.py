"""The runner's work on a Dask cluster, whose workers see the same files as this machine."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from typing import Any

from voxtract.corpus.runner import Result, Source, attempt
from voxtract.corpus.workers import Workers
from voxtract.errors import InputError, UsageError, VoxtractError
from voxtract.version import __version__

_CONNECT_SECONDS = 10
_AHEAD = 2000  # recordings handed over beyond the one awaited


def run_on_cluster(
    work: Callable[[Source, Workers], Result], sources: Sequence[Source], address: str
) -> Generator[Result | InputError, None, None]:
    """Each source's result or fault, in order. The scheduler gives a dead worker's share to another."""
    try:
        import distributed
    except ImportError as error:
        raise UsageError("--cluster needs Dask: install voxtract with its `cluster` extra") from error
    try:
        client: Any = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise VoxtractError(f"no Dask scheduler answers at '{address}': {error}") from error

    def outcome(source: Source, future: Any) -> Result | InputError:
        try:
            return future.result()
        except distributed.KilledWorker:
            return InputError(source.name, "each worker that took it died, perhaps for want of memory")
        except (distributed.CancelledError, distributed.comm.CommClosedError) as error:
            raise VoxtractError("the cluster's scheduler has gone; run again to go on from here") from error

    with client:
        pending: deque[tuple[Source, Any]] = deque()
        for number, source in enumerate(sources):
            pending.append((source, client.submit(_on_worker, work, source, __version__, pure=False, priority=-number)))
            if len(pending) > _AHEAD:
                yield outcome(*pending.popleft())
        while pending:
            yield outcome(*pending.popleft())


def _on_worker(work: Callable[[Source, Workers], Result], source: Source, version: str) -> Result | InputError:
    if version != __version__:
        raise VoxtractError(f"a worker has voxtract {__version__}, and this machine {version}")
    with Workers(1) as workers:
        return attempt(work, source, workers)
