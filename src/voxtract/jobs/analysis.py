"""Everything that can be worked out about one block. Each step runs once, and only if a job asks for it."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from voxtract.arrays import Bools, Floats
from voxtract.corpus.blocks import Block
from voxtract.dsp.conditioning import condition
from voxtract.jobs.options import PITCH_LIMITS
from voxtract.network.features import RATE
from voxtract.network.listener import Heard, listen
from voxtract.network.weights import SHIPPED
from voxtract.source import glottis
from voxtract.source.marks import speech_marks
from voxtract.source.pitch import Contour, contour
from voxtract.source.whitening import Whitened, whiten
from voxtract.voice.flow import Flow, glottal_flow

Value = TypeVar("Value")


class _once(Generic[Value]):
    """As `functools.cached_property`, which before Python 3.12 makes all threads wait on one lock."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute = compute

    def __get__(self, owner: Any, _: type) -> Value:
        value = owner.__dict__[self.compute.__name__] = self.compute(owner)
        return value


class Analysis:
    """Times are seconds from the block's origin, and signals are at the network's rate."""

    def __init__(self, block: Block, tract_length: float | None = None) -> None:
        self.block, self._tract_length = block, tract_length
        self.samples = condition(block.samples, block.rate, RATE)

    @_once
    def heard(self) -> Heard:
        return listen(self.samples, SHIPPED, self._tract_length)

    @_once
    def whitened(self) -> Whitened:
        return whiten(self.samples)

    @_once
    def contour(self) -> Contour:
        """From the speech alone, over the whole range."""
        return contour(self.samples, self.heard, *PITCH_LIMITS)

    @_once
    def glottis(self) -> glottis.Glottis:
        marks = speech_marks(self.samples, self.whitened.residual, self.heard, self.contour, SHIPPED)
        if (egg := self.block.egg) is None:
            return glottis.from_speech(marks)
        signal = condition(egg.samples, egg.rate, RATE)[: len(self.samples)] if len(egg.samples) else np.zeros(1)
        return glottis.with_egg(marks, np.pad(signal, (0, len(self.samples) - len(signal))), self.heard)

    @_once
    def flow(self) -> Flow:
        return glottal_flow(self.samples, self.whitened, self.heard, self.glottis.marks)

    def answers_for(self, times: Floats) -> Bools:
        return (times + self.block.origin >= self.block.start) & (times + self.block.origin < self.block.end)
