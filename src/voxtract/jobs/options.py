"""Each job's options, checked before any work. The command line reads its defaults here, so this imports little."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

from voxtract.errors import UsageError

STEP = 0.01
FORMANT_METHODS = ("auto", "lpc")
LPC_CEILING = 5500.0
DEMO_FOLDER = "voxtract-demo"
_NEAR_LIMITS = ((150, 1600), (480, 4100), (1150, 5400), (2300, 6600))


def check_range(name: str, value: object, low: float, high: float, unit: str = "", whole: bool = False) -> None:
    if value is not None and not (isinstance(value, Integral if whole else Real) and low <= float(value) <= high):
        kind = "a whole number" if whole else "a number"
        limits = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise UsageError(f"{name} must be {kind} {limits}{unit}, not {value!r}")


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


@dataclass(frozen=True)
class Selection:
    """What part of each recording to analyse."""

    channel: int | None = None
    start: float | None = None
    end: float | None = None

    def __post_init__(self) -> None:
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
        check_range("step", self.step, 0.001, 10, " s")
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
