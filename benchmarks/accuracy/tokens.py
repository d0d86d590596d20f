"""How many vowels are kept and how many stray, in a folder for each speaker with TextGrids of IPA phones."""

import unicodedata
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile

from benchmarks import peers
from benchmarks.accuracy import command

SYSTEMS = ("voxtract", "praat")
_PLAIN = tuple("iueoɛɔa")
_SHORTEST = 0.05  # seconds
_STRAY = 1.3  # a factor


def score(data: Path, system: str, scratch: Path) -> dict:
    """A plain vowel strays if F1 or F2 is missing, or far from its speaker's median for that vowel. Some truly do."""
    groups, pitches = defaultdict(list), defaultdict(list)
    for row in command.rows("vowels", data, "--speaker-by", "folder"):
        pitches[row["speaker"]].append(command.number(row["f0"]))
        vowel = unicodedata.normalize("NFD", row["label"]).replace("ː", "")
        if vowel in _PLAIN and float(row["duration"]) > _SHORTEST:
            groups[row["speaker"], vowel].append(row)

    def measured(row: command.Row) -> list[float]:
        if system == "voxtract":
            return [command.number(row[name]) for name in ("F1", "F2")]
        ceiling = 5000 if np.nanmedian(pitches[row["speaker"]]) < 160 else 5500
        tracks = peers.praat_formants(*soundfile.read(data / row["file"]), ceiling, 0.005)
        return [np.interp(float(row["time"]), tracks["time"], tracks[name]) for name in ("F1", "F2")]

    tokens = []
    for (_, vowel), rows in groups.items():
        values = np.log([measured(row) for row in rows])
        near = (np.abs(values - np.nanmedian(values, 0)) < np.log(_STRAY)).all(1)
        tokens += [(vowel, not close, row["status"] == "ok") for close, row in zip(near, rows, strict=True)]
    vowels, stray, ok = map(np.array, zip(*tokens, strict=True))
    kinds = {"all": np.full(len(vowels), True)} | {vowel: vowels == vowel for vowel in "iuoa"}
    shares = {"stray_percent": (stray, True)}
    if system == "voxtract":
        shares |= {"ok_percent": (ok, True), "stray_among_ok_percent": (stray, ok)}
    return {
        name: {kind: 100 * counted[own & among].mean() for kind, own in kinds.items()}
        for name, (counted, among) in shares.items()
    }
