"""What the page of one recording holds."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from voxtract.arrays import Floats, singles
from voxtract.dsp.conditioning import without_baseline
from voxtract.engine.analysis import Analysis
from voxtract.engine.annotation import Annotation
from voxtract.engine.batch import Progress
from voxtract.engine.blocks import BLOCK_SECONDS, Block
from voxtract.engine.channels import Channels, speech_channels
from voxtract.engine.egg_report import EggReport
from voxtract.engine.finding import Source
from voxtract.engine.job import Job, extent, opened
from voxtract.engine.label_check import LabelCheck
from voxtract.engine.measures import DECIMALS, FORMANT_DECIMALS, rounded
from voxtract.engine.workers import Workers
from voxtract.errors import InputError
from voxtract.network.features import STEP
from voxtract.options.measuring import FormantOptions
from voxtract.options.selection import Selection
from voxtract.sound import Recording
from voxtract.views.formants import formant_ceiling
from voxtract.views.page_stops import PageStops
from voxtract.views.page_tiers import all_tiers
from voxtract.views.pages import Page, as_pcm, packed

_HIGHEST_RATE = 24000
_OUTLINE_STEP = 0.1  # seconds, of the overview


class RecordingPageJob(Job[dict[str, Any]]):
    """Each block goes into the page as a part of its own. The result is what the page needs from the start."""

    command = "report"

    def __init__(self, options: FormantOptions, selection: Selection, page: Page, progress: Progress) -> None:
        super().__init__(selection, options)
        self._page, self._progress, self.tract_length = page, progress, options.tract_length
        self._tracker, self._lpc = self.tracker_for(options), self.tracker_for(FormantOptions("lpc"))
        self._notes: list[str] = []

    def run(self, source: Source, workers: Workers) -> dict[str, Any]:
        recording, selection = opened(source), self.selection
        span, rate = extent(recording, selection), min(recording.rate, _HIGHEST_RATE)
        channels = speech_channels(recording, selection, self.weights.networks, wants_egg=True)
        annotation = self.sidecars.given_annotation(recording) or self._unasked_annotation(recording)
        check = LabelCheck(recording, list(channels), annotation, selection.trust_labels)
        stops = PageStops(recording.name, check, selection)
        measure, keep = partial(self._measure, check, stops, rate), partial(self._add_part, rate)
        outlines = self.measure_blocks(recording, channels, span, measure, workers, keep=keep)
        tiers = self._tiers(check, stops)
        eggs = dict(_egg_reports(recording.name, channels, outlines))
        for note in (*self._notes, *(text for text, report in eggs.items() if report.is_poor)):
            self._progress.note(note)
        return {
            "start": span[0],
            "end": span[1],
            "rate": rate,
            "step": STEP,
            "partSeconds": BLOCK_SECONDS,
            "outlineStep": _OUTLINE_STEP,
            "channels": [_channel(number, own, bool(channels[number])) for number, own in outlines.items()],
            "tiers": tiers,
            "notes": [*eggs, *self._notes],
        }

    def _tiers(self, check: LabelCheck, stops: PageStops) -> list[dict[str, Any]]:
        try:
            fit = check.finish()
        except InputError as error:
            if self.selection.labels or self.selection.transcripts:
                raise
            self._notes.append(f"The labels are left out. {error}")
            return []
        self._notes += fit.notes
        speakers = zip(check.annotation.speakers, check.channels, strict=True)
        microphones = {tier: channel for speaker, channel in speakers for tier in (speaker.words, speaker.tier)}
        tiers = all_tiers(check.annotation, fit.misaligned)
        return [*(each.for_page() | {"channel": microphones.get(each.tier)} for each in tiers), *stops.tiers()]

    def _measure(self, check: LabelCheck, stops: PageStops, rate: int, analysis: Analysis) -> dict[str, Any]:
        block, labels, marks = analysis.block, check.usable_labels(analysis), analysis.glottis.marks
        times, guides = block.grid(STEP) - block.origin, labels if self.selection.labels else ()
        tracks, lpc = (each.track(analysis, guides).at(times) for each in (self._tracker, self._lpc))
        hertz = {"frequency": tracks.frequency, "bandwidth": tracks.bandwidth, "sd": tracks.sd, "lpc": lpc.frequency}
        own = slice(*(round((each - block.origin) * rate) for each in (block.start, block.end)))
        egg = block.egg if block.egg and len(block.egg.samples) else None
        stops.measure(analysis)
        return {
            **{name: _as_in_tables(values, FORMANT_DECIMALS) for name, values in hertz.items()},
            "observed": tracks.observed,
            "f0": _as_in_tables(analysis.pitch().at(times).f0, DECIMALS["f0"]),
            "closures": marks[analysis.is_own(marks)] + block.origin,
            "firstSample": round(block.start * rate),
            "firstFrame": math.ceil(block.start / STEP - 1e-7),
            **as_pcm(without_baseline(block.samples, block.rate, rate)[own]),
            **as_pcm(without_baseline(egg.samples, egg.rate, rate)[own] if egg else np.zeros(0), "egg", "eggGain"),
            "eggReports": EggReport.of(analysis),
        }

    def _add_part(self, rate: int, block: Block, part: dict[str, Any]) -> dict[str, Any]:
        """Gives the block's outline, which is all that stays in memory."""
        reports = part.pop("eggReports")
        self._page.add(f"{block.channel}-{int(block.start) // BLOCK_SECONDS}", part)
        every, starts = round(_OUTLINE_STEP / STEP), np.arange(0, max(len(part["pcm"]), 1), round(_OUTLINE_STEP * rate))
        peaks = np.maximum.reduceat(np.abs(np.append(part["pcm"], 0)), starts) * part["gain"]
        f0 = np.resize(np.append(part["f0"][::every], np.nan), len(peaks))
        return {"peaks": peaks, "f0": f0, "frequency": part["frequency"][::every], "eggReports": reports}

    def _unasked_annotation(self, recording: Recording) -> Annotation | None:
        """Labels that come with the recording are drawn, but guide no track. They need have no tier of phones."""
        try:
            if aligned := self.sidecars.aligned_if_transcribed(recording):
                return aligned
        except InputError as error:  # its tiers can still be shown as they are
            self._notes.append(f"The transcript is not aligned. {error}")
        try:
            if self.sidecars.namesakes(recording).any_labels() is None:
                return None
            with suppress(InputError):  # as where several tiers could be the phones
                if isinstance(found := self.sidecars.labels_to_draw(recording, guiding=True), Annotation):
                    return found
            found = self.sidecars.labels_to_draw(recording, guiding=False)
        except InputError as error:
            self._notes.append(f"The labels are left out. {error}")
            return None
        return found if isinstance(found, Annotation) else Annotation(found, [])


