"""The stored form of an analysed recording. docs/vocoder.md lists its arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from voxtract.arrays import Floats, Ints, singles
from voxtract.formats.archives import read_model, write_model
from voxtract.tract.model import Layout
from voxtract.vocoder.voice import MOST_BANDS, Scheme, Voice, unvoiced_bands

Made = TypeVar("Made")
KIND, VERSION = "voice", 1
_STORED = {"closure": "f8", "strength": "f8", "shape": "f8", "time": "f8", "code": "i2", "weights": "f8"}
_STORED |= {"noise": "f4"}


def write_voices(path: Path, voices: Sequence[Voice], scheme: Scheme, about: Mapping[str, Any]) -> None:
    arrays: dict[str, Any] = {}
    for number, voice in enumerate(voices, 1):
        own = {name: np.asarray(getattr(voice, name), dtype) for name, dtype in _STORED.items()}
        own["layout"] = voice.layout[:, : 4 if voice.layout[:, 2].any() else 2].astype("i1")
        own["voiced_gain"] = singles(voice.gain[voice.gain_voiced])
        own["unvoiced_gain"] = singles(voice.gain[~voice.gain_voiced, : unvoiced_bands(voice.gain.shape[1])])
        own["gain_turns"] = np.flatnonzero(np.diff(voice.gain_voiced, prepend=False))
        arrays |= {f"{name}_{number}": values for name, values in own.items()}
    write_model(
        path, KIND, VERSION, {**about, "scheme": asdict(scheme), "levels": [each.level for each in voices]}, arrays
    )


def read_voices(path: Path, name: str, make: Callable[[tuple[Voice, ...], Scheme, dict[str, Any]], Made]) -> Made:
    """`make(voices, scheme, header)` runs while its failure would still be reported as damage."""
    with read_model(path, name, KIND, VERSION) as (header, arrays):
        voices = []
        for number, level in enumerate(header["levels"], 1):
            own = {
                key: arrays[f"{key}_{number}"].astype(dtype, casting="same_kind", copy=False)
                for key, dtype in _STORED.items()
            }
            layout = arrays[f"layout_{number}"].astype(np.int64, casting="safe")
            layout = np.pad(layout, ((0, 0), (0, len(Layout._fields) - layout.shape[1])))
            own |= _gains(*(arrays[f"{key}_{number}"] for key in ("voiced_gain", "unvoiced_gain", "gain_turns")))
            voices.append(Voice(**own, layout=layout, level=float(level)))
        return make(tuple(voices), Scheme(**header["scheme"]), header)


def _gains(voiced: Floats, unvoiced: Floats, turns: Ints) -> dict[str, Any]:
    if voiced.shape[1] > MOST_BANDS or (len(voiced) + len(unvoiced) and not unvoiced.shape[1]):
        raise ValueError("the gains are misshapen")
    gain = np.zeros((len(voiced) + len(unvoiced), voiced.shape[1]), np.float32)
    chosen = np.searchsorted(turns, np.arange(len(gain)), "right") % 2 == 1
    gain[chosen], gain[~chosen, : unvoiced.shape[1]] = voiced, unvoiced
    return {"gain": gain, "gain_voiced": chosen}
