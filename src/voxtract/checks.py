"""Checks of a user's options."""

import math
from collections.abc import Sequence
from numbers import Integral, Real

from voxtract.errors import UsageError


def check_range(name: str, value: object, low: float, high: float, unit: str = "", whole: bool = False) -> None:
    if value is not None and not (
        isinstance(value, Integral if whole else Real) and low <= float(value) <= min(high, 1e12)
    ):
        kind = "a whole number" if whole else "a number"
        limits = f"of at least {low:.12g}" if high == math.inf else f"from {low:.12g} to {high:.12g}"
        raise UsageError(f"{name} must be {kind} {limits}{unit}, not {value!r}")


def check_choice(name: str, value: object, choices: Sequence[str | None]) -> None:
    if value not in choices:
        raise UsageError(f"{name} must be one of {', '.join(filter(None, choices))}, not {value!r}")
