"""The plain differences between two recordings, so that none is left out of a continuum unawares."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats
from voxtract.dsp.grids import interpolate
from voxtract.editing.spans import Spans
from voxtract.morphing.loudness import loudness
from voxtract.morphing.profile import TRACKS, Profile, centre_of_gravity
from voxtract.morphing.second import Second
from voxtract.network.features import STEP

_LEAST_HISS = 3  # frames
_WORDS = {
    "vot": "VOT",
    "centre_of_gravity": "The frication's centre of gravity",
    "f0": "F0",
    "duration": "The speech",
    "intensity": "The level",
    "harmonicity": "The voice's harmonicity",
    "h1_h2": "The voice's H1-H2",
}


class Difference(NamedTuple):
    measure: str  # as the table of a continuum names it
    option: str  # what steps it
    first: float
    second: float
    unit: str
    least: float  # a plain difference: in the unit, or for Hz and durations as a share

    @property
    def plain(self) -> bool:
        if self.unit == "dB" or self.measure == "vot":
            return abs(self.second - self.first) > self.least
        return max(self.first, self.second) > (1 + self.least) * min(self.first, self.second)


def hiss_times(first: Profile, second: Second, spans: Spans) -> Floats:
    """Where the first recording has a fricative, and the second has one too."""
    other = interpolate(second.profile.fricative, second.alignment.timing.forward(first.times) / STEP)
    times = first.times[(first.fricative > 0.5) & (other > 0.5) & (spans.distance(first.times) == 0)]
    return times if len(times) >= _LEAST_HISS else times[:0]


def level(profile: Profile, spans: Spans) -> float:
    """A-weighted, in dB of full scale."""
    weight = spans.weight(np.arange(len(profile.samples)) / profile.rate, 0, 0.01)
    return float(20 * np.log10(loudness(profile.samples[:, None], profile.rate, weight)))


def differences(first: Profile, second: Second, spans: Spans) -> Iterator[Difference]:
    """Within the part of the first recording that changes."""
    (to_second, own_stops, stops), (hertz, comparable, _, _) = second.alignment, second.comparison
    if len(stops.burst):
        most = np.abs(stops.vot - own_stops.vot).argmax()
        yield Difference("vot", "vot", own_stops.vot[most], stops.vot[most], "s", 0.02)
    if len(times := hiss_times(first, second, spans)):
        centres = centre_of_gravity(first, times), centre_of_gravity(second.profile, to_second.forward(times))
        yield Difference("centre_of_gravity", "frication", *centres, "Hz", 0.2)
    for n, (measure, option) in enumerate((("F1", "f1"), ("F2", "f2"), ("F3", "f3"), ("F4", "f4"), ("f0", "pitch"))):
        if comparable[:, n].any():
            own, other = (each[comparable[:, n], n].mean() for each in (first.hertz, hertz))
            yield Difference(measure, option, own, other, "Hz", 0.12)
    theirs = Spans(to_second.forward(spans.edges))
    speech = [_speech_seconds(*each) for each in ((first, spans), (second.profile, theirs))]
    yield Difference("duration", "duration", speech[0], speech[1], "s", 0.25)
    yield Difference("intensity", "intensity", level(first, spans), level(second.profile, theirs), "dB", 6)
    for measure in ("harmonicity", "h1_h2"):
        own, other = (
            getattr(first, measure),
            interpolate(getattr(second.profile, measure), to_second.forward(first.times) / STEP),
        )
        if (both := comparable[:, -1] & np.isfinite(own + other)).any():
            yield Difference(measure, "voice", own[both].mean(), other[both].mean(), "dB", 7)


def unstepped(found: Sequence[Difference], stepped: Collection[str]) -> Iterator[str]:
    """A sentence for each plain difference that the steps leave as it is in the first recording."""
    said = set(stepped) | (set(TRACKS[:4]) if "tract" in stepped else set())
    for each in found:
        if each.plain and each.option not in said:
            said.add(each.option)
            factor, unit = (1000, "ms") if each.unit == "s" else (1, each.unit)
            values = f"{factor * each.first:.0f} {unit} in A and {factor * each.second:.0f} {unit} in B"
            advice = f"add {each.option} to --vary, or give --vary all"
            yield f"{_WORDS.get(each.measure, each.measure)} is {values}, but is not stepped: {advice}."


def _speech_seconds(profile: Profile, spans: Spans) -> float:
    return float(STEP * np.count_nonzero(profile.spoken & (spans.distance(profile.times) == 0)))
