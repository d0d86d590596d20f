"""The Bark scale, by Traunmüller's (1990) formula. It takes numbers, arrays or table columns."""

from typing import Any


def bark(hertz: Any) -> Any:
    return 26.81 * hertz / (1960 + hertz) - 0.53


def from_bark(barks: Any) -> Any:
    return 1960 * (barks + 0.53) / (26.28 - barks)
