"""Measure the vocal tract and the voice in a recording."""

import importlib
from typing import TYPE_CHECKING, Any

from voxtract.errors import InputError, OutputError, UsageError, VoxtractError, VoxtractWarning
from voxtract.version import __version__

if TYPE_CHECKING:
    from voxtract.jobs.analyse import analyse
    from voxtract.jobs.audio import Audio
    from voxtract.jobs.classify import Classification, classify
    from voxtract.jobs.compare import compare
    from voxtract.jobs.continuum import Continuum, continuum
    from voxtract.jobs.cycles import Cycles, cycles
    from voxtract.jobs.demo import demo
    from voxtract.jobs.edit import edit
    from voxtract.jobs.features import Features, features
    from voxtract.jobs.flow import flow
    from voxtract.jobs.formants import Formants, formants
    from voxtract.jobs.model import Model
    from voxtract.jobs.pitch import Pitch, pitch
    from voxtract.jobs.plot import plot
    from voxtract.jobs.read import read, read_labels
    from voxtract.jobs.report import report
    from voxtract.jobs.synthesise import synthesise
    from voxtract.jobs.train import Trained, train
    from voxtract.jobs.vowels import Vowels, vowels
    from voxtract.sound import Sound

__all__ = [
    "Audio",
    "Classification",
    "Continuum",
    "Cycles",
    "Features",
    "Formants",
    "InputError",
    "Model",
    "OutputError",
    "Pitch",
    "Sound",
    "Trained",
    "UsageError",
    "Vowels",
    "VoxtractError",
    "VoxtractWarning",
    "__version__",
    "analyse",
    "classify",
    "compare",
    "continuum",
    "cycles",
    "demo",
    "edit",
    "features",
    "flow",
    "formants",
    "pitch",
    "plot",
    "read",
    "read_labels",
    "report",
    "synthesise",
    "train",
    "vowels",
]
_ELSEWHERE = {"Sound": "sound", "Classification": "jobs.classify", "Trained": "jobs.train", "read_labels": "jobs.read"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `voxtract --help` does not wait for Numba."""
    if name not in __all__:
        raise AttributeError(f"module 'voxtract' has no attribute {name!r}")
    module = _ELSEWHERE.get(name, f"jobs.{name.lower()}")
    return getattr(importlib.import_module(f"voxtract.{module}"), name)


def __dir__() -> list[str]:
    return __all__
