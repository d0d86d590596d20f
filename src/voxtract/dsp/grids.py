"""Values on a regular grid of frames."""

import math

import numpy as np

from voxtract.arrays import Bools, Floats, Ints, doubles, singles
from voxtract.kernel import kernel

_ROUNDING = 5e-7  # of a frame: a position that is so near one is on it


def interpolate(values: Floats, positions: Floats) -> Floats:
    """Rows at fractional frame numbers: NaN between a value and a missing one, and held beyond the ends."""
    rows = values.reshape(len(values), -1) if len(values) else values[:, None]
    found = _interpolate(singles(rows) if rows.dtype == np.float32 else doubles(rows), doubles(positions).ravel())
    return found.reshape(*np.shape(positions), *values.shape[1:])


def both_sides(flags: Bools, positions: Floats) -> Bools:
    """At fractional frame numbers, whether the flag is set in the frames on both sides."""
    return interpolate(singles(flags), positions) == 1


def local_means(places: Floats, values: Floats, centres: Floats, reach: float) -> Floats:
    """The mean of the finite values whose rising `places` lie within `reach` of each centre, or NaN."""
    known = np.isfinite(values)
    first, stop = (np.searchsorted(places[known], centres + side) for side in (-reach, reach))
    sums = np.r_[0, np.cumsum(values[known])]
    return (sums[stop] - sums[first]) / np.where(stop > first, stop - first, np.nan)


def nearest(places: Floats, wanted: Floats) -> Ints:
    """The number of the nearest of these rising `places` to each that is wanted."""
    return np.searchsorted((places[1:] + places[:-1]) / 2, wanted)


def runs(flags: Bools) -> tuple[Ints, Ints]:
    """Where each run of set flags starts and stops."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]


def places_in_runs(counts: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths laid end to end, each member's run and its place within it."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]


def long_runs(flags: Bools, least: int) -> Bools:
    """The flags that are in a run of at least `least`."""
    return _long_runs(np.array(flags), least)


@kernel
def _long_runs(flags: Bools, least: int) -> Bools:
    length = 0
    for k in range(len(flags) + 1):
        if k < len(flags) and flags[k]:
            length += 1
            continue
        for j in range(k - length, k if length < least else 0):
            flags[j] = False
        length = 0
    return flags


@kernel
def _interpolate(values: Floats, positions: Floats) -> Floats:
    out = np.full((len(positions), values.shape[1]), np.nan)
    for k in range(len(positions) if len(values) else 0):
        if not np.isnan(positions[k]):
            position = min(max(positions[k], 0), len(values) - 1)
            position = np.rint(position) if abs(position - np.rint(position)) < _ROUNDING else position
            before, after = int(position), math.ceil(position)
            for n in range(values.shape[1]):
                out[k, n] = values[before, n] + (position - before) * (values[after, n] - values[before, n])
    return out
