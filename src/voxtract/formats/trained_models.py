"""The stored forms of what `voxtract train` makes."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from voxtract.arrays import doubles
from voxtract.classifiers.phonetic import FEATURES, OUTPUTS
from voxtract.classifiers.recurrent import Recurrent
from voxtract.dsp.kalman import Sensors
from voxtract.errors import UsageError, as_usage_error
from voxtract.formats.archives import read_model, write_model
from voxtract.options.corpus import MOST_HIDDEN
from voxtract.phones.ipa import MANNERS
from voxtract.tracking.phone_model import CEPSTRA, PhoneModel

Kind = TypeVar("Kind")

VERSION = 1
_CLASSIFIER = ("u", "v", "w", "centre", "spread")


def write_classifier(path: Path, net: Recurrent, about: Mapping[str, Any]) -> None:
    write_model(path, "classifier", VERSION, about, {name: np.asarray(getattr(net, name)) for name in _CLASSIFIER})


def read_classifier(path: Path) -> Recurrent:
    with read_model(path, path.name, "classifier", VERSION) as (_, arrays):
        hidden = min(len(arrays["w"]), MOST_HIDDEN)
        shapes = (OUTPUTS, hidden), (hidden, FEATURES + 1), (hidden, hidden), (FEATURES,), (FEATURES,)
        _check_shapes(arrays, dict(zip(_CLASSIFIER, shapes, strict=True)))
        if hidden == 0 or arrays["spread"].min() <= 0:
            raise ValueError("it is empty")
        return Recurrent(*(doubles(arrays[name]) for name in _CLASSIFIER))


def write_tracker(path: Path, model: PhoneModel, about: Mapping[str, Any]) -> None:
    assert model.sensors is not None
    tables = {"targets": model.targets, "persistences": model.persistences}
    arrays = {name: np.array(list(table.values())) for name, table in tables.items()} | model.sensors._asdict()
    keys = {f"{name}_of": list(table) for name, table in tables.items()}
    write_model(path, "tracker", VERSION, {**about, **keys}, arrays | {"drift": model.drift, "noise": model.noise})


def read_tracker(path: Path) -> PhoneModel:
    with read_model(path, path.name, "tracker", VERSION) as (header, arrays):
        targets, persistences = (
            dict(zip(header[f"{name}_of"], doubles(arrays[name]).reshape(-1, *shape), strict=True))
            for name, shape in (("targets", (3,)), ("persistences", (3, 3)))
        )
        kinds, hidden = len(MANNERS), arrays["bias"].shape[1]
        shapes = (CEPSTRA,), (CEPSTRA, 3), (CEPSTRA, hidden), (hidden, 3), (hidden,), (CEPSTRA, CEPSTRA)
        _check_shapes(
            arrays, {name: (kinds, *shape) for name, shape in zip((*Sensors._fields, "noise"), shapes, strict=True)}
        )
        _check_shapes(arrays, {"drift": (3, 3)})
        np.linalg.cholesky(arrays["noise"]), np.linalg.cholesky(arrays["drift"])  # each must be a covariance
        if any(np.abs(np.linalg.eigvals(phi)).max() >= 1 for phi in persistences.values()):
            raise ValueError("its dynamics are unstable")
        sensors = Sensors(*(doubles(arrays[name]) for name in Sensors._fields))
        return PhoneModel(targets, persistences, doubles(arrays["drift"]), sensors, doubles(arrays["noise"]))


def given_model(given: object, read: Callable[[Path], Kind], kind: type[Kind]) -> Kind:
    """The `model` option: a file, or the result of `voxtract.train`."""
    if isinstance(model := getattr(given, "model", None), kind):
        return model
    if not isinstance(given, str | os.PathLike):
        raise UsageError("model must be the file, or the result, of `train` for this command")
    with as_usage_error():
        return read(Path(given))


def _check_shapes(arrays: Mapping[str, Any], shapes: Mapping[str, tuple[int, ...]]) -> None:
    for name, shape in shapes.items():
        if arrays[name].shape != shape:
            raise ValueError(f"{name} is {arrays[name].shape}, not {shape}")
