"""The same jobs as other tools do them. Each imports its tool when it runs, so that it is timed with no other."""

import functools
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

Table = dict[str, np.ndarray]  # columns by name
Interval = tuple[str, float, float]  # label, start and end


def praat_formants(samples: np.ndarray, rate: int, ceiling: float = 5500, step: float = 0.01) -> Table:
    import parselmouth

    band = min(ceiling, rate / 2)  # a narrow band holds fewer formants
    found = parselmouth.Sound(samples, rate).to_formant_burg(step, round(10 * band / ceiling) / 2, band)
    tracks = {f"F{n}": parselmouth.praat.call(found, "To Matrix", n).values[0] for n in (1, 2, 3)}
    return {"time": np.array(found.xs())} | {name: np.where(own > 0, own, np.nan) for name, own in tracks.items()}


def praat_formants_at(samples: np.ndarray, rate: int, ceiling: float, times: np.ndarray) -> np.ndarray:
    """(times, 3): F1 to F3, as Praat interpolates them."""
    import parselmouth

    found = parselmouth.Sound(samples, rate).to_formant_burg(0.01, 5, ceiling)
    return np.array([[found.get_value_at_time(n, time) for n in (1, 2, 3)] for time in times])


def praat_ceiling(vowel: Path) -> int:
    """By the first letter of the file's name: a man, a woman, or else a child."""
    return {"m": 5000, "w": 5500}.get(vowel.name[0], 6500)


def praat_pitch(samples: np.ndarray, rate: int, floor: float = 75, ceiling: float = 600, step: float = 0.01) -> Table:
    import parselmouth

    pitch = parselmouth.Sound(samples, rate).to_pitch_ac(step, floor, pitch_ceiling=ceiling)
    return {"time": np.array(pitch.xs()), "f0": pitch.selected_array["frequency"]}


def praat_closures(samples: np.ndarray, rate: int) -> Table:
    import parselmouth

    pulses = parselmouth.praat.call(parselmouth.Sound(samples, rate), "To PointProcess (periodic, cc)", 60, 500)
    return {"time": parselmouth.praat.call(pulses, "To Matrix").values[0]}


def swift_pitch(samples: np.ndarray, rate: int) -> Table:
    import swift_f0

    found = swift_f0.SwiftF0(threads=1).detect(samples.astype(np.float32), rate, 60, 500)
    return {"time": found.timestamps, "f0": np.where(found.confidence > 0.5, found.pitch_hz, 0)}


def reaper(samples: np.ndarray, rate: int) -> Table:
    """The closures. It works in pieces of 20 s, where it is at its fastest, and its chatter is hidden."""
    import pyreaper

    kept, closures = os.dup(1), []
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        for first in range(0, len(samples), 20 * rate):
            marks, voiced, *_ = pyreaper.reaper((samples[first : first + 20 * rate] * 32767).astype(np.int16), rate)
            closures.append(marks[voiced == 1] + first / rate)
        os.dup2(kept, 1)
    os.close(kept)
    return {"time": np.concatenate(closures)}


def world(samples: np.ndarray, rate: int, scale: float = 1, harvest: bool = False) -> np.ndarray:
    """Analysis and synthesis at WORLD's own step of 5 ms. Harvest is its best pitch tracker, and DIO its fastest."""
    import pyworld

    f0, times = pyworld.harvest(samples, rate, 45) if harvest else pyworld.dio(samples, rate)
    f0 = f0 if harvest else pyworld.stonemask(samples, f0, times, rate)
    envelope, noise = pyworld.cheaptrick(samples, f0, times, rate), pyworld.d4c(samples, f0, times, rate)
    return pyworld.synthesize(f0 * scale, envelope, noise, rate)[: len(samples)]


def psola(samples: np.ndarray, rate: int, scale: float) -> np.ndarray:
    import parselmouth

    call, sound = parselmouth.praat.call, parselmouth.Sound(samples, rate)
    manipulation = call(sound, "To Manipulation", 0.01, 50, 600)
    tier = call(manipulation, "Extract pitch tier")
    call(tier, "Multiply frequencies", sound.xmin, sound.xmax, scale)
    call([tier, manipulation], "Replace pitch tier")
    return call(manipulation, "Get resynthesis (overlap-add)").values[0]


@functools.cache
def _decoder() -> Any:
    from pocketsphinx import Decoder

    return Decoder(samprate=16000, bestpath=False, loglevel="FATAL")


def pocketsphinx(path: Path) -> dict[str, list[Interval]]:
    """The words and phones of a recording at 16 kHz, from the English text beside it."""
    import soundfile

    decoder, sound = _decoder(), soundfile.read(path, dtype="int16")[0].tobytes()
    words = re.findall("[a-z']+", path.with_suffix(".txt").read_text("utf-8").lower())
    decoder.set_align_text(" ".join(filter(decoder.lookup_word, words)))
    for for_phones in (False, True):
        if for_phones:
            decoder.set_alignment()
        decoder.start_utt()
        decoder.process_raw(sound, full_utt=True)
        decoder.end_utt()

    def timed(each: Any) -> Interval:
        return each.name.split("(")[0], each.start / 100, (each.start + each.duration) / 100

    tiers: dict[str, list[Interval]] = {"words": [], "phones": []}
    for word in (each for each in decoder.get_alignment() if each.name[0] not in "<["):
        tiers["words"].append(timed(word))
        tiers["phones"] += map(timed, word)
    return tiers
