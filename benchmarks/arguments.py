"""The command line of a benchmark that reads a folder of recordings."""

from argparse import ArgumentParser, ArgumentTypeError, RawTextHelpFormatter
from pathlib import Path


def folder_parser(description: str | None, nargs: str | None = None) -> ArgumentParser:
    """It takes `folder`, and a benchmark may add more."""
    parser = ArgumentParser(description=description, formatter_class=RawTextHelpFormatter)
    parser.add_argument("folder", type=_folder, nargs=nargs, help="laid out as docs/data.md says")
    return parser


def _folder(name: str) -> Path:
    if not Path(name).is_dir():
        raise ArgumentTypeError(f"'{name}' is not a folder")
    return Path(name)
