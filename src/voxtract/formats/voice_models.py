"""The stored form of an analysed recording. docs/vocoder.md lists its arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from voxtract.formats.archives import read_model, write_model
from voxtract.tract.model import Layout
from voxtract.vocoder.voice import Scheme, Voice

KIND, VERSION = "voice", 1
_STORED = {"closure": "f8", "strength": "f8", "shape": "f8", "time": "f8", "code": "i2", "weights": "f8"}
_STORED |= {"noise": "f4", "gain": "f4"}


def write_voices(path: Path, voices: Sequence[Voice], scheme: Scheme, about: Mapping[str, Any]) -> None:
    arrays = {}
    for number, voice in enumerate(voices, 1):
        own = {name: np.asarray(getattr(voice, name), dtype) for name, dtype in _STORED.items()}
        own["layout"] = voice.layout[:, : 4 if voice.layout[:, 2].any() else 2].astype("i1")
        arrays |= {f"{name}_{number}": values for name, values in own.items()}
    write_model(
        path, KIND, VERSION, {**about, "scheme": asdict(scheme), "levels": [each.level for each in voices]}, arrays
    )


def read_voices(path: Path, name: str, make: Any) -> Any:
    """`make(voices, scheme, header)` runs while its failure would still be reported as damage."""
    with read_model(path, name, KIND, VERSION) as (header, arrays):
        voices = []
        for number, level in enumerate(header["levels"], 1):
            own = {key: arrays[f"{key}_{number}"].astype(dtype, copy=False) for key, dtype in _STORED.items()}
            layout = arrays[f"layout_{number}"].astype(np.int64)
            layout = np.pad(layout, ((0, 0), (0, len(Layout._fields) - layout.shape[1])))
            voices.append(Voice(**own, layout=layout, level=float(level)))
        return make(tuple(voices), Scheme(**header["scheme"]), header)
