"""The jitter of held vowels named `healthy*.flac`, in which Praat's is dependable, before and after an edit."""

from pathlib import Path

import numpy as np
import parselmouth
import soundfile
from parselmouth.praat import call

from benchmarks.accuracy import command
from benchmarks.accuracy.shift import shift

SYSTEMS = ("voxtract", "psola")
_CLINICAL_LIMIT = 0.0104


def _by_praat(path: Path) -> tuple[float, float]:
    """Local jitter, and the mean harmonicity in dB."""
    sound = parselmouth.Sound(str(path))
    pulses = call(sound, "To PointProcess (periodic, cc)", 60, 500)
    return call(pulses, "Get jitter (local)", 0, 0, 1e-4, 0.02, 1.3), call(sound.to_harmonicity_cc(), "Get mean", 0, 0)


def score(data: Path, system: str, scratch: Path, every: int = 1) -> dict:
    """The mean jitter of `cycles` is inflated if it is over twice Praat's, plus 0.1 %.

    A vowel is roughened if Praat's own jitter passes that bound once the pitch is raised by two semitones.
    """
    (scratch / "in").mkdir()
    copies = []
    for path in sorted(data.glob("healthy*.flac"))[::every]:
        copies.append(scratch / "in" / f"{path.stem}.wav")
        soundfile.write(copies[-1], *soundfile.read(path))
    shift(system, scratch / "in", scratch / "out", 2 ** (2 / 12))
    before = np.transpose([_by_praat(copy) for copy in copies])
    after = np.transpose([_by_praat(scratch / "out" / copy.name) for copy in copies])
    jitter, bound = before[0], 2 * before[0] + 0.001
    if system == "voxtract":
        cycles = command.tables("cycles", scratch / "in", "jitter")
        jitter = np.array([np.nanmean(cycles[copy]["jitter"]) for copy in copies])
    return {
        "inflated_percent": 100 * np.mean(~(jitter < bound)),
        "over_the_limit_percent": 100 * np.mean(~(jitter < _CLINICAL_LIMIT)),
        "correlation": np.corrcoef(jitter, before[0])[0, 1],
        "roughened_percent": 100 * np.mean(~(after[0] < bound)),
        "worst_harmonicity_loss_db": (before[1] - after[1]).max(),
    }
