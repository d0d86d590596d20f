"""F0 and voicing on the network's grid."""

from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats, singles
from voxtract.dsp.filters import gaussian
from voxtract.dsp.grids import interpolate
from voxtract.dsp.matching import best_lags
from voxtract.network.features import HOP, RATE, STEP
from voxtract.network.listener import Heard
from voxtract.network.outputs import PITCH_SCALE

_PEAK_REACH = 4  # bins: a quarter of an octave each side is one candidate
_LEEWAY = 0.06
_LEAST_WIDTH = 0.008  # seconds compared
_LOWPASS_SD = 1.5  # samples; about 1.5 kHz, under which harmonics outweigh noise
_NETWORK_SHARE = 0.02  # of (1 - correlation), at which the network and the waveform are trusted equally


class Contour(NamedTuple):
    f0: Floats  # a best guess in every frame, voiced or not
    voicing: Floats

    def at(self, times: Floats) -> "Contour":
        """At any times, with NaN for the F0 of those that are unvoiced."""
        voicing = interpolate(self.voicing, times / STEP)
        voiced = self.voicing >= 0.5
        log_f0, weight = (interpolate(values, times / STEP) for values in (np.log(self.f0) * voiced, voiced * 1.0))
        return Contour(np.where(voicing >= 0.5, np.exp(log_f0 / np.maximum(weight, 1e-9)), np.nan), voicing)


def contour(samples: Floats, heard: Heard, floor: float, ceiling: float) -> Contour:
    """The network chooses the octave, and the waveform's own period makes it exact."""
    bins = np.arange(PITCH_SCALE.bins)
    low, high = PITCH_SCALE.position(np.array((floor, ceiling)))
    odds = heard.pitch * singles((bins > low - 1) & (bins < high + 1))
    around = np.clip(odds.argmax(1)[:, None] + np.arange(-_PEAK_REACH, _PEAK_REACH + 1), 0, PITCH_SCALE.bins - 1)
    peak = np.take_along_axis(odds, around, 1) + 1e-30
    f0 = PITCH_SCALE.hertz((peak * around).sum(1) / peak.sum(1))

    frames = np.flatnonzero(heard.voicing > 0.2)
    periods = RATE / f0[frames]
    widths = np.ceil(_LEAST_WIDTH * RATE / periods) * periods
    lags, correlation = best_lags(gaussian(samples, _LOWPASS_SD), frames * float(HOP), periods, widths, _LEEWAY)
    trust = _NETWORK_SHARE / (_NETWORK_SHARE + 1 - correlation)
    f0[frames] *= np.nan_to_num(periods / lags, nan=1) ** trust
    in_range = (f0 > floor / 1.03) & (f0 < ceiling * 1.03) & (odds.sum(1) > 1e-3)
    return Contour(f0.clip(floor, ceiling), heard.voicing * in_range)


def with_cycles(contour: Contour, marks: Floats, periods: Floats, floor: float, ceiling: float) -> Contour:
    """Voiced exactly within the cycles given, and at their rate."""
    times, whole = np.arange(len(contour.f0)) * STEP, np.isfinite(periods)
    if not whole.any():
        return contour
    cycle = np.searchsorted(marks, times, "right") - 1
    f0 = 1 / np.interp(times, (marks + periods / 2)[whole], periods[whole])
    inside = (
        whole[cycle] & (f0 >= floor) & (f0 <= ceiling)
    )  # before the first mark is the last one, which is never whole
    return Contour(np.where(inside, f0, contour.f0), inside * 1.0)
