"""What each network learns from, as arrays. Nothing here imports PyTorch, so the second process stays small."""

import numpy as np

from training.corpus import Corpus
from training.examples import TRUTH, UNLABELLED, Example, simulated
from training.real import closures_of, degraded
from voxtract.network.acoustic_model import TRUNK, frame_posteriors
from voxtract.network.features import FEATURES, LEVEL, RATE, features
from voxtract.network.manners import PHONES, head_features
from voxtract.network.marker import CELL, CELLS, MARKER_FEATURES, marker_features
from voxtract.network.outputs import FORMANT_SCALES, PITCH_SCALE
from voxtract.network.source_model import source_posteriors
from voxtract.network.weights import Weights
from voxtract.phones.ipa import MANNERS
from voxtract.phones.label_sets import from_arpabet
from voxtract.source.whitening import whiten
from voxtract.tracking import variance_model
from voxtract.tracking.evidence import fitted_poles
from voxtract.tracking.numbering import number_peaks

HEAD_FEATURES = TRUNK + LEVEL + 1
_KNOWN = [from_arpabet(name) for name in PHONES]
_MANNER = np.array([MANNERS.index(each.manner if each else "silence") for each in _KNOWN])
_VOICED = np.array([bool(each and each.voiced) for each in _KNOWN])

_ACOUSTIC_MODEL = np.dtype([("features", "f2", FEATURES), ("truth", TRUTH)])
_SOURCE_FLAGS = ("voicing", "speech", "creak")
_SOURCE_MODEL = np.dtype(
    [
        ("features", "f2", FEATURES),
        ("f0_bin", "f4"),
        ("f1_bin", "f4"),
        ("f1_weight", "f4"),
        ("flags", "f2", len(_SOURCE_FLAGS)),
        ("taught_flags", "f2", len(_SOURCE_FLAGS)),
        ("taught_pitch", "f2", PITCH_SCALE.bins),
    ]
)
_MARKER = np.dtype([("features", "f2", MARKER_FEATURES), ("density", "f2", CELLS)])
_CLASSIFIER = np.dtype([("features", "f2", HEAD_FEATURES), ("manner", "i1"), ("voiced", "?"), ("phone", "i1")])
_VARIANCE_MODEL = np.dtype(
    [
        ("cues", "f2", (4, variance_model.CUES)),
        ("value", "f4", (8, variance_model.SOURCES)),
        ("sd", "f4", 8),
        ("doubt", "f4", 8),
        ("truth", "f4", 8),
        ("weight", "f4", 8),
    ]
)


def _real_or_simulated(corpus: Corpus | None, seed: int) -> Example:
    """With a corpus, three examples in eight are real, and one of the three has known phones."""
    real = corpus is not None and seed % 16 >= 10
    return degraded(corpus, seed, aligned=seed % 16 >= 14) if real else simulated(seed)


def for_acoustic_model(corpus: Corpus | None, seed: int) -> np.ndarray:
    example = _real_or_simulated(corpus, seed)
    out = np.empty(len(example.truth), _ACOUSTIC_MODEL)
    out["features"], out["truth"] = features(example.samples, example.tract_length), example.truth
    return out


def for_source_model(corpus: Corpus, weights: Weights, seed: int) -> np.ndarray:
    """The truth of each frame, and what the acoustic model in `weights` makes of it."""
    example = _real_or_simulated(corpus, seed)
    truth, taught = example.truth, frame_posteriors(example.samples, weights, example.tract_length)
    out = np.empty(len(truth), _SOURCE_MODEL)
    out["features"], out["taught_pitch"] = taught.features, taught.pitch
    for name, scale, hertz in (("f0", PITCH_SCALE, truth["f0"]), ("f1", FORMANT_SCALES[0], truth["frequency"][:, 0])):
        out[f"{name}_bin"] = scale.position(hertz).clip(0, scale.bins - 1)
    out["f1_weight"] = truth["weight"][:, 0] * truth["voicing"]
    for column, name in enumerate(_SOURCE_FLAGS):
        out["flags"][:, column], out["taught_flags"][:, column] = truth[name], getattr(taught, name)
    return out


def for_variance_model(weights: Weights, seed: int) -> np.ndarray:
    """What the tracker has before it in each frame, and the right answer."""
    samples, truth, clipped, hint, *_ = simulated(seed)
    posteriors = frame_posteriors(samples, weights, hint)
    numbering = number_peaks(posteriors.formant_peaks, posteriors.observed, weights.calibration.numbering)
    poles = fitted_poles(whiten(samples), posteriors, numbering)
    evidence = variance_model.Evidence(posteriors, numbering, poles, clipped)
    out = np.zeros(len(truth), _VARIANCE_MODEL)
    out["cues"] = variance_model.cues(evidence)
    out["value"], out["sd"], out["doubt"] = variance_model.sources(evidence)
    out["truth"], out["weight"] = (
        np.hstack([truth["frequency"], np.log(truth["bandwidth"])]),
        np.tile(truth["weight"], 2),
    )
    return out


def for_marker(corpus: Corpus | None, weights: Weights, seed: int) -> np.ndarray:
    """From the cascade, whose closures are exact. With a corpus, a third are real, marked while still clean."""
    if corpus is not None and seed % 6 >= 4:
        example = degraded(corpus, seed, aligned=False)
        example = example._replace(closures=closures_of(example.clean, weights))
    else:
        example = simulated(seed, physical_share=0)
    posteriors = source_posteriors(features(example.samples), weights)
    inputs = marker_features(example.samples, whiten(example.samples).residual, posteriors.f0, posteriors.voicing)
    out, density = np.empty(len(inputs), _MARKER), np.zeros(len(inputs) * CELLS)
    cells = np.asarray(example.closures) * RATE / CELL
    cells = cells[(cells >= 0) & (cells < len(density) - 1)]
    density[cells.astype(int)] += 1 - cells % 1  # shared between two cells, so that the centroid is exact
    density[cells.astype(int) + 1] += cells % 1
    out["features"], out["density"] = inputs, density.reshape(-1, CELLS)
    return out


def for_classifier(corpus: Corpus, weights: Weights, seed: int) -> np.ndarray:
    example = degraded(corpus, seed, aligned=True)
    out, phone = np.empty(len(example.truth), _CLASSIFIER), example.truth["phone"]
    out["features"], out["phone"] = head_features(frame_posteriors(example.samples, weights)), phone
    out["manner"], out["voiced"] = np.where(phone == UNLABELLED, UNLABELLED, _MANNER[phone]), _VOICED[phone]
    return out
