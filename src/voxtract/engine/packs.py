"""Short recordings, taken a pack at a time.

A clip's work is many small steps, and each pushes the last one's code and weights out of the processor's cache. In a
pack, every clip takes one step before any takes the next. No clip's numbers meet another's, so its result is the same
in any company.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic

from voxtract.engine.finding import Source
from voxtract.engine.workers import NamedInput, Result, Workers, attempt, thread_count
from voxtract.errors import InputError
from voxtract.sound import Recording, Sound

_MOST_MEMBERS = 24
MOST_BYTES = 3_000_000  # of a pack's files together; a larger file makes a pack by itself
_LONGEST_CLIP = 5  # seconds, over all channels; a whole pack's analyses are held at once


@dataclass(frozen=True, slots=True)
class Pack(Generic[NamedInput]):
    members: list[NamedInput]

    @property
    def name(self) -> str:
        return self.members[0].name


def packs(members: Sequence[NamedInput], sizes: Iterable[int], jobs: int | None) -> list[Pack[NamedInput]]:
    """Neighbours whose `sizes` in bytes are small go together, in enough packs to keep every thread busy."""
    most = min(math.ceil(len(members) / (4 * thread_count(jobs))), _MOST_MEMBERS)
    found, held = list[Pack[NamedInput]](), 0
    for member, size in zip(members, sizes, strict=True):
        held += size
        if not found or len(found[-1].members) == most or held > MOST_BYTES:
            found.append(Pack([]))
            held = size
        found[-1].members.append(member)
    return found


def singly(members: Sequence[NamedInput]) -> list[Pack[NamedInput]]:
    return [Pack([member]) for member in members]


def unpacked(
    packed: Iterable[Pack[NamedInput]], outcomes: Iterable[Sequence[Result] | InputError]
) -> Iterator[Result | InputError]:
    """An outcome for each member. A fault of a whole pack, as when its worker dies, is that of every member."""
    for pack, outcome in zip(packed, outcomes, strict=True):
        yield from [outcome] * len(pack.members) if isinstance(outcome, InputError) else outcome


def size_in_bytes(source: Source) -> int:
    """At least 1, even for a file that is not there, so that each recording counts in the progress."""
    if isinstance(source, Sound):
        return source.samples.nbytes
    try:
        return source.path.stat().st_size + 1
    except OSError:
        return 1


def is_clip(recording: Recording) -> bool:
    return recording.duration * recording.channels <= _LONGEST_CLIP


def in_step(
    work: Callable[[NamedInput, Workers], Iterator[Result | None]], members: Sequence[NamedInput], workers: Workers
) -> list[Result | InputError]:
    """Each member's result or fault. `work` yields None to give the next member a turn, and at last its result."""
    runs, outcomes = [work(member, workers) for member in members], dict[int, Result | InputError]()
    while unfinished := [n for n in range(len(members)) if n not in outcomes]:
        for n in unfinished:
            if (outcome := attempt(partial(_next_step, runs[n]), members[n], workers)) is not None:
                outcomes[n] = outcome
    return [outcomes[n] for n in range(len(members))]


def _next_step(run: Iterator[Result], *_: object) -> Result:
    return next(run)
