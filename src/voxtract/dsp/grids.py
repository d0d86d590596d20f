"""Values on a regular grid of frames."""

import numpy as np

from voxtract.arrays import Bools, Floats, Ints


def interpolate(values: Floats, positions: Floats) -> Floats:
    """Rows at fractional frame numbers: NaN between a value and a missing one, and held beyond the ends."""
    before, after, share = _neighbours(positions, len(values))
    share = share.reshape(-1, *[1] * (values.ndim - 1))
    return values[before] + share * (values[after] - values[before])


def both_sides(flags: Bools, positions: Floats) -> Bools:
    """At fractional frame numbers, whether the flag is set in the frames on both sides."""
    before, after, _ = _neighbours(positions, len(flags))
    return flags[before] & flags[after]


def local_means(places: Floats, values: Floats, centres: Floats, reach: float) -> Floats:
    """The mean of the finite values whose rising `places` lie within `reach` of each centre, or NaN."""
    known = np.isfinite(values)
    first, stop = (np.searchsorted(places[known], centres + side) for side in (-reach, reach))
    sums = np.r_[0, np.cumsum(values[known])]
    return (sums[stop] - sums[first]) / np.where(stop > first, stop - first, np.nan)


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
    starts, stops = runs(flags)
    out = flags.copy()
    out[flags] = np.repeat(stops - starts >= least, stops - starts)
    return out


def _neighbours(positions: Floats, count: int) -> tuple[Ints, Ints, Floats]:
    positions = np.clip(np.round(positions, 6), 0, count - 1)
    before = positions.astype(np.int64)
    return before, np.ceil(positions).astype(np.int64), positions - before
