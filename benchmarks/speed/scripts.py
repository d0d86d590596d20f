"""The scripts that people write with the peers. Like a command, each reads the files and writes what it finds.

python -m benchmarks.speed.scripts NAME FILE_OR_FOLDER OUTPUT
"""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from benchmarks import peers

PITCH_SCALE = 1.3
_VOWELS = set("AEIOUaeiouɑæɛɪɔʊʌəɝɚɨʉyøɯɐɒœɤʏ")  # by their first letter
_STOPS = {"P", "T", "K", "B", "D", "G", "CH", "JH", *"ptkbdɡʈɖ"}
_FRICATIVES = {"F", "V", "TH", "DH", "S", "Z", "SH", "ZH", "HH", *"fvθðszʃʒʂʐxɣh"}
_PAUSES = {"", "sil", "sp", "spn"}
_PHONES = 2  # the tier


def _measured(measure: Callable[..., peers.Table], path: Path) -> np.ndarray:
    return np.column_stack(list(measure(*soundfile.read(path)).values()))


def _changed(change: Callable[..., np.ndarray], path: Path, **options: object) -> np.ndarray:
    return change(*soundfile.read(path), **options)


def vowels(path: Path) -> list[list[float]]:
    """F1..F3, F0 and intensity in the middle of each vowel."""
    import parselmouth
    from parselmouth.praat import call

    sound, grid = parselmouth.Sound(str(path)), parselmouth.read(str(path.with_suffix(".TextGrid")))
    formants, pitch, intensity, rows = sound.to_formant_burg(0.01), sound.to_pitch(0.01), sound.to_intensity(), []
    for n in range(1, call(grid, "Get number of intervals", _PHONES) + 1):
        if call(grid, "Get label of interval", _PHONES, n)[:1] in _VOWELS:
            time = sum(call(grid, f"Get {edge} time of interval", _PHONES, n) for edge in ("start", "end")) / 2
            rows.append([formants.get_value_at_time(k, time) for k in (1, 2, 3)])
            rows[-1] += [pitch.get_value_at_time(time), intensity.get_value(time)]
    return rows


def consonants(path: Path) -> list[list[float]]:
    """A stop's burst is the steepest rise in intensity, and its voice the next pulse. A noise gets its moments."""
    import parselmouth
    from parselmouth.praat import call

    sound, grid = parselmouth.Sound(str(path)), parselmouth.read(str(path.with_suffix(".TextGrid")))
    formants, pitch, rows = sound.to_formant_burg(0.01), sound.to_pitch(0.01), []
    pulses, intensity = call([sound, pitch], "To PointProcess (cc)"), sound.to_intensity(800, 0.001)
    times, rises = intensity.xs(), np.diff(intensity.values[0], append=0)
    for n in range(1, call(grid, "Get number of intervals", _PHONES) + 1):
        label = call(grid, "Get label of interval", _PHONES, n)
        if label in _PAUSES or label[0] in _VOWELS:
            continue
        start, end = (call(grid, f"Get {edge} time of interval", _PHONES, n) for edge in ("start", "end"))
        time, own = (start + end) / 2, []
        if label in _STOPS and len(within := rises[slice(*(span := np.searchsorted(times, (start, end))))]):
            time = times[span[0] + within.argmax()]
            pulse = call(pulses, "Get high index", time)
            onset = call(pulses, "Get time from index", pulse) if pulse else np.nan
            own = [onset - time, pitch.get_value_at_time(end), *(formants.get_value_at_time(k, end) for k in (1, 2))]
        if label in _STOPS | _FRICATIVES:
            spectrum = sound.extract_part(time - 0.01, time + 0.01, parselmouth.WindowShape.HAMMING).to_spectrum()
            own += [spectrum.get_centre_of_gravity(), spectrum.get_standard_deviation()]
            own += [spectrum.get_skewness(), spectrum.get_kurtosis()]
        rows.append(own or [formants.get_value_at_time(k, time) for k in (1, 2, 3)])
    return rows


def voice(path: Path) -> list[list[float]]:
    """With pitch by autocorrelation, which is the faster of Praat's two methods."""
    import parselmouth

    from benchmarks import praat_voice

    sound = parselmouth.Sound(str(path))
    return [[*praat_voice.voice_report(sound, "ac").values(), praat_voice.cpps(sound)]]


def align(path: Path) -> list[list[float]]:
    return [times for _, *times in peers.pocketsphinx(path)["phones"]]


# Each gives the rows of a table, or the samples of a sound.
TABLES = {
    "burg": partial(_measured, peers.praat_formants),
    "pitch": partial(_measured, peers.praat_pitch),
    "reaper": partial(_measured, peers.reaper),
    **{script.__name__: script for script in (vowels, consonants, voice, align)},
}
SOUNDS = {
    "psola": partial(_changed, peers.psola, scale=PITCH_SCALE),
    "dio": partial(_changed, peers.world),
    "harvest": partial(_changed, peers.world, harvest=True),
}


def _text(name: str, path: Path) -> str:
    rows = TABLES[name](path)
    rows = rows.tolist() if isinstance(rows, np.ndarray) else rows
    return "".join(path.name + ",%g" * len(row) % tuple(row) + "\n" for row in rows)


def main(name: str, given: Path, output: Path) -> None:
    if name in SOUNDS:
        soundfile.write(output, SOUNDS[name](given), soundfile.info(given).samplerate, format="WAV")
        return
    paths, cores = sorted(given.rglob("*.wav")) if given.is_dir() else [given], len(os.sched_getaffinity(0))
    with output.open("w") as table, ProcessPoolExecutor(cores) as pool:
        each = partial(pool.map, chunksize=len(paths) // 50 + 1) if min(cores, len(paths)) > 1 else map
        table.writelines(each(partial(_text, name), paths))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
