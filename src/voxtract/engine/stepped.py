"""The jobs that take short clips a pack at a time. `packs.py` says why that is quicker."""

from abc import abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import nullcontext
from itertools import product
from operator import attrgetter

from voxtract.audio.files import AudioFile
from voxtract.engine.analysis import Analysis
from voxtract.engine.channels import Channels
from voxtract.engine.finding import Source
from voxtract.engine.job import BatchJob, Result, opened
from voxtract.engine.packs import in_step, is_clip
from voxtract.engine.workers import Workers
from voxtract.errors import InputError
from voxtract.sound import Recording

TO_CLOSURES = "samples", "features", "source", "contour", "whitened", "glottis"  # steps of an `Analysis`


class SteppedJob(BatchJob[Result]):
    takes_packs = True

    @abstractmethod
    def in_steps(self, recording: Recording, workers: Workers) -> Iterator[Result | None]:
        """None wherever the next clip of a pack may have its turn, and at last the result."""

    def run(self, source: Source, workers: Workers) -> Result:
        return next(each for each in self.turns(source, workers) if each is not None)

    def run_pack(self, sources: Sequence[Source], workers: Workers) -> Sequence[Result | InputError]:
        return in_step(self.turns, sources, workers)

    def turns(self, source: Source, workers: Workers) -> Iterator[Result | None]:
        """As `in_steps`, but only a clip gives turns, and only once it is in memory.

        A thread keeps just its last decoded files, so any other compressed recording would be decoded at every turn.
        """
        recording, result = opened(source), None
        with recording.in_memory() if isinstance(recording, AudioFile) and is_clip(recording) else nullcontext():
            for result in self.in_steps(recording, workers):
                if result is None and is_clip(recording):
                    yield None
        yield result

    def analysed(
        self, recording: Recording, channels: Channels, span: tuple[float, float], steps: Sequence[str]
    ) -> Generator[None, None, list[Analysis]]:
        """A clip's analyses, one for each channel, taken through these `steps` with a turn after each.

        A step names an attribute of an `Analysis` that is kept once worked out, such as "posteriors.formants".
        """
        yield None
        analyses = list(self.analyses(recording, channels, span))
        for step, analysis in product(steps, analyses):
            yield None
            attrgetter(step)(analysis)
        yield None
        return analyses

    def with_closures(
        self, recording: Recording, channels: Channels, span: tuple[float, float]
    ) -> Generator[None, None, list[Analysis]]:
        """For resynthesis. A long recording gives none, and is left to its blocks."""
        if not is_clip(recording) or self.selection.closures is not None:
            return []
        return (yield from self.analysed(recording, channels, span, (*TO_CLOSURES, "trains")))
