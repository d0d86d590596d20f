"""What was found out about a recording's EGG: polarity, drift, delay, and how much of it could be used."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from voxtract.dsp.conditioning import unit_gain
from voxtract.engine.analysis import Analysis

_POOR_SHARE = 0.9


@dataclass(frozen=True)
class EggReport:
    file: str
    channel: int  # of the speech
    source: str  # "channel 2", or a file's name
    cycles: int
    cycles_from_egg: int  # the rest were found in the speech
    speech_inverted: bool
    egg_inverted: bool  # it falls at closure
    drift_db: float  # the power of the drift that was removed, against that of the rest
    least_delay: float  # seconds from the EGG to the microphone; NaN if the EGG was not used
    most_delay: float

    @classmethod
    def of(cls, analysis: Analysis) -> tuple[Self, ...]:
        """One for a block with an EGG, and otherwise none."""
        egg = analysis.block.egg
        if egg is None or (contact := analysis.glottis.egg) is None:
            return ()
        own = analysis.is_own(analysis.glottis.marks)
        delays = analysis.glottis.delay[own & analysis.glottis.from_egg]
        limits = (float(delays.min()), float(delays.max())) if len(delays) else (np.nan, np.nan)
        recorded = float(np.var(egg.samples * np.float32(unit_gain(egg.samples)))) if len(egg.samples) else 0.0
        kept = float(np.var(contact.signal)) + 1e-20
        drift_db = 10 * math.log10(max(recorded / kept - 1, 0.01))
        return (
            cls("", 0, "", int(own.sum()), len(delays), analysis.flow.skew > 0, contact.skew < 0, drift_db, *limits),
        )

    @classmethod
    def join(cls, blocks: Sequence[Self], file: str, channel: int, source: str) -> Self:
        weights = [block.cycles_from_egg + 1e-3 * block.cycles + 1e-9 for block in blocks]

        def mean(name: str) -> float:
            return float(np.average([getattr(block, name) for block in blocks], weights=weights))

        return cls(
            file,
            channel,
            source,
            sum(block.cycles for block in blocks),
            sum(block.cycles_from_egg for block in blocks),
            mean("speech_inverted") > 0.5,
            mean("egg_inverted") > 0.5,
            mean("drift_db"),
            float(np.fmin.reduce([block.least_delay for block in blocks])),
            float(np.fmax.reduce([block.most_delay for block in blocks])),
        )

    @property
    def is_poor(self) -> bool:
        return self.cycles_from_egg < _POOR_SHARE * self.cycles

    def __str__(self) -> str:
        if self.cycles == 0:
            return f"EGG in {self.source}; there is no voice to use it on"
        if self.cycles_from_egg == 0:
            return f"the EGG in {self.source} is too poor to use; all cycles come from the speech"
        least, most = (f"{1000 * delay:.2f}" for delay in (self.least_delay, self.most_delay))
        share = self.cycles_from_egg / self.cycles
        return (
            f"EGG in {self.source}, {'falling' if self.egg_inverted else 'rising'} at closure; "
            f"speech {'inverted' if self.speech_inverted else 'upright'}; drift {self.drift_db:+.0f} dB; "
            f"delay {least if least == most else f'{least} to {most}'} ms"
            + (
                f"; too poor or absent in places, so {1 - share:.0%} of the cycles come from the speech"
                if self.is_poor
                else ""
            )
        )