def _egg_reports(
    name: str, channels: Channels, outlines: dict[int, list[dict[str, Any]]]
) -> Iterator[tuple[str, EggReport]]:
    """Each with its message."""
    for number, egg in channels.items():
        if egg and (of_blocks := [each for outline in outlines[number] for each in outline["eggReports"]]):
            report = EggReport.join(of_blocks, name, number, egg.label)
            yield f"{name}{f', channel {number}' * (len(channels) > 1)}: {report}", report


def _as_in_tables(values: Floats, decimals: int) -> Floats:
    return singles(rounded(singles(values), decimals))


def _channel(number: int, outlines: list[dict[str, Any]], has_egg: bool) -> dict[str, Any]:
    peaks, f0, frequency = (np.concatenate([each[name] for each in outlines]) for name in ("peaks", "f0", "frequency"))
    voiced = f0[np.isfinite(f0)]
    low, high = np.quantile(voiced, (0.01, 0.99)) if len(voiced) else (100, 200)
    outline = {"peaks": packed(singles(peaks)), "f0": packed(singles(f0))}
    return {
        "number": number,
        "hasEgg": has_egg,
        "outline": outline,
        "ceiling": float(formant_ceiling(frequency)),
        "pitchRange": [float(low) / 1.25, float(high) * 1.25],
    }
