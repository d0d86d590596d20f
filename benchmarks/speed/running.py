"""One piece of work or its peer, timed as a whole command or in Python."""

import functools
import inspect
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import voxtract
from benchmarks.speed import scripts
from benchmarks.speed.timing import Cost, best, of_function, of_process, on_cores
from benchmarks.speed.works import Peer, Work, flags

Given = tuple[Path, ...]  # a file or a folder; for a morph, two files


def run_commands(work: Work | Peer, given: Given) -> Cost:
    """Into a new folder, so that nothing is resumed."""
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(work, Peer):
            return of_process("benchmarks.speed.scripts", work.script, *given, Path(scratch, "output"))
        costs = []
        for step in work.steps:
            output = Path(scratch, step.output)
            costs.append(of_process("voxtract", *step.command.split(), *given, *flags(step), output=output))
            given = (output,)
        return Cost(sum(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


@functools.cache
def as_command(work: Work | Peer, given: Given, cores: int) -> Cost:
    with on_cores(cores):
        return best(lambda: run_commands(work, given))


def run_functions(work: Work | Peer, given: Sequence[object]) -> None:
    if isinstance(work, Peer):
        (scripts.TABLES | scripts.SOUNDS)[work.script](*given)
        return
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore", voxtract.VoxtractWarning)
        for step in work.steps:
            name, *kind = step.command.split()
            function, options = getattr(voxtract, name), dict(step.options)
            if "output" in inspect.signature(function).parameters:
                options["output"] = Path(scratch, step.output)
            given = (function(*kind, *given, **options),)


def in_python(work: Work | Peer, sizes: Sequence[Given]) -> list[float]:
    """The seconds for each size, from the file to the result in memory, after one run that loads and compiles."""
    run_functions(work, sizes[0])
    calls = (functools.partial(run_functions, work, given) for given in sizes)
    return [best(functools.partial(of_function, call)).seconds for call in calls]
