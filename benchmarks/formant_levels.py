"""How bandwidths and levels go with the formants in real vowels: the constants of `voxtract.editing.formants`.

python -m benchmarks.formant_levels FOLDER_OF_SPEECH

Each recording is taken as one speaker, at 16 kHz. Only what varies within a recording counts.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

import voxtract
from benchmarks.arguments import folder_parser
from voxtract.arrays import Floats
from voxtract.dsp.bands import power_of, smoothed
from voxtract.dsp.stft import Stft

_STFT = Stft(16000)
_BINS = slice(8, 160, 4)  # 250 Hz to 5 kHz; above that, many recordings hold only their noise


class Frames(NamedTuple):
    frequency: Floats
    bandwidth: Floats
    blur: Floats  # in bins
    power: Floats


def vowel_frames(path: Path) -> Frames:
    sound = voxtract.read(path)
    tracks, f0, power = voxtract.formants(sound), voxtract.pitch(sound).f0, power_of(_STFT.spectra(sound.samples))
    loud = power.sum(1) > power.sum(1).max() / 50
    rows = np.flatnonzero((voxtract.classify(sound).manner == "vowel") & tracks.observed.all(1) & (f0 > 0) & loud)[::3]
    blur = np.maximum(1.5 * f0[rows], 300) / _STFT.frequency[1]
    return Frames(tracks.frequency[rows], tracks.bandwidth[rows], blur, power[rows])


def cascade(frequency: Floats, bandwidth: Floats) -> Floats:
    """The power response of pole pairs with unit gain at 0 Hz."""
    delay, radius = np.exp(-2j * np.pi * _STFT.frequency / _STFT.rate), np.exp(-np.pi * bandwidth / _STFT.rate)
    b, c = (each[..., None] for each in (2 * radius * np.cos(2 * np.pi * frequency / _STFT.rate), radius**2))
    return np.square(np.abs((1 - b + c) / (1 - b * delay + c * delay**2))).prod(1)


def misfit(speakers: list[Frames], knee: float, taken_back: float) -> float:
    """In dB: how far the spectra are from their speaker's mean, once the formants are accounted for."""
    errors = []
    for own in speakers:
        usual = np.exp(np.log(own.frequency).mean(0))
        model = cascade(own.frequency, own.bandwidth.mean(0) * (own.frequency + knee) / (usual + knee))
        model /= cascade(0 * own.frequency, 2 * usual * (own.frequency / usual) ** taken_back)
        error = 10 * np.log10(smoothed(own.power, own.blur, own.blur) / smoothed(model, own.blur, own.blur))[:, _BINS]
        error -= error.mean(0)
        errors.append(error - error.mean(1, keepdims=True))
    return float(np.concatenate(errors).std())


if __name__ == "__main__":
    folder = folder_parser(__doc__).parse_args().folder
    found = map(vowel_frames, sorted(folder.glob("*.flac"))[::2])
    speakers = [each for each in found if len(each.power) > 15]
    frequency, bandwidth = (np.concatenate([each[n] for each in speakers]).ravel() for n in range(2))
    slope, offset = np.polyfit(frequency, bandwidth, 1)
    best = minimize_scalar(
        lambda share: misfit(speakers, offset / slope, share), bounds=(0, 1.5), options={"xatol": 0.01}
    )
    print(f"{len(speakers)} speakers. Bandwidths are in proportion to the frequency plus {offset / slope:.0f} Hz.")
    print(f"{best.x:.2f} of the gain is taken back: a misfit of {best.fun:.2f} dB,", end=" ")
    print(f"against {misfit(speakers, offset / slope, 0):.2f} dB with none.")
