"""Remake the papers' tables, on standard output, and their figures, in a folder. Needs the `bench` extra."""

import argparse
import importlib
import time
from pathlib import Path

from experiments.output import Bench

STUDIES = (
    "synthetic_vowels",
    "linear",
    "pitch_change",
    "neural",
    "neural_gains",
    "nonlinearity",
    "classifiers",
    "published_ekf",
    "tracking",
)

parser = argparse.ArgumentParser(prog="python -m experiments", description=__doc__)
parser.add_argument("data", type=Path, help="the folder of recordings, as docs/thesis.md describes it")
parser.add_argument("--only", nargs="+", choices=STUDIES, default=STUDIES)
parser.add_argument("--figures", type=Path, default=Path("build/figures"))
options = parser.parse_args()
for study in options.only:
    began = time.monotonic()
    print(f"\n## {study}")
    importlib.import_module(f"experiments.{study}").run(Bench(options.data, options.figures))
    print(f"\n({time.monotonic() - began:.0f} s)")
