"""What the review page holds of each recording: its identity, and a clip of every token."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from voxtract.dsp.conditioning import without_baseline
from voxtract.engine.blocks import blocks
from voxtract.engine.finding import InputFile, Source
from voxtract.network.features import RATE, STEP
from voxtract.sound import Recording
from voxtract.study.recordings import fingerprint, folder_of
from voxtract.tokens.measuring import MeasuredIntervals
from voxtract.views.page_tiers import speaker_tiers
from voxtract.views.pages import as_pcm

_CONTEXT, _LONGEST_CLIP = 0.15, 2.0  # seconds each side of a token; seconds
_BEFORE_VOICE = 0.05  # seconds that are shown before a long prevoicing

Clip: TypeAlias = dict[str, Any]  # what the page's script reads for one token


def identity(source: Source) -> dict[str, str | None]:
    """The browser keeps decisions by the `audio`, whatever it is called. Its `folder` tells their corpus."""
    folder = _digest(folder_of(source)) if isinstance(source, InputFile) else None
    return {"file": source.name, "audio": fingerprint(source), "folder": folder}


def folders_above(found: Sequence[Source]) -> list[str]:
    """So that the page of one speaker's folder can carry the decisions that were made on the whole corpus."""
    folders = {folder_of(each) for each in found if isinstance(each, InputFile)}
    return sorted({_digest(above) for folder in folders for above in folder.parents})


def clips(recording: Recording, measured: MeasuredIntervals, table: pl.DataFrame) -> list[Clip]:
    """For each row: the sound around its time of measurement, with the tracks and labels there.

    A clip's `gain` brings its channel's loudest sample to 1, so that tokens are heard as loud as they were said.
    """
    intervals, annotation, time = measured.intervals, measured.annotation, table["time"].to_numpy()
    voice = table["voice_onset"].to_numpy() if "voice_onset" in table.columns else np.nan
    starts = np.fmin(intervals.start.round(7) - _CONTEXT, voice - _BEFORE_VOICE)
    ends = np.minimum(intervals.end.round(7) + _CONTEXT, time + _LONGEST_CLIP / 2)
    firsts = np.floor(np.maximum(starts, time - _LONGEST_CLIP / 2).clip(0) / STEP).astype(int)
    lasts = np.ceil(ends / STEP).astype(int).clip(firsts + 1)
    tiers = []
    for index, speaker in enumerate(annotation.speakers):
        misaligned = annotation.labels.marked_misaligned(speaker.name, speaker.tier)
        misaligned[intervals.label_index[intervals.misaligned & (intervals.speaker_index == index)]] = True
        tiers.append(speaker_tiers(annotation.labels, speaker, misaligned))

    found: list[Clip] = [{} for _ in time]
    peaks = dict.fromkeys(measured.frames, 1e-30)
    for block in blocks(recording, list(peaks), 0, recording.duration) if peaks else ():
        samples = without_baseline(block.samples, block.rate, RATE)
        tracks = measured.frames[block.channel].formants
        peaks[block.channel] = max(peaks[block.channel], float(np.abs(samples).max(initial=0)))
        for row in np.flatnonzero(block.owns(time) & (intervals.channel == block.channel)).tolist():
            span, frames = (firsts[row] * STEP, lasts[row] * STEP), slice(firsts[row], lasts[row] + 1)
            first, stop = (round((each - block.origin) * RATE) for each in span)
            found[row] = {
                **as_pcm(samples[first:stop]),
                **{name: getattr(tracks, name)[frames].copy() for name in ("frequency", "sd", "observed")},
                "start": float(span[0]),
                "tiers": [each.for_page(*span) for each in tiers[intervals.speaker_index[row]]],
            }
    for clip, channel in zip(found, intervals.channel.tolist(), strict=True):
        clip["gain"] /= peaks[channel]
    return found


def _digest(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]
