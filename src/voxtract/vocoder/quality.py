"""Prediction and synthesis SNR of each voiced frame, over the samples that it plays (Burrows 1996, 3.28 and 3.29)."""

import numpy as np

from voxtract.arrays import Floats, Ints, doubles, padded
from voxtract.dsp.prediction import dot
from voxtract.kernel import kernel
from voxtract.tract.model import MOST_ORDER, Layout, foresee
from voxtract.vocoder.voice import Scheme, Voice


def frame_snrs(voice: Voice, scheme: Scheme, x: Floats, y: Floats, played: Floats, first: int, chosen: Ints) -> Floats:
    """(chosen frames, 2) in dB. The signals start at sample `first`, and a frame must lie within them.

    A frame that is not ARX, LP or the thesis's FNN has no prediction but its synthesis; the caller knows which.
    """
    time = np.concatenate([voice.time, voice.time[-1:] + 0.01])
    edges = np.concatenate([time[:1], (time[1:] + time[:-1]) / 2]) if scheme.overlapped else time
    starts, stops = (np.clip(np.round(edges[each] * scheme.rate) - first, 0, len(y)) for each in (chosen, chosen + 1))
    x = 0 * x if scheme.source == "impulse" else x  # LP predicts from the past alone
    spans = np.stack([starts, stops, voice.offsets[chosen], voice.offsets[chosen + 1]], 1).astype(np.int64)
    x, error, layouts = padded(x, MOST_ORDER, 0), doubles(y - played), voice.layout[chosen].astype(np.int64)
    sums = _sums(spans, layouts, doubles(voice.weights), x, padded(y, MOST_ORDER, 0), error)
    with np.errstate(divide="ignore", invalid="ignore"):
        snrs = 10 * np.log10(sums[:, :1] / sums[:, 1:])
    return snrs[np.isfinite(snrs).all(1)]


@kernel
def _sums(spans: Ints, layouts: Ints, weights: Floats, x: Floats, y: Floats, error: Floats) -> Floats:
    """Each of `spans` is a frame's first sample and the one after its last, then the same of its weights."""
    out = np.empty((len(spans), 3))
    for k in range(len(spans)):
        (start, stop, first, last), row = spans[k], layouts[k]
        layout, span = Layout(row[0], row[1], row[2], row[3], row[4]), slice(start, stop + MOST_ORDER)
        own, missed = y[span][MOST_ORDER:], error[start:stop]
        unforeseen = foresee(layout, weights[first:last], x[span], y[span], np.zeros((2, MOST_ORDER)))
        for n in range(len(own)):
            unforeseen[n] -= own[n]
        out[k, 0], out[k, 1], out[k, 2] = dot(own, own), dot(unforeseen, unforeseen), dot(missed, missed)
    return out
