"""Measure the vocal tract and the voice in a recording."""

import importlib
from typing import TYPE_CHECKING, Any

from voxtract.errors import InputError, OutputError, UsageError, VoxtractError
from voxtract.version import __version__

if TYPE_CHECKING:
    from voxtract.jobs.demo import demo
    from voxtract.jobs.formants import Formants, formants
    from voxtract.jobs.plot import plot
    from voxtract.jobs.read import read
    from voxtract.sound import Sound

__all__ = [
    "Formants",
    "InputError",
    "OutputError",
    "Sound",
    "UsageError",
    "VoxtractError",
    "__version__",
    "demo",
    "formants",
    "plot",
    "read",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `voxtract --help` does not wait for Numba."""
    if name not in __all__:
        raise AttributeError(f"module 'voxtract' has no attribute {name!r}")
    module = "sound" if name == "Sound" else f"jobs.{name.lower()}"
    return getattr(importlib.import_module(f"voxtract.{module}"), name)


def __dir__() -> list[str]:
    return __all__
