"""Spectra at a coarser grain: in overlapping bands, or smoothed over harmonics."""

import functools
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Bools, Complexes, Floats, Ints, doubles, singles
from voxtract.kernel import kernel


class Bands(NamedTuple):
    """Triangles that add up to 1 in every bin. From one edge to the next, a band gives way to the one above."""

    edges: Ints  # (layouts, bands)
    share: Floats  # (layouts, bins): that of the upper band
    layouts: Ints | None = None  # which one each frame has, if there are several

    @property
    def size(self) -> int:
        return self.edges.shape[1]

    def sums(self, values: Floats) -> Floats:
        return _sums(singles(values), self.edges, self.share, self._layouts(len(values)))

    def spread(self, values: Floats) -> Floats:
        """From a value for each band to one for each bin."""
        return _spread(singles(values), self.edges, self.share, self._layouts(len(values)))

    def or_else(self, fewer: "Bands", chosen: Bools) -> "Bands":
        """These in the `chosen` frames, and in the others those, with empty ones after them."""
        edges = np.pad(fewer.edges, ((0, 0), (0, self.size - fewer.size)), "edge")
        return Bands(np.vstack([edges, self.edges]), np.vstack([fewer.share, self.share]), chosen.astype(np.int64))

    def _layouts(self, frames: int) -> Ints:
        return np.zeros(frames, np.int64) if self.layouts is None else self.layouts


@functools.cache
def mel_bands(count: int, bins: int, top: float, knee: float) -> Bands:
    """For `bins` from 0 to `top` Hz; the mel scale has its `knee` at 700 Hz. The outer bands are flat at the ends."""
    scale = np.log1p(np.linspace(0, top, bins) / knee)
    position = np.clip(scale / scale[-1] * (count + 0.5) - 0.75, 0, count - 1)
    lower = np.minimum(position.astype(np.int64), count - 2)
    return Bands(np.searchsorted(lower, np.arange(count))[None], singles(position - lower)[None])


def smoothed(power: Floats, *widths: Floats) -> Floats:
    """Each row averaged over each of `widths` bins in turn. Over one F0, the harmonics leave no ripple."""
    return _smoothed(singles(power), doubles(np.stack(widths, 1)))


@kernel
def power_of(spectra: Complexes) -> Floats:
    parts, out = spectra.reshape(-1).view(np.float32), np.empty(spectra.size, np.float32)
    for n in range(len(out)):
        out[n] = parts[2 * n] * parts[2 * n] + parts[2 * n + 1] * parts[2 * n + 1]
    return out.reshape(spectra.shape)


@kernel
def _sums(values: Floats, all_edges: Ints, shares: Floats, layouts: Ints) -> Floats:
    out = np.zeros((len(values), all_edges.shape[1]), np.float32)
    for k in range(len(values)):
        edges, share = all_edges[layouts[k]], shares[layouts[k]]
        for band in range(len(edges) - 1):
            whole = upper = np.float32(0)
            row, weights = values[k, edges[band] :], share[edges[band] : edges[band + 1]]
            for n in range(len(weights)):
                whole += row[n] * (np.float32(1) - weights[n])
                upper += row[n] * weights[n]
            out[k, band] += whole
            out[k, band + 1] = upper
    return out


@kernel
def _spread(values: Floats, all_edges: Ints, shares: Floats, layouts: Ints) -> Floats:
    out = np.empty((len(values), shares.shape[1]), np.float32)
    for k in range(len(values)):
        edges, share = all_edges[layouts[k]], shares[layouts[k]]
        for band in range(len(edges) - 1):
            low, rise = values[k, band], values[k, band + 1] - values[k, band]
            row, weights = out[k, edges[band] :], share[edges[band] : edges[band + 1]]
            for n in range(len(weights)):
                row[n] = low + rise * weights[n]
    return out


@kernel
def _smoothed(power: Floats, widths: Floats) -> Floats:
    out, mirrored = power.copy(), np.empty(2 * power.shape[1], np.float32)
    for k in range(len(power)):
        for width in widths[k]:
            smooth_row(out[k], width, mirrored)
    return out


@kernel
def smooth_row(row: Floats, width: float, mirrored: Floats) -> None:
    """Average a spectrum over `width` bins, in place, as if mirrored at both ends. `mirrored` has room for two."""
    if not width > 1:
        return
    bins, half = len(row), min(width, len(row) - 4) / 2
    reach, weight, middle = int(half + 0.5), np.float32(0.5 / half), mirrored[int(half + 0.5) :]
    for n in range(bins):
        middle[n] = row[n]
    for n in range(1, reach + 1):
        mirrored[reach - n], middle[bins - 1 + n] = row[n], row[bins - 1 - n]
    outer, above = np.float32(half + 0.5 - reach) * weight, middle[reach:]
    for n in range(bins):
        row[n] = weight * middle[n] + outer * (mirrored[n] + above[n])
    for j in range(1, reach):
        below, above = mirrored[reach - j :], middle[j:]
        for n in range(bins):
            row[n] += weight * (below[n] + above[n])
