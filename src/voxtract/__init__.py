"""Measure the vocal tract and the voice in a recording."""

import importlib
from typing import TYPE_CHECKING, Any

from voxtract.errors import InputError, OutputError, UsageError, VoxtractError
from voxtract.version import __version__

if TYPE_CHECKING:
    from voxtract.jobs.cycles import Cycles, cycles
    from voxtract.jobs.demo import demo
    from voxtract.jobs.features import Features, features
    from voxtract.jobs.flow import flow
    from voxtract.jobs.formants import Formants, formants
    from voxtract.jobs.pitch import Pitch, pitch
    from voxtract.jobs.plot import plot
    from voxtract.jobs.read import read
    from voxtract.sound import Sound

__all__ = [
    "Cycles",
    "Features",
    "Formants",
    "InputError",
    "OutputError",
    "Pitch",
    "Sound",
    "UsageError",
    "VoxtractError",
    "__version__",
    "cycles",
    "demo",
    "features",
    "flow",
    "formants",
    "pitch",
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
