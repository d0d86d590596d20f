"""Choosing the codeword for an unvoiced frame."""

import functools

import numpy as np

from voxtract.arrays import Floats, Ints, doubles, padded
from voxtract.dsp.filters import gaussian
from voxtract.dsp.recursion import filtered
from voxtract.kernel import kernel
from voxtract.tract.linear import Linear
from voxtract.tract.model import MOST_ORDER, Memory
from voxtract.vocoder.excitation import CODEWORD_SPACING, CODEWORDS, codebook, noise_table

_SMOOTHING, _CONTRAST = 0.0008, 0.0016  # seconds; together they pass about 100 to 400 Hz
_THINNED_RATE = 2000


def by_synthesis(model: Linear, y: Floats, memory: Memory) -> Ints:
    """The codewords, in order of the squared error of their synthesis (Burrows 1996, section 3.7)."""
    wanted = y - model.synthesise(np.zeros(len(y)), memory)[0]
    return np.argsort(np.square(filtered(model.b, model.a, codebook(len(y))) - wanted[:, None]).sum(0))


def by_low_band(samples: Floats, rate: int, feedback: Floats, begins: Ints, spans: Ints) -> Ints:
    """For each frame, the codeword most like its prediction error in the lowest few hundred Hz.

    Higher up, 128 codewords are too few to follow a noise, and the ear needs only its level. `spans` holds each
    frame's first, middle and last sample, and its codeword starts at sample `begins`.
    """
    step = rate // _THINNED_RATE
    low = padded(_low_band(samples, rate), MOST_ORDER, step)
    return _search(low, doubles(feedback), begins.astype(np.int64), spans.astype(np.int64), _low_codebook(rate), step)


def _low_band(samples: Floats, rate: int) -> Floats:
    lag = round(_CONTRAST * rate)
    low = padded(gaussian(samples, _SMOOTHING * rate), lag, lag)
    return 2 * low[lag:-lag] - low[: -2 * lag] - low[2 * lag :]


@functools.cache
def _low_codebook(rate: int) -> Floats:
    return np.ascontiguousarray(_low_band(noise_table(), rate).reshape(CODEWORDS, CODEWORD_SPACING).T, np.float32)


@kernel
def _search(low: Floats, feedback: Floats, begins: Ints, spans: Ints, book: Floats, step: int) -> Ints:
    codes, likeness, power = (
        np.zeros(len(begins), np.int64),
        np.empty(CODEWORDS, np.float32),
        np.empty(CODEWORDS, np.float32),
    )
    for k in range(len(begins)):
        (first, middle, last), likeness[:], power[:] = spans[k], 0, 1e-20
        for n in range(first, min(last, begins[k] + len(book)), step):
            error = low[MOST_ORDER + n]
            for j in range(feedback.shape[1]):
                error -= feedback[k, j] * low[MOST_ORDER + n - 1 - j]
            weight = np.float32((n - first) / (middle - first) if n < middle else (last - n) / (last - middle))
            words, target = book[n - begins[k]], np.float32(error) * weight
            for c in range(CODEWORDS):
                likeness[c] += target * words[c]
                power[c] += weight * words[c] * words[c]
        best = -np.inf
        for c in range(CODEWORDS):
            score = likeness[c] * abs(float(likeness[c])) / power[c]
            if score > best:
                best, codes[k] = score, c
    return codes
