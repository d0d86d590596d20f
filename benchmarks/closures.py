"""Closures from speech against those of a good EGG, which owe nothing to the waveform's peaks.

python -m benchmarks.closures FOLDER_OF_SPEECH_WITH_EGG
"""

import numpy as np

import voxtract
from benchmarks.accuracy.closures import by_cycle
from benchmarks.arguments import folder_parser

_GOOD_EGG = 0.9  # of the cycles

if __name__ == "__main__":
    folder = folder_parser(__doc__).parse_args().folder
    cycles, files = [], 0
    for own in voxtract.cycles(folder).split():
        if not own.egg or own.egg[0].cycles_from_egg < _GOOD_EGG * len(own):
            continue
        marks, files = voxtract.cycles(own.parts[0].recording.path, channel=own.channel[0], egg="none").time, files + 1
        cycles += by_cycle(marks, own.time - own.delay + np.nanmedian(own.delay))
    errors = 1000 * np.array([own[0] for own in cycles if len(own) == 1])
    print(f"{files} recordings, {len(cycles)} cycles: {100 * len(errors) / len(cycles):.1f} % identified")
    print(f"timing: sd {errors.std():.2f} ms, median absolute error {np.median(np.abs(errors)):.3f} ms")
