"""Glottal closures from speech, to a fraction of a sample.

The marker network proposes them, and its belief is shared among cycles that resemble each other. A chain keeps the
proposals that suit the pitch. The waveform's own lag from each cycle to the next then sets their spacing, so that in a
steady voice the marker gives little more than the phase of the whole train.
"""

from typing import NamedTuple

import numpy as np

from voxtract.arrays import Bools, Floats, Ints, singles
from voxtract.dsp import kalman
from voxtract.dsp.filters import gaussian
from voxtract.dsp.grids import interpolate
from voxtract.dsp.matching import best_lags
from voxtract.kernel import kernel
from voxtract.network.features import HOP, RATE
from voxtract.network.marker import CELL, closure_density
from voxtract.network.source_model import SourcePosteriors
from voxtract.network.weights import Weights
from voxtract.source.chain import best_chain
from voxtract.source.comb import combed
from voxtract.source.hills import closures_near, hills
from voxtract.source.phase import against_usual_phase
from voxtract.source.pitch import Contour

LONGEST_PERIOD = 1 / 30  # seconds

_RISE, _RINGING = 16, 64  # samples: a pulse's sound begins so long before its closure, and is loud for so long
_ASTRAY = 0.5  # radians
_LEEWAY = 0.12
_ALIKE, _CLEARLY_ALIKE = 0.5, 0.7  # correlations of two cycles
# From one cycle to the next the comb keeps this share, times their correlation to this power.
_LONGEST_MEMORY, _FORGETTING = 0.98, 4
_PERSISTENCE = 0.9999
_FASTEST_F1 = 0.1  # in log frequency for each frame; a faster change is a jump to another peak


class MarkCosts(NamedTuple):
    """Training fits them. All but the last two are against the gain of a closure that is certain, which is 2."""

    each_mark: float  # outside creak; it is negative, as a regular voice is more likely to go on than to skip a cycle
    no_voice: float  # for each frame of the cycle
    no_onset: float  # in creak, where each pulse is followed by more sound than came before it
    borrowed: float  # for belief that comes from other cycles
    wrong_phase: float
    irregularity: float  # where the cycles are alike
    unsteady_irregularity: float  # where they are not
    creak_irregularity: float
    new_train: float
    spacing_sd: float  # of a lag in periods, for each unit of 1 - correlation
    moving_sd: float  # what a moving F1 adds to that, as it shifts the phase of the strongest harmonics


class Proposals(NamedTuple):
    """One entry for each hill of the shared belief, in samples."""

    places: Floats
    mass: Floats
    own_mass: Floats  # before it was shared
    periods: Floats
    likeness: Floats  # the correlation of two cycles
    voicing: Floats
    creak: Floats
    onset: Floats  # of the energy just before and after, the share that comes after
    lateness: Floats  # in radians of the fundamental, against the speaker's usual phase
    purity: Floats  # the fundamental's share of the power
    movement: Floats  # of log F1 in a frame


def speech_marks(
    samples: Floats, residual: Floats, posteriors: SourcePosteriors, contour: Contour, weights: Weights
) -> Floats:
    """Times in seconds."""
    density = closure_density(samples, residual, posteriors.f0, posteriors.voicing, weights)
    proposed = proposals(samples, density, posteriors, contour)
    return chosen_marks(samples, density, proposed, MarkCosts(*weights.calibration.closures))


def proposals(samples: Floats, density: Floats, posteriors: SourcePosteriors, contour: Contour) -> Proposals:
    voicing, f1 = posteriors.voicing, np.log(posteriors.f1)
    likeness: Floats = np.zeros(len(voicing))
    lags, frames = RATE / contour.f0, np.flatnonzero(voicing > 0.04)
    found, correlation = best_lags(gaussian(samples, 1.5), frames * float(HOP), lags[frames], 1.5 * lags[frames], 0.06)
    known = np.isfinite(found)
    lags[frames[known]], likeness[frames[known]] = found[known], correlation[known].clip(0)
    cells, memory = np.arange(len(density)) * (CELL / HOP), _LONGEST_MEMORY * likeness**_FORGETTING
    shared = combed(density, *(np.interp(cells, np.arange(len(lags)), each) for each in (lags / CELL, memory)))
    places, mass, own_mass = hills(shared, density, lags)
    movement = np.abs(gaussian(np.diff(f1, append=f1[-1:]).clip(-_FASTEST_F1, _FASTEST_F1), 1.0))
    periods, likeness, voicing, creak, movement = (
        interpolate(each, places / HOP) for each in (lags, likeness, contour.voicing, posteriors.creak, movement)
    )
    lateness, purity = against_usual_phase(samples, places, periods, mass**4 * voicing)
    onset = _onsets(samples, places)
    return Proposals(places, mass, own_mass, periods, likeness, voicing, creak, onset, lateness, purity, movement)


def chosen_marks(samples: Floats, density: Floats, proposed: Proposals, costs: MarkCosts) -> Floats:
    places, periods, movement = chained(proposed, costs)
    spacing_sd = costs.spacing_sd + costs.moving_sd * movement
    return _spaced(samples, density, places.clip(0, len(samples)), periods, spacing_sd) / RATE


