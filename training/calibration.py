"""The constants that depend on the networks, fitted on speech that the networks have not learnt from."""

import functools
import itertools
from collections.abc import Callable, Iterable

import numpy as np
import soxr
from scipy import optimize

from training.conditions import record
from training.corpus import Corpus
from training.examples import LENGTH, VALIDATION_SEED, Example, simulated
from training.real import degraded
from training.regression import logistic
from voxtract.arrays import Floats
from voxtract.dsp.grids import interpolate, nearest
from voxtract.network.acoustic_model import frame_posteriors
from voxtract.network.features import RATE, STEP, features
from voxtract.network.marker import closure_density
from voxtract.network.outputs import PITCH_SCALE, Peaks
from voxtract.network.source_model import source_posteriors
from voxtract.network.weights import Weights
from voxtract.source.marks import LONGEST_PERIOD, MarkCosts, chained, chosen_marks, proposals
from voxtract.source.pitch import contour, periodicity, voicing_cues
from voxtract.source.whitening import whiten
from voxtract.tracking.numbering import Costs, peak_odds
from voxtract.tracking.tracker import track
from voxtract.tracking.tracks import Tracks

_COVERED, _BAR = 0.95, 1.96
_SIGNED_COSTS = 4  # the first of `MarkCosts`, which may be gains


@functools.lru_cache(1)
def validation_set(count: int, **settings: float) -> list[Example]:
    return [simulated(VALIDATION_SEED + 2 * k, **settings) for k in range(count)]


def numbering_costs(examples: list[Example], weights: Weights) -> list[float]:
    """Those under which the peaks nearest the truth are likeliest."""
    found = (frame_posteriors(each.samples, weights) for each in examples)
    *parts, shown = zip(*((*each.formant_peaks, each.observed) for each in found), strict=True)
    peaks, truth = Peaks(*map(np.concatenate, parts)), np.concatenate([each.truth for each in examples])
    for own in shown:
        own[0] = 0  # which parts each example from the one before
    shown = np.concatenate(shown)
    distance = np.abs(peaks.frequency - truth["frequency"][..., None])
    right = np.where(peaks.mass > 0, distance, np.inf).argmin(2)[..., None]

    def surprise(roots: Floats) -> float:
        odds = np.take_along_axis(peak_odds(peaks, shown, Costs(*roots**2))[1], right, 2)[..., 0]
        return -float(np.average(np.log(odds + 1e-4), weights=truth["weight"]))

    best = optimize.minimize(
        surprise, np.full(len(Costs._fields), 0.5), method="COBYLA", options={"rhobeg": 0.2, "maxiter": 70}
    )
    return (best.x**2).tolist()


def voicing_gains(corpus: Corpus, examples: list[Example], weights: Weights) -> list[float]:
    """By logistic regression, on simulated speech and as much real speech with the labels of its clean recording."""
    cues, examples = [], [*examples, *(degraded(corpus, VALIDATION_SEED + k, False) for k in range(len(examples)))]
    for example in examples:
        posteriors = source_posteriors(features(example.samples), weights)
        correlation = periodicity(example.samples, posteriors, PITCH_SCALE.low, PITCH_SCALE.high)[1]
        cues.append(voicing_cues(posteriors, correlation))
    given, voiced = np.concatenate(cues), np.concatenate([each.truth["voicing"] > 0.5 for each in examples])
    return logistic(given, voiced).tolist()


def mark_costs(examples: list[Example], weights: Weights) -> list[float]:
    """Those with the fewest cycles missed or invented; and then the spacing that gives the truest times."""
    cases = []
    for example in examples:
        samples, posteriors = example.samples, source_posteriors(features(example.samples), weights)
        pitch = contour(samples, posteriors, weights, PITCH_SCALE.low, PITCH_SCALE.high)
        density = closure_density(samples, whiten(samples).residual, posteriors.f0, posteriors.voicing, weights)
        cases.append((samples, density, proposals(samples, density, posteriors, pitch)))

    def faults(found: Iterable[Floats]) -> Floats:
        return np.mean([_mark_faults(marks, each) for marks, each in zip(found, examples, strict=True)], 0)

    def costs(chain: Floats, spacing: tuple[float, float] = (0, 0)) -> MarkCosts:
        return MarkCosts(*chain[:_SIGNED_COSTS], *np.exp(chain[_SIGNED_COSTS:]), *spacing)

    def of_chain(chain: Floats) -> float:
        return faults(chained(case[2], costs(chain))[0] / RATE for case in cases)[0]

    chain = _least(of_chain, np.r_[-0.4, 0.7, 2, 1, np.log((7, 80, 4, 1, 3))])
    spacings = [costs(chain, each) for each in itertools.product((0.2, 0.35, 0.5, 0.75, 1.1), (3, 7, 19))]
    errors = np.array([faults(chosen_marks(*case, each) for case in cases)[1] for each in spacings])
    # Many are nearly as good, and a steady voice needs the steadiest of them.
    return [float(each) for each in spacings[np.argmax(errors < 1.01 * errors.min())]]


