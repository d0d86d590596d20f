"""Further processes for a batch of many small files, whose work is too much in Python for threads to share.

Unlike a pool of `multiprocessing`, they join in when they are ready, so no run waits for them, and they end with their
pipes, so a run that is killed leaves none behind. They report their progress as threads do. That is also where they
learn that the run has stopped, since a small file may be a long compressed one.
"""

import os
import pickle
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any, Generic, NamedTuple, Self

from voxtract.engine.workers import NamedInput, Result, Workers, attempt, available_cores, thread_count

_FILES_FOR_EACH = 200  # a process takes a second to start, and 250 MB
_PROGRAM = f"import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); from {__name__} import serve; serve()"


def spare_processes(small_files: int, jobs: int | None) -> int:
    return min(min(thread_count(jobs), available_cores()) - 1, small_files // _FILES_FOR_EACH)


class SharedWork(Generic[NamedInput, Result]):
    """Called as `work` is, from many threads. What is small goes to another process, if one is idle."""

    def __init__(
        self, work: Callable[[NamedInput, Workers], Result], is_small: Callable[[NamedInput], bool], processes: int
    ) -> None:
        self._work, self._is_small, self._wanted = work, is_small, processes
        self._idle, self._started, self._lock = SimpleQueue[_Process](), list[_Process](), threading.Lock()

    def __call__(self, source: NamedInput, workers: Workers) -> Result:
        if self._is_small(source):
            with suppress(Empty, _GoneError):  # a process that dies is not asked again, and its work is done here
                answer = (process := self._idle.get_nowait()).ask(source, workers.advance)
                self._idle.put(process)
                for warning in answer.warned:
                    warnings.warn(warning, stacklevel=2)
                if answer.error is not None:
                    raise answer.error
                return answer.result
        result = self._work(source, workers)
        with self._lock:  # only now, so that they find the kernels compiled
            while len(self._started) < self._wanted:
                self._started.append(process := _Process())
                threading.Thread(target=self._prepare, args=(process,), daemon=True).start()
        return result

    def _prepare(self, process: "_Process") -> None:
        with suppress(_GoneError):
            process.ask(self._work)
            self._idle.put(process)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """The threads that call this must have finished."""
        for process in self._started:
            process.stop()


class _GoneError(Exception):
    pass


class _Answer(NamedTuple):
    result: Any = None
    error: Exception | None = None
    warned: tuple[Warning | str, ...] = ()


class _Process:
    def __init__(self) -> None:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        command = [sys.executable, "-P", "-c", _PROGRAM]
        self._child: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)

    def ask(self, message: object, advance: Callable[[float], None] = lambda share: None) -> _Answer:
        """Before its answer, the process sends each further share of the work that it has done."""
        try:
            _send(self._child.stdin, message)
            while not isinstance(received := pickle.load(self._child.stdout), _Answer):
                advance(received)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            raise _GoneError from error
        return received

    def stop(self) -> None:
        with suppress(OSError), self._child:
            self._child.kill()


def serve() -> None:
    """The first message is the work, and each later one is something to do it on."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that nothing a library prints gets among the answers

    def report(share: float) -> None:
        if share:  # each clip of a pack reports a share of 0, which is not worth waking a thread for
            _send(answers, share)

    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), answers, Workers(1) as workers:
        work = pickle.load(sys.stdin.buffer)
        _send(answers, _Answer())
        while True:
            source = pickle.load(sys.stdin.buffer)
            with warnings.catch_warnings(record=True) as caught:
                try:
                    answer = _Answer(attempt(work, source, workers.reporting(report)))
                except Exception as error:
                    answer = _Answer(error=error)
            _send(answers, answer._replace(warned=tuple(each.message for each in caught)))


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()
