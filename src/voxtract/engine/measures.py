"""The measures of the voice that several commands report, and how each column is rounded."""

import numpy as np

from voxtract.arrays import Bools, Floats
from voxtract.dsp.grids import interpolate, local_means
from voxtract.engine.analysis import Analysis
from voxtract.network.features import STEP
from voxtract.source.pitch import Contour
from voxtract.tracking.tracks import Tracks
from voxtract.voice_quality import levels
from voxtract.voice_quality.harmonics import tilts
from voxtract.voice_quality.perturbation import cycle_amplitudes, local_change
from voxtract.voice_quality.shape import pulse_shapes

_TILTS = ("h1_h2", "h2_h4", "h1_a1", "h1_a3")
HARMONIC_MEASURES = (*_TILTS, *(f"{name}_corrected" for name in _TILTS))
_OF_FRAMES = ("hnr", "cpp", *HARMONIC_MEASURES)
_OF_CYCLES = ("jitter", "shimmer", "naq", "open_quotient", "lf_rd", "contact_quotient")
VOICE_MEASURES = _OF_FRAMES + _OF_CYCLES
_CYCLE_REACH = 0.025  # seconds each side of a frame, over which the cycles' measures are averaged

FORMANT_DECIMALS = 1
DECIMALS = {
    name: decimals
    for decimals, names in {
        1: ("snr",),
        2: ("f0", "f0_median", "f0_min", "f0_max", "intensity", "cpps", *_OF_FRAMES),
        3: (
            *("voicing", "creak", "phone_voicing", "manner_probability"),
            *("contact_quotient", "contact_quotient_threshold", "open_quotient", "lf_rd", "lf_rk", "lf_fit"),
            *("f0_sd_semitones", "f0_range_semitones", "shimmer_db", "shr"),
            *("voice_break_share", "unvoiced_share", "creaky_share", "egg_share"),
        ),
        4: ("shimmer", "shimmer_apq3", "shimmer_apq5", "shimmer_apq11", "clipped_share", "naq", "lf_ra"),
        5: ("jitter", "jitter_rap", "jitter_ppq5"),
        6: ("delay", "opening"),
        7: ("period",),
    }.items()
    for name in names
}


def rounded(values: Floats, decimals: int) -> Floats:
    return np.round(values.astype(np.float64), decimals)


def formant_columns(pattern: str, values: np.ndarray) -> dict[str, np.ndarray]:
    """From (rows, 4), the columns that `pattern` names, such as "F{}_sd"."""
    values = values if values.dtype == bool else rounded(values, FORMANT_DECIMALS)
    return {pattern.format(n): column for n, column in enumerate(values.T, 1)}


def same_source(analysis: Analysis) -> Bools:
    """False for a period that runs between an EGG mark and a speech mark, which has the error of the delay in it."""
    return analysis.glottis.from_egg == np.roll(analysis.glottis.from_egg, -1)


def cycle_measures(analysis: Analysis) -> dict[str, Floats]:
    """A value for each of `analysis.glottis.marks`."""
    glottis, periods = analysis.glottis, analysis.glottis.periods
    return {
        "contact_quotient": glottis.contact_by_derivative,
        "contact_quotient_threshold": glottis.contact_by_threshold,
        "jitter": local_change(np.where(same_source(analysis), periods, np.nan)),
        "shimmer": local_change(cycle_amplitudes(analysis.samples, glottis.marks, periods)),
        **pulse_shapes(analysis.flow, glottis.marks, periods)._asdict(),
    }


def spectral_measures(analysis: Analysis, tracks: Tracks, contour: Contour) -> dict[str, Floats]:
    """`cpp` and HARMONIC_MEASURES, on the network's grid."""
    speech_frames = np.flatnonzero(np.maximum(analysis.source.speech, contour.voicing) >= 0.5)
    return {
        "cpp": levels.cepstral_peak_prominence(analysis.samples, contour.f0, speech_frames),
        **tilts(analysis.samples, voiced_f0(contour), tracks)._asdict(),
    }


def voiced_f0(contour: Contour) -> Floats:
    return np.where(contour.voicing >= 0.5, contour.f0, np.nan)


def voice_measures(analysis: Analysis, tracks: Tracks, contour: Contour, times: Floats) -> dict[str, Floats]:
    """VOICE_MEASURES, at seconds from the block's origin."""
    per_frame = {
        "hnr": levels.harmonics_to_noise(analysis.samples, voiced_f0(contour)),
        **spectral_measures(analysis, tracks, contour),
    }
    measures = {name: interpolate(values, times / STEP) for name, values in per_frame.items()}
    voiced = np.isfinite(contour.at(times).f0)
    per_cycle, middles = cycle_measures(analysis), analysis.glottis.marks + np.nan_to_num(analysis.glottis.periods) / 2
    for name in _OF_CYCLES:
        measures[name] = np.where(voiced, local_means(middles, per_cycle[name], times, _CYCLE_REACH), np.nan)
    return measures


def creak(analysis: Analysis, times: Floats) -> Floats:
    return interpolate(analysis.source.creak, times / STEP)


def intensity(analysis: Analysis, times: Floats) -> Floats:
    return interpolate(levels.intensity(analysis.block.samples, analysis.block.rate, analysis.frames), times / STEP)
