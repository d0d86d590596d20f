"""The real speech of the studies: sentences with an EGG, as the thesis's vocoder takes them."""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import voxtract
from voxtract.arrays import Floats
from voxtract.dsp.conditioning import condition
from voxtract.tract.diagnostics import snr
from voxtract.tract.model import TractModel
from voxtract.vocoder import thesis
from voxtract.vocoder.voice import Voice

_SENTENCES = ("arctic/*.norm.wav", "mocha/*.wav", "stereo/DPMNE*.flac", "stereo/CXYFNE0[12].flac")
ARX_AS_NETWORKS = replace(thesis.RECIPES["arx"], window=thesis.RECIPES["fnn"].window)  # on their longer windows


class Sentence(NamedTuple):
    samples: Floats
    marks: Floats


@functools.cache
def sentences(data: Path) -> list[Sentence]:
    """By two men and two women."""
    found = []
    for path in (path for pattern in _SENTENCES for path in sorted((data / "egg").glob(pattern))):
        sound = voxtract.read(path)
        samples = condition(sound.samples.reshape(sound.length, -1)[:, 0], sound.rate, thesis.RATE)
        found.append(Sentence(samples.astype(float), voxtract.cycles(path).time))
    return found


def over_frames(
    data: Path,
    recipe: thesis.Recipe,
    measure: Callable[[thesis.Frame, TractModel], object],
    delay: int = 0,
    only: int | None = None,
) -> tuple[np.ndarray, list[Voice]]:
    """What `measure` says of each frame that the recipe fits, in all sentences or `only` one.

    The pulses are `delay` samples late.
    """
    rows, chosen = [], sentences(data) if only is None else [sentences(data)[only]]

    def fit(frame: thesis.Frame) -> TractModel:
        model = recipe.fit(frame)
        rows.extend([measure(frame, model)] if frame.y[-1] else [])  # the last windows run past the end
        return model

    voices = [thesis.analyse(y, marks + delay / thesis.RATE, replace(recipe, fit=fit)) for y, marks in chosen]
    return np.array(rows, float), voices


def fitted_frames(data: Path, recipe: thesis.Recipe) -> list[tuple[thesis.Frame, TractModel]]:
    found = []
    over_frames(data, recipe, lambda *each: found.append(each) or 0)
    return found


def is_voiced(frame: thesis.Frame) -> bool:
    return not frame.x.all()  # a codeword, unlike pulses, is never zero


def whole_prediction_snr(frame: thesis.Frame, model: TractModel) -> float:
    """Over the whole window, which is what the FNN is trained on."""
    return snr(frame.y, model.predict(frame.x, frame.y, frame.memory))


def prediction_snr(frame: thesis.Frame, model: TractModel) -> float:
    """Over the analysis window, as in the thesis; but for its first samples, whose past is the synthesis."""
    settled = slice(model.layout.poles, None)
    return snr(frame.y[settled], model.predict(frame.x, frame.y, frame.memory)[settled])


def synthesis_snr(frame: thesis.Frame, model: TractModel) -> float:
    return snr(frame.y, model.synthesise(frame.x, frame.memory)[0])


def both_snrs(frame: thesis.Frame, model: TractModel) -> tuple[float, float]:
    return prediction_snr(frame, model), synthesis_snr(frame, model)


def spread(values: Floats) -> str:
    return f"{values.mean():.2f} ± {values.std():.1f}"
