"""The published analysis: frames that start at glottal openings, each fitted on the memory that synthesis left it.

Burrows (1996), sections 3.7, 3.9 and 4.5.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Bools, Floats, padded
from voxtract.dsp.grids import runs
from voxtract.dsp.prediction import pre_emphasise
from voxtract.source.marks import joined
from voxtract.tract.black_box import fit_arx, fit_oe
from voxtract.tract.criterion import PLAIN
from voxtract.tract.linear import Linear
from voxtract.tract.lp import fit_lp
from voxtract.tract.model import MOST_ORDER, REST, Layout, Memory, TractModel
from voxtract.tract.neural.fitting import THESIS_DESCENT, Fitted, fit_as_thesis, rescaled
from voxtract.vocoder.codebook import by_synthesis
from voxtract.vocoder.excitation import CODEWORD_SPACING, OPEN_QUOTIENT, noise, pulse_periods
from voxtract.vocoder.rendering import source_of
from voxtract.vocoder.voice import NOISE, PULSES, Scheme, Voice

RATE = 8000
EMPHASIS, OE_STIFFNESS = 0.95, 3.0
_SILENCE = 1e-6  # of the loudest frame's energy
_SILENT = Linear(Layout(0, 0), np.zeros(0))


class Frame(NamedTuple):
    x: Floats
    y: Floats
    memory: Memory
    last: TractModel | None  # the latest network that was trained, even if ARX was played in its place


@dataclass(frozen=True)
class Recipe:
    fit: Callable[[Frame], TractModel | Fitted]
    source: str = "rosenberg"
    window: float = 0.025
    step: float = 0.0075
    unvoiced_poles: int = 10
    fits_unvoiced: bool = False  # whether `fit` also has the unvoiced frames, with their codewords
    emphasis: float = 0

    @property
    def scheme(self) -> Scheme:
        return Scheme(RATE, self.source, False, self.emphasis)


def arx(frame: Frame, poles: int = 10, inputs: int = 2) -> Linear:
    return fit_arx(frame.x, frame.y, poles, inputs, memory=frame.memory).stabilised()


def lp(frame: Frame, poles: int = 13, method: str = "covariance") -> Linear:
    """Its gain is set by the error within the frame, whatever the memory."""
    return fit_lp(frame.y, poles, method=method).stabilised()


def oe(frame: Frame, inputs: int = 2, iterations: int = 11, constrained: bool = False, emphasis: float = 0) -> Linear:
    limits = {"stiffness": OE_STIFFNESS, "limit_bandwidths_at": RATE} if constrained else {}
    criterion, start = PLAIN.emphasised(emphasis), arx(frame, 10, inputs)
    return fit_oe(frame.x, frame.y, start, iterations=iterations, memory=frame.memory, criterion=criterion, **limits)


def _network(kind: str) -> Recipe:
    def fit(frame: Frame) -> Fitted:
        return fit_as_thesis(kind, arx(frame), *frame, THESIS_DESCENT[kind])

    return Recipe(fit, window=0.03, step=0.01, fits_unvoiced=True)


RECIPES = {  # tables 3.6 and 4.1
    "arx": Recipe(arx),
    "lp": Recipe(lp, "impulse", unvoiced_poles=13),
    "oe": Recipe(lambda frame: oe(frame, iterations=2, constrained=True, emphasis=EMPHASIS)),
    "oe-free": Recipe(oe),
    "fnn": _network("fnn"),
    "rnn": _network("rnn"),
}


def analyse(samples: Floats, marks: Floats, recipe: Recipe, tick: Callable[[float], None] = lambda _: None) -> Voice:
    """`samples` are at RATE. `tick` is told the seconds that each frame covers."""
    time, voiced = frame_times(marks, len(samples) / RATE, recipe.source, recipe.step)
    starts, width, ones = np.round(time * RATE).astype(int), round(recipe.window * RATE), np.ones(len(marks))
    codes = np.where(voiced, PULSES, NOISE)
    voice = Voice(marks, ones, ones, time, codes, np.zeros((0, len(Layout._fields)), int), np.zeros(0))
    y = padded(pre_emphasise(samples, recipe.emphasis), 0, 2 * width)
    x = padded(source_of(voice, recipe.scheme, 0, len(y)), MOST_ORDER, 0)
    energy = np.diff(np.r_[0, np.cumsum(y**2)][[starts, starts + width]], axis=0)[0]
    models: list[TractModel] = []
    memory, last = REST, None
    for k, (start, length) in enumerate(zip(starts, np.diff(starts, append=len(samples)), strict=True)):
        own = x[start : start + MOST_ORDER + max(width, length)] * voiced[k]
        memory = memory._replace(inputs=own[:MOST_ORDER])
        frame = Frame(own[MOST_ORDER:], y[start : start + len(own) - MOST_ORDER], memory, last)
        if energy[k] <= _SILENCE * energy.max():
            model: TractModel = _SILENT
        elif voiced[k]:
            model, last = _fit(frame, recipe)
        else:
            model, codes[k], frame = _unvoiced(frame, recipe, length)
            last = frame.last
        models.append(model)
        memory = model.synthesise(frame.x[:length], memory)[1]
        tick(length / RATE)
    return voice.with_filters(models)


def frame_times(marks: Floats, duration: float, source: str, step: float) -> tuple[Floats, Bools]:
    """Where each frame starts, and whether it is voiced. Frames of impulses start at closures instead."""
    periods = pulse_periods(marks)
    openings = marks - (0.5 / RATE if source == "impulse" else OPEN_QUOTIENT * periods)
    frames, reached = list[tuple[float, bool]](), 0.0

    def unvoiced(end: float) -> list[tuple[float, bool]]:
        return [(time, False) for time in np.arange(reached, end - step / 3, step).tolist()]

    for first, last in zip(*runs(joined(marks)), strict=True):
        frames += unvoiced(openings[first])
        due = -np.inf
        for opening, period in zip(openings[first : last + 1].clip(reached), periods[first : last + 1], strict=True):
            if opening + period / 2 >= due:
                frames.append((opening, True))
                due = opening + step
        reached = max(marks[last] + periods[last], frames[-1][0] + 1 / RATE)
    times, voiced = np.array([each for each in frames + unvoiced(duration) if each[0] < duration] or [(0, False)]).T
    return times, voiced > 0


def _fit(frame: Frame, recipe: Recipe) -> tuple[TractModel, TractModel | None]:
    """The model to play, and the network to hand on."""
    found = recipe.fit(frame)
    return (found.model, found.trained) if isinstance(found, Fitted) else (found, frame.last)


def _unvoiced(frame: Frame, recipe: Recipe, length: int) -> tuple[TractModel, int, Frame]:
    linear = lp(frame, recipe.unvoiced_poles, "autocorrelation")
    code = int(by_synthesis(linear, frame.y[: len(frame.y) if recipe.fits_unvoiced else length], frame.memory)[0])
    frame = frame._replace(x=noise(code * CODEWORD_SPACING, len(frame.y)))
    if not recipe.fits_unvoiced:
        return linear, code, frame
    # A least-squares fit to a noise that it cannot follow comes out too quiet, so its level is put back.
    model, last = _fit(frame, recipe)
    gain = float(np.std(frame.y) / (np.std(model.synthesise(frame.x)[0]) + 1e-100))
    return rescaled(model, 1, gain) if gain < 1e3 else linear, code, frame._replace(last=last)
