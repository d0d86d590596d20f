"""Real speech, which has no known resonances, as a teacher.

A change of speed scales the resonances exactly, and noise or another microphone leaves them alone. So the network
labels each clean recording at several speeds, which outvotes its own mistakes. It then has to give those labels for the
same speech at any speed, in noise and over a telephone.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import soxr

from training.conditions import no_speech, record
from training.corpus import Corpus
from training.examples import FRAMES, LENGTH, TRUTH, UNLABELLED, Example, audible
from voxtract.arrays import Floats
from voxtract.dsp.frames import frame_count, frames
from voxtract.dsp.grids import interpolate, long_runs
from voxtract.network.acoustic_model import frame_posteriors
from voxtract.network.features import HOP, RATE, features
from voxtract.network.manners import PHONES
from voxtract.network.outputs import PITCH_SCALE
from voxtract.network.source_model import source_posteriors
from voxtract.network.weights import Weights
from voxtract.source.marks import speech_marks
from voxtract.source.pitch import contour, periodicity
from voxtract.source.whitening import whiten
from voxtract.tracking.numbering import number_peaks

_SPEEDS = (0.86, 0.93, 1, 1.07, 1.15)
_LEAST_CREAK = 8  # frames; anything shorter may be a click
_MEASURES = tuple(name for name in TRUTH.names if name != "phone")
_IN_HERTZ = ("frequency", "doubt", "bandwidth", "f0")


def label_corpus(corpus: Corpus, weights: Weights) -> None:
    if not (path := corpus.truth_path).exists():
        shares = np.array_split(np.arange(len(corpus.index)), min(len(corpus.index), 40))
        with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
            truth = np.concatenate(list(processes.map(partial(_label_some, corpus, weights), shares)), dtype=TRUTH)
        truth["phone"] = corpus.phones
        np.save(draft := path.with_stem("draft"), truth)
        draft.replace(path)


def label(samples: Floats, weights: Weights) -> np.ndarray:
    """The TRUTH of each frame of a clean recording, as far as the network can tell it."""
    votes = np.stack([_vote(samples, speed, weights) for speed in _SPEEDS])
    truth = np.zeros(votes.shape[1], TRUTH)
    for name in _MEASURES:
        truth[name] = np.median(votes[name], 0)
    # A frequency teaches as far as the speeds agree on its peak, and each was sure of it.
    offsets = votes["frequency"] - truth["frequency"]
    agreeing = np.abs(offsets) < 2 * truth["doubt"] + 0.03 * truth["frequency"]
    certainty = (agreeing * votes["weight"]).mean(0) ** 2
    truth["frequency"] += (offsets * agreeing).sum(0) / agreeing.sum(0)
    truth["doubt"] = np.hypot(0.6 * truth["doubt"], (offsets * agreeing).std(0))
    # A voice is periodic with a steady pitch, or else it creaks for a while; and what lies far below it is the room.
    power = np.square(frames(samples, 2 * HOP, HOP)).mean(1)
    faint = power < 10**-3.5 * np.quantile(power, 0.95)
    correlation = periodicity(samples, frame_posteriors(samples, weights), PITCH_SCALE.low, PITCH_SCALE.high)[1]
    periodic = (np.log(votes["f0"]).std(0) < 0.04) & (correlation > 0.5)
    creaking = long_runs((truth["creak"] > 0.5) & ~faint, _LEAST_CREAK)
    truth["voicing"] *= ~faint * np.where(periodic | creaking, 1, 0.3)
    truth["creak"] *= np.where(creaking, 1, 0.3 * ~faint)
    near_voice = np.convolve(np.pad(truth["voicing"] > 0.5, 20), np.ones(41), "valid") > 0
    truth["speech"] *= near_voice | ~faint
    truth["observed"] *= truth["speech"][:, None]
    near_speech = np.convolve(np.pad(truth["speech"] > 0.5, 10), np.ones(21), "valid") > 0
    truth["weight"] = (0.15 * near_speech + 0.85 * truth["observed"][:, :2].max(1))[:, None] * certainty
    truth["phone"] = UNLABELLED
    return truth


def degraded(corpus: Corpus, seed: int, aligned: bool) -> Example:
    """A stretch of one recording at another speed and in other conditions; if `aligned`, of one with known phones."""
    rng = np.random.default_rng([seed, 3])
    number = corpus.draw(seed, rng, aligned)
    samples, known = corpus.samples(number), corpus.truth[corpus.frames(number)]
    # Mostly faster, for want of children; but a short tract is not made shorter still.
    speed = rng.uniform(0.86, np.clip(4000 / np.median(known["frequency"][:, 2]), 1.05, 1.33))
    first = rng.integers(max(len(known) - int(0.9 * FRAMES * speed), 1))
    played = soxr.resample(samples[first * HOP :][: int(LENGTH * speed) + HOP], RATE * speed, RATE)[:LENGTH]
    truth, spoken = replayed(known[first:][: 2 * FRAMES], speed, FRAMES), frame_count(len(played), HOP)
    if aligned and rng.random() < 0.02:
        played, spoken = no_speech(rng, LENGTH), 0
    for name in ("weight", "observed", "voicing", "speech", "creak"):
        truth[name][spoken:] = 0
    truth["phone"][spoken:] = PHONES.index("sil")
    played = np.pad(played, (0, LENGTH - len(played))).astype(np.float32)
    recorded, clean, clipped = record(played[None], rng, studio=rng.random() < 0.25)
    truth["observed"] *= audible(clean[0], recorded, truth["frequency"])
    return Example(recorded, truth, clipped, clean=played)


def closures_of(clean: Floats, weights: Weights) -> Floats:
    posteriors = source_posteriors(features(clean), weights)
    pitch = contour(clean, posteriors, weights, PITCH_SCALE.low, PITCH_SCALE.high)
    return speech_marks(clean, whiten(clean).residual, posteriors, pitch, weights)


def replayed(truth: np.ndarray, speed: float, count: int) -> np.ndarray:
    out, positions = np.zeros(count, TRUTH), np.arange(count) * speed
    nearest = truth[np.minimum(np.round(positions).astype(int), len(truth) - 1)]
    for name in _MEASURES:
        out[name] = interpolate(truth[name], positions)
    for name in ("frequency", "f0"):  # half way through a jump from one peak to another there is none
        out[name] = np.where(np.abs(out[name] / nearest[name] - 1) < 0.05, out[name], nearest[name])
    for name in _IN_HERTZ:
        out[name] *= speed
    out["phone"] = nearest["phone"]
    return out


def _label_some(corpus: Corpus, weights: Weights, numbers: np.ndarray) -> np.ndarray:
    return np.concatenate([label(corpus.samples(number), weights) for number in numbers], dtype=TRUTH)


def _vote(samples: Floats, speed: float, weights: Weights) -> np.ndarray:
    posteriors = frame_posteriors(soxr.resample(samples, RATE * speed, RATE), weights)
    numbering = number_peaks(posteriors.formant_peaks, posteriors.observed, weights.calibration.numbering)
    vote = np.zeros(len(posteriors.voicing), TRUTH)
    vote["frequency"], vote["doubt"], vote["weight"] = numbering.frequency, numbering.sd, numbering.probability
    for name in ("bandwidth", "observed", "f0", "voicing", "speech", "creak"):
        vote[name] = getattr(posteriors, name)
    return replayed(vote, 1 / speed, frame_count(len(samples), HOP))
