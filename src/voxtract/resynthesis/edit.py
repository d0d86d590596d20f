"""The job of `voxtract edit`: choose the spans, measure the channels, plan the changes, and render them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from voxtract.arrays import Floats, singles
from voxtract.audio.files import AudioFile
from voxtract.editing.bursts import find_bursts, sparing
from voxtract.editing.formants import Resonances
from voxtract.editing.plan import ChannelMeasures, Plan
from voxtract.editing.spans import Spans, check_contours, value_at
from voxtract.editing.stops import Stops, is_sonorant, stretched_with_vot
from voxtract.editing.timing import TimeMap, stretched
from voxtract.engine.analysis import Analysis
from voxtract.engine.annotation import Annotation
from voxtract.engine.blocks import MARGIN_SECONDS, Block
from voxtract.engine.channels import Channels, original_channels, speech_channels
from voxtract.engine.job import Delivery
from voxtract.engine.label_check import LabelCheck
from voxtract.engine.sidecars import carried_labels
from voxtract.engine.stepped import SteppedJob
from voxtract.engine.workers import Workers
from voxtract.errors import RefusalError
from voxtract.formats.contours import target_of
from voxtract.network.features import STEP
from voxtract.options.changes import CONTOURED, OF_CLOSURES, Changes
from voxtract.options.selection import Selection, by_name
from voxtract.options.sounds import EditOptions
from voxtract.phones.ipa import MANNERS
from voxtract.phones.label_sets import matches
from voxtract.phones.resonances import NEUTRAL
from voxtract.resynthesis.render import render
from voxtract.resynthesis.spool import Spool
from voxtract.resynthesis.stops import NO_STOP, stops_in
from voxtract.sound import LONGEST_SECONDS, Recording
from voxtract.tracking.tracks import Tracks


class _Chosen(NamedTuple):
    spans: Spans
    annotation: Annotation | None
    columns: list[int]
    channels: Channels


class Prepared(NamedTuple):
    """A recording with all that is known of it before it is changed."""

    recording: Recording
    spans: Spans
    annotation: Annotation | None
    columns: list[int]  # for each channel of the result, the channel that is rendered for it
    channels: Channels
    measured: dict[int, ChannelMeasures]
    timing: TimeMap


class EditJob(SteppedJob[Spool]):
    command = "edit"

    def __init__(self, changes: Changes, options: EditOptions, selection: Selection) -> None:
        super().__init__(selection, changes, options)
        self.changes, self.options, self.tracker = changes, options, self.tracker_for(options.formants)
        self.tract_length, self.needs_labels = options.tract_length, bool(options.select)
        self.expects_stop = changes.vot is not None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From all the options by name. Contours are read here, once."""
        changes, options, selection = by_name(given, Changes, EditOptions, Selection)
        contours = {name: target_of(name, getattr(changes, name)) for name in CONTOURED}
        return cls(replace(changes, **contours), options, selection)

    @property
    def uses_labels(self) -> bool:
        return bool(self.selection.labels or self.options.select)

    def in_steps(self, recording: Recording, workers: Workers) -> Iterator[Spool | None]:
        yield None
        chosen = self._chosen(recording)
        whole = 0, recording.duration
        ready = yield from self.with_closures(recording, chosen.channels if self._needs_closures else {}, whole)
        measures = self.measure(recording, chosen.channels, chosen.spans, chosen.annotation, workers, ready=ready)
        yield None
        yield self.edited(Prepared(recording, *chosen, *measures), self.changes, workers)

    def prepare(self, recording: Recording, workers: Workers) -> Prepared:
        """For a continuum, with what any change would need."""
        chosen = self._chosen(recording, for_any_change=True)
        measures = self.measure(recording, chosen.channels, chosen.spans, chosen.annotation, workers, True)
        return Prepared(recording, *chosen, *measures)

    def edited(
        self, prepared: Prepared, changes: Changes, workers: Workers, adjust: Callable[[Plan], Plan] = lambda plan: plan
    ) -> Spool:
        """A continuum may `adjust` the plan of each speech channel."""
        recording, _, annotation, columns, _, _, timing = prepared
        plans = {n: self._plan(n, prepared, changes, adjust) for n in dict.fromkeys(columns)}
        subtype = getattr(recording, "subtype", "FLOAT")
        if isinstance(recording, AudioFile) and subtype in ("PCM_32", "DOUBLE"):
            recording = replace(recording, dtype="float64")
        labels = annotation.labels if annotation else carried_labels(recording)
        spool = Spool(recording.name, recording.rate, columns, subtype, labels and timing.retimed(labels))
        return render(recording, plans, spool, workers)

    def deliver(self, result: Spool, destination: Path | None) -> Delivery:
        assert destination is not None
        with result:
            return Delivery((), *result.write(destination))

    def spans(self, recording: Recording) -> tuple[Spans, Annotation | None]:
        """Where the changes apply, and the labels if any were asked for."""
        select, duration = self.options.select, recording.duration
        start, end = self.selection.start or 0, self.selection.end or duration
        if start >= duration or end > duration + STEP:
            raise RefusalError(f"it ends at {duration:g} s, so {start:g} to {end:g} s is not within it")
        check_contours(self.changes, duration)
        edges = np.array([[start, min(end, duration)]], float)
        annotation = self.sidecars.annotation(recording) if self.uses_labels else None
        if annotation and select:
            chosen = [
                (each.tier.starts[n], each.tier.ends[n])
                for each in annotation.speakers
                for n in np.flatnonzero(matches(select, each.tier.labels, each.phones))
            ]
            edges = Spans.covering(np.clip(chosen, *edges[0]).reshape(-1, 2)).edges
            if not len(edges):
                tiers = ", ".join(f"'{each.tier.name}'" for each in annotation.speakers)
                raise RefusalError(f"no interval of tier {tiers} matches {', '.join(select)}")
        return Spans(edges), annotation

    def measure(
        self,
        recording: Recording,
        channels: Channels,
        spans: Spans,
        annotation: Annotation | None,
        workers: Workers,
        for_any_change: bool = False,
        ready: Sequence[Analysis] = (),
    ) -> tuple[dict[int, ChannelMeasures], TimeMap]:
        """What the changes need to know of each channel, and the one time map of them all."""
        changes, selection, of_formants = self.changes, self.selection, self.changes.of_formants or for_any_change
        closures = {channel: self.given_closures(recording, channel) for channel in channels}
        corrections = {channel: self.sidecars.tracks(recording, channel) for channel in channels}
        check = LabelCheck(recording, list(channels), annotation if channels else None, selection.trust_labels)
        timing = stretched(spans.edges, recording.length, recording.rate, changes.duration_scale, changes.duration)
        if timing.duration > LONGEST_SECONDS:
            raise RefusalError(f"the result would be over the limit of {LONGEST_SECONDS // 3600} hours")

        pointed = bool(self.options.select or selection.start or selection.end)

        def measure_block(analysis: Analysis) -> ChannelMeasures:
            block, labels, resonances = analysis.block, check.usable_labels(analysis), None
            if not (for_any_change or self._reaches(block, spans)):
                return _unmeasured(block, of_formants)
            marks = analysis.trains if (given := closures[block.channel]) is None else given - block.origin
            bursts: Floats = np.zeros(0)
            if of_formants or not timing.unchanged:
                bursts = find_bursts(analysis.samples, marks, analysis.classes.manner[:, MANNERS.index("stop")])
            if of_formants:
                guides = labels if selection.labels else ()  # as in `plot`, only labels that were given guide tracks
                tracks = self.tracker.track(analysis, guides, corrections[block.channel], through_pauses=True)
                resonances = _resonances(tracks, analysis)
            marks, bursts = (times[analysis.is_own(times)] + block.origin for times in (marks, bursts))
            own = ChannelMeasures(marks, resonances, bursts)
            if changes.vot is not None or for_any_change:
                own = own._replace(stops=stops_in(analysis, spans, annotation, pointed, self.expects_stop))
            if changes.final_rise is not None:
                own = own._replace(sonorant=is_sonorant(analysis.classes.manner[analysis.own_frames].argmax(1)))
            return own

        whole = 0, recording.duration
        pieces = self.measure_blocks(recording, channels, whole, measure_block, workers, share=0.5, ready=ready)
        self._refuse_misaligned(check, spans)
        bursts = np.sort(np.concatenate([np.zeros(0), *(each.bursts for own in pieces.values() for each in own)]))
        measured = {channel: _joined(own) for channel, own in pieces.items()}
        if changes.vot is None:
            return measured, sparing(timing, bursts, spans.edges.ravel())
        # The channels share one time map, so the first that is to change says where the stops are.
        stops = measured.get(selection.channel or 0, next(iter(measured.values()))).stops
        if not len(stops.burst):
            raise RefusalError(NO_STOP)
        vot = value_at(changes.vot, stops.burst)
        timing = stretched_with_vot(
            spans, recording.length, recording.rate, changes.duration_scale, changes.duration, bursts, stops, vot
        )
        return {channel: own._replace(stops=stops) for channel, own in measured.items()}, timing

    def given_closures(self, recording: Recording, channel: int) -> Floats | None:
        """None if they are to be found in the sound."""
        return self.sidecars.closures(recording, channel)

    @property
    def _needs_closures(self) -> bool:
        return bool(self.changes.asked - {"intensity"})

    def _reaches(self, block: Block, spans: Spans) -> bool:
        """Whether the changes need to know anything of this block. One of timing applies to all channels."""
        retimes = bool(self.changes.asked & {"duration", "duration_scale", "vot"})
        near = (spans.edges[:, 0] < block.end + MARGIN_SECONDS) & (spans.edges[:, 1] > block.start - MARGIN_SECONDS)
        return (
            self._needs_closures and bool(near.any()) and (retimes or self.selection.channel in (None, block.channel))
        )

    def _chosen(self, recording: Recording, for_any_change: bool = False) -> _Chosen:
        spans, annotation = self.spans(recording)
        columns = self._columns(originals := original_channels(recording))
        channels = self._channels(recording, originals, columns) if self.changes.asked or for_any_change else {}
        return _Chosen(spans, annotation, columns, channels)

    def _columns(self, originals: list[int]) -> list[int]:
        """For each channel of the result, the channel that is rendered for it: identical ones are rendered once."""
        chosen = self.selection.channel
        if not chosen or chosen > len(originals):
            return originals
        # The copies of the chosen channel are not to change with it.
        others = [n for n in range(1, len(originals) + 1) if n != chosen]
        return [
            n if n == chosen else next(m for m in others if originals[m - 1] == original)
            for n, original in enumerate(originals, 1)
        ]

    def _channels(self, recording: Recording, originals: list[int], columns: list[int]) -> Channels:
        """The rendered channels that hold speech. All are measured, since a change of timing applies to all."""
        speech = speech_channels(recording, replace(self.selection, channel=None), self.weights.networks, True)
        return {n: speech[original] for n, original in enumerate(originals, 1) if n in columns and original in speech}

    def _plan(self, n: int, prepared: Prepared, changes: Changes, adjust: Callable[[Plan], Plan]) -> Plan:
        (_, spans, _, _, channels, measured, timing), rate = prepared, prepared.recording.rate
        changes = changes if self.selection.channel in (None, n) else Changes()
        if n in measured or not measured:
            overlap_add = self.options.overlap_add if self.options.method == "psola" else None
            own = measured.get(n, ChannelMeasures(np.zeros(0)))
            return adjust(Plan.of(own, changes, spans, timing, rate)).for_recording(overlap_add)
        # This channel is an EGG, which follows the cycles of its speech.
        speech = next((m for m, egg in channels.items() if egg and egg.channel == n), next(iter(measured)))
        pitch = {
            name: value for name, value in vars(changes).items() if name in {*OF_CLOSURES, "final_duration", "ramp"}
        }
        return Plan.of(measured[speech], Changes(**pitch), spans, timing, rate).for_recording("simple")

    def _refuse_misaligned(self, check: LabelCheck, spans: Spans) -> None:
        """To change such an interval would change some other sound."""
        for speaker, misaligned in zip(check.annotation.speakers, check.finish().misaligned, strict=True):
            tier = speaker.tier
            changed = spans.distance((tier.starts + tier.ends) / 2) <= 0
            selected = matches(self.options.select, tier.labels, speaker.phones)
            if len(wrong := np.flatnonzero(misaligned & changed & selected)):
                place = f"{tier.labels[wrong[0]]!r} at {tier.starts[wrong[0]]:.2f} s"
                raise RefusalError(
                    f"the labels do not fit the sound around {place}: correct them, or give --trust-labels"
                )


