"""What is measured in the samples of stops and fricatives, a block at a time."""

import numpy as np

from voxtract.arrays import Bools, Floats, Ints
from voxtract.dsp.multitaper import Moments, band_limit, moments, multitaper_spectra
from voxtract.engine.analysis import Analysis
from voxtract.engine.annotation import TOUCHING, Annotation
from voxtract.engine.blocks import Block
from voxtract.source.stops import find_stops, voiced_shares
from voxtract.tokens.intervals import Intervals
from voxtract.tokens.stop_marks import BURST, CLOSURE, MARKS, PREVOICING, UNMOVED, VOWEL_ONSET, with_reviewed

_FRICATIVE_WINDOW, _FRICATIVE_TAPERS = 0.02, 8  # seconds; the spectrum is smoothed over about 450 Hz
_BURST_WINDOW, _BURST_TAPERS, _BURST_LEAD = 0.01, 4, 0.002  # the window opens early, as the tapers rise from nothing
# A band that ends under the first cuts into any sibilant. One that ends over the second holds nearly all of every one.
_NEVER_ENOUGH, _ALWAYS_ENOUGH = 7000, 11000  # Hz
_STILL_STRONG = 0.25  # of the peak's power: between those limits, a spectrum this high at the edge goes on beyond it


class Obstruents:
    """The measures of one recording's intervals. Each block fills in the rows and times that are its own."""

    def __init__(
        self,
        annotation: Annotation,
        intervals: Intervals,
        times: Floats,
        band: tuple[float, float],
        given: Floats | None = None,
        reviewed: Floats | None = None,
    ) -> None:
        """`times` are those of `IntervalJob.times`, and the `given` marks those of `stop_marks.given_marks`.

        The `reviewed` marks, as `stop_marks.with_reviewed` takes them, overrule those.
        """
        self._intervals, self._band, self._given, self._reviewed = intervals, band, given, reviewed
        places = list(zip(intervals.speaker_index.tolist(), intervals.label_index.tolist(), strict=True))
        manners = np.array([_manner(annotation, *each) for each in places], object)
        self.stops: Bools = manners == "stop"
        self.fricatives: Bools = np.isin(manners, ("fricative", "silence", ""))  # a blank or unknown label may be one
        self._before_obstruent = np.array([_is_before_obstruent(annotation, *each) for each in places], bool)
        # A window stays within its token, if the token is long enough.
        reach = np.maximum(intervals.duration - _FRICATIVE_WINDOW, 0)[:, None, None] / 2
        middles = intervals.times_at([0.5])[:, :, None]
        self._times = middles + (times - middles).clip(-reach, reach)
        self.marks = np.full((len(intervals), len(MARKS)), np.nan)
        self.voiced_share, self.certainty = np.full((2, len(intervals)), np.nan)
        self.corrected = np.zeros(len(intervals), bool)
        self.spectra = np.full((*times.shape, len(Moments._fields) + 2), np.nan)  # then the band's limit, and if narrow

    @property
    def voice_onsets(self) -> Floats:
        """The start of any prevoicing, and otherwise that of the vowel."""
        prevoicing, vowel = self.marks[:, PREVOICING], self.marks[:, VOWEL_ONSET]
        return np.where(np.isnan(prevoicing), vowel, prevoicing)

    def measure(self, analysis: Analysis) -> None:
        block, intervals = analysis.block, self._intervals
        here = intervals.channel == block.channel
        stops = np.flatnonzero(self.stops & here & block.owns((intervals.start + intervals.end) / 2))
        self._mark(analysis, stops)
        released = stops[np.isfinite(self.marks[stops, BURST])]
        hissing = (self.fricatives & here)[:, None, None] & block.owns(self._times)
        if len(released) or hissing.any():
            limit = band_limit(block.samples, block.rate)
            starts = self.marks[released, BURST] - _BURST_LEAD
            self.spectra[released] = self._spectra(block, limit, starts, _BURST_WINDOW, _BURST_TAPERS)[:, None, None]
            starts = self._times[hissing] - _FRICATIVE_WINDOW / 2
            self.spectra[hissing] = self._spectra(block, limit, starts, _FRICATIVE_WINDOW, _FRICATIVE_TAPERS)

    def _mark(self, analysis: Analysis, rows: Ints) -> None:
        origin, intervals = analysis.block.origin, self._intervals
        found = find_stops(
            analysis.samples, intervals.start[rows] - origin, intervals.end[rows] - origin, analysis.weights
        )
        prevoicing = np.where(found.vot < 0, found.voice_onset, np.nan)
        marks = origin + np.column_stack([found.closure, prevoicing, found.burst, found.vowel_onset])
        marks[self._before_obstruent[rows], VOWEL_ONSET] = np.nan  # any voice that follows is another consonant's
        marks[np.isnan(marks[:, VOWEL_ONSET]), PREVOICING] = np.nan
        self.marks[rows], self.voiced_share[rows], self.certainty[rows] = marks, found.voiced_share, found.certainty
        if self._given is not None or self._reviewed is not None:
            given = marks if self._given is None else self._given[rows]
            given = np.where(np.isfinite(given).any(1, keepdims=True), given, marks)
            given = given if self._reviewed is None else with_reviewed(given, self._reviewed[rows])
            same = np.isclose(given, marks, 0, UNMOVED, equal_nan=True)
            moved = ~same.all(1)
            self.marks[rows[moved]], self.corrected[rows[moved]] = given[moved], True
            again = rows[moved & ~(same[:, CLOSURE] & same[:, BURST])]
            closures, bursts = (self.marks[again, each] - origin for each in (CLOSURE, BURST))
            self.voiced_share[again] = voiced_shares(analysis.samples, closures, bursts, analysis.weights)

    def _spectra(self, block: Block, limit: float, starts: Floats, seconds: float, tapers: int) -> Floats:
        firsts = np.round((starts - block.origin) * block.rate).astype(int)
        hertz, power = multitaper_spectra(block.samples, block.rate, firsts, round(seconds * block.rate), tapers)
        low, high = self._band
        within = (hertz >= low) & (hertz <= min(high, limit))
        hertz, power = hertz[within], power[:, within]
        # The last twentieth is passed over, since the recorder's own filter bends it.
        at_edge = power[:, (hertz > 0.85 * limit) & (hertz < 0.95 * limit)].max(1, initial=0)
        if np.isfinite(high):
            narrow = np.full(len(starts), limit < high)
        else:
            cut_off = at_edge > _STILL_STRONG * power.max(1, initial=0)
            narrow = (limit < _NEVER_ENOUGH) | (cut_off & (limit < _ALWAYS_ENOUGH))
        return np.column_stack([*moments(hertz, power), np.full(len(starts), limit), narrow])


def _manner(annotation: Annotation, speaker: int, label: int) -> str:
    own = annotation.speakers[speaker]
    return phone.manner if (phone := own.phones[label]) else ""


def _is_before_obstruent(annotation: Annotation, speaker: int, label: int) -> bool:
    """/h/ does not count, as some transcribe aspiration with it."""
    _, tier, _, phones = annotation.speakers[speaker]
    if label + 1 == len(phones) or tier.starts[label + 1] - tier.ends[label] >= TOUCHING:
        return False
    following = phones[label + 1]
    return following is not None and following.manner in ("stop", "fricative") and following.symbols not in ("h", "ɦ")
