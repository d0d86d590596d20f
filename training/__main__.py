"""Remake the shipped weights. A run that is stopped goes on from its last checkpoint."""

import argparse
import os
import shutil
import sys
from pathlib import Path

# One thread each for training and for making examples; and memory that is kept, not faulted in at every step.
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": "2000000000",
    "MALLOC_TRIM_THRESHOLD_": "4000000000",
}
_STAGES = (
    "teacher",
    "acoustic_model",
    "source_model",
    "variance_model",
    "classifier",
    "aligner",
    "marker",
    "stops",
    "tracker",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("speech", type=Path, help="a folder of real speech, with ARPAbet TextGrids in adults/")
    parser.add_argument("--work", type=Path, default=Path("build/training"), help="where checkpoints are kept")
    parser.add_argument("--output", type=Path, default=Path("src/voxtract/network/shipped"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fraction", type=float, default=1, help="of the usual number of steps, for a trial")
    parser.add_argument("--until", choices=_STAGES, help="the stage after which to stop")
    options = parser.parse_args()
    if any(name not in os.environ for name in _ENVIRONMENT):
        os.execve(sys.executable, sys.orig_argv, _ENVIRONMENT | os.environ)

    from training.corpus import Corpus
    from training.recipe import Run, stages

    corpus, final = Corpus.of(options.speech, options.work / "corpus"), options.work / "final"
    for stage in stages(Run(corpus, options.work, options.seed, options.fraction), options.speech / "adults", final):
        if stage == options.until:
            return
    shutil.copytree(final, options.output, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
