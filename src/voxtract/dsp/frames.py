"""Centred frames and their spectra."""

import functools

import numpy as np

from voxtract.arrays import Complexes, Floats, padded
from voxtract.kernel import kernel

_PIECE = 128  # frames that are transformed together, and stay in the cache


def frame_count(length: int, hop: int) -> int:
    return length // hop + 1


def frames(samples: Floats, width: int, hop: int) -> Floats:
    """A (frames, width) view in which frame k is centred on sample `k * hop`, with zeros beyond the ends."""
    whole, size = padded(samples, width // 2, width - width // 2, samples.dtype), samples.itemsize
    whole.flags.writeable = False  # the frames overlap
    return np.ndarray((frame_count(len(samples), hop), width), whole.dtype, whole, strides=(hop * size, size))


@functools.cache
def hann(width: int) -> Floats:
    """The periodic window, whose peak is on a frame's centre."""
    return np.hanning(width + 1)[:-1].astype(np.float32)


def power_spectra(framed: Floats, bins: int, size: int | None = None) -> Floats:
    """The first `bins` powers of each Hann-windowed frame, transformed at length `size`."""
    width, rows = framed.shape[1], min(len(framed), _PIECE)
    size = size or width
    power, piece = np.empty((len(framed), bins), np.float32), np.zeros((rows, max(size, width)), np.float32)
    # NumPy keeps to single precision, at eight times the speed, only if it has to scale the result.
    window, spectra = hann(width) * size, np.empty((rows, size // 2 + 1), np.complex64)
    for start in range(0, len(framed), _PIECE):
        count = len(own := framed[start : start + _PIECE])
        np.multiply(own, window, out=piece[:count, :width])
        _powers(np.fft.rfft(piece[:count], size, norm="forward", out=spectra[:count]), power[start : start + _PIECE])
    return power


def sliding_max(values: Floats, reach: int) -> Floats:
    """The largest value within `reach` places. Each pass doubles the stretch that is covered."""
    largest, covered = np.concatenate([values[:1].repeat(reach), values, values[-1:].repeat(reach)]), 1
    while step := min(covered, 2 * reach + 1 - covered):
        largest, covered = np.maximum(largest[:-step], largest[step:]), covered + step
    return largest


@kernel
def _powers(spectra: Complexes, out: Floats) -> None:
    for k in range(len(out)):
        for j in range(out.shape[1]):
            out[k, j] = spectra[k, j].real ** 2 + spectra[k, j].imag ** 2
