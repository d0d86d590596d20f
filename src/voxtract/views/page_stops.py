"""The stops of one recording, as its page draws them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from voxtract.engine.analysis import Analysis
from voxtract.engine.label_check import LabelCheck
from voxtract.options.corpus import ConsonantOptions
from voxtract.options.selection import Selection
from voxtract.phones.tiers import Tier
from voxtract.tokens.consonants import with_closures_joined
from voxtract.tokens.intervals import Intervals
from voxtract.tokens.measuring import within_selection
from voxtract.tokens.obstruents import Obstruents
from voxtract.tokens.stop_marks import BURST
from voxtract.views.page_tiers import PageTier


class PageStops:
    """The bursts and voice onsets of the labelled stops, as `consonants` finds them."""

    def __init__(self, name: str, check: LabelCheck, selection: Selection) -> None:
        self._speakers = list(map(with_closures_joined, check.annotation.speakers))
        annotation = replace(check.annotation, speakers=self._speakers)
        every = (
            Intervals.of(name, annotation, check.channels, ["stop"], (), "file")
            if self._speakers
            else Intervals.empty()
        )
        self._intervals = own = within_selection(every, selection)
        self._found = Obstruents(annotation, own, own.times_at([0.5])[:, :, None], ConsonantOptions().limits)

    def measure(self, analysis: Analysis) -> None:
        self._found.measure(analysis)

    def tiers(self) -> Iterator[dict[str, Any]]:
        """One for each speaker, with an interval between the two marks of each stop."""
        burst, voice = self._found.marks[:, BURST], self._found.voice_onsets
        starts, ends = np.fmin(burst, voice), np.fmax(burst, voice)
        for index, speaker in enumerate(self._speakers):
            rows = np.flatnonzero((self._intervals.speaker_index == index) & np.isfinite(burst))
            rows = rows[np.argsort(starts[rows], kind="stable")]
            labels = tuple("burst" if np.isnan(each) else f"{1000 * each:+.0f} ms" for each in (voice - burst)[rows])
            tier = Tier(f"{speaker.name} - VOT" if speaker.name else "VOT", starts[rows], ends[rows], labels)
            if len(rows):
                yield PageTier.plain(tier).for_page() | {
                    "bursts": burst[rows].round(6).tolist(),
                    "channel": int(self._intervals.channel[rows[0]]),
                }
