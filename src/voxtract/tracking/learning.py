"""EM for the model of Togneri and Deng (2004), sections 3 and 6, with the corrections to equations 5, 6 and 9.

The approximate E-step takes an ordinary tracker's output for the state; the exact one takes the smoother's moments.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Bools, Floats
from voxtract.dsp import kalman
from voxtract.options.corpus import TrackerOptions
from voxtract.phones.ipa import MANNERS
from voxtract.phones.targets import Unit
from voxtract.tracking import ekf
from voxtract.tracking.balance import balanced
from voxtract.tracking.loci import refined_loci
from voxtract.tracking.mapping import fit_mapping
from voxtract.tracking.phone_model import HIDDEN, PhoneModel
from voxtract.tracking.utterances import ORAL_SONORANTS, Utterance

_LOG = logging.getLogger("voxtract")
# Hz, of the prior's pseudo-frames, which keep a rare phone near its published target
_PRIOR_SPREAD = np.array((100.0, 250.0, 250.0))
_SLOWEST, _SETTLING = 0.97, 0.9  # eigenvalues of Phi
_FEWEST_FRAMES = 60


class Moments(NamedTuple):
    """Of the state in each frame of an utterance. An approximate E-step has no variances."""

    mean: Floats
    usable: Bools
    variance: Floats | None = None
    lagged: Floats | None = None


@dataclass(frozen=True)
class Learning:
    learn_targets: bool = True
    prior_frames: float = 20  # 0 gives the maximum of the likelihood
    hidden: int = HIDDEN


def fit_tracker(utterances: Sequence[Utterance], options: TrackerOptions) -> tuple[PhoneModel, list[float]]:
    """The model, and its log likelihood per frame after each step."""
    settings, history = Learning(not options.fixed_targets), []
    later = [("Track and retrain", retrained)] * options.rounds
    later += [("Exact EM", exact_step)] * options.exact
    model = PhoneModel()
    for number, (name, step) in enumerate([("Approximate EM", None), *later], 1):
        _LOG.info("Step %d of %d: %s", number, 1 + len(later), name)
        model = step(model, utterances, settings) if step else first_model(utterances, settings)
        model = model if step is exact_step else balanced(model, utterances)
        history.append(log_likelihood(model, utterances))
        _LOG.info("  log likelihood per frame: %.4f", history[-1])
    return model, history


def first_model(utterances: Sequence[Utterance], learning: Learning) -> PhoneModel:
    """The approximate EM of section 3, which ends in one step."""
    model = PhoneModel(refined_loci(utterances) if learning.learn_targets else {})
    return _fitted(model, utterances, [each.tracked for each in utterances], learning)


def retrained(model: PhoneModel, utterances: Sequence[Utterance], learning: Learning) -> PhoneModel:
    """Section 6: the model's own tracks take the place of the ordinary tracker's."""
    tracks = [ekf.estimate(model, each.ekf_inputs(model)).mean for each in utterances]
    return _fitted(model, utterances, tracks, learning)


def _fitted(
    model: PhoneModel, utterances: Sequence[Utterance], tracks: Sequence[Floats], learning: Learning
) -> PhoneModel:
    """The dynamics learn from the reliable frames alone. The consonants' networks have to take the tracks on trust."""
    moments = [Moments(own, each.reliable) for own, each in zip(tracks, utterances, strict=True)]
    model = with_mappings(with_dynamics(model, utterances, moments, learning), utterances, moments, learning)
    return with_noise(model, utterances, moments)


def exact_step(model: PhoneModel, utterances: Sequence[Utterance], learning: Learning) -> PhoneModel:
    """Phi, the targets, Q and R from the smoother's statistics. The networks stay as they are."""
    found = [ekf.estimate(model, each.ekf_inputs(model)) for each in utterances]
    moments = [Moments(each.mean, np.ones(len(each.mean), bool), each.variance, each.lagged) for each in found]
    return with_noise(with_dynamics(model, utterances, moments, learning), utterances, moments)


def log_likelihood(model: PhoneModel, utterances: Iterable[Utterance]) -> float:
    """Of the cepstra, for each frame."""
    totals = [
        (ekf.estimate(model, each.ekf_inputs(model), "filter").log_likelihood, len(each.unit)) for each in utterances
    ]
    return float(np.divide(*np.sum(totals, 0)))


