"""Intensity, harmonics-to-noise ratio and cepstral peak prominence, in dB on the network's grid."""

import numpy as np

from voxtract.arrays import Bools, Floats, Ints, singles
from voxtract.dsp.frames import frames, power_spectra, sliding_max
from voxtract.dsp.grids import long_runs
from voxtract.dsp.matching import best_lags
from voxtract.kernel import kernel
from voxtract.network.features import HOP, RATE, STEP

_INTENSITY_WINDOW, _KAISER = 0.064, 2 * np.pi**2 + 0.5  # Praat's, for a pitch floor of 100 Hz
_REFERENCE_POWER = 2e-5**2
_WINDOW = 640  # samples, for HNR and CPP
_CEPSTRUM, _SHORTEST_QUEFRENCY = 1024, 16
_CEPSTRAL_ROUNDING = 1e-3  # the power of its rounding error; a null below that would move the line by chance
_PEAK_LEEWAY = 1.2
_PRAAT_FLOOR, _PRAAT_VOICING = 75, 0.45  # its default pitch floor in Hz, and the least correlation of a voiced frame
_LEAST_PAUSE, _PAUSE_REACH = 15, 150  # frames


def intensity(samples: Floats, rate: int, count: int) -> Floats:
    """Of the samples as recorded, with 1 taken as one pascal; NaN in digital silence."""
    reach = int(_INTENSITY_WINDOW / 2 * rate)
    centres = np.minimum(np.round(np.arange(count) * STEP * rate).astype(np.int64), len(samples) - 1)
    power = _variances(singles(samples), centres, np.kaiser(2 * reach + 1, _KAISER))
    return 10 * np.log10(np.where(power > 0, power, np.nan) / _REFERENCE_POWER)


def background(samples: Floats, f0: Floats, power: Floats, pause: Bools) -> Floats:
    """The least power in any pause near each frame, or NaN.

    Digital silence tells nothing of the room, and a pause that repeats at the likeliest `f0` may be a missed voice.
    """
    pause = pause & ~(harmonics_to_noise(samples, np.where(pause, f0, np.nan)) > 0)
    beside_silence = sliding_max(np.isnan(power) * 1.0, round(_INTENSITY_WINDOW / STEP)) > 0
    least = -sliding_max(np.where(long_runs(pause & ~beside_silence, _LEAST_PAUSE), -power, -np.inf), _PAUSE_REACH)
    return np.where(np.isfinite(least), least, np.nan)


def harmonics_to_noise(samples: Floats, f0: Floats, window: Floats | float = _WINDOW) -> Floats:
    """r / (1 - r), where r is the correlation at the pitch period (Boersma 1993); NaN where unvoiced."""
    out, voiced = np.full(len(f0), np.nan), np.flatnonzero(np.isfinite(f0))
    widths = np.broadcast_to(window, f0.shape)[voiced]
    _, correlation = best_lags(samples, voiced * float(HOP), RATE / f0[voiced], widths, 0.04)
    correlation = correlation.clip(0.01, 1 - 1e-6)
    out[voiced] = 10 * np.log10(correlation / (1 - correlation))
    return out


def harmonics_to_noise_as_praat(samples: Floats, f0: Floats) -> Floats:
    """As in its voice report: over one period of the pitch floor, and NaN in frames that it would call unvoiced."""
    ratios = harmonics_to_noise(samples, f0, RATE / np.minimum(f0, _PRAAT_FLOOR))
    return np.where(ratios >= 10 * np.log10(_PRAAT_VOICING / (1 - _PRAAT_VOICING)), ratios, np.nan)


def cepstral_peak_prominence(samples: Floats, f0: Floats, wanted: Ints) -> Floats:
    """The cepstrum's peak near the period 1 / `f0`, over its regression line (Hillenbrand et al. 1994)."""
    from scipy import fft

    out = np.full(len(f0), np.nan)
    power = power_spectra(frames(samples, _WINDOW, HOP)[wanted], _CEPSTRUM // 2 + 1, _CEPSTRUM)
    log_power = np.log(power + 1e-11 * power.max(1, keepdims=True) + 1e-36)
    levels = 10 * np.log10(fft.dct(log_power, 1) ** 2 + _CEPSTRAL_ROUNDING)
    quefrency, periods = np.arange(levels.shape[1]), RATE / f0[wanted, None]
    peak = np.where(
        (quefrency > periods / _PEAK_LEEWAY) & (quefrency < periods * _PEAK_LEEWAY), levels, -np.inf
    ).argmax(1)
    fitted, middle = levels[:, _SHORTEST_QUEFRENCY:], quefrency[_SHORTEST_QUEFRENCY:].mean()
    centred = singles(quefrency[_SHORTEST_QUEFRENCY:] - middle)
    line = fitted.mean(1) + np.einsum("fq,q->f", fitted, centred) / (centred @ centred) * (peak - middle)
    out[wanted] = levels[np.arange(len(peak)), peak] - line
    return out


@kernel
def _variances(x: Floats, centres: Ints, window: Floats) -> Floats:
    out, reach = np.empty(len(centres)), len(window) // 2
    for k in range(len(centres)):
        first = max(centres[k] - reach, 0)
        stretch, taper = x[first : centres[k] + reach + 1], window[first - centres[k] + reach :]
        weights = total = squares = 0.0
        for n in range(len(stretch)):
            value = float(stretch[n]) - float(x[centres[k]])  # exact for a constant
            weights += taper[n]
            total += taper[n] * value
            squares += taper[n] * value * value
        out[k] = squares / weights - (total / weights) ** 2
    return out
