"""Moving formants: each old resonance is cancelled by a pair of zeros, and a new pair of poles takes its place."""

from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats, doubles
from voxtract.dsp.filters import gaussian
from voxtract.dsp.frames import frames
from voxtract.dsp.grids import interpolate
from voxtract.dsp.resonators import antiresonate, resonate
from voxtract.editing.spans import Spans, value_at
from voxtract.errors import RefusalError
from voxtract.network.features import STEP
from voxtract.options.changes import FORMANT_LIMITS, Changes
from voxtract.tracking.tracker import in_order

CONTROL_STEP = 0.0025  # seconds
_BAND = 0.47  # of the rate: a formant above it is not in the recording
_MOST_CROSSED = 0.25  # of the frames; in fewer, the moved formant just stops short of its neighbour
# Both are fitted on real vowels by benchmarks/formant_levels.py.
_BANDWIDTH_KNEE = 1334.0  # Hz; a bandwidth is in proportion to its formant's frequency plus this
TAKEN_BACK = 1.0  # the share, in dB, of the gain above a moved formant that real speech does not show


class Resonances(NamedTuple):
    """(frames, 4) on the network's grid."""

    frequency: Floats
    bandwidth: Floats
    observed: Floats  # the probability that the resonance is in the sound


def targets(found: Resonances, changes: Changes, spans: Spans, rate: int) -> Resonances:
    """Where each formant is to be in every frame, and how wide."""
    times, frequency = np.arange(len(found.frequency)) * STEP, _frequencies(found, changes, spans, rate)
    usual = found.bandwidth * (frequency + _BANDWIDTH_KNEE) / (found.frequency + _BANDWIDTH_KNEE)
    bandwidth = np.column_stack([value_at(getattr(changes, f"b{n + 1}"), times, usual[:, n]) for n in range(4)])
    bandwidth *= value_at(changes.bandwidth_scale, times, 1)[:, None]
    return Resonances(frequency, np.where(found.frequency < _BAND * rate, bandwidth, found.bandwidth), found.observed)


def _frequencies(found: Resonances, changes: Changes, spans: Spans, rate: int) -> Floats:
    times, top = np.arange(len(found.frequency)) * STEP, min(_BAND * rate, FORMANT_LIMITS[1])
    new, moved = doubles(found.frequency).copy(), np.zeros(4, bool)
    for n, (target, scale, shift) in enumerate(changes.formants):
        new[:, n] = value_at(target, times, new[:, n]) * value_at(scale, times, 1) + value_at(shift, times)
        moved[n] = any(name.startswith(f"f{n + 1}") for name in changes.asked)
    affected = (spans.distance(times) <= STEP / 2)[:, None] & (found.observed > 0.5)
    if not affected.any():
        raise RefusalError("no formant shows in the part that is to be changed")
    limits = np.pad(new, ((0, 0), (1, 1)), constant_values=((0, 0), (FORMANT_LIMITS[0], top)))
    for n in np.flatnonzero(moved).tolist():
        for side, word in ((-1, "below"), (1, "above")):
            wrong = affected[:, n] & (side * (new[:, n] - limits[:, n + 1 + side]) > 0)
            if wrong.sum() > _MOST_CROSSED * affected[:, n].sum():
                other = f"F{n + 1 + side}" if 0 <= n + side < 4 else "the limit"
                own, theirs = (np.median(limits[wrong, column]) for column in (n + 1, n + 1 + side))
                raise RefusalError(f"F{n + 1} would lie {word} {other}: {own:.0f} Hz against {theirs:.0f} Hz")
    new[:] = in_order(new, np.where(moved, 1.0, 1e-9) + 0 * new)
    recorded = found.frequency < top
    return np.where(recorded & moved, new.clip(FORMANT_LIMITS[0], top), found.frequency)


def shifted(
    samples: Floats, rate: int, times: Floats, weight: Floats, found: Resonances, wanted: Resonances, taken_back: float
) -> Floats:
    """`times` are those of the original at every CONTROL_STEP of `samples`, and `weight` how far to go at each."""
    old, bandwidth, observed, new, new_bandwidth = (interpolate(each, times / STEP) for each in (*found, *wanted[:2]))
    weight = (weight * np.minimum(3 * observed.max(1), 1))[:, None]
    new, widening = old * (new / old) ** weight, (new_bandwidth / bandwidth) ** weight
    # A resonance that is not in the sound cannot be cancelled; a wide pair does little harm there.
    bandwidth = bandwidth * (4 - 3 * np.minimum(2 * observed, 1))
    out, hop, new_bandwidth = samples, CONTROL_STEP * rate, bandwidth * widening
    for n in np.flatnonzero((np.abs(new - old) + np.abs(new_bandwidth - bandwidth)).max(0) > 0.01):
        # Poles alone would lift all that lies above a raised formant, by 12 dB for an octave. In real vowels the
        # higher resonances make up for that, so a shelf of two real poles and zeros takes it back.
        shelf = new[:, n] * (old[:, n] / new[:, n]) ** taken_back
        zeros = np.c_[old[:, n], 0 * times], np.c_[bandwidth[:, n], 2 * new[:, n]]
        poles = np.c_[new[:, n], 0 * times], np.c_[new_bandwidth[:, n], 2 * shelf]
        out = resonate(antiresonate(out, rate, *zeros, hop), rate, *poles, hop)
    return _at_level_of(samples, out, round(hop))


def _at_level_of(original: Floats, changed: Floats, hop: int) -> Floats:
    old, new = (
        gaussian(np.square(frames(each, hop, hop)).sum(1), 0.012 / CONTROL_STEP) for each in (original, changed)
    )
    floor = 1e-12 * old.max() + 1e-300
    return changed * np.interp(
        np.arange(len(changed)), np.arange(len(old)) * hop, np.sqrt((old + floor) / (new + floor))
    )
