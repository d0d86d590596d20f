"""All the changes to one channel, worked out for the whole recording and then made a stretch at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from voxtract.arrays import Bools, Floats, padded
from voxtract.dsp.conditioning import without_baseline
from voxtract.dsp.stft import Stft
from voxtract.editing import creak, envelope, formants, grains, tract
from voxtract.editing.breathiness import change_voice
from voxtract.editing.bursts import clear_of_bursts
from voxtract.editing.easing import Easing
from voxtract.editing.formants import Resonances
from voxtract.editing.prosody import Closures, local_pitch, new_closures, old_closures, pitch_ratios, reprosodied
from voxtract.editing.residual import with_moved_cycles
from voxtract.editing.spans import Spans, value_at
from voxtract.editing.stops import Stops
from voxtract.editing.timing import TimeMap
from voxtract.editing.voice_onset import PlacedSamples, rebuilt
from voxtract.network.features import STEP
from voxtract.once import once
from voxtract.options.changes import Changes
from voxtract.source.marks import LONGEST_PERIOD
from voxtract.vocoder.rendering import padded_span, render
from voxtract.vocoder.voice import Scheme, Voice

_WHOLLY_NEW, _WHOLLY_OLD = 0.011, 0.0195  # seconds outside a span
_EARLY_MARK = 0.003  # seconds by which a vowel's first closure may lie before its marked onset

# What changes pitch and timing: (original samples, index of their first, first index wanted, length) -> new samples.
Mover = Callable[[Floats, int, int, int], Floats]


class ChannelMeasures(NamedTuple):
    marks: Floats
    resonances: Resonances | None = None
    bursts: Floats = np.zeros(0)
    stops: Stops = Stops.none()  # those in the part that is to change
    sonorant: Bools = np.zeros(0, bool)  # for each frame, if a final rise is to be placed

    def easing(self, spans: Spans, ramp: float | None, duration: float) -> Easing:
        return Easing.of(spans, ramp, duration, self.marks, self.resonances.observed if self.resonances else None)


@dataclass(frozen=True, eq=False)
class Plan:
    rate: int
    changes: Changes
    spans: Spans
    easing: Easing
    timing: TimeMap
    measured: ChannelMeasures
    old_closures: Closures
    closures: Closures
    strength: Floats | None  # a factor on the pulse of each of those
    new_formants: Resonances | None
    resampling: TimeMap | None  # what scales the tract; the mover then gets the sound on its target axis
    taken_back: float = formants.TAKEN_BACK
    borrowed: Sequence[Floats | None] = ()  # for each stop, an aspiration from another recording
    averages: bool = True  # whether a new cycle mixes two old ones, which is smoother but loses some of their noise
    follows: bool = False  # whether its closures have been set to those of another recording
    mover: Mover | None = None  # None leaves pitch and timing
    restores: bool = False  # whether the mover's output is given the original's envelope

    @classmethod
    def of(cls, measured: ChannelMeasures, changes: Changes, spans: Spans, timing: TimeMap, rate: int) -> Self:
        """Without a mover yet."""
        if changes.vot is None:
            measured = measured._replace(stops=Stops.none())
        elif len(bursts := measured.stops.burst):  # each vowel is to start a train, whose first cycle keeps its place
            releases = Spans.covering(np.c_[bursts - LONGEST_PERIOD, measured.stops.vowel_onset - _EARLY_MARK])
            measured = measured._replace(marks=measured.marks[releases.distance(measured.marks) > 0])
        old, easing = old_closures(measured.marks), measured.easing(spans, changes.ramp, timing.source[-2])
        ratios = pitch_ratios(old, changes, spans, easing.voice, measured.sonorant)
        new = new_closures(old, ratios, timing, easing.voice)
        strength = None
        if "creak" in changes.asked and len(new.time):
            sources = timing.backward(new.time)
            amount = value_at(changes.creak, sources) * easing.voice(sources)
            time, strength = creak.creaky(new.time, new.linked, amount)
            new = new._replace(time=time)
        resampling = tract.resampling(changes, easing.voice, timing)
        if changes.of_formants and (found := measured.resonances):
            if resampling:  # single formants move from where the new tract has put them
                scale = resampling.slope(np.arange(len(found.frequency)) * STEP)[:, None]
                found = found._replace(frequency=found.frequency / scale, bandwidth=found.bandwidth / scale)
            measured, new_formants = measured._replace(resonances=found), formants.targets(found, changes, spans, rate)
        else:
            new_formants = None
        return cls(rate, changes, spans, easing, timing, measured, old, new, strength, new_formants, resampling)

    def for_recording(self, overlap_add: str | None = None) -> Self:
        """By the residual, or by PSOLA with that kind of overlap-add."""
        if not self._moves:
            return self
        old, timing = self._mover_input
        laid = grains.lay_out(old, self.closures, timing, blend=self.averages and overlap_add is None)
        move = (
            partial(grains.psola, overlap_add=overlap_add) if overlap_add else partial(with_moved_cycles, timing=timing)
        )

        def mover(samples: Floats, origin: int, first: int, length: int) -> Floats:
            return move(
                samples, origin, laid.between(first / self.rate, (first + length) / self.rate), first, length, self.rate
            )

        return replace(self, mover=mover, restores=overlap_add is None)

    def for_voice(self, voice: Voice, scheme: Scheme) -> Self:
        """By new pulses through the same filters, unless the tract is scaled and they are no longer the same."""
        if self.resampling or not self._moves:
            return self.for_recording()
        new = reprosodied(voice, scheme, self.closures, self.timing)

        def mover(_samples: Floats, _origin: int, first: int, length: int) -> Floats:
            return render(new, scheme, first, first + length)

        return replace(self, mover=mover, restores=scheme.overlapped)

    @property
    def has_voice(self) -> bool:
        """In the part that is to change."""
        return bool((self.spans.distance(self.measured.marks) == 0).any())

    @once
    def _moves(self) -> bool:
        """Whether the cycles are laid out anew. For a new VOT alone, the vowels are only shifted."""
        if self.changes.of_pitch or self.follows or self.resampling:
            return True
        if not len(self.measured.stops.burst):
            return not self.timing.unchanged
        knots = self.timing.source
        stretched = np.abs(np.diff(self.timing.target - knots)) > 1.5 / self.rate
        outside_stops = self._stop_spans.distance((knots[1:] + knots[:-1]) / 2) > 0
        return bool((stretched & outside_stops).any())

    @once
    def _stop_spans(self) -> Spans:
        """In the original, all that a new VOT may change."""
        stops = self.measured.stops
        earliest = np.minimum(stops.voice_onset, stops.burst + value_at(self.changes.vot, stops.burst)) - 0.03
        start = np.maximum(stops.closure, np.minimum(earliest, stops.burst - 0.03))
        return Spans.covering(np.c_[start, np.maximum(stops.vowel_onset, stops.burst + 0.01)])

    @once
    def _new_spans(self) -> Spans:
        """In the result, all that may be changed."""
        spans = self.spans
        if len(self.measured.stops.burst):
            spans = Spans.covering(np.r_[spans.edges, self._stop_spans.edges])
        return Spans(self.timing.forward(spans.edges))

    @once
    def _mover_input(self) -> tuple[Closures, TimeMap]:
        """The closures of the sound that the mover gets, and the map from that sound to the result."""
        if self.resampling is None:
            return self.old_closures, self.timing
        marks = self.resampling.forward(self.old_closures.time)
        return self.old_closures._replace(time=marks), self.timing.after(self.resampling)

    def share(self, start: int, stop: int) -> Floats | float:
        """How much of each sample of the result is new; the rest is the original's own."""
        if not (self._moves or self.changes.asked - {"duration", "duration_scale"}):
            return 0.0
        return self._new_spans.share(start, stop, self.rate, _WHOLLY_NEW, _WHOLLY_OLD)

    def stretch(self, samples: Floats, origin: int, start: int, stop: int) -> Floats:
        """Samples `start` to `stop` of the result. `samples` start at sample `origin`, and reach well beyond."""
        share, stft = self.share(start, stop), Stft(self.rate)
        if np.ndim(share) == 0 and share == 0:
            return self._unchanged(samples, origin, start, stop)
        first, length = padded_span(stft, start, stop)
        low, high = self.timing.backward(np.array((first, first + length)) / self.rate) - origin / self.rate
        reach = 0.5 if len(self.measured.stops.burst) else 0.1  # seconds; a stop is rebuilt from the whole of it
        begin = max(int((low - reach) * 10), 0) * self.rate // 10
        samples, origin = samples[begin : max(round((high + reach) * self.rate), begin + 1)], origin + begin
        # What lies under 10 Hz is no part of the voice, and only follows the time map.
        level = without_baseline(samples, self.rate, self.rate)
        new = self._changed(level, origin, first, length, stft)[start - first : stop - first]
        new = new + self._unchanged(samples - level, origin, start, stop)
        if np.ndim(share) == 0:
            return new
        old = self._unchanged(samples, origin, start, stop)
        return old + share * (new - old)

    def _unchanged(self, samples: Floats, origin: int, start: int, stop: int) -> Floats:
        if self.timing.unchanged:
            before, after = max(origin - start, 0), max(stop - origin - len(samples), 0)
            return padded(samples[start + before - origin : stop - origin], before, after, samples.dtype)
        places = np.round(self.timing.backward(np.arange(start, stop) / self.rate) * self.rate).astype(int)
        return samples.take(places - origin, mode="clip")

    def _changed(self, samples: Floats, origin: int, first: int, length: int, stft: Stft) -> Floats:
        if self.resampling:
            samples, origin = tract.resampled(samples, origin, self.rate, self.resampling)
        out = self._moved(samples, origin, first, length, stft)
        if len(self.measured.stops.burst):
            out = self._with_vot(out, first, PlacedSamples(samples, origin, self.rate))
        if self.new_formants and self.measured.resonances:
            out = self._with_formants(out, first, self.measured.resonances, self.new_formants)
        if self.changes.asked & {"breathiness", "creak"}:
            out = self._with_voice(out, first, stft)
        if self.strength is not None:
            out = out * creak.pulse_gains(
                np.arange(first, first + length) / self.rate, self.closures.time, self.strength
            )
        if "intensity" in self.changes.asked:
            sources = self.timing.backward(np.arange(first, first + length) / self.rate)
            out = out * 10 ** (value_at(self.changes.intensity, sources) * self.easing.intensity(sources) / 20)
        return out

    def _moved(self, samples: Floats, origin: int, first: int, length: int, stft: Stft) -> Floats:
        if not self.mover:
            return self._unchanged(samples, origin, first, first + length)
        out = self.mover(samples, origin, first, length)
        if not self.restores:
            return out
        (old, timing), centres = self._mover_input, stft.centres(length)
        sources = timing.backward(times := (first + centres) / self.rate)
        (f0, voiced), (old_f0, was_voiced) = local_pitch(self.closures, times), local_pitch(old, sources)
        rows = np.flatnonzero((voiced + was_voiced > 0) | (not timing.unchanged))  # the others are as they were
        wanted = stft.spectra(samples, np.round(sources[rows] * self.rate) - origin)
        return envelope.restored(stft, out, centres[rows], wanted, f0[rows], old_f0[rows])

    def _with_vot(self, samples: Floats, first: int, original: PlacedSamples) -> Floats:
        stops = self.measured.stops
        old, new = stops.retimed(self.resampling) if self.resampling else stops, stops.retimed(self.timing)
        near = (new.vowel_onset + 0.1 > first / self.rate) & (new.burst - 0.4 < (first + len(samples)) / self.rate)
        for n in np.flatnonzero(near)[:, None]:
            vot, f0 = (
                value_at(self.changes.vot, stops.burst[n]),
                local_pitch(self.closures, new.vowel_onset[n] + 0.02)[0],
            )
            borrowed = self.borrowed[n[0]] if self.borrowed else None
            samples = rebuilt(
                PlacedSamples(samples, first, self.rate), original, old.only(n), new.only(n), vot[0], f0[0], borrowed
            )
        return samples

    def _with_formants(self, samples: Floats, first: int, found: Resonances, wanted: Resonances) -> Floats:
        seconds = np.arange(0, len(samples) / self.rate + 0.01, formants.CONTROL_STEP)
        sources = self.timing.backward(first / self.rate + seconds)
        clear = clear_of_bursts(sources, self.measured.bursts, self.measured.marks)
        resonant = samples * np.interp(np.arange(len(samples)), seconds * self.rate, clear)
        weight = self.easing.formants(sources)
        moved = formants.shifted(resonant, self.rate, sources, weight, found, wanted, self.taken_back)
        return samples - resonant + moved

    def _with_voice(self, samples: Floats, first: int, stft: Stft) -> Floats:
        times, spectra = (first + stft.centres(len(samples))) / self.rate, stft.spectra(samples)
        (f0, voiced), sources = local_pitch(self.closures, times), self.timing.backward(times)
        amount = value_at(self.changes.breathiness, sources) - creak.TENSION * value_at(self.changes.creak, sources)
        change_voice(stft, spectra, f0, amount.clip(-1, 1) * self.easing.voice(sources) * voiced, first)
        return stft.samples(spectra, len(samples))