def with_dynamics(
    model: PhoneModel, utterances: Sequence[Utterance], moments: Sequence[Moments], learning: Learning
) -> PhoneModel:
    """Phi, t and Q in closed form, from the sums of z(k), z(k+1) and their products (equations 5 and 6)."""
    sums: dict[str, Floats] = defaultdict(lambda: np.zeros((7, 7)))
    known = {unit.key: unit for each in utterances for unit in each.units}
    for utterance, own in zip(utterances, moments, strict=True):
        products, usable = _products(own, utterance.scale), own.usable[1:] & own.usable[:-1]
        for number, unit in enumerate(utterance.units):
            sums[unit.key] += products[usable & (utterance.unit[1:] == number)].sum(0)
    targets, persistences, errors, count = dict(model.targets), dict(model.persistences), np.zeros((3, 3)), 0.0
    for key, total in sums.items():
        if total[3, 3] + learning.prior_frames < 8 or total[3, 3] == 0:
            continue
        unit = known[key]
        free = learning.learn_targets and unit.manner in ORAL_SONORANTS
        targets[key], persistences[key] = _fit_unit(
            total + learning.prior_frames * _prior_products(unit), model.target(unit)[:3], free
        )
        phi = persistences[key]
        difference = np.column_stack([-phi, (phi - np.eye(3)) @ targets[key], np.eye(3)])  # equation 9
        errors, count = errors + difference @ total @ difference.T, count + total[3, 3]
    # Rounding leaves Q a little lopsided, and each round of EM would multiply that.
    drift = (errors + errors.T) / (2 * count) + 1e-6 * np.eye(3) if count > _FEWEST_FRAMES else model.drift
    return replace(model, targets=targets, persistences=persistences, drift=drift)


def with_mappings(
    model: PhoneModel, utterances: Sequence[Utterance], moments: Sequence[Moments], learning: Learning
) -> PhoneModel:
    rng = np.random.default_rng(0)
    sensors = [
        fit_mapping(states, cepstra, learning.hidden, rng) for states, cepstra, _ in _by_manner(utterances, moments)
    ]
    return replace(model, sensors=kalman.Sensors(*map(np.stack, zip(*sensors, strict=True))))


def with_noise(model: PhoneModel, utterances: Sequence[Utterance], moments: Sequence[Moments]) -> PhoneModel:
    """R of each manner (equation 10), with what the state's own doubt adds."""
    assert model.sensors is not None
    noise = []
    for kind, (states, cepstra, variance) in enumerate(_by_manner(utterances, moments)):
        expected, slopes = model.sensors.at(kind, states)
        total = (cepstra - expected).T @ (cepstra - expected)
        if variance is not None:
            total += np.tensordot(slopes @ variance, slopes, ((0, 2), (0, 2)))
        noise.append(total / len(states) + 1e-6 * np.eye(len(total)))
    return replace(model, noise=np.array(noise))


def _by_manner(
    utterances: Sequence[Utterance], moments: Sequence[Moments]
) -> Iterable[tuple[Floats, Floats, Floats | None]]:
    """A manner that the corpus lacks is given all frames."""
    manner, cepstra = (np.concatenate([getattr(each, name) for each in utterances]) for name in ("manner", "cepstra"))
    states, usable = (np.concatenate(each) for each in list(zip(*moments, strict=True))[:2])
    variance = None if moments[0].variance is None else np.concatenate([each.variance for each in moments])
    audible = np.isfinite(cepstra[:, 0])
    for number, name in enumerate(MANNERS):
        own = audible & (manner == number) & (usable | (name not in ORAL_SONORANTS))
        own = own if own.sum() >= _FEWEST_FRAMES else audible
        yield states[own], cepstra[own], None if variance is None else variance[own]


def _products(moments: Moments, scale: Floats) -> Floats:
    """E[v v'] for v = (z(k-1), 1, z(k)), in the reference tract's Hz."""
    joined = np.column_stack([moments.mean[:-1], scale[1:], moments.mean[1:]])
    products = joined[:, :, None] * joined[:, None]
    if moments.variance is not None and moments.lagged is not None:
        products[:, :3, :3] += moments.variance[:-1]
        products[:, 4:, 4:] += moments.variance[1:]
        products[:, 4:, :3] += moments.lagged[1:]
        products[:, :3, 4:] += moments.lagged[1:].transpose(0, 2, 1)
    return products / scale[1:, None, None] ** 2


def _prior_products(unit: Unit) -> Floats:
    """As `_products`, for one pseudo-frame of the prior, which is the untrained model."""
    start = PhoneModel()
    target, spread = (
        start.target(unit)[:3],
        np.vstack([np.eye(3), np.zeros(3), start.persistence(unit)]) * _PRIOR_SPREAD,
    )
    return np.outer(*[np.r_[target, 1, target]] * 2) + spread @ spread.T


def _fit_unit(total: Floats, target: Floats, free: bool) -> tuple[Floats, Floats]:
    if free:
        phi, push = np.split(np.linalg.solve(total[:4, :4], total[:4, 4:]).T, [3], 1)
        learnt = np.linalg.lstsq(np.eye(3) - phi, push[:, 0])[0]
        mean = total[3, 4:] / total[3, 3]
        # A phone that hardly slows down has no target that the data show: its mean must do.
        settles = np.abs(np.linalg.eigvals(phi)).max() < _SETTLING and np.abs(learnt / mean - 1).max() < 0.4
        target = learnt if settles else mean
    before, after = (np.insert(np.eye(6)[rows], 3, -target, 1) for rows in (slice(3), slice(3, 6)))
    phi = np.linalg.solve(before @ total @ before.T, before @ total @ after.T).T
    return target, phi * min(_SLOWEST / np.abs(np.linalg.eigvals(phi)).max(), 1)
