"""Centred frames and their spectra."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxtract.arrays import Floats, padded


def frame_count(length: int, hop: int) -> int:
    return length // hop + 1


def frames(samples: Floats, width: int, hop: int) -> Floats:
    """A (frames, width) view in which frame k is centred on sample `k * hop`, with zeros beyond the ends."""
    return sliding_window_view(padded(samples, width // 2, width - width // 2, samples.dtype), width)[::hop]


@functools.cache
def hann(width: int) -> Floats:
    """The periodic window, whose peak is on a frame's centre."""
    return np.hanning(width + 1)[:-1].astype(np.float32)


def power_spectra(framed: Floats, bins: int, size: int | None = None) -> Floats:
    """The first `bins` powers of each Hann-windowed frame, transformed at length `size`."""
    from scipy import fft

    power = np.empty((len(framed), bins), np.float32)
    for start in range(0, len(framed), 256):  # a piece at a time stays in the cache
        spectra = fft.rfft(framed[start : start + 256] * hann(framed.shape[1]), size)[:, :bins]
        np.add(spectra.real**2, spectra.imag**2, out=power[start : start + 256])
    return power


def sliding_max(values: Floats, reach: int) -> Floats:
    """The largest value within `reach` places."""
    return sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1).max(1)
