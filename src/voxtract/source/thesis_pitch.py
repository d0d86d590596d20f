"""The two pitch trackers of Burrows (1996), section 3.8.3. Voicing is 0 or 1."""

import numpy as np
import soxr

from voxtract.arrays import Floats, Ints, doubles
from voxtract.dsp.prediction import dot, pre_emphasise, predictors, residual
from voxtract.kernel import kernel
from voxtract.network.features import RATE

_THESIS_RATE, _ORDER, _HOP = 8000, 10, 40
_THRESHOLD = 0.28
_SILENCE = 1e-5  # of the loudest window's energy


def window_length(floor: float) -> float:
    """Two of the longest periods: 25 ms at the thesis's 80 Hz."""
    return 2 / floor


def from_marks(marks: Floats, times: Floats, floor: float, ceiling: float) -> Floats:
    """One over the mean spacing of the marks in a window around each time, or NaN."""
    half = window_length(floor) / 2
    first, stop = np.searchsorted(marks, times - half), np.searchsorted(marks, times + half, "right")
    gaps = np.diff(marks)
    usable = (gaps >= 1 / ceiling) & (gaps <= 1 / floor)
    spans, counts = (np.r_[0, np.cumsum(values)] for values in (gaps * usable, usable))
    first, last = np.minimum(first, len(gaps)), np.clip(stop - 1, 0, len(gaps))
    count = counts[last] - counts[first]
    return np.where(count > 0, count / np.maximum(spans[last] - spans[first], 1e-9), np.nan)


def from_residual(samples: Floats, times: Floats, floor: float, ceiling: float) -> Floats:
    """From the first peak of the prediction residual's autocorrelation that is over 0.28 R(0), or NaN."""
    narrow = pre_emphasise(soxr.resample(np.pad(samples, (0, 2)), RATE, _THESIS_RATE), 0)
    width = round(window_length(floor) * _THESIS_RATE)
    error = residual(narrow, predictors(narrow, _HOP, width, _ORDER), _HOP)
    starts = np.minimum(np.round(times * _THESIS_RATE).astype(np.int64), len(error))
    shortest, longest = int(_THESIS_RATE / ceiling), int(np.ceil(_THESIS_RATE / floor))
    lags, energy = _first_peaks(doubles(np.pad(error, (width // 2, width))), starts, width, shortest, longest)
    f0 = np.where(energy > _SILENCE * energy.max(initial=0), _THESIS_RATE / lags, np.nan).clip(floor, ceiling)
    return _without_isolated_decisions(f0)


@kernel
def _first_peaks(padded: Floats, starts: Ints, width: int, shortest: int, longest: int) -> tuple[Floats, Floats]:
    """R(k) = sum r(t) r(t+k) / (N - k): equations 3.55 and 3.56, which as printed normalise twice."""
    lags, energy, r = np.full(len(starts), np.nan), np.empty(len(starts)), np.empty(longest + 2)
    for f in range(len(starts)):
        window = padded[starts[f] : starts[f] + width]
        for k in range(longest + 2):
            r[k] = dot(window[k:], window) / (width - k)
        energy[f] = r[0]
        for k in range(shortest, longest + 1):
            if r[k] > _THRESHOLD * r[0] and r[k - 1] < r[k] >= r[k + 1]:
                lags[f] = k + (r[k + 1] - r[k - 1]) / (2 * (2 * r[k] - r[k - 1] - r[k + 1]))
                break
    return lags, energy


def _without_isolated_decisions(f0: Floats) -> Floats:
    padded = np.pad(f0, 1, constant_values=np.nan)
    filled = np.where(np.isnan(f0), (padded[:-2] + padded[2:]) / 2, f0)
    padded = np.pad(filled, 1, constant_values=np.nan)
    return np.where(np.isnan(padded[:-2]) & np.isnan(padded[2:]), np.nan, filled)
