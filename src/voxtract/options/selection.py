"""The options that all commands share, and how options are sorted into their dataclasses."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, runtime_checkable

from voxtract.checks import check_range
from voxtract.errors import UsageError

if TYPE_CHECKING:
    import numpy as np

    from voxtract.arrays import Floats, Ints
    from voxtract.phones.tiers import Labels
    from voxtract.sound import Sound


@runtime_checkable
class TimedRows(Protocol):
    """A result such as `voxtract.Cycles`."""

    @property
    def file(self) -> "np.ndarray[Any, Any]": ...
    @property
    def channel(self) -> "Ints": ...
    @property
    def time(self) -> "Floats": ...


@runtime_checkable
class FormantRows(TimedRows, Protocol):
    """`voxtract.Formants` or `voxtract.Features`."""

    @property
    def frequency(self) -> "Floats": ...
    @property
    def bandwidth(self) -> "Floats": ...


File: TypeAlias = str | os.PathLike[str] | None
Files: TypeAlias = File | Sequence[str | os.PathLike[str]]
Egg: TypeAlias = "File | int | Sound"
GivenLabels: TypeAlias = "File | Labels"
GivenClosures: TypeAlias = "File | TimedRows | Sequence[float] | Floats"
GivenTracks: TypeAlias = File | FormantRows


@dataclass(frozen=True)
class Selection:
    """What part of each recording to work on, and what else is known of it."""

    channel: int | None = None
    start: float | None = None
    end: float | None = None
    egg: Egg = "auto"
    labels: GivenLabels = None  # a file, or a folder of them under the recordings' names
    tier: str | None = None
    phone_map: File = None
    closures: GivenClosures = None  # a PointProcess, or a folder
    tracks: GivenTracks = None  # a Formant or FormantGrid, or a folder
    trust_labels: bool = False  # whether or not they fit the sound
    transcripts: File = None  # a file, or a folder
    language: str | None = None
    dictionary: Files = None
    letters: File = None

    # Those above that may name a file or folder from which labels come. A trained model is stored without them.
    LABELLING_PATHS = "labels", "phone_map", "transcripts", "dictionary", "letters"

    @property
    def dictionaries(self) -> list[Path]:
        """A word in a later one replaces that in an earlier."""
        given = self.dictionary
        return [Path(each) for each in ([given] if isinstance(given, str | os.PathLike) else given or ())]

    @property
    def pronunciation_files(self) -> list[Path]:
        return [*self.dictionaries, *([Path(self.letters)] if self.letters else [])]

    @property
    def egg_choice(self) -> "str | int | Path | Sound":
        """ "auto", "none", a channel, or a separate recording."""
        if self.egg is None or (isinstance(self.egg, str) and self.egg in ("auto", "none")):
            return self.egg or "none"
        if isinstance(self.egg, bool):
            return "auto" if self.egg else "none"
        if isinstance(self.egg, Integral | int) or (isinstance(self.egg, str) and self.egg.isdecimal()):
            return int(self.egg)
        return Path(self.egg) if isinstance(self.egg, str | os.PathLike) else self.egg

    def __post_init__(self) -> None:
        egg = self.egg_choice
        if isinstance(egg, int):
            check_range("the EGG's channel", egg, 1, math.inf, whole=True)
            if egg == self.channel:
                raise UsageError(f"channel {egg} cannot be both the speech and the EGG")
        elif not (os.path.isfile(egg) if isinstance(egg, Path) else isinstance(egg, str) or hasattr(egg, "chunks")):
            raise UsageError(f"egg must be auto, none, a channel or a file that exists, not '{egg}'")
        check_range("channel", self.channel, 1, math.inf, whole=True)
        check_range("start", self.start, 0, math.inf, " s")
        check_range("end", self.end, 0, math.inf, " s")
        if self.end is not None and self.end <= (self.start or 0):
            raise UsageError(f"end ({self.end:g} s) must come after start ({self.start or 0:g} s)")
        _check_given("labels", self.labels, hasattr(self.labels, "speakers"), " or what read_labels gave")
        _check_given("phone map", self.phone_map)
        _check_given("closures", self.closures, _are_closures(self.closures), ", finite times, or what cycles gave")
        _check_given("tracks", self.tracks, isinstance(self.tracks, FormantRows), " or what formants gave")
        _check_given("transcripts", self.transcripts)
        _check_given("letters", self.letters)
        for each in self.dictionary if isinstance(self.dictionary, list | tuple) else [self.dictionary]:
            _check_given("dictionary", each)
        if self.labels is not None and self.transcripts is not None:
            raise UsageError("give either labels or transcripts, not both")
        if self.language is not None and (self.letters is not None or not isinstance(self.language, str)):
            raise UsageError("give either the code of a language, such as de, or a table of letters")
        if self.tier is not None:
            object.__setattr__(self, "tier", str(self.tier))

    def check_serves(self, recordings: int, with_egg: bool = True) -> None:
        """A single file of any kind belongs to one recording, and so does an object that names no others."""
        if recordings <= 1:
            return
        if with_egg and not isinstance(self.egg_choice, str | int):
            raise UsageError(f"one EGG file cannot serve {recordings} recordings: put each beside its speech, as x.egg")
        for name in ("labels", "transcripts", "closures", "tracks"):
            if isinstance(given := getattr(self, name), str | os.PathLike):
                if not os.path.isdir(given):
                    advice = "give a folder with a file for each"
                    raise UsageError(f"'{given}' cannot serve {recordings} recordings: {advice}")
            elif given is not None and not (isinstance(given, TimedRows) and len(set(given.file)) > 1):
                raise UsageError(f"the {name} of one recording cannot serve {recordings} recordings")


@dataclass(frozen=True)
class Running:
    jobs: int | None = None
    cluster: str | None = None


def by_name(given: Mapping[str, Any], *kinds: type, of: str = "this job") -> list[Any]:
    """One of each kind of options, from all of them together."""
    names = [{each.name for each in fields(kind)} for kind in kinds]
    if unknown := sorted(given.keys() - set().union(*names)):
        raise UsageError(f"{of} has no option {unknown[0].replace('_', ' ')}")
    return [kind(**{name: given[name] for name in own & given.keys()}) for kind, own in zip(kinds, names, strict=True)]


def listed(given: str | Sequence[str] | None) -> tuple[str, ...]:
    """Labels from a list, or from text with commas between."""
    items = [given] if isinstance(given, str) else given or ()
    return tuple(label.strip() for item in items for label in str(item).split(",") if label.strip())


def selected(given: str | Sequence[str] | None) -> tuple[str, ...]:
    return tuple("*" if each == "all" else each for each in listed(given))


def _check_given(name: str, given: object, is_object: bool = False, objects: str = "") -> None:
    """`is_object` says that it is one of the `objects` which may stand in for a file."""
    if isinstance(given, str | os.PathLike):
        if not os.path.exists(given):
            raise UsageError(f"there is no '{given}' to take the {name} from")
    elif given is not None and not is_object:
        raise UsageError(f"the {name} must be a path{objects}, not this {type(given).__name__}")


def _are_closures(given: Any) -> bool:
    if isinstance(given, TimedRows):
        return hasattr(given, "period")  # the times of frames are no closures
    try:
        return len(given) == sum(isinstance(time, Real) and math.isfinite(time) for time in given)
    except TypeError:
        return False
