"""How well a model fits a frame, and where in frequency it tried to (Burrows 1996, sections 3.2 and 3.3.1)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxtract.arrays import Floats
from voxtract.tract.criterion import PLAIN, Criterion
from voxtract.tract.linear import Linear, polynomial_response
from voxtract.tract.model import REST, Memory, signals

_UNEXCITED = 1e-6  # of the input's strongest power


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """SNRs and spectra are in dB, and the spectra lie at `frequency` Hz."""

    prediction_snr: float  # equation 3.28
    synthesis_snr: float  # 3.29
    output: Floats
    synthesis: Floats
    frequency: Floats
    response: Floats  # |B / A|^2
    etfe: Floats  # |Y / X|^2 (3.37); NaN where the input is empty
    bias: Floats  # Q (3.38, 3.44)
    noise_model: Floats  # |N / P|^2 (3.43), at the level of the prediction error
    error_spectrum: Floats  # of the synthesis error (3.36)


def snr(signal: Floats, estimate: Floats) -> float:
    return float(10 * np.log10((np.sum(signal**2) + 1e-300) / (np.sum((signal - estimate) ** 2) + 1e-300)))


def diagnose(
    model: Linear, x: ArrayLike, y: ArrayLike, rate: float, *, memory: Memory = REST, criterion: Criterion = PLAIN
) -> Diagnostics:
    """`criterion` is the one that the model was fitted with. `voxtract.views.diagnostics` draws the result."""
    x, y = signals(x, y)
    prediction, synthesis = model.predict(x, y, memory), model.synthesise(x, memory)[0]
    size, window = max(1024, 2 * len(y)), np.hamming(len(y))
    frequency = np.fft.rfftfreq(size, 1 / rate)

    def level(values: Any) -> Floats:
        return 20 * np.log10(np.abs(values) + 1e-150)

    source, output, error = (
        level(np.fft.rfft(each * window, size) / np.linalg.norm(window)) for each in (x, y, y - synthesis)
    )
    a, top, bottom = (level(polynomial_response(each, frequency, rate)) for each in (model.a, *criterion[1:]))
    noise = bottom - top - (0 if model.output_error else a)
    return Diagnostics(
        prediction_snr=snr(y, prediction),
        synthesis_snr=snr(y, synthesis),
        output=y,
        synthesis=synthesis,
        frequency=frequency,
        response=level(model.response(frequency, rate)),
        etfe=np.where(source > source.max() + 10 * np.log10(_UNEXCITED), output - source, np.nan),
        bias=source - noise,
        noise_model=noise + level(np.std(criterion._replace(window=None)(y - prediction))),
        error_spectrum=error,
    )
