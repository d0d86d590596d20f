"""`voxtract.features`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from voxtract.arrays import Floats, singles
from voxtract.corpus.blocks import Block
from voxtract.dsp.grids import interpolate, local_means
from voxtract.jobs.analysis import Analysis
from voxtract.jobs.cycles import cycle_measures
from voxtract.jobs.findings import EggFindings
from voxtract.jobs.formants import Formants, best_tracks, formant_fields
from voxtract.jobs.options import Egg, FeatureOptions, Selection
from voxtract.jobs.pitch import Pitch, best_contour, reported
from voxtract.jobs.results import column
from voxtract.jobs.running import Inputs, Job
from voxtract.network.features import STEP
from voxtract.voice import levels
from voxtract.voice.harmonics import tilts

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CYCLE_REACH = 0.025  # seconds each side of a frame, over which the cycles' measures are averaged
_PER_CYCLE = ("jitter", "shimmer", "naq", "open_quotient", "lf_rd", "contact_quotient")


@dataclass(frozen=True, eq=False, kw_only=True)
class Features(Formants, Pitch):
    """Pitch, formants and voice quality on one grid. docs/voice.md defines each measure."""

    intensity: Floats = column(2)
    hnr: Floats = column(2)
    cpp: Floats = column(2)
    h1_h2: Floats = column(2)
    h2_h4: Floats = column(2)
    h1_a1: Floats = column(2)
    h1_a3: Floats = column(2)
    h1_h2_corrected: Floats = column(2)
    h2_h4_corrected: Floats = column(2)
    h1_a1_corrected: Floats = column(2)
    h1_a3_corrected: Floats = column(2)
    jitter: Floats = column(5)
    shimmer: Floats = column(4)
    naq: Floats = column(4)
    open_quotient: Floats = column(3)
    lf_rd: Floats = column(3)
    contact_quotient: Floats = column(3)

    def plot(self) -> "Figure":
        """The formants, with pitch and the main voice measures beneath."""
        from voxtract.jobs.source_pictures import overview

        return overview(self)


def features(
    inputs: Inputs,
    *,
    step: float | None = None,
    hop_samples: int | None = None,
    floor: float | None = None,
    ceiling: float | None = None,
    tract_length: float | None = None,
    near: Sequence[float | None] | None = None,
    egg: Egg = Selection.egg,
    channel: int | None = None,
    start: float | None = None,
    end: float | None = None,
    jobs: int | None = None,
) -> Features:
    """All frame measures on one grid.

    Args:
        step: Seconds between rows; 0.01 unless `hop_samples` is given.
        hop_samples: The step in the recording's own samples. There are then 1 + samples // hop_samples rows, as in a
            centred STFT.
        floor, ceiling: Of the pitch.

    The other arguments are those of `voxtract.formants` and `voxtract.pitch`.
    """
    options = FeatureOptions(step, hop_samples, floor, ceiling, tract_length, near)
    return features_job(options, Selection(channel, start, end, egg)).all(inputs, jobs)


def features_job(options: FeatureOptions, selection: Selection) -> Job[Features]:
    return Job("features", partial(_analyse, options), options, selection, wants_egg=True)


def _analyse(options: FeatureOptions, block: Block) -> Features:
    analysis, time = Analysis(block, options.tract_length), block.grid(options.step_at(block.rate))
    tracks, contour = best_tracks(analysis, options.formants), best_contour(analysis, *options.pitch.limits)
    voiced_f0 = np.where(contour.voicing >= 0.5, contour.f0, np.nan)
    spoken = np.flatnonzero(np.maximum(analysis.heard.speech, contour.voicing) >= 0.5)
    per_frame = {
        "intensity": levels.intensity(block.samples, block.rate, len(voiced_f0)),
        "hnr": levels.harmonics_to_noise(analysis.samples, voiced_f0),
        "cpp": levels.cepstral_peak_prominence(analysis.samples, contour.f0, spoken),
        **tilts(analysis.samples, voiced_f0, tracks)._asdict(),
    }
    local = time - block.origin
    f0, voicing = contour.at(local)
    measures = {name: interpolate(values, local / STEP) for name, values in per_frame.items()}
    per_cycle, middles = cycle_measures(analysis), analysis.glottis.marks + np.nan_to_num(analysis.glottis.periods) / 2
    for name in _PER_CYCLE:
        measures[name] = np.where(np.isfinite(f0), local_means(middles, per_cycle[name], local, _CYCLE_REACH), np.nan)
    arrays: dict[str, Any] = {name: singles(values) for name, values in measures.items()} | formant_fields(
        tracks, local
    )
    return Features(time=time, f0=singles(f0), voicing=reported(voicing), egg=EggFindings.of(analysis), **arrays)
