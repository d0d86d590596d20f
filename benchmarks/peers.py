"""The same jobs as other tools do them. `python -m benchmarks.peers loop|fasttrack CORPUS` measures a corpus."""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call


def reaper(samples: np.ndarray, rate: int) -> None:
    """In pieces of 20 s, where it is at its fastest; and without its chatter."""
    import pyreaper

    kept = os.dup(1)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        for first in range(0, len(samples), 20 * rate):
            pyreaper.reaper((samples[first : first + 20 * rate] * 32767).astype(np.int16), rate)
        os.dup2(kept, 1)


def world(samples: np.ndarray, rate: int, tracker: str = "dio") -> None:
    """Analysis and synthesis, at WORLD's own step of 5 ms."""
    import pyworld

    f0, times = getattr(pyworld, tracker)(samples, rate)
    f0 = pyworld.stonemask(samples, f0, times, rate) if tracker == "dio" else f0
    pyworld.synthesize(f0, pyworld.cheaptrick(samples, f0, times, rate), pyworld.d4c(samples, f0, times, rate), rate)


def psola(samples: np.ndarray, rate: int) -> None:
    sound = parselmouth.Sound(samples, rate)
    manipulation = call(sound, "To Manipulation", 0.01, 50, 600)
    tier = call(manipulation, "Extract pitch tier")
    call(tier, "Multiply frequencies", sound.xmin, sound.xmax, 1.3)
    call([tier, manipulation], "Replace pitch tier")
    call(manipulation, "Get resynthesis (overlap-add)")


def burg(samples: np.ndarray, rate: int) -> None:
    parselmouth.Sound(samples, rate).to_formant_burg(0.01)


def praat_pitch(samples: np.ndarray, rate: int) -> None:
    parselmouth.Sound(samples, rate).to_pitch_ac(0.01)


def midpoints(path: Path) -> list[list[float]]:
    """The script that people write: F1..F3, F0 and intensity in the middle of each vowel."""
    sound, grid = parselmouth.Sound(str(path)), parselmouth.read(str(path.with_suffix(".TextGrid")))
    formants, pitch, intensity, rows = sound.to_formant_burg(0.01), sound.to_pitch(0.01), sound.to_intensity(), []
    for n in range(1, call(grid, "Get number of intervals", 2) + 1):
        if call(grid, "Get label of interval", 2, n)[:1] in tuple("AEIOUaeiou"):
            time = sum(call(grid, f"Get {edge} time of interval", 2, n) for edge in ("start", "end")) / 2
            rows.append([formants.get_value_at_time(k, time) for k in (1, 2, 3)])
            rows[-1] += [pitch.get_value_at_time(time), intensity.get_value(time)]
    return rows


if __name__ == "__main__":
    peer, corpus = sys.argv[1:]
    if peer == "loop":
        with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(midpoints, sorted(Path(corpus).rglob("*.wav"))))
    else:
        from fasttrackpy import process_corpus

        for folder in Path(corpus).iterdir():
            for candidates in process_corpus(folder):
                candidates.to_df()
