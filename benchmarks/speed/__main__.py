"""Speed and memory of every command and function, beside the peers on the same files.

Needs the `bench` extra, Linux and two idle cores; the section `pages` also needs Chromium.
"""

import argparse
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

import voxtract
from benchmarks.speed.sections import SECTIONS, Bench
from benchmarks.speed.timing import processor

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("labelled", type=Path, nargs="+", help="folders of recordings with TextGrids of their phones")
    parser.add_argument("--transcribed", type=Path, required=True, help="a folder of English sentences with .txt files")
    parser.add_argument("--only", choices=SECTIONS, nargs="+", default=SECTIONS)
    parser.add_argument("--scale", type=float, default=1, help="a factor on the sizes, such as 0.02 for a trial")
    options = parser.parse_args()
    print(f"Processor: {processor()}. voxtract {voxtract.__version__}, Python {platform.python_version()},", end=" ")
    print(", ".join(f"{name} {version(name)}" for name in ("praat-parselmouth", "pyworld", "onnxruntime")) + ".")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.labelled, options.transcribed, options.scale, Path(scratch))
        for name in options.only:
            print(f"\n## {name.capitalize()}\n\n{SECTIONS[name].__doc__}", flush=True)
            SECTIONS[name](bench)
