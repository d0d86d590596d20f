"""Short-time spectra that can be changed and turned back into sound."""

import functools
from dataclasses import dataclass

import numpy as np

from voxtract.arrays import Complexes, Floats, Ints, singles
from voxtract.dsp.frames import hann
from voxtract.kernel import kernel

_OVERLAP = 3  # squared Hann windows so many deep add up to 9 / 8


@dataclass(frozen=True)
class Stft:
    """Windows of 30 ms. Frame k is centred on sample `k * hop`."""

    rate: int

    @property
    def hop(self) -> int:
        return 2 * round(self.rate / 200)

    @property
    def size(self) -> int:
        return _fast_length(self.hop * 16 // 5)

    @property
    def frequency(self) -> Floats:
        return np.arange(self.size // 2 + 1) * (self.rate / self.size)

    def centres(self, length: int) -> Ints:
        return np.arange(length // self.hop + 1) * self.hop

    def spectra(self, samples: Floats, centres: Ints | Floats | None = None) -> Complexes:
        centres = self.centres(len(samples)) if centres is None else centres.astype(np.int64)
        # NumPy keeps to single precision only if it has to scale the result.
        window = hann(_OVERLAP * self.hop) * np.float32(self.size)
        return np.fft.rfft(_windowed(singles(samples), centres, window, self.size), norm="forward")

    def samples(self, spectra: Complexes, length: int, centres: Ints | None = None) -> Floats:
        """Exact but for the first and last hop. Frames that are not among the `centres` count as silent."""
        centres = np.arange(len(spectra)) * self.hop if centres is None else centres
        frames = singles(np.fft.irfft(spectra, self.size))
        return _added(frames, centres, hann(_OVERLAP * self.hop) * np.float32(8 / 9), length)


@functools.cache
def _fast_length(least: int) -> int:
    return min(size for odd in (1, 3, 5, 9, 15) for power in range(1, 16) if (size := odd << power) >= least)


@kernel
def _windowed(x: Floats, centres: Ints, window: Floats, size: int) -> Floats:
    out = np.zeros((len(centres), size), np.float32)
    for k in range(len(centres)):
        start = centres[k] - len(window) // 2
        first, stop = max(-start, 0), min(len(window), len(x) - start)
        target, source, weights = out[k, first:], x[start + first :], window[first:]
        for n in range(stop - first):
            target[n] = source[n] * weights[n]
    return out


@kernel
def _added(frames: Floats, centres: Ints, window: Floats, length: int) -> Floats:
    out = np.zeros(length, np.float32)
    for k in range(len(frames)):
        start = centres[k] - len(window) // 2
        first, stop = max(-start, 0), min(len(window), length - start)
        target, source, weights = out[start + first :], frames[k, first:], window[first:]
        for n in range(stop - first):
            target[n] += source[n] * weights[n]
    return out
