"""The aligner's network, which reads the main network's trunk and short spectra."""

import functools
import math

import numpy as np

from voxtract.arrays import Floats, padded
from voxtract.dsp.frames import frames, power_spectra, sliding_max
from voxtract.dsp.products import product
from voxtract.network.acoustic_model import TRUNK, FramePosteriors
from voxtract.network.features import HOP, RATE
from voxtract.network.weights import Weights

BANDS = 32
ALIGNER_FEATURES = TRUNK + 2 * BANDS

# A row of scores starts with an embedding. Its product with a state's vector, less NORMALISER, is the log of how much
# likelier the frame is in that state than in speech at large.
EMBEDDING = 64
NORMALISER = EMBEDDING
EXPECTED = EMBEDDING + 1  # that log ratio, averaged over the states that the network believes in
BOUNDARY = EMBEDDING + 2  # the log odds that a phone began since the frame before
LATENESS = EMBEDDING + 3  # and if so when, as a share of that step
OVERLAP = EMBEDDING + 4  # the probability that two people are talking
SCORES = EMBEDDING + 5

_WINDOW = 192  # 12 ms, which keeps a burst apart from the voice after it
_TRANSFORM = 256
_LEVEL_REACH = 200  # spectra


def frame_scores(samples: Floats, posteriors: FramePosteriors, weights: Weights) -> Floats:
    """(frames, SCORES) at half precision: all that the search needs of the sound."""
    return weights.run("aligner", aligner_features(samples, posteriors))[0].astype(np.float16)


def aligner_features(samples: Floats, posteriors: FramePosteriors) -> Floats:
    """(frames, ALIGNER_FEATURES): the trunk, and the short spectra of each frame's two halves."""
    count = len(posteriors.trunk)
    return np.hstack([posteriors.trunk, short_spectra(samples, count).reshape(count, -1)])


def short_spectra(samples: Floats, count: int) -> Floats:
    """(2 * count, BANDS) log powers against the loudest nearby; row j is centred on (j - 0.5) half frames."""
    framed = frames(padded(samples, HOP // 4, HOP, np.float32), _WINDOW, HOP // 2)[: 2 * count]
    power = product(power_spectra(framed, _TRANSFORM // 2, _TRANSFORM), _filter_bank())
    power /= sliding_max(power.sum(1), _LEVEL_REACH)[:, None] + 1e-20
    return np.log(power + 1e-8) * (0.5 / math.log(10)) + 2


@functools.cache
def _filter_bank() -> Floats:
    """Triangles on the mel scale."""
    hertz = np.arange(_TRANSFORM // 2) * RATE / _TRANSFORM
    position = np.log1p(hertz / 700) / np.log1p(RATE / 2 / 700) * (BANDS + 1)
    return np.maximum(1 - np.abs(position[:, None] - np.arange(1, BANDS + 1)), 0).astype(np.float32)
