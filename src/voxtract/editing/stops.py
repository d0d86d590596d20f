"""The stops whose voice onset time can be changed, and the time map that makes room for a new one."""

from typing import Any, NamedTuple, Self

import numpy as np

from voxtract.arrays import Bools, Floats, Ints
from voxtract.dsp.grids import runs
from voxtract.editing.bursts import BEFORE_BURST, find_bursts, sparing
from voxtract.editing.spans import Spans
from voxtract.editing.timing import TimeMap, lasting, stretched
from voxtract.network.features import STEP
from voxtract.network.weights import Weights
from voxtract.phones.ipa import MANNERS, SONORANTS
from voxtract.source.stops import find_stops

_VOWEL = 6  # frames after the onset of voice, nearly all of which are sonorant; fewer are only a voiced release
_BURST = 3  # frames; so short a hiss after silence is no fricative
_CERTAIN = 0.85  # of a stop with neither a label nor an abrupt burst; the onset of an /h/ can pass for a doubtful one
_SAME_STOP = 0.04  # seconds between two bursts
_LAGS = (0.001, 0.012)  # seconds from the burst to the vowel: the least, and the most after prevoicing
_BEFORE_VOICE = 0.02  # seconds of silence, at the least, before the voice starts within a closure
_OPENING = 0.005  # seconds for which the glottis has been open when the vowel's first cycle is marked


def is_sonorant(manner: Ints) -> Bools:
    """From places in MANNERS."""
    return np.isin(MANNERS, SONORANTS)[manner]


class Stops(NamedTuple):
    """Those that are released into a vowel or another sonorant, in order. Times are in seconds."""

    closure: Floats  # where it begins, or where the pause before it does
    burst: Floats
    voice_onset: Floats  # before the burst if the stop is prevoiced
    vowel_onset: Floats
    after_pause: Floats  # 1 or 0

    @classmethod
    def none(cls) -> Self:
        return cls(*np.zeros((5, 0)))

    @classmethod
    def find(cls, samples: Floats, manner: Ints, labelled: Floats, vowels: Floats, weights: Weights) -> Self:
        """Near each run of frames whose `manner` is that of a stop, and in each `labelled` (start, end).

        `vowels` are the times at which labels say that a sonorant starts, however short it is.
        """
        stop = manner == MANNERS.index("stop")
        quiet = stop | (manner == MANNERS.index("silence"))
        for first, end in zip(*runs(manner == MANNERS.index("fricative")), strict=True):
            stop[first:end] = end - first <= _BURST and quiet[max(first - 1, 0)]
        starts, ends = np.r_[labelled, np.c_[runs(stop)] * STEP].T
        closure, burst, voice, vowel, _, certainty = find_stops(samples, starts, ends, weights)
        sonorant = np.r_[0, np.cumsum(is_sonorant(manner))]
        onset = np.round(np.nan_to_num(vowel) / STEP).astype(int) + 1
        lasts = np.diff(sonorant.take(onset[:, None] + (0, _VOWEL), mode="clip"))[:, 0] >= _VOWEL - 2
        lasts[: len(labelled)] |= Spans(np.c_[vowels, vowels]).distance(labelled[:, 1]) < STEP / 2
        kept = np.isfinite(vowel) & lasts
        rises = find_bursts(samples, np.zeros(0), 1.0 * stop)
        abrupt = Spans(np.c_[rises, rises]).distance(np.nan_to_num(burst)) < 2 * BEFORE_BURST
        kept &= (np.arange(len(kept)) < len(labelled)) | (certainty >= _CERTAIN) | abrupt
        sounding = np.r_[0, (np.flatnonzero(~quiet) + 1) * STEP]
        pause = sounding[np.maximum(np.searchsorted(sounding, np.fmin(burst, voice) - _BEFORE_VOICE) - 1, 0)]
        found = np.c_[np.where(np.isnan(closure), pause, closure), burst, voice, vowel, np.isnan(closure)][kept]
        found = found[np.argsort(found[:, 1], kind="stable")]
        found = found[found[:, 1] > np.r_[-np.inf, found[:-1, 3]][: len(found)] + _SAME_STOP]
        found[1:, 0] = np.maximum(found[1:, 0], found[:-1, 3] + _SAME_STOP / 2)
        return cls(*found.T)

    @property
    def vot(self) -> Floats:
        return self.voice_onset - self.burst

    def only(self, chosen: Bools | Ints) -> Self:
        return type(self)(*(each[chosen] for each in self))

    def retimed(self, timing: TimeMap) -> Self:
        return type(self)(*[*map(timing.forward, self[:4]), self.after_pause])


def opening(old_lag: Floats, new_lag: Floats | float) -> Floats:
    """The seconds before a vowel's marked onset that stay with the vowel."""
    return np.minimum(np.minimum(old_lag, new_lag) / 2, _OPENING)


def stretched_with_vot(
    spans: Spans,
    length: int,
    rate: int,
    scale: Any,
    duration: Floats | float | None,
    bursts: Floats,
    stops: Stops,
    vot: Floats,
) -> TimeMap:
    """As `stretched`, with the bursts spared. A `duration` is that of the result, with the new VOT in it."""

    def timing_for(seconds: Floats | None) -> TimeMap:
        even = stretched(spans.edges, length, rate, scale, seconds)
        return with_vot(sparing(even, bursts, spans.edges.ravel()), stops, vot, rate)

    return timing_for(None) if duration is None else lasting(spans.edges, duration, timing_for)


def with_vot(timing: TimeMap, stops: Stops, vot: Floats, rate: int) -> TimeMap:
    """Each vowel follows its burst at the new lag, and each closure is long enough for its prevoicing."""
    now = stops.retimed(timing)
    lag, closure = now.vowel_onset - now.burst, now.burst - now.closure
    short = np.where(stops.vot < 0, lag, np.minimum(lag, np.clip(-vot, *_LAGS)))
    lag = np.where(vot < 0, short, np.maximum(vot, _LAGS[0]))
    # After a sound, the voice either carries on through the whole closure, or stops and starts again.
    cramped = (vot < 0) & (closure < _BEFORE_VOICE - vot) & (np.abs(now.vot - vot) > 0.5 / rate)
    closure = np.where(cramped, np.maximum(_BEFORE_VOICE * stops.after_pause - vot, 2 * BEFORE_BURST), closure)
    own = np.minimum((stops.burst - stops.closure) / 2, BEFORE_BURST)
    pieces = np.c_[stops.closure, stops.burst - own, stops.burst - own, stops.burst][cramped].reshape(-1, 2)
    return with_lags(timing.with_lengths(pieces, np.c_[closure - own, own][cramped].ravel(), rate), stops, lag, rate)


def with_lags(timing: TimeMap, stops: Stops, lag: Floats, rate: int) -> TimeMap:
    """Each vowel follows its burst by so many seconds."""
    kept = opening(stops.vowel_onset - stops.burst, lag)
    pieces = np.c_[stops.burst, stops.vowel_onset - kept, stops.vowel_onset - kept, stops.vowel_onset].reshape(-1, 2)
    return timing.with_lengths(pieces, np.c_[lag - kept, kept].ravel(), rate)