def _least(fault: Callable[[Floats], float], start: Floats) -> Floats:
    """By the cross-entropy method, which the small steps in a count of faults do not trap."""
    rng, mean, sd = np.random.default_rng(0), start, np.full(len(start), 0.25)
    for _ in range(12):
        tried = rng.normal(mean, sd, (40, len(start)))
        best = tried[np.argsort([fault(each) for each in tried])[:12]]
        mean, sd = best.mean(0), np.sqrt(0.6 * sd**2 + 0.4 * np.square(best - mean).mean(0))
    return mean


def _mark_faults(marks: Floats, example: Example) -> tuple[float, float]:
    """Seconds of cycles that are missed or invented; and the summed error of the times and periods of the rest.

    An invented cycle counts half, since real voices have more weak cycles at their edges than simulated ones. A cycle
    in which the folds only quiver may be marked or not.
    """
    truth = np.asarray(example.closures)[np.asarray(example.closures) < LENGTH / RATE]
    if len(truth) < 2 or len(marks) < 2:
        return 0.01 * abs(len(truth) - len(marks)), 0
    matched = nearest(marks, truth)
    periods, offsets = np.minimum(np.gradient(truth), 0.01), marks[matched] - truth
    found = np.abs(offsets) < periods / 4
    invented = np.delete(np.minimum(np.gradient(marks), 0.01), matched[found])
    errors = np.abs(np.diff(offsets))[found[1:] & found[:-1] & (np.diff(truth) < LONGEST_PERIOD)]
    times = offsets[found] - np.median(offsets[found]) if found.any() else 0  # a microphone delays them all alike
    missed = periods[~found & (interpolate(example.truth["voicing"], truth / STEP) > 0)]
    return missed.sum() + 0.5 * invented.sum(), errors.sum() + np.abs(times).sum()


def bar_factors(corpus: Corpus, examples: list[Example], weights: Weights) -> list[float]:
    """`weights` has factors of 1.

    The bars must cover the truth of simulated speech. Real speech has none, but two recordings of it at two speeds must
    agree. So the bars are widened by as much as real speech agrees with itself worse than simulated speech does.
    """
    errors = []
    for samples, truth, clipped, *_ in examples:
        tracks = _tracks(samples, clipped, weights)
        errors.append(np.where(tracks.observed, np.abs(tracks.frequency - truth["frequency"]) / tracks.sd, np.nan))
    rng = np.random.default_rng(VALIDATION_SEED)
    real = (corpus.samples(corpus.draw(VALIDATION_SEED, rng, False))[:LENGTH] for _ in examples)
    of_simulated, of_real = (
        _covering([_disagreement(samples, rng, weights) for samples in speech])
        for speech in ((each.samples for each in examples), real)
    )
    return (_covering(errors) / _BAR * np.maximum(of_real / of_simulated, 1)).tolist()


def _disagreement(samples: Floats, rng: np.random.Generator, weights: Weights) -> Floats:
    """Between a recording and a copy at another speed through another microphone, in units of their bars."""
    speed = rng.uniform(1.05, 1.15) ** rng.choice((-1, 1))
    copy, _, clipped = record(soxr.resample(samples, RATE * speed, RATE)[None], rng, studio=True)
    first, second = _tracks(samples, np.zeros(1), weights), _tracks(copy, clipped, weights)
    positions = np.arange(len(first.sd)) / speed
    frequency, sd = (interpolate(each, positions) / speed for each in (second.frequency, second.sd))
    return np.where(first.observed, np.abs(frequency - first.frequency) / np.hypot(sd, first.sd), np.nan)


def _tracks(samples: Floats, clipped: Floats, weights: Weights) -> Tracks:
    return track(whiten(samples), frame_posteriors(samples, weights), clipped, weights)


def _covering(errors: list[Floats]) -> Floats:
    return np.nanquantile(np.concatenate(errors), _COVERED, 0)
