"""The classical tracker: the roots of a linear predictor, numbered by dynamic programming (after Talkin 1987)."""

import itertools

import numpy as np
import soxr

from voxtract.arrays import Floats, Ints, doubles
from voxtract.dsp.frames import frame_count
from voxtract.dsp.prediction import pre_emphasise, predictors
from voxtract.dsp.roots import roots
from voxtract.kernel import kernel
from voxtract.network.features import HOP, RATE, STEP
from voxtract.tracking.tracks import Tracks
from voxtract.tract.poles import resonances, upper_half

_PAIRS = 6  # one more than there are formants under the ceiling, for the source's slope
_WINDOW = 0.03
_MISSING_COST, _BANDWIDTH_COST, _DISTANCE_COST, _JUMP_COST = 2.5, 1 / 700, 1.0, 8.0


def track_lpc(samples: Floats, ceiling: float, nyquist: float) -> Tracks:
    """`samples` are at the network's rate, and hold nothing above `nyquist`. Five formants lie under `ceiling`."""
    hop = round(2 * min(ceiling, nyquist, RATE / 2) * STEP)
    rate, count = round(hop / STEP), frame_count(len(samples), HOP)
    pairs = max(round(_PAIRS * rate / 2 / ceiling), 2)
    narrowed = np.pad(soxr.resample(samples, RATE, rate), (0, hop))
    polynomials = predictors(
        pre_emphasise(narrowed, np.exp(-2 * np.pi * 50 / rate)), hop, round(_WINDOW * rate), 2 * pairs
    )
    frequency, bandwidth = resonances(upper_half(roots(polynomials[:count])), rate)
    frequency[frequency > rate / 2 - 50] = np.nan
    frequency, bandwidth = (
        np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan) for values in (frequency, bandwidth)
    )

    choices = _numberings(pairs)
    neutral = np.arange(1, 8, 2) * ceiling / 10
    pole_costs = _BANDWIDTH_COST * bandwidth[:, None] + _DISTANCE_COST * np.abs(
        np.log(frequency[:, None] / neutral[:, None])
    )
    pole_costs[:, :, -1] = _MISSING_COST
    path = choices[_cheapest_path(doubles(np.nan_to_num(pole_costs, nan=np.inf)), doubles(np.log(frequency)), choices)]
    frequency, bandwidth = (np.take_along_axis(values, path, 1) for values in (frequency, bandwidth))
    return Tracks(frequency, bandwidth, np.full_like(frequency, np.nan), np.isfinite(frequency))


def _numberings(poles: int) -> Ints:
    """Each way to give F1..F4 rising poles; the number `poles` stands for none."""
    rows = itertools.product(range(poles + 1), repeat=4)
    return np.array([row for row in rows if all(a < b for a, b in itertools.pairwise(p for p in row if p < poles))])


@kernel
def _cheapest_path(pole_costs: Floats, log_frequency: Floats, choices: Ints) -> Ints:
    """Viterbi search with a beam, since few numberings are ever near the best."""
    frames, count, poles = len(pole_costs), len(choices), log_frequency.shape[1]
    links, totals, jumps = np.zeros((frames, count), np.int16), np.zeros(count), np.zeros((poles, poles))
    alive, alive_totals, living = np.zeros(count, np.int64), np.zeros(count), 1
    for k in range(frames):
        for i in range(poles if k else 0):
            for j in range(poles):
                jump = _JUMP_COST * abs(log_frequency[k, i] - log_frequency[k - 1, j])
                jumps[i, j] = 1.0 if np.isnan(jump) else min(jump, 2.0)
        best = 0
        for c in range(count):
            own, totals[c] = 0.0, np.inf
            for n in range(4):
                own += pole_costs[k, n, choices[c, n]]
            for i in range(living if own < np.inf else 0):
                total = own + alive_totals[i]
                for n in range(4):
                    total += jumps[choices[c, n], choices[alive[i], n]]
                if total < totals[c]:
                    totals[c], links[k, c] = total, alive[i]
            best = c if totals[c] < totals[best] else best
        living = 0
        for c in range(count):
            if totals[c] < totals[best] + 4:
                alive[living], alive_totals[living] = c, totals[c] - totals[best]
                living += 1
    path = np.empty(frames, np.int64)
    for k in range(frames - 1, -1, -1):
        path[k], best = best, links[k, best]
    return path
