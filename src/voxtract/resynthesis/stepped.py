"""The jobs that need a recording's closures, made to take short clips a pack at a time."""

from abc import abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import product

from voxtract.audio.files import AudioFile
from voxtract.engine.analysis import Analysis
from voxtract.engine.channels import Channels
from voxtract.engine.finding import Source
from voxtract.engine.job import BatchJob, Result
from voxtract.engine.packs import in_step, is_clip
from voxtract.engine.workers import Workers
from voxtract.errors import InputError
from voxtract.sound import Recording

_TO_CLOSURES = "samples", "features", "posteriors", "contour", "whitened", "glottis", "trains"


class SteppedJob(BatchJob[Result]):
    takes_packs = True

    @abstractmethod
    def in_steps(self, source: Source, workers: Workers) -> Iterator[Result | None]:
        """None wherever the next clip of a pack may have its turn, and at last the result."""

    def run(self, source: Source, workers: Workers) -> Result:
        return next(each for each in self.in_steps(source, workers) if each is not None)

    def run_pack(self, sources: Sequence[Source], workers: Workers) -> Sequence[Result | InputError]:
        return in_step(self.in_steps, sources, workers)

    def with_closures(
        self, recording: Recording, channels: Channels, span: tuple[float, float]
    ) -> Generator[None, None, list[Analysis]]:
        """A clip's analyses, taken as far as the closures. A long recording gives none, and is left to its blocks."""
        if not is_clip(recording) or self.selection.closures is not None:
            return []
        yield None
        analyses = list(self.analyses(recording, channels, span))
        for step, analysis in product(_TO_CLOSURES, analyses):
            yield None
            getattr(analysis, step)
        yield None
        return analyses


def read_once(recording: Recording) -> AbstractContextManager[None]:
    return recording.in_memory() if isinstance(recording, AudioFile) and is_clip(recording) else nullcontext()
