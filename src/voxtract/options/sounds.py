"""The options of the jobs that make sound."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from voxtract.checks import check_choice, check_range
from voxtract.errors import UsageError
from voxtract.options.changes import Changes
from voxtract.options.measuring import FormantOptions
from voxtract.options.selection import listed, selected

MODEL_METHODS = ("arx", "lp", "oe", "oe-free", "fnn", "rnn")
EDIT_METHODS, OVERLAP_ADDS = ("auto", "psola"), ("simplified", "simple", "least-squares")
BLENDED = ("envelope", "frication", "voice", "intensity")  # these take the second recording's own sound
DIMENSIONS = ("f1", "f2", "f3", "f4", "pitch", "duration", "vot", "tract", *BLENDED)
POINTS, OVER = ("onset", "offset"), 0.06  # seconds each side of a point, over which its change dies away
CONTINUUM_FOLDER = "continuum"


@dataclass(frozen=True)
class ModelOptions:
    method: str = MODEL_METHODS[0]
    preset: str | None = None

    def __post_init__(self) -> None:
        check_choice("method", self.method, MODEL_METHODS)
        check_choice("preset", self.preset, ("thesis", None))

    @property
    def predicts(self) -> bool:
        """Whether the frames were fitted to predict from the true past; the others' prediction is their synthesis."""
        return self.method in ("arx", "lp") or (self.method, self.preset) == ("fnn", "thesis")


@dataclass(frozen=True)
class EditOptions:
    method: str = EDIT_METHODS[0]
    overlap_add: str = OVERLAP_ADDS[0]
    select: Sequence[str] = ()
    tract_length: float | None = None
    near: Sequence[float | None] | None = None

    def __post_init__(self) -> None:
        check_choice("method", self.method, EDIT_METHODS)
        check_choice("overlap-add", self.overlap_add, OVERLAP_ADDS)
        if self.method != "psola" and self.overlap_add != OVERLAP_ADDS[0]:
            raise UsageError("only the psola method has a choice of overlap-add")
        object.__setattr__(self, "select", selected(self.select))
        _ = self.formants  # which checks the hints

    @property
    def formants(self) -> FormantOptions:
        return FormantOptions(tract_length=self.tract_length, near=self.near)


@dataclass(frozen=True)
class ContinuumOptions:
    steps: int = 7
    vary: Sequence[str] = ()
    f1: Any = None
    f2: Any = None
    f3: Any = None
    f4: Any = None
    pitch: Any = None
    final_rise: float | None = None
    final_duration: float | None = None
    duration: float | None = None
    vot: Any = None
    tract_scale: Any = None
    b1: Any = None
    b2: Any = None
    b3: Any = None
    b4: Any = None
    bandwidth_scale: Any = None
    breathiness: Any = None
    creak: Any = None
    intensity: Any = None
    at: float | str | None = None  # where the formants and the pitch are to reach their numbers
    over: float | None = None
    ramp: float | None = None

    def __post_init__(self) -> None:
        check_range("steps", self.steps, 2, 200, whole=True)
        for name in (given := [each.lower() for each in listed(self.vary)]):
            check_choice("vary", name, ("all", "formants", *DIMENSIONS))
        given += ["f1", "f2", "f3"] * ("formants" in given)
        object.__setattr__(self, "vary", tuple(name for name in ("all", *DIMENSIONS) if name in given))
        _ = self.goal  # which checks the targets
        if self.at not in POINTS and not (self.at is None or (isinstance(self.at, Real) and float(self.at) >= 0)):
            raise UsageError(f"at must be a time in seconds, {' or '.join(POINTS)}, not {self.at!r}")
        check_range("over", self.over, 0.01, 10, " s")
        numbers = any(isinstance(getattr(self, name), Real) for name in DIMENSIONS[:5])
        if (self.at is not None and not numbers) or (self.over and self.at is None):
            raise UsageError("a point needs both --at and a formant or pitch in Hz, such as --f2 1800 --at onset")

    @property
    def goal(self) -> Changes:
        """The targets, as the changes that would make the last step."""
        return Changes(**{each.name: getattr(self, each.name, None) for each in fields(Changes)})

    @property
    def targets(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self.goal).items()
            if value is not None and name not in ("ramp", "final_duration")
        }
