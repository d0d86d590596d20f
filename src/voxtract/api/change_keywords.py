"""The options of the functions that change a sound, typed for editors."""

from typing import TypeAlias

from numpy.typing import ArrayLike

from voxtract.api.keywords import HintKeywords, Names
from voxtract.options.selection import File, GivenClosures, GivenTracks

Target: TypeAlias = float | File | tuple[ArrayLike, ArrayLike]  # a number, text, a file, or times and values


class SynthesiseKeywords(HintKeywords, total=False):
    pitch: Target
    pitch_range: Target
    pitch_scale: Target
    pitch_semitones: Target
    final_rise: float | None
    final_duration: float | None
    duration: float | None
    duration_scale: Target
    vot: Target
    tract_scale: Target
    f1: Target
    f1_scale: Target
    f1_shift: Target
    f2: Target
    f2_scale: Target
    f2_shift: Target
    f3: Target
    f3_scale: Target
    f3_shift: Target
    f4: Target
    f4_scale: Target
    f4_shift: Target
    b1: Target
    b2: Target
    b3: Target
    b4: Target
    bandwidth_scale: Target
    breathiness: Target
    creak: Target
    intensity: Target
    ramp: float | None
    select: Names
    tracks: GivenTracks


class EditKeywords(SynthesiseKeywords, total=False):
    method: str
    overlap_add: str
    closures: GivenClosures


class ContinuumKeywords(HintKeywords, total=False):
    steps: int
    vary: Names
    f1: Target
    f2: Target
    f3: Target
    f4: Target
    pitch: Target
    final_rise: float | None
    final_duration: float | None
    duration: float | None
    vot: Target
    tract_scale: Target
    b1: Target
    b2: Target
    b3: Target
    b4: Target
    bandwidth_scale: Target
    breathiness: Target
    creak: Target
    intensity: Target
    at: float | str | None
    over: float | None
    ramp: float | None
    select: Names
    method: str
    overlap_add: str
    closures: GivenClosures
    tracks: GivenTracks
