"""Closures from speech against those of a good EGG, which owe nothing to the waveform's peaks.

python -m benchmarks.closures FOLDER_OF_SPEECH_WITH_EGG
"""

import sys

import numpy as np

import voxtract

_GOOD_EGG = 0.9  # of the cycles

if __name__ == "__main__":
    counts, offsets, files = [], [], 0
    for own in voxtract.cycles(sys.argv[1]).split():
        if not own.egg or own.egg[0].cycles_from_egg < _GOOD_EGG * len(own):
            continue
        marks, files = voxtract.cycles(own.parts[0].recording.path, channel=own.channel[0], egg="none").time, files + 1
        truth = own.time - own.delay + np.nanmedian(own.delay)
        for before, closure, after in zip(truth, truth[1:], truth[2:], strict=False):
            if after - before < 0.04:
                inside = marks[(marks >= (before + closure) / 2) & (marks < (closure + after) / 2)]
                counts.append(len(inside))
                offsets += list(inside - closure) if len(inside) == 1 else []
    errors = 1000 * np.array(offsets)
    print(f"{files} recordings, {len(counts)} cycles: {100 * np.mean(np.array(counts) == 1):.1f} % identified")
    print(f"timing: sd {errors.std():.2f} ms, median absolute error {np.median(np.abs(errors)):.3f} ms")
