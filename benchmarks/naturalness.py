"""How natural edited speech sounds to DNSMOS, beside Praat's and WORLD's. Higher is better, from 1 to 5.

python -m benchmarks.naturalness FOLDER_OF_SPEECH [--only SYSTEM ...]

The recordings are at 16 kHz. Those with a median F0 under 150 Hz count as men's.
"""

import functools
import warnings
from typing import NamedTuple

import numpy as np
import parselmouth
import pyworld
from parselmouth.praat import call

import voxtract
from benchmarks import peers
from benchmarks.arguments import folder_parser
from voxtract.arrays import Floats

RATE = 16000


class Change(NamedTuple):
    pitch: float = 1
    tract: float = 1
    duration: float = 1


CHANGES = {
    "pitch up": Change(pitch=1.4),
    "pitch down": Change(pitch=0.7),
    "a man made a woman": Change(pitch=1.7, tract=0.85),
    "slower": Change(duration=1.5),
}


def by_voxtract(samples: Floats, change: Change) -> Floats:
    sound = voxtract.Sound(samples, RATE)
    return voxtract.edit(
        sound, pitch_scale=change.pitch, tract_scale=change.tract, duration_scale=change.duration
    ).samples


def by_praat(samples: Floats, change: Change) -> Floats:
    sound = parselmouth.Sound(samples, RATE)
    parselmouth.praat.run("random_initializeWithSeedUnsafelyButPredictably (1)")
    if change.tract != 1:
        return call(sound, "Change gender", 60, 600, 1 / change.tract, change.pitch * median_f0(samples), 1, 1).values[
            0
        ]
    if change.duration != 1:
        return call(sound, "Lengthen (overlap-add)", 60, 600, change.duration).values[0]
    return peers.psola(samples, RATE, change.pitch)


@functools.cache
def _harvest(samples: bytes) -> tuple[Floats, Floats]:
    return pyworld.harvest(np.frombuffer(samples).copy(), RATE, 45)


def by_world(samples: Floats, change: Change) -> Floats:
    f0, times = _harvest(samples.tobytes())
    spectra = pyworld.cheaptrick(samples, f0, times, RATE), pyworld.d4c(samples, f0, times, RATE)
    bins = np.arange(spectra[0].shape[1])
    envelope, noise = (np.array([np.interp(bins * change.tract, bins, row) for row in each]) for each in spectra)
    return pyworld.synthesize(f0 * change.pitch, envelope, noise, RATE, 5 * change.duration)


def median_f0(samples: Floats) -> float:
    return call(parselmouth.Sound(samples, RATE).to_pitch(None, 60, 600), "Get quantile", 0, 0, 0.5, "Hertz")


def score(samples: Floats, original: Floats) -> float:
    """At the original's level, since DNSMOS minds the level; and repeated or cut to the 9 s that it takes."""
    from speechmos import dnsmos

    samples = np.resize(samples * (original.std() / samples.std()), round(dnsmos.INPUT_LENGTH * RATE))
    return dnsmos.run(samples / max(np.abs(samples).max(), 1), RATE)["ovrl_mos"]


if __name__ == "__main__":
    systems = {"voxtract": by_voxtract, "Praat": by_praat, "WORLD": by_world}
    parser = folder_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=systems, default=list(systems))
    options = parser.parse_args()
    warnings.simplefilter("ignore", voxtract.VoxtractWarning)
    paths = sorted(options.folder.glob("*.flac"))
    systems = {name: systems[name] for name in options.only}
    everyone = [voxtract.read(path).samples.astype(float) for path in paths]
    print(f"{len(everyone)} originals: {np.mean([score(each, each) for each in everyone]):.2f}", flush=True)
    for name, change in CHANGES.items():
        chosen = [each for each in everyone if change.tract == 1 or median_f0(each) < 150]
        means = {key: np.mean([score(make(each, change), each) for each in chosen]) for key, make in systems.items()}
        print(f"{name} ({len(chosen)}):", ", ".join(f"{key} {mean:.2f}" for key, mean in means.items()), flush=True)