def chained(proposed: Proposals, costs: MarkCosts) -> tuple[Floats, Floats, Floats]:
    """The places, periods and movements of the best chain."""
    places, mass, own_mass, periods, likeness, voicing, creak, onset, lateness, purity, movement = proposed
    no_onset = costs.no_onset * creak * (1 - onset)
    unvoiced = -costs.no_voice * np.log(voicing + 0.01) * periods / HOP
    prior = -costs.each_mark * (1 - creak) - no_onset - unvoiced - costs.borrowed * (mass - own_mass)
    modal = costs.irregularity**likeness * costs.unsteady_irregularity ** (1 - likeness)
    irregularity = modal ** (1 - creak) * costs.creak_irregularity**creak
    strengths = prior + mass * (2 - purity) - costs.wrong_phase * purity * (1 - np.cos(lateness))
    # Where the voice is a bare sinusoid the marker can only guess, so the usual phase is offered as well.
    moved = places - lateness * periods / (2 * np.pi)
    offered = (np.abs(lateness) > _ASTRAY) & (purity > 0.3)
    places, strengths = np.append(places, moved[offered]), np.append(strengths, (prior + mass)[offered])
    order = np.argsort(places)
    proposal = np.append(np.arange(len(offered)), np.flatnonzero(offered))[order]
    places, strengths = places[order], strengths[order]
    chain = best_chain(places, strengths, periods[proposal], irregularity[proposal], costs.new_train)
    return places[chain], periods[proposal[chain]], movement[proposal[chain]]


def _onsets(samples: Floats, places: Floats) -> Floats:
    edges = (places - _RISE + _RINGING * np.arange(-1, 2)[:, None]).astype(np.int64).clip(0, len(samples) - 1) + 1
    before, after = _energies(singles(samples), edges)
    return after / (before + after + 1e-30)


@kernel
def _energies(samples: Floats, edges: Ints) -> Floats:
    """Between each row of `edges` and the next."""
    out = np.zeros((len(edges) - 1, edges.shape[1]))
    for row, k in np.ndindex(out.shape):
        stretch, energy = samples[edges[row, k] : edges[row + 1, k]], 0.0
        for n in range(len(stretch)):
            energy += stretch[n] * stretch[n]
        out[row, k] = energy
    return out


def joined(marks: Floats) -> Bools:
    """For each gap between marks, whether it is one cycle rather than a break in the voice."""
    gaps = np.diff(marks)
    wider = np.concatenate([(np.nan, np.nan), gaps, (np.nan, np.nan)])
    neighbour = np.fmin(np.fmin(wider[1:-3], wider[3:-1]), np.inf)  # a lone gap has none to be long beside
    # Double pulses alternate long and short gaps, so a long gap also stands if the next but one is like it.
    alike = np.fmin(np.abs(wider[:-4] / gaps - 1), np.abs(wider[4:] / gaps - 1)) < 0.3
    return (gaps <= LONGEST_PERIOD) & ((gaps < 2.5 * neighbour) | alike)


def _spaced(samples: Floats, density: Floats, places: Floats, periods: Floats, spacing_sd: Floats) -> Floats:
    """Smooth a correction that the marker gives at each place, and that changes between them as the waveform says."""
    links, low = np.flatnonzero(joined(places / RATE)), gaussian(samples, 1.0)
    gaps, usual = np.diff(places)[links], (periods[links] + periods[links + 1]) / 2
    lags, likeness = _cycle_lags(low, places[links], gaps)
    # Where the chain has slipped to another phase, the waveform still repeats at the usual period.
    slipped = np.flatnonzero((np.abs(gaps / usual - 1) > _LEEWAY / 2) & (np.abs(gaps / usual - 1) < 0.5))
    usual_lags, usual_likeness = _cycle_lags(low, places[links[slipped]], usual[slipped])
    better = usual_likeness > np.maximum(likeness[slipped], _CLEARLY_ALIKE)
    lags[slipped[better]], likeness[slipped[better]] = usual_lags[better], usual_likeness[better]

    alike = likeness > _ALIKE
    persistence, change, step_variance = np.zeros(len(places)), np.zeros(len(places)), np.full(len(places), 1e6)
    later = links[alike] + 1
    persistence[later], change[later] = _PERSISTENCE, (lags - gaps)[alike]
    step_variance[later] = (spacing_sd[links] * gaps * (1.0005 - likeness))[alike] ** 2
    dynamics = kalman.Dynamics(*(each[:, None] for each in (persistence, change / (1 - persistence), step_variance)))
    own, variance = closures_near(density, places, periods)
    belief = kalman.smooth(dynamics, kalman.Observations((own - places)[:, None, None], variance[:, None, None]))
    return np.sort(places + belief.mean[:, 0])


def _cycle_lags(samples: Floats, closures: Floats, periods: Floats) -> tuple[Floats, Floats]:
    """The lag from the cycle at each closure to the next, and their correlation, which is 0 where no lag is found.

    At the ends of the recording the nearest two whole cycles stand in.
    """
    reach = periods * (1 + _LEEWAY / 2) + 16
    centres = np.minimum(np.maximum(closures + 0.6 * periods, reach), len(samples) - reach)
    lags, correlation = best_lags(samples, centres, periods, periods + 2, _LEEWAY)
    return lags, np.where(np.isnan(lags), 0, correlation)
