"""The entry point, with all the commands."""

from voxtract.cli import changing, measuring, studying
from voxtract.cli.group import main

__all__ = ["changing", "main", "measuring", "studying"]
