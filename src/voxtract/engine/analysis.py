"""Everything that can be worked out about one block. Each step runs once, and only if a job asks for it."""

import numpy as np

from voxtract.arrays import Bools, Floats, Ints
from voxtract.dsp.cepstra import mel_cepstra
from voxtract.dsp.clipping import clipped_share
from voxtract.dsp.conditioning import condition, unit_gain
from voxtract.dsp.frames import frame_count
from voxtract.engine.blocks import Block
from voxtract.network.acoustic_model import FramePosteriors, posteriors_of
from voxtract.network.features import HOP, RATE, STEP, features
from voxtract.network.manners import Classes, classes
from voxtract.network.source_model import SourcePosteriors, source_posteriors
from voxtract.network.weights import Weights
from voxtract.once import once
from voxtract.options.measuring import PITCH_LIMITS
from voxtract.source import glottis
from voxtract.source.marks import speech_marks
from voxtract.source.pitch import Contour, contour, with_cycles
from voxtract.source.trains import completed
from voxtract.source.whitening import Whitened, whiten
from voxtract.tracking.phone_model import CEPSTRA
from voxtract.voice_quality.flow import Flow, glottal_flow


class Analysis:
    """Times are seconds from the block's origin, and signals are at the network's rate."""

    def __init__(self, block: Block, weights: Weights, tract_length: float | None = None) -> None:
        self.block, self.weights, self.nyquist, self._tract_length = block, weights, block.rate / 2, tract_length

    @once
    def samples(self) -> Floats:
        return condition(self.block.samples, self.block.rate, RATE)

    @property
    def gain(self) -> float:
        """That of `samples`, against the recording."""
        return unit_gain(self.block.samples)

    @property
    def frames(self) -> int:
        return frame_count(len(self.samples), HOP)

    @property
    def frame_times(self) -> Floats:
        """Unlike the other times, these count from the start of the recording, as labels do."""
        return self.block.origin + np.arange(self.frames) * STEP

    @property
    def own_frames(self) -> Ints:
        """The frames at `block.grid(STEP)`, which leaves out the margins."""
        return np.minimum(np.round((self.block.grid(STEP) - self.block.origin) / STEP).astype(int), self.frames - 1)

    def is_own(self, times: Floats) -> Bools:
        """Whether each time is outside the margins, which belong to the neighbouring blocks."""
        return (times + self.block.origin >= self.block.start) & (times + self.block.origin < self.block.end)

    @once
    def clipped(self) -> Floats:
        """The share of the samples around each frame."""
        return clipped_share(self.block.samples, self.block.rate, np.arange(self.frames) * STEP)

    @once
    def features(self) -> Floats:
        return features(self.samples, self._tract_length)

    @once
    def posteriors(self) -> FramePosteriors:
        return posteriors_of(self.features, self.weights)

    @once
    def source(self) -> SourcePosteriors:
        return source_posteriors(self.features, self.weights)

    @once
    def classes(self) -> Classes:
        return classes(self.posteriors, self.weights)

    @once
    def whitened(self) -> Whitened:
        return whiten(self.samples)

    @once
    def cepstra(self) -> Floats:
        """NaN where the sound is digital silence."""
        return np.where(self.posteriors.silent[:, None], np.nan, mel_cepstra(self.samples, RATE, HOP, CEPSTRA))

    @once
    def contour(self) -> Contour:
        """F0 from the speech alone, over the whole range."""
        return contour(self.samples, self.source, self.weights, *PITCH_LIMITS)

    def pitch(self, limits: tuple[float, float] = PITCH_LIMITS) -> Contour:
        """F0 as it is reported: from the EGG's cycles if there are any, and otherwise from the speech."""
        found = self.contour if limits == PITCH_LIMITS else contour(self.samples, self.source, self.weights, *limits)
        if self.block.egg is None or not self.glottis.from_egg.any():
            return found
        return with_cycles(found, self.glottis.marks, self.glottis.periods, *limits)

    @once
    def glottis(self) -> glottis.Glottis:
        marks = speech_marks(self.samples, self.whitened.residual, self.source, self.contour, self.weights)
        if (egg := self.block.egg) is None:
            return glottis.from_speech(marks)
        signal = condition(egg.samples, egg.rate, RATE)[: len(self.samples)] if len(egg.samples) else np.zeros(1)
        return glottis.with_egg(marks, np.pad(signal, (0, len(self.samples) - len(signal))), self.source)

    @once
    def trains(self) -> Floats:
        """The closures with their gaps filled in, since resynthesis needs every cycle."""
        return completed(self.glottis.marks, self.samples, self.contour)

    @once
    def flow(self) -> Flow:
        return glottal_flow(self.samples, self.whitened, self.source, self.glottis.marks)
