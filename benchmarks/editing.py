"""Whether an edit moves what it should and nothing else. Errors are medians, in per cent.

python -m benchmarks.editing FOLDER_OF_VOWELS
"""

import warnings
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

import voxtract
from benchmarks import peers
from benchmarks.arguments import folder_parser
from voxtract.phones.resonances import NEUTRAL, VOWELS
from voxtract.simulator.gestures import Gesture
from voxtract.simulator.speakers import Speaker
from voxtract.simulator.speech import simulate


def real(folder: Path) -> None:
    errors, refused = [], 0
    for path in sorted(folder.glob("*.flac"))[::5]:
        sound, ceiling = voxtract.read(path), peers.praat_ceiling(path)
        pitch = voxtract.pitch(sound)
        times = pitch.time[np.isfinite(pitch.f0)]
        times = times[len(times) // 4 : len(times) * 6 // 10]
        for scale in (0.85, 1.15):
            wanted = peers.praat_formants_at(sound.samples, sound.rate, ceiling, times) * (1, scale, 1)
            try:
                found = peers.praat_formants_at(
                    voxtract.edit(sound, f2_scale=scale).samples, sound.rate, ceiling, times
                )
                errors.append(np.nanmedian(np.abs(found / wanted - 1), 0))
            except voxtract.InputError:  # F2 would cross a neighbour
                refused += 1
    print(f"F2 of {len(errors)} real vowels ({refused} refused), F1..F3:", (100 * np.nanmedian(errors, 0)).round(1))


def held(
    voice: Speaker, symbol: str, f1_scale: float = 1, f2_scale: float = 1, pitch_scale: float = 1
) -> voxtract.Sound:
    vowel = Gesture(0.4, np.array(VOWELS[symbol]) * (f1_scale, f2_scale, 1, 1), voice=1, transition=0.002)
    gestures = [Gesture(0.2, NEUTRAL), vowel, Gesture(0.2, NEUTRAL, transition=0.002)]
    made = simulate(gestures, replace(voice, pitch=voice.pitch * pitch_scale))
    return voxtract.Sound(made.samples + np.random.default_rng(0).normal(0, 1e-4, len(made.samples)), made.rate)


def simulated() -> None:
    voices = Speaker(), Speaker(pitch=210, formant_scale=(1.17,) * 4, bandwidths=(70, 95, 140, 190))
    for name, size in (("f1_scale", 0.15), ("f2_scale", 0.15), ("pitch_scale", 0.4)):
        errors = []
        for voice, symbol, scale in product(voices, "ɑɛiʊ", (1 - size, 1 + size)):
            pair = voxtract.edit(held(voice, symbol), **{name: scale}), held(voice, symbol, **{name: scale})
            edited, anew = (np.median(voxtract.formants(each, start=0.3, end=0.5).frequency, 0) for each in pair)
            errors.append(np.abs(edited / anew - 1))
        print(f"{name} against a new synthesis, F1..F4:", (100 * np.median(errors, 0)).round(1))


if __name__ == "__main__":
    folder = folder_parser(__doc__).parse_args().folder
    warnings.simplefilter("ignore", voxtract.VoxtractWarning)
    real(folder)
    simulated()