def _unmeasured(block: Block, of_formants: bool) -> ChannelMeasures:
    """No voice, and formants that are nowhere observed."""
    ones = np.ones((len(block.grid(STEP)), 4), np.float32)
    resonances = Resonances(singles(NEUTRAL) * ones, 100 * ones, 0 * ones) if of_formants else None
    return ChannelMeasures(np.zeros(0), resonances, sonorant=np.zeros(len(ones), bool))


def _resonances(tracks: Tracks, analysis: Analysis) -> Resonances:
    # A track that is inferred through a nasal is not in the sound, however clear the murmur's own peaks are.
    probability = analysis.posteriors.observed
    observed = np.where(tracks.observed, probability, np.minimum(probability, 1 - probability))
    return Resonances(*(singles(each[analysis.own_frames]) for each in (tracks.frequency, tracks.bandwidth, observed)))


def _joined(pieces: Sequence[ChannelMeasures]) -> ChannelMeasures:
    found = [each.resonances for each in pieces if each.resonances]
    marks = np.concatenate([each.marks for each in pieces])
    marks = marks[np.diff(marks, prepend=-1) > 2e-4]  # two blocks may each claim a mark on their seam
    resonances = Resonances(*map(np.concatenate, zip(*found, strict=True))) if found else None
    stops = Stops(*np.hstack([each.stops for each in pieces]))
    bursts, sonorant = (np.concatenate([getattr(each, name) for each in pieces]) for name in ("bursts", "sonorant"))
    return ChannelMeasures(marks, resonances, bursts, stops, sonorant)
