"""Where the glottis is to close in the result (Burrows 1996, section 3.11)."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Bools, Floats, Ints
from voxtract.dsp.grids import local_means, runs
from voxtract.dsp.stft import Stft
from voxtract.editing import creak
from voxtract.editing.easing import Ease
from voxtract.editing.spans import Spans, value_at
from voxtract.editing.timing import TimeMap
from voxtract.errors import RefusalError
from voxtract.kernel import kernel
from voxtract.network.features import STEP
from voxtract.options.changes import FINAL_DURATION, NEW_PITCH_LIMITS, Changes
from voxtract.source.marks import joined
from voxtract.vocoder.thesis import frame_times
from voxtract.vocoder.voice import NOISE, PULSES, Scheme, Voice

# Semitones from the median at the start, middle and end: appendix B's contours, whose sizes the thesis does not give.
_SHAPES = {
    "flat": (0, 0, 0),
    "rising": (-4, 0, 4),
    "falling": (4, 0, -4),
    "rise-fall": (-4, 4, -4),
    "fall-rise": (4, -4, 4),
}
_UNVOICED_F0, _VOICE_REACH = 150.0, 0.02  # Hz over which a noise is blurred; seconds
_EDGE_CYCLES, _INNER_SHARE = 2, 0.03


class Closures(NamedTuple):
    """One entry for each closure of the result."""

    time: Floats
    cycle: Floats  # the original's closure that it stands for, counted with a fraction
    train: Ints  # which unbroken stretch of voice it is in

    @property
    def linked(self) -> Bools:
        """For each gap, whether it is a cycle."""
        return self.train[1:] == self.train[:-1]


def pitch_ratios(closures: Closures, changes: Changes, spans: Spans, ease: Ease, sonorant: Bools) -> Floats:
    """For each gap between marks, the new F0 over the old. `sonorant` has a flag for each frame."""
    marks, ratios = closures.time, np.ones(len(closures.linked))
    middles, old = (marks[1:] + marks[:-1]) / 2, 1 / np.maximum(marks[1:] - marks[:-1], 1e-6)
    span = spans.holding(middles, 0.004)
    chosen = closures.linked & (span >= 0)
    if not (changes.of_pitch and chosen.any()):
        return ratios
    middles, old = middles[chosen], old[chosen]
    f0 = new_pitch(middles, old, span[chosen], changes, 1 / old, sonorant)
    if not NEW_PITCH_LIMITS[0] <= (typical := np.sort(f0)[len(f0) // 2]) <= NEW_PITCH_LIMITS[1]:
        limits = "from {:g} to {:g} Hz".format(*NEW_PITCH_LIMITS)
        raise RefusalError(f"the pitch would be about {typical:.0f} Hz, and must be {limits}")
    ratios[chosen] = (f0.clip(*NEW_PITCH_LIMITS) / old) ** ease(middles)
    return ratios


def new_pitch(times: Floats, old: Floats, span: Ints, changes: Changes, seconds: Floats, sonorant: Bools) -> Floats:
    """From the `old` F0 of cycles or frames, each of which lies in a `span` and lasts so many `seconds`."""
    first, last = np.searchsorted(span, span), np.searchsorted(span, span, "right") - 1
    f0: Floats
    if isinstance(changes.pitch, str):
        progress = (times - times[first]) / np.maximum(times[last] - times[first], 1e-9)
        f0 = np.median(old) * 2 ** (np.interp(progress, (0, 0.5, 1), _SHAPES[changes.pitch]) / 12)
    else:
        f0 = value_at(changes.pitch, times, old)
    if changes.pitch_range is not None:
        f0 = np.median(f0) * (f0 / np.median(f0)) ** value_at(changes.pitch_range, times)
    f0 = f0 * value_at(changes.pitch_scale, times, 1) * 2 ** (value_at(changes.pitch_semitones, times) / 12)
    if changes.final_rise is not None:
        # A tune is heard in sonorants, so the rise waits through all else, such as the voice bar of a final /d/.
        heard = sonorant.take(np.round(times / STEP).astype(int), mode="clip")
        voice = np.cumsum(seconds * (heard | ~np.isin(span, span[heard])))
        start = np.maximum(voice[last] - (changes.final_duration or FINAL_DURATION), voice[first])
        progress = (voice - start) / np.maximum(voice[last] - start, 1e-9)
        level = local_means(voice, np.log(f0), start, _VOICE_REACH)
        f0 = np.where(progress > 0, np.exp(level) * 2 ** (changes.final_rise * progress.clip(0) / 12), f0)
    return f0 * creak.LOWERING ** value_at(changes.creak, times)


def new_closures(old: Closures, ratios: Floats, timing: TimeMap, ease: Ease) -> Closures:
    """The phase of each train is advanced at the new rate, with a closure at each whole turn."""
    marks, moved = old.time, timing.forward(old.time)
    turns = ratios * (moved[1:] - moved[:-1]) / np.maximum(marks[1:] - marks[:-1], 1e-6)
    firsts, lasts = map(np.ascontiguousarray, runs(old.linked))
    return Closures(*_whole_turns(moved, turns, ease((marks[1:] + marks[:-1]) / 2) < 1, firsts, lasts))


def old_closures(marks: Floats) -> Closures:
    train = np.zeros(len(marks), np.int64)
    train[1:] = np.cumsum(~joined(marks))
    return Closures(marks, np.arange(len(marks), dtype=float), train)


def local_pitch(closures: Closures, times: Floats) -> tuple[Floats, Floats]:
    """F0 at each of these rising times, and how near that is to the voice: 1 within it, and 0 well outside."""
    near = slice(*np.searchsorted(closures.time, (times[0] - 0.2, times[-1] + 0.2)))
    marks, linked = closures.time[near], np.diff(closures.train[near]) == 0
    starts, ends = marks[:-1][linked], marks[1:][linked]
    if not len(starts):
        return np.full(len(times), _UNVOICED_F0), np.zeros(len(times))
    voiced = Spans(np.array((starts, ends)).T).weight(times, _VOICE_REACH / 4, _VOICE_REACH)
    f0 = np.interp(times, (starts + ends) / 2, 1 / np.maximum(ends - starts, 1e-4))
    return np.where(voiced > 0, f0, _UNVOICED_F0), voiced


def reprosodied(voice: Voice, scheme: Scheme, closures: Closures, timing: TimeMap) -> Voice:
    """The voice on the new closures and the new time axis."""
    cycles = np.arange(len(voice.closure) or 1)
    strength, shape = (
        np.interp(closures.cycle, cycles, np.resize(each, len(cycles))) for each in (voice.strength, voice.shape)
    )
    time, chosen = timing.forward(voice.time), np.arange(len(voice.time))
    if not scheme.overlapped and voice.voiced.any():  # the frames must start at the new openings
        time, voiced = frame_times(closures.time, timing.duration, scheme.source, 0.005)
        chosen = np.maximum(np.searchsorted(voice.time, timing.backward(time + 0.002)) - 1, 0)
        own = np.flatnonzero(voice.voiced)
        chosen[voiced] = own[np.maximum(np.searchsorted(own, chosen[voiced], "right") - 1, 0)]
    new = replace(voice.frames(chosen), closure=closures.time, strength=strength, shape=shape, time=time)
    if not (timing.unchanged and scheme.overlapped):  # a codeword that was played twice would ring
        new = replace(new, code=np.where(new.voiced, PULSES, NOISE))
    if not voice.gain.size:
        return new
    step = Stft(scheme.rate).hop / scheme.rate
    steps = np.round(timing.backward(np.arange(0, timing.duration + step, step)) / step).astype(int)
    steps = np.minimum(steps, len(voice.gain) - 1)
    return replace(new, gain=voice.gain[steps], gain_voiced=voice.gain_voiced[steps])


@kernel
def _whole_turns(moved: Floats, turns: Floats, easing: Bools, firsts: Ints, lasts: Ints) -> tuple[Floats, Floats, Ints]:
    """The fields of `Closures`. Each gap between the `moved` marks is to hold so many `turns` of the phase."""
    for train in range(len(firsts)):
        _bring_in_step(turns[firsts[train] : lasts[train]], easing[firsts[train] : lasts[train]])
    room, count = int(turns.sum()) + 2 * len(firsts), 0
    time, cycle, number = np.empty(room), np.empty(room), np.empty(room, np.int64)
    for train in range(len(firsts)):
        k, last, phase = firsts[train], lasts[train], 0.0
        total = turns[k:last].sum()
        if abs(turns[last - 1] - 1) < 1e-6:
            phase = 1e-6 - (total + 1e-6) % 1  # the unchanged end sets the phase
        for whole in range(math.ceil(phase - 1e-5), math.floor(phase + total + 0.5) + 1):
            while k < last - 1 and whole > phase + turns[k]:
                phase, k = phase + turns[k], k + 1
            share = max((whole - phase) / max(turns[k], 1e-9), 0.0)  # over 1 after the last mark
            time[count], cycle[count] = moved[k] + share * (moved[k + 1] - moved[k]), k + min(share, 1.0)
            number[count] = train
            count += count == 0 or time[count] > time[count - 1] + 1e-4  # a squeezed pause may vanish
    return time[:count], cycle[:count], number[:count]


@kernel
def _bring_in_step(turns: Floats, easing: Bools) -> None:
    """A changed run between unchanged cycles must hold a whole number of them. Mostly its ramps give way."""
    first, shares = 0, np.empty(len(turns))
    for stop in range(len(turns)):
        if abs(turns[stop] - 1) > 1e-6:
            continue
        if 0 < first < stop:
            for n in range(first, stop):
                shares[n] = turns[n] * (1 if min(n - first, stop - 1 - n) < _EDGE_CYCLES or easing[n] else _INNER_SHARE)
            total = turns[first:stop].sum()
            lacking = (max(round(total), 1) - total) / shares[first:stop].sum()
            for n in range(first, stop):
                turns[n] = max(turns[n] + lacking * shares[n], 0.05)
        first = stop + 1
