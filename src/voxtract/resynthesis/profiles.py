"""Measuring the recordings of a continuum, and its steps."""

import numpy as np

from voxtract.dsp.frames import frames
from voxtract.engine.analysis import Analysis
from voxtract.engine.blocks import blocks
from voxtract.engine.label_check import LabelCheck
from voxtract.engine.measures import voiced_f0
from voxtract.morphing.profile import Profile
from voxtract.network.features import HOP
from voxtract.resynthesis.edit import EditJob
from voxtract.sound import Recording
from voxtract.tracking.methods import Tracker
from voxtract.voice_quality.harmonics import tilts
from voxtract.voice_quality.levels import harmonics_to_noise


def analysis_of(recording: Recording, channel: int, editor: EditJob) -> Analysis:
    (block,) = blocks(recording, [channel], 0, recording.duration, whole=True)
    return Analysis(block, editor.weights.networks, editor.tract_length)


def profile_of(analysis: Analysis, tracker: Tracker, check: LabelCheck | None = None) -> Profile:
    tracks = tracker.track(analysis, check.usable_labels(analysis) if check else ())
    if check:
        check.finish()  # refuses those of another recording
    f0, classes = voiced_f0(analysis.contour), analysis.classes
    power = np.square(frames(analysis.samples, 2 * HOP, HOP)).sum(1) + 1e-30
    level = np.log(power / power.max() + 1e-4)
    cepstra = 0.5 * np.nan_to_num(analysis.cepstra[:, :4]) * (1 - level[:, None] / np.log(1e-4))
    phones = np.zeros(len(f0)) if classes.phone is None else classes.phone
    return Profile(
        analysis.block.samples,
        analysis.block.rate,
        np.column_stack([tracks.frequency, f0]),
        np.column_stack([tracks.observed, np.isfinite(f0)]) & (np.isfinite(f0) & (level > np.log(0.01)))[:, None],
        np.column_stack([cepstra, 2 * level, 10 * classes.manner, 3 * phones]),
        classes.manner,
        harmonics_to_noise(analysis.samples, f0),
        tilts(analysis.samples, f0, tracks).h1_h2,
        analysis.samples,
    )
