"""A change of pitch, and the change back, in any recordings of speech at 16 kHz."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import parselmouth
import soundfile
from scipy import signal

from benchmarks import peers
from benchmarks.accuracy import command, staging
from benchmarks.accuracy.pitch import by_praat, nearest_f0

_PEERS = {"psola": peers.psola, "world": partial(peers.world, harvest=True)}
SYSTEMS = ("voxtract", "vocoder", *_PEERS)  # `edit`; `analyse` and then `synthesise`


def shift(system: str, source: Path, target: Path, scale: float) -> None:
    """From one folder into a new one."""
    if system == "voxtract":
        command.run("edit", source, "-o", target, "--pitch-scale", scale)
    elif system == "vocoder":
        with tempfile.TemporaryDirectory() as models:
            command.run("analyse", source, "-o", models)
            command.run("synthesise", models, "-o", target, "--pitch-scale", scale)
    else:
        target.mkdir()
        for path in source.glob("*.wav"):
            samples, rate = soundfile.read(path)
            soundfile.write(target / path.name, _PEERS[system](samples, rate, scale), rate, "FLOAT")


def _band_levels(samples: np.ndarray, rate: int) -> np.ndarray:
    """In dB, in 24 bands on the mel scale, at an overall power of 1."""
    frequencies, _, power = signal.spectrogram(samples / samples.std(), rate, "hann", rate // 32, rate // 48)
    mel = np.log1p(frequencies / 700) / np.log1p(7600 / 700) * 25
    levels = 10 * np.log10(np.maximum(0, 1 - np.abs(mel - np.arange(1, 25)[:, None])) @ power + 1e-20)
    return np.maximum(levels, levels.max() - 60)


def _timbre(samples: np.ndarray, rate: int, pitch: peers.Table, scale: float) -> tuple[np.ndarray, float]:
    """In the voiced frames: WORLD's envelope from 200 Hz to 5 kHz, and Praat's mean harmonicity, both in dB."""
    import pyworld

    voiced = pitch["f0"] > 0
    times, samples = pitch["time"][voiced], samples / samples.std()
    envelope = pyworld.cheaptrick(samples, pitch["f0"][voiced] * scale, times, rate, fft_size=2048)
    harmonicity = parselmouth.Sound(samples, rate).to_harmonicity_cc(0.01, 60 * scale, 0.01)
    levels = 10 * np.log10(envelope[:, 200 * 2048 // rate : 5000 * 2048 // rate])
    return levels, np.interp(times, harmonicity.xs(), np.maximum(harmonicity.values[0], 0)).mean()


def score(data: Path, system: str, scratch: Path, scale: float = 1, every: int = 1) -> dict:
    """One way: the frames within 3 % of the pitch asked for, and how far the envelope and the harmonicity move.

    There and back: intelligibility (ESTOI), and the distortion of the bands. A scale of 1 makes a single copy.
    """
    from pystoi import stoi

    originals = staging.stage(data, scratch / "in", "clean", every)
    shifted, restored = scratch / "shifted", scratch / ("shifted" if scale == 1 else "restored")
    shift(system, scratch / "in", shifted, scale)
    if scale != 1:
        shift(system, shifted, restored, 1 / scale)
    on_target, figures = [], []
    for copy in originals:
        (original, rate), moved = soundfile.read(copy), soundfile.read(shifted / copy.name)
        back = np.pad(soundfile.read(restored / copy.name)[0], (0, len(original)))[: len(original)]
        before = by_praat(original, rate)
        after = nearest_f0(by_praat(*moved, floor=60 * scale, ceiling=500 * scale), before["time"])
        voiced = before["f0"] > 0
        on_target += list(np.abs(after[voiced] / (before["f0"][voiced] * scale) - 1) < 0.03)
        old, new = _timbre(original, rate, before, 1), _timbre(*moved, before, scale)
        levels = _band_levels(original, rate)
        errors = (levels - _band_levels(back, rate))[:, levels.max(0) > levels.max() - 40]
        figures.append(
            {
                "envelope_db": np.sqrt(((new[0] - old[0]) ** 2).mean(1)).mean(),
                "harmonicity_change_db": new[1] - old[1],
                "estoi": stoi(original, back, rate, extended=True),
                "band_distortion_db": np.sqrt((errors**2).mean(0)).mean(),
            }
        )
    means = {name: np.mean([each[name] for each in figures]) for name in figures[0]}
    return {"pitch_on_target_percent": 100 * np.mean(on_target)} | means
