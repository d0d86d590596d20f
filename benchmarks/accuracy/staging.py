"""The recordings as a system gets them: under neutral names, with no labels beside them, and perhaps degraded."""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import signal

CONDITIONS = ("clean", "noise", "telephone")
_SNR = 10  # dB


def degrade(samples: np.ndarray, rate: int, condition: str, seed: int) -> tuple[np.ndarray, int]:
    """The noise is pink. The telephone passes 300 to 3400 Hz, at 8 kHz."""
    if condition == "noise":
        spectrum = np.fft.rfft(np.random.default_rng(seed).standard_normal(len(samples)))
        noise = np.fft.irfft(spectrum / np.sqrt(np.fft.rfftfreq(len(samples), 1 / rate) + 50), len(samples))
        samples = samples + noise * samples.std() / noise.std() * 10 ** (-_SNR / 20)
    if condition == "telephone":
        band = signal.butter(3, (300, 3400), "bandpass", fs=rate, output="sos")
        samples, rate = soxr.resample(signal.sosfiltfilt(band, samples), rate, 8000), 8000
    return 0.5 * samples / np.abs(samples).max(), rate


def stage(data: Path, folder: Path, condition: str, every: int) -> dict[Path, Path]:
    """Copies every so many recordings into a new `folder`, and gives the original of each copy."""
    folder.mkdir()
    originals = {folder / f"clip{n:04}.wav": path for n, path in enumerate(sorted(data.glob("*.flac"))[::every])}
    for seed, (copy, path) in enumerate(originals.items()):
        soundfile.write(copy, *degrade(*soundfile.read(path), condition, seed))
    return originals
