"""Score voxtract or a peer on a folder of recordings, and print one line of JSON.

docs/data.md says how each folder is laid out. VOXTRACT_OPTIONS adds options to each command, such as `--method lpc`.
"""

import argparse
import inspect
import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.accuracy import align, align_ipa, closures, formants, pitch, shift, staging, sustained, tokens, vot

_OPTIONS = {
    "condition": {"choices": staging.CONDITIONS},
    "scale": {"type": float, "help": "the factor on the pitch"},
    "every": {"type": int, "metavar": "N", "help": "take every Nth recording"},
}


def _rounded(figures: dict) -> dict:
    return {
        name: _rounded(value) if isinstance(value, dict) else np.round(value, 1 if np.ndim(value) else 3).tolist()
        for name, value in figures.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    scorers = parser.add_subparsers(required=True)
    for module in (formants, tokens, align, align_ipa, vot, pitch, closures, sustained, shift):
        own = scorers.add_parser(module.__name__.split(".")[-1].replace("_", "-"), help=module.__doc__)
        own.description = inspect.getdoc(module.score)
        own.set_defaults(score=module.score)
        own.add_argument("data", type=Path)
        own.add_argument("--system", choices=module.SYSTEMS, default="voxtract")
        for name in inspect.signature(module.score).parameters.keys() & _OPTIONS:
            own.add_argument(f"--{name}", default=argparse.SUPPRESS, **_OPTIONS[name])
    options = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(_rounded(options.pop("score")(scratch=Path(scratch), **options))))
