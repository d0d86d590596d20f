"""The options of the jobs for labelled corpora."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from voxtract.checks import check_choice, check_range
from voxtract.errors import UsageError
from voxtract.options.selection import File, listed, selected

CLASS_TARGETS = ("fixed", "ramp", "exponential")
MOST_HIDDEN = 64  # units of a classifier
SPEAKERS_BY = ("auto", "tier", "folder", "file")
NORMALISATIONS = ("lobanov", "nearey", "delta-f", "bark", "semitones")
LEFT_OUT = ("unstressed", "fillers", "function-words")
WORD_POSITIONS = ("initial", "medial", "final")
CHART_PARTS = ("tokens", "ellipses", "trajectories")
REVIEWED = ("vowels", "consonants")  # the kinds of token that a page can be made to review
LABOV = "labov"  # in place of a table for recoding
TRACK_POINTS = tuple((n + 0.5) / 20 for n in range(20))  # shares of a token, over which its track is summed up
LOWEST_NOISE = 500  # Hz: under it lie the voice bar and the room's rumble, which would drag the moments down


def _as_list(options: object, name: str, choices: Sequence[str] = ()) -> None:
    """Turn an option into a tuple of distinct items, each one of the `choices` if there are any."""
    given = getattr(options, name)
    items = listed([given] if isinstance(given, Real) else given)  # type: ignore[list-item]
    items = tuple(dict.fromkeys(each.lower().replace("_", "-") if choices else each for each in items))
    for each in items if choices else ():
        check_choice(name.replace("_", "-"), each, choices)
    object.__setattr__(options, name, items)


@dataclass(frozen=True)
class TokenOptions:
    select: Sequence[str] = ()
    at: Any = None  # "midpoint", "mean", "fave", or percentages
    points: int | None = None
    dct: int = 0
    voice: bool = False
    shortest: float = 0.03
    speaker_by: str = SPEAKERS_BY[0]
    word_tier: str | None = None
    tier_columns: Sequence[str] = ()

    def __post_init__(self) -> None:
        _as_list(self, "tier_columns")
        object.__setattr__(self, "select", selected(self.select))
        check_range("points", self.points, 1, 100, whole=True)
        check_range("the number of DCT coefficients", self.dct, 0, 10, whole=True)
        check_range("the shortest token", self.shortest, 0, 10, " s")
        check_choice("speaker-by", self.speaker_by, SPEAKERS_BY)
        if self.points and self.at is not None:
            raise UsageError("give either a number of points or where to measure, not both")
        for share in self.shares:
            check_range("a point of measurement", 100 * share, 0, 100, " %")

    @property
    def averaged(self) -> bool:
        return not isinstance(self.at, Real) and listed(self.at) == ("mean",)

    @property
    def shares(self) -> list[float]:
        """Of each token's duration; none for FAVE's rules."""
        if self.averaged:
            return [0.5]
        if self.points:
            return [n / (self.points + 1) for n in range(1, self.points + 1)]
        given = listed([self.at] if isinstance(self.at, Real) else self.at) or ("midpoint",)  # type: ignore[list-item]
        try:
            shares = (
                []
                if given == ("fave",)
                else [0.5 if each == "midpoint" else float(each.rstrip("% ")) / 100 for each in given]
            )
        except ValueError:
            raise UsageError(
                f"at must be midpoint, mean, fave, or percentages such as 20,50,80; not {self.at!r}"
            ) from None
        if any(0 < share < 0.01 for share in shares):
            raise UsageError(f"at takes percentages, so the middle is 50; not {self.at!r}")
        return shares


@dataclass(frozen=True)
class TableOptions:
    normalise: Sequence[str] = ()
    speakers: File = None
    recode: File = None
    corrections: File = None

    def __post_init__(self) -> None:
        _as_list(self, "normalise", NORMALISATIONS)

    @property
    def by_labov(self) -> bool:
        return isinstance(self.recode, str) and self.recode.lower() == LABOV


@dataclass(frozen=True)
class FilterOptions:
    stress: Sequence[str] = ()
    words: Sequence[str] = ()
    word_list: File = None
    word_position: Sequence[str] = ()
    before: Sequence[str] = ()
    after: Sequence[str] = ()
    leave_out: Sequence[str] = ()
    leave_out_words: File = None

    def __post_init__(self) -> None:
        for name, choices in (("stress", ("0", "1", "2")), ("word_position", WORD_POSITIONS), ("leave_out", LEFT_OUT)):
            _as_list(self, name, choices)
        for name in ("words", "before", "after"):
            _as_list(self, name)


@dataclass(frozen=True)
class ChartOptions:
    by: str = "speaker"
    show: Sequence[str] = CHART_PARTS[:2]

    def __post_init__(self) -> None:
        _as_list(self, "show", CHART_PARTS)


@dataclass(frozen=True)
class ConsonantOptions:
    band: Any = None  # the lowest frequency of a spectrum, and perhaps the highest
    textgrids: File = None
    marks: File = None

    def __post_init__(self) -> None:
        low, high = self.limits
        check_range("the band's lower edge", low, 0, 20000, " Hz")
        if not high >= low + 500:
            raise UsageError(f"the band must be at least 500 Hz wide, not {self.band!r}")
        if self.marks is not None and not os.path.exists(self.marks):
            raise UsageError(f"there is no '{self.marks}' to take the marks from")

    @property
    def limits(self) -> tuple[float, float]:
        given = self.band.split(",") if isinstance(self.band, str) else self.band
        try:
            low, high = (None, None) if given is None else (given, None) if isinstance(given, Real) else given
            return LOWEST_NOISE if low in (None, "") else float(low), math.inf if high in (None, "") else float(high)
        except (ValueError, TypeError):
            raise UsageError(f"band must be LOW,HIGH in Hz, such as 500,8000 or 1000,; not {self.band!r}") from None


@dataclass(frozen=True)
class TrackerOptions:
    fixed_targets: bool = False
    rounds: int = 0
    exact: int = 0

    def __post_init__(self) -> None:
        check_range("rounds", self.rounds, 0, 100, whole=True)
        check_range("the number of exact steps", self.exact, 0, 1000, whole=True)


@dataclass(frozen=True)
class ClassifierOptions:
    hidden: int = 16
    epochs: int = 8
    targets: str = CLASS_TARGETS[0]
    seed: int = 0

    def __post_init__(self) -> None:
        check_range("the number of hidden units", self.hidden, 1, MOST_HIDDEN, whole=True)
        check_range("epochs", self.epochs, 1, 10000, whole=True)
        check_choice("targets", self.targets, CLASS_TARGETS)
        check_range("seed", self.seed, 0, math.inf, whole=True)
