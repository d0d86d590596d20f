"""The numbering that the tracker would have taken next, for a reviewer who finds its own to be wrong."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from voxtract.arrays import Floats
from voxtract.network.outputs import PEAKS, Peaks
from voxtract.tracking.numbering import KNEE, SAME_PEAK, Costs, peak_odds

_CHOICES = np.array(list(product(range(PEAKS), repeat=3)))


def rival_numbering(peaks: Peaks, shown: Floats, costs: Sequence[float], tracked: Floats) -> Floats:
    """(frames, 3): F1..F3 in the likeliest numbering that is not the `tracked` one.

    A formant that keeps its peak is NaN, as all are where there is no rival. One that takes another track's peak gets
    that track's value, which is finer than the network's.
    """
    # The odds are those of whole numberings. A peak that none of them has may still be the only way out.
    odds = peak_odds(peaks, shown, Costs(*costs))[1] + 1e-6 * peaks.mass
    hertz, own_odds = (each[:, np.arange(3), _CHOICES] for each in (peaks.frequency, odds))  # (frames, choices, 3)
    place = np.log(hertz + KNEE)
    distance = np.nan_to_num(np.abs(place[..., None] - np.log(tracked + KNEE)[:, None, None]), nan=np.inf)
    differs = (distance[..., np.arange(3), np.arange(3)] > SAME_PEAK).any(2)
    in_order = (np.diff(place) > SAME_PEAK).all(2)
    score = own_odds.prod(2) * differs * in_order
    frames, best = np.arange(len(score)), score.argmax(1)
    hertz, distance = hertz[frames, best], distance[frames, best]
    on_tracks = np.where(distance.min(2) < SAME_PEAK / 2, np.take_along_axis(tracked, distance.argmin(2), 1), hertz)
    stays = distance[:, np.arange(3), np.arange(3)] <= SAME_PEAK
    found = (score.max(1) > 0) & (np.diff(np.where(stays, tracked[:, :3], on_tracks)) > 0).all(1)
    return np.where(found[:, None] & ~stays, on_tracks, np.nan)
