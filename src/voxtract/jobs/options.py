"""Each job's options, checked before any work. The command line reads its defaults here, so this imports little."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from voxtract.errors import UsageError

if TYPE_CHECKING:
    from voxtract.sound import Sound

Egg: TypeAlias = "str | int | os.PathLike[str] | Sound | None"

STEP = 0.01
PITCH_METHODS = ("auto", "marks", "residual")
PITCH_LIMITS, THESIS_PITCH_LIMITS = (40.0, 1100.0), (80.0, 380.0)
VIEWS = ("formants", "pitch", "cycles", "pitch-steps", "features")
FORMANT_METHODS = ("auto", "unbiased", "lpc")
LPC_CEILING = 5500.0
DEMO_FOLDER = "voxtract-demo"
_NEAR_LIMITS = ((150, 1600), (480, 4100), (1150, 5400), (2300, 6600))


def check_range(name: str, value: object, low: float, high: float, unit: str = "", whole: bool = False) -> None:
    if value is not None and not (
        isinstance(value, Integral if whole else Real) and low <= float(value) <= min(high, 1e12)
    ):
        kind = "a whole number" if whole else "a number"
        limits = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise UsageError(f"{name} must be {kind} {limits}{unit}, not {value!r}")


def check_step(step: float) -> None:
    check_range("step", "None" if step is None else step, 0.001, 10, " s")


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


@dataclass(frozen=True)
class Selection:
    """What part of each recording to analyse."""

    channel: int | None = None
    start: float | None = None
    end: float | None = None
    egg: Egg = "auto"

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


@dataclass(frozen=True)
class FormantOptions:
    method: str = FORMANT_METHODS[0]
    step: float = STEP
    tract_length: float | None = None
    near: Sequence[float | None] | None = None
    ceiling: float | None = None

    def __post_init__(self) -> None:
        check_choice("method", self.method, FORMANT_METHODS)
        check_step(self.step)
        check_range("tract length", self.tract_length, 9, 22, " cm")
        check_range("ceiling", self.ceiling, 3000, 8000, " Hz")
        if self.method == "lpc" and (self.near is not None or self.tract_length is not None):
            raise UsageError("the lpc method takes a ceiling, not a tract length or rough values")
        if self.method != "lpc" and self.ceiling is not None:
            raise UsageError("only the lpc method has a ceiling; give a tract length to steer the default method")
        if self.near is not None:
            self._check_near(self.near)

    @staticmethod
    def _check_near(near: Sequence[float | None]) -> None:
        if not hasattr(near, "__len__") or isinstance(near, str) or not 1 <= len(near) <= 4:
            raise UsageError(f"near must list one to four values, F1 first, not {near!r}")
        for n, (value, limits) in enumerate(zip(near, _NEAR_LIMITS, strict=False), 1):
            check_range(f"a rough F{n}", value, *limits, " Hz")
        given = [value for value in near if value is not None]
        if given != sorted(set(given)):
            raise UsageError(f"rough values must rise from F1 to F4, not {given}")


@dataclass(frozen=True)
class PitchOptions:
    method: str = PITCH_METHODS[0]
    step: float = STEP
    floor: float | None = None
    ceiling: float | None = None

    def __post_init__(self) -> None:
        check_choice("method", self.method, PITCH_METHODS)
        check_step(self.step)
        check_range("floor", self.floor, *PITCH_LIMITS, " Hz")
        check_range("ceiling", self.ceiling, *PITCH_LIMITS, " Hz")
        if self.limits[0] >= self.limits[1]:
            raise UsageError("the floor ({:g} Hz) must be under the ceiling ({:g} Hz)".format(*self.limits))

    @property
    def limits(self) -> tuple[float, float]:
        floor, ceiling = PITCH_LIMITS if self.method == "auto" else THESIS_PITCH_LIMITS
        return self.floor or floor, self.ceiling or ceiling


@dataclass(frozen=True)
class FeatureOptions:
    step: float | None = None
    hop_samples: int | None = None
    floor: float | None = None
    ceiling: float | None = None
    tract_length: float | None = None
    near: Sequence[float | None] | None = None

    def __post_init__(self) -> None:
        check_step(STEP if self.step is None else self.step)
        check_range("hop samples", self.hop_samples, 16, 1 << 20, whole=True)
        if self.step and self.hop_samples:
            raise UsageError("give a step or a hop in samples, not both")
        _ = self.formants, self.pitch  # each checks its own

    @property
    def formants(self) -> FormantOptions:
        return FormantOptions(tract_length=self.tract_length, near=self.near)

    @property
    def pitch(self) -> PitchOptions:
        return PitchOptions(floor=self.floor, ceiling=self.ceiling)

    def step_at(self, rate: int) -> float:
        return self.hop_samples / rate if self.hop_samples else self.step or STEP
