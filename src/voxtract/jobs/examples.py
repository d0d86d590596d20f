"""The examples that `voxtract train` takes from each labelled recording."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from voxtract.classifiers.phonetic import frame_phones, phonetic_features, phonetic_targets
from voxtract.engine.analysis import Analysis
from voxtract.engine.channels import speech_channels
from voxtract.engine.finding import Source
from voxtract.engine.job import Job, extent, opened
from voxtract.engine.label_check import LabelCheck
from voxtract.engine.workers import Workers
from voxtract.network.features import STEP
from voxtract.options.corpus import ClassifierOptions, TrackerOptions
from voxtract.options.selection import Selection
from voxtract.tracking.utterances import utterance_of


class _Examples(NamedTuple):
    examples: list[Any]  # one for each block: an `Utterance`, or a classifier's features and targets
    usable_frames: int
    notes: tuple[str, ...]


class ExamplesJob(Job[_Examples]):
    uses_egg, needs_labels = False, True

    def __init__(self, kind: str, options: TrackerOptions | ClassifierOptions, selection: Selection) -> None:
        super().__init__(selection, options)
        self.command, self.options = f"train {kind}", options

    def run(self, source: Source, workers: Workers) -> _Examples:
        recording, selection = opened(source), self.selection
        channels = speech_channels(recording, selection, self.weights.networks)
        check = LabelCheck(recording, list(channels), self.sidecars.annotation(recording), selection.trust_labels)
        # Another microphone holds someone else's speech where these labels say there is a pause.
        own = {channel: egg for channel, egg in channels.items() if channel in check.channels}
        pieces = self.measure_blocks(
            recording, own, extent(recording, selection), partial(self._example, check), workers
        )
        found = [each for blocks in pieces.values() for each in blocks if each]
        return _Examples([example for example, _ in found], sum(frames for _, frames in found), check.finish().notes)

    def _example(self, check: LabelCheck, analysis: Analysis) -> tuple[Any, int] | None:
        """One block's, with the number of its frames that can be learnt from."""
        labels, times, frames = check.usable_labels(analysis), analysis.block.grid(STEP), analysis.own_frames
        if not labels or len(times) < (2 if isinstance(self.options, TrackerOptions) else 1):
            return None
        if isinstance(self.options, TrackerOptions):
            utterance = utterance_of(analysis, labels, times, frames)
            return utterance, int(utterance.reliable.sum())
        targets = phonetic_targets(frame_phones(labels, times), self.options.targets)
        return (phonetic_features(analysis.samples)[frames], targets), int(np.isfinite(targets[:, 0]).sum())
