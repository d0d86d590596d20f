"""What a voice report keeps of a channel: its F0, its cycles, and for each row the sums of all other measures."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats, Ints, singles
from voxtract.engine.analysis import Analysis
from voxtract.engine.measures import (
    HARMONIC_MEASURES,
    cycle_measures,
    intensity,
    same_source,
    spectral_measures,
    voiced_f0,
)
from voxtract.network.features import STEP
from voxtract.source.pitch import Contour
from voxtract.tracking.tracks import Tracks
from voxtract.voice_quality import cpps, levels
from voxtract.voice_quality.harmonics import subharmonic_ratios
from voxtract.voice_quality.perturbation import CycleTrain, cycle_amplitudes

FLOW_MEASURES = ("naq", "open_quotient", "lf_rd")
CONTACT_MEASURES = ("contact_quotient", "contact_quotient_threshold")
AVERAGED = (
    *("cpps", "hnr", "shr", "cpp", *HARMONIC_MEASURES, *FLOW_MEASURES, *CONTACT_MEASURES),
    *("unvoiced_share", "creaky_share", "clipped_share", "egg_share", "voice_power", "background_power"),
)
_SLACK = 1e-7  # seconds: a frame that rounding puts just before a row's start is on it


class VoiceTrack(NamedTuple):
    """Times count from the start of the recording."""

    time: Floats  # of each voiced frame
    f0: Floats
    cycles: CycleTrain

    @classmethod
    def of(cls, analysis: Analysis, pitch: Contour) -> "VoiceTrack":
        glottis, frames = analysis.glottis, analysis.own_frames[pitch.voicing[analysis.own_frames] >= 0.5]
        periods = np.where(same_source(analysis), np.diff(glottis.marks, append=np.nan), np.nan)
        # Each block is scaled by its own peak, which must not show as shimmer at its edge.
        amplitudes = cycle_amplitudes(analysis.samples, glottis.marks, periods) / analysis.gain
        own = analysis.is_own(glottis.marks)
        cycles = CycleTrain(glottis.marks[own] + analysis.block.origin, periods[own], amplitudes[own])
        return cls(analysis.frame_times[frames], singles(pitch.f0[frames]), cycles)

    @classmethod
    def join(cls, pieces: Sequence["VoiceTrack"]) -> "VoiceTrack":
        time, f0, cycles = zip(*pieces, strict=True)
        return cls(
            np.concatenate(time), np.concatenate(f0), CycleTrain(*map(np.concatenate, zip(*cycles, strict=True)))
        )

    def between(self, start: float, end: float) -> "VoiceTrack":
        own = slice(*np.searchsorted(self.time, (start - _SLACK, end - _SLACK)))
        return VoiceTrack(self.time[own], self.f0[own], self.cycles.between(start, end))


class BlockSums(NamedTuple):
    """A block's part in the means of AVERAGED, for the rows that it touches."""

    rows: Ints
    sums: Floats  # (rows, AVERAGED, 2): the total of the values that are known, and their number

    @classmethod
    def of(cls, analysis: Analysis, tracks: Tracks, pitch: Contour, rows: Ints, spans: Floats) -> "BlockSums":
        """`spans` has the start and end of each of the `rows`."""
        sums = np.zeros((len(rows), len(AVERAGED), 2))
        for name, times, values in _series(analysis, tracks, pitch):
            known = np.isfinite(values)
            inset = cpps.WINDOW / 2 - cpps.STEP / 2 if name == "cpps" else 0  # its whole window must lie in the row
            first, stop = np.searchsorted(times[known], spans + np.array((inset, -inset)) - _SLACK).T
            totals, stop = np.r_[0, np.cumsum(values[known], dtype=float)], np.maximum(stop, first)
            sums[:, AVERAGED.index(name)] = np.column_stack([totals[stop] - totals[first], stop - first])
        return cls(rows, sums)


def _series(analysis: Analysis, tracks: Tracks, pitch: Contour) -> Iterator[tuple[str, Floats, Floats]]:
    """Each of AVERAGED, with its times and values outside the margins."""
    block, glottis, frames = analysis.block, analysis.glottis, analysis.own_frames
    for name, values in _frame_values(analysis, tracks, pitch).items():
        yield name, block.grid(STEP), values[frames]

    own, per_cycle = analysis.is_own(glottis.marks), cycle_measures(analysis) | {"egg_share": glottis.from_egg * 1.0}
    for name in (*FLOW_MEASURES, *CONTACT_MEASURES, "egg_share"):
        yield name, glottis.marks[own] + block.origin, per_cycle[name][own]

    times, prominences = block.grid(cpps.STEP), cpps.smoothed_prominences(block.samples, block.rate)
    yield "cpps", times, prominences.take(np.round((times - block.origin) / cpps.STEP).astype(int), mode="clip")


def _frame_values(analysis: Analysis, tracks: Tracks, pitch: Contour) -> dict[str, Floats]:
    voiced, creaky = pitch.voicing >= 0.5, analysis.source.creak >= 0.5
    f0, unvoiced = voiced_f0(pitch), ~voiced & ~creaky
    power = 10 ** (intensity(analysis, np.arange(analysis.frames) * STEP) / 10)
    of_voice = {
        **spectral_measures(analysis, tracks, pitch),
        "hnr": levels.harmonics_to_noise_as_praat(analysis.samples, f0),
        "shr": subharmonic_ratios(analysis.samples, f0),
        "clipped_share": analysis.clipped,
        "voice_power": power,
        "background_power": levels.background(
            analysis.samples, pitch.f0, power, unvoiced & (analysis.source.speech < 0.5)
        ),
    }
    shares = {"unvoiced_share": unvoiced * 1.0, "creaky_share": creaky * 1.0}
    return shares | {name: np.where(voiced, values, np.nan) for name, values in of_voice.items()}
