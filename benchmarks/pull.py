"""How much each estimate of F1 is drawn toward harmonics, and its error on simulated voices.

    python -m benchmarks.pull FOLDER_OF_SPEECH

A resonance knows nothing of F0, so over many speakers cos(2 pi F1 / F0) averages 0. It is 1 if F1 sits on a harmonic.
"""

import numpy as np

import voxtract
from benchmarks.arguments import folder_parser
from benchmarks.tables import heading, row
from training.examples import VALIDATION_SEED, simulated
from voxtract.arrays import Floats
from voxtract.dsp.conditioning import condition
from voxtract.dsp.roots import roots
from voxtract.engine.finding import find
from voxtract.network.acoustic_model import frame_posteriors
from voxtract.network.features import RATE
from voxtract.network.weights import SHIPPED
from voxtract.source.whitening import whiten
from voxtract.tracking.assignment import assign
from voxtract.tracking.evidence import fitted_poles
from voxtract.tracking.numbering import number_peaks
from voxtract.tracking.tracker import track
from voxtract.tract.poles import resonances, upper_half

NAMES = ("Plain linear prediction", "Source-aware fit", "Acoustic model", "Smoother (the result)")


def estimates(samples: Floats) -> tuple[Floats, Floats]:
    """F0; and (frames, F1..F3, NAMES), NaN unless the frame is voiced and all of them are there."""
    whitened, posteriors = whiten(samples), frame_posteriors(samples, SHIPPED)
    numbering = number_peaks(posteriors.formant_peaks, posteriors.observed, SHIPPED.calibration.numbering)
    tracks = track(whitened, posteriors, np.zeros(1), SHIPPED)
    poles = resonances(upper_half(roots(whitened.polynomials)), RATE)
    chosen = assign(*poles, numbering.frequency, numbering.sd)
    plain = np.where(chosen < 0, np.nan, np.take_along_axis(poles[0], chosen, 1))
    fitted = fitted_poles(whitened, posteriors, numbering).frequency
    values = np.dstack([plain, fitted, numbering.frequency, tracks.frequency])[:, :3]
    usable = (posteriors.voicing > 0.9) & tracks.observed[:, :3].all(1) & np.isfinite(values).all((1, 2))
    return posteriors.f0, np.where(usable[:, None, None], values, np.nan)


if __name__ == "__main__":
    folder = folder_parser(__doc__).parse_args().folder
    pulls, errors = [], []
    for found in find([folder]):
        sound = voxtract.read(found.path)
        f0, values = estimates(condition(sound.samples, sound.rate, RATE))
        pulls.append(np.cos(2 * np.pi * values[:, 0] / f0[:, None])[f0 > 180])
    for seed in range(2 * VALIDATION_SEED, 2 * VALIDATION_SEED + 800, 2):
        samples, truth, *_ = simulated(seed)
        errors.append(np.abs(estimates(samples)[1] - truth["frequency"][:, :3, None])[truth["f0"] < 350])
    heading("Estimate", "Pull on real F1, F0 over 180 Hz", "Error on simulated voices, F1 / F2 / F3")
    pull, error = np.nanmean(np.concatenate(pulls), 0), np.nanmean(np.concatenate(errors), 0).T
    for name, own_pull, own_error in zip(NAMES, pull, error, strict=True):
        row(name, f"{own_pull:.2f}", " / ".join(f"{value:.0f}" for value in own_error))
