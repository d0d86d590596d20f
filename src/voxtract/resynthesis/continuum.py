"""The steps of a continuum: each is an edit of the first recording, which a morph blends with one of the second."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import soxr

from voxtract.arrays import Bools, Floats, singles
from voxtract.dsp.clipping import HEADROOM
from voxtract.dsp.grids import interpolate
from voxtract.dsp.stft import Stft
from voxtract.editing.formants import TAKEN_BACK
from voxtract.editing.plan import Plan
from voxtract.editing.prosody import Closures, local_pitch
from voxtract.editing.spans import Spans, check_contours, value_at
from voxtract.editing.stops import Stops
from voxtract.editing.timing import TimeMap
from voxtract.engine.channels import speech_channels
from voxtract.engine.finding import Source
from voxtract.engine.job import opened
from voxtract.engine.label_check import LabelCheck
from voxtract.engine.workers import Workers
from voxtract.errors import InputError, RefusalError
from voxtract.morphing.alignment import align
from voxtract.morphing.blend import Side, blend
from voxtract.morphing.course import Course
from voxtract.morphing.differences import differences
from voxtract.morphing.loudness import at_loudness, loudness
from voxtract.morphing.profile import TRACKS, Profile, brightness
from voxtract.morphing.second import Second, aspirations, following
from voxtract.morphing.trajectory import Comparison, Trajectory, from_scale, to_scale
from voxtract.network.features import STEP
from voxtract.options.changes import BANDWIDTHS, Changes
from voxtract.options.measuring import FormantOptions
from voxtract.options.selection import Selection
from voxtract.options.sounds import BLENDED, DIMENSIONS, ContinuumOptions, EditOptions
from voxtract.resynthesis.continuum_folder import step_names
from voxtract.resynthesis.edit import EditJob
from voxtract.resynthesis.profiles import analysis_of, profile_of
from voxtract.resynthesis.spool import Rendered
from voxtract.resynthesis.stops import NO_STOP
from voxtract.sound import Recording, Sound

LONGEST = 30  # seconds
_MOST_CORRECTION = np.array((0.5, 0.5, 0.5, 0.5, 1.0))  # Bark, and semitones
_OTHERS = ("tract_scale", *BANDWIDTHS, "bandwidth_scale", "breathiness", "creak")


class ContinuumPlan:
    """From `first` toward `second`, or toward the targets in `options`, whose contours have been read."""

    def __init__(
        self, first: Source, second: Source | None, options: ContinuumOptions, editor: EditJob, workers: Workers
    ) -> None:
        other, recording, selection = second and _opened(second), _opened(first), editor.selection
        self.editor, self._workers, self.shares = editor, workers, np.linspace(0, 1, options.steps)
        editor.expects_stop = options.vot is not None or "vot" in options.vary
        self._prepared = prepared = editor.prepare(recording, workers)
        self._channel = channel = next(iter(speech_channels(recording, selection, editor.weights.networks)))
        # Rough values describe the first recording, and would hold any other's formants near its own.
        self._tracker = editor.tracker_for(FormantOptions(tract_length=editor.tract_length))
        labels = prepared.annotation if selection.labels else None
        check = LabelCheck(recording, [channel], labels, selection.trust_labels)
        start = profile_of(analysis_of(recording, channel, editor), editor.tracker, check)
        self._easing = prepared.measured[channel].easing(prepared.spans, editor.changes.ramp, start.duration)
        settled = np.column_stack([self._easing.formants(start.times)] * 4 + [self._easing.voice(start.times)]) > 0.95
        settled &= (prepared.spans.distance(start.times) == 0)[:, None]

        self.second = other and self._second(other, start)
        self.differences = list(differences(start, self.second, prepared.spans)) if self.second else []
        if self.second:
            self.stepped = self._possible(options.vary, start, self.second)
            self.course = self._toward_recording(start, settled, self.second)
            levels = next(each for each in self.differences if each.measure == "intensity")
            self._apart = levels.second - levels.first
            self.gain: Any = self._apart * ("intensity" in self.stepped)  # dB at the last step, or a contour of them
        else:
            self.stepped = {"pitch" if name == "final_rise" else name for name in options.targets}
            self.course, self.gain = self._toward_targets(start, settled, options), options.intensity or 0
        self.course.timing(1)  # refuses a duration that is out of reach before any step is made
        self._blended = self.stepped & set(BLENDED) if self.second else set()
        measured = {n: each._replace(stops=self.course.stops) for n, each in prepared.measured.items()}
        self._prepared = prepared._replace(measured=measured, columns=[channel] if self._blended else prepared.columns)
        self._taken_back = self._fitted_level()

    def render(self) -> list[Rendered]:
        steps = [self._step(share) for share in self.shares]
        sounds = list(self._levelled([step.samples.reshape(len(step.samples), -1) for step in steps]))
        excess = max(*(float(np.abs(each).max()) / HEADROOM for each in sounds), 1)  # all are scaled down alike
        names = step_names(self._prepared.recording.name, len(steps))
        return [
            step._replace(samples=sound.reshape(step.samples.shape) / excess, name=name)
            for step, sound, name in zip(steps, sounds, names, strict=True)
        ]

    @property
    def settled(self) -> Spans:
        """Where the level changes in full."""
        return Spans(self._easing.intensity.knots[:, 1:3])

    def profile(self, step: Recording) -> Profile:
        return profile_of(analysis_of(step, min(self._channel, step.channels), self.editor), self._tracker)

    def tracks(self, share: float, found: Profile) -> Floats:
        """(target and achieved, frames, TRACKS) in Hz, on the first recording's time axis."""
        trajectory, places = self.course.trajectory, self.course.timing(share).forward(self.course.start.times) / STEP
        both = np.stack([from_scale(trajectory.wanted(share)), interpolate(found.hertz, places)])
        return np.where(trajectory.comparable, both, np.nan)

    def _second(self, recording: Recording, start: Profile) -> Second:
        """At the first recording's rate."""
        editor, channel = self.editor, self._channel
        if not (editor.selection.channel and channel <= recording.channels):
            channel = next(iter(speech_channels(recording, Selection(), editor.weights.networks)))
        samples = analysis_of(recording, channel, editor).block.samples
        if recording.rate != start.rate:
            samples = soxr.resample(np.r_[samples, np.float32(0)], recording.rate, start.rate)
        sound = Sound(samples, start.rate, recording.name)
        plain = EditJob(Changes(), EditOptions(tract_length=editor.tract_length), Selection())
        plain.expects_stop = editor.expects_stop
        whole = Spans(np.array([[0, sound.duration]]))
        measures = plain.measure(sound, {1: None}, whole, None, self._workers, for_any_change=True)[0][1]
        profile = profile_of(analysis_of(sound, 1, editor), self._tracker)
        alignment = align(start, profile, self._prepared.measured[self._channel], measures)
        return Second(
            profile, measures, alignment, Comparison.of(start, profile, alignment.timing, self._prepared.spans)
        )

    def _possible(self, vary: Sequence[str], start: Profile, second: Second) -> set[str]:
        """What both recordings have of all that is to vary. To name a thing that they lack is an error."""
        shared, spans = second.comparison.shared, self._prepared.spans
        absent = [name for name in TRACKS if name not in shared] + ["tract"] * (shared in ([], ["pitch"]))
        lacking = {name: f"there is no place where {name} can be measured in both recordings" for name in absent}
        if not len(second.alignment.first_stops.burst):
            lacking["vot"] = "there is no place where both recordings have a stop that is released into a vowel"
        if "all" in vary:
            return set(DIMENSIONS) - lacking.keys()
        if not ((start.obstruent > 0.5) & (spans.distance(start.times) == 0)).any():
            lacking["frication"] = "there is no fricative or stop in the part that is to be changed"
        if wrong := [name for name in vary if name in lacking]:
            raise RefusalError(lacking[wrong[0]])
        return set(vary)

    def _toward_recording(self, start: Profile, settled: Bools, second: Second) -> Course:
        stepped, (timing, stops, end_stops) = self.stepped, second.alignment
        return replace(
            self._course(start, stops, Trajectory.toward_recording(start, second.comparison, settled, stepped)),
            end_timing=timing if "duration" in stepped else None,
            end_vot=end_stops.vot if "vot" in stepped else None,
            others={"tract_scale": second.comparison.tract_scale} if "tract" in stepped else {},
        )

    def _toward_targets(self, start: Profile, settled: Bools, options: ContinuumOptions) -> Course:
        goal, spans, stops = options.goal, self._prepared.spans, self._prepared.measured[self._channel].stops
        if goal.vot is not None and not len(stops.burst):
            raise RefusalError(NO_STOP)
        check_contours(goal, start.duration)
        stops = Stops.none() if goal.vot is None else stops
        return replace(
            self._course(start, stops, Trajectory.toward_targets(start, spans, settled, goal, options)),
            end_duration=goal.duration,
            end_vot=None if goal.vot is None else value_at(goal.vot, stops.burst),
            others={name: getattr(goal, name) for name in _OTHERS if name in goal.asked},
        )

    def _course(self, start: Profile, stops: Stops, trajectory: Trajectory) -> Course:
        bursts = np.sort(np.concatenate([each.bursts for each in self._prepared.measured.values()]))
        found = self._prepared.measured[self._channel].resonances
        assert found is not None
        return Course(start, self._prepared.spans, self.editor.changes.ramp, bursts, stops, found.bandwidth, trajectory)

    def _levelled(self, sounds: Sequence[Floats]) -> Iterator[Floats]:
        """Each as loud as the first, and then with its share of any gain. Both ease in as an edit does."""
        rate, wanted = self.course.start.rate, None
        for share, sound in zip(self.shares, sounds, strict=True):
            sources = self.course.timing(share).backward(np.arange(len(sound)) / rate)
            weight = self._easing.intensity(sources)
            wanted = wanted or loudness(sound, rate, weight)
            gain = singles(10 ** (share * weight * value_at(self.gain, sources) / 20))
            yield at_loudness(sound, rate, weight, wanted) * gain[:, None]

    def _changed_part(self, share: float, length: int) -> Floats:
        spans = Spans(self.course.timing(share).forward(self.course.spans.edges))
        return spans.weight(np.arange(length) / self.course.start.rate, 0, 0.01)

    def _fitted_level(self) -> float:
        """How much of the gain above a moved formant to take back, for the last step to be as bright as B."""
        course = self.course
        times = course.start.times[course.trajectory.comparable[:, 1]]
        if not (self.second and len(times) and course.trajectory.stepped[:4].any()):
            return TAKEN_BACK

        def brightness_with(taken_back: float) -> float:
            step = self._edited(course.changes(1), timing, lambda plan: replace(plan, taken_back=taken_back)).sound
            samples = step.cut(channel=min(self._channel, step.channels)).samples
            return brightness(samples, step.rate, timing.forward(times))

        timing, end = course.timing(1), self.second.profile
        wanted, usual = (
            brightness(end.samples, end.rate, self.second.alignment.timing.forward(times)),
            brightness_with(TAKEN_BACK),
        )
        slope = (usual - brightness_with(0)) / TAKEN_BACK
        # Damped by 1 dB, so that a move which hardly bears on the brightness is made as usual.
        return float(np.clip(TAKEN_BACK + (wanted - usual) * slope / (slope**2 + 1), 0, 1.5))

    def _step(self, share: float) -> Rendered:
        """Made twice: what the first try misses by is added to the second's targets."""
        trajectory, tried = self.course.trajectory, self._made(share, 0)
        if share == 0 or not trajectory.stepped.any() or (share == 1 and self._second_leads(share)):
            return tried  # the ends of a morph are the recordings themselves
        wanted, found = map(to_scale, self.tracks(share, self.profile(tried.sound)))
        errors = np.where(trajectory.judged, wanted - found, np.nan)
        misses = [np.median(each[np.isfinite(each)]) if np.isfinite(each).any() else 0 for each in errors.T]
        return self._made(share, np.clip(misses, -_MOST_CORRECTION, _MOST_CORRECTION))

    def _second_leads(self, share: float) -> bool:
        """Whether the step has the second recording's closures, which it cannot have if some of the first stays."""
        whole = np.diff(self.course.spans.edges).sum() > self.course.start.duration - STEP
        return bool(share > 0.5 and whole and "voice" in self.stepped)

    def _made(self, share: float, correction: Floats | float) -> Rendered:
        course, second = self.course, self.second
        changes, timing = course.changes(share, correction), course.timing(share)
        borrowed = aspirations(second.profile, second.alignment.second_stops) if second else []
        other = second.plan(course, share, correction, self.stepped) if second and self._blended and share else None
        closures: list[Closures] = []

        def adjust(plan: Plan) -> Plan:
            plan = replace(plan, taken_back=self._taken_back, borrowed=borrowed)
            plan = following(plan, other.closures) if other and self._second_leads(share) else plan
            closures.append(plan.closures)
            return plan

        step = self._edited(changes, timing, adjust)
        if not (second and other):
            return step
        other = replace(
            other if self._second_leads(share) else following(other, closures[0]), taken_back=self._taken_back
        )
        theirs = other.for_recording().stretch(second.profile.samples, 0, 0, len(step.samples))
        times = Stft(step.rate).centres(len(theirs)) / step.rate
        shares, weight = share * self._easing.voice(timing.backward(times)), self._changed_part(share, len(theirs))
        sides = [
            Side(samples, *local_pitch(own, times), interpolate(profile.obstruent, back.backward(times) / STEP))
            for samples, own, profile, back in (
                (step.samples, closures[0], course.start, timing),
                (theirs * 10 ** (-self._apart / 20), other.closures, second.profile, other.timing),
            )
        ]
        made = blend(sides[0], sides[1], step.rate, shares, self._blended)
        return step._replace(samples=singles(step.samples + weight * (made - step.samples)))

    def _edited(self, changes: Changes, timing: TimeMap, adjust: Callable[[Plan], Plan]) -> Rendered:
        with self.editor.edited(self._prepared._replace(timing=timing), changes, self._workers, adjust) as spool:
            step = spool.rendered(unclipped=False)
        return step._replace(samples=singles(step.samples))


def _opened(source: Source) -> Recording:
    recording = opened(source)
    if recording.length > LONGEST * recording.rate:
        raise InputError(recording.name, f"a continuum is made of recordings of up to {LONGEST} s: cut out the word")
    if not any(np.ptp(chunk, 0).any() for chunk in recording.chunks(0, recording.length)):
        raise InputError(recording.name, "it is silent")
    return recording
