"""Options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from voxtract.jobs.options import FORMANT_METHODS, LPC_CEILING, STEP, Selection

Command = Callable[..., Any]
PATH = click.Path(path_type=Path, readable=False)


def _together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


def _rough_values(_context: click.Context, _option: click.Parameter, text: str | None) -> list[float | None] | None:
    try:
        return None if text is None else [float(value) if value.strip() else None for value in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"give Hz with commas between, such as 300,2300 or ,,1700; not '{text}'") from None


table_output = click.option(
    "-o", "--output", type=PATH, help="A .csv, .tsv or .parquet file.  [default: CSV on standard output]"
)
step = click.option("--step", type=float, default=STEP, metavar="SECONDS", help="Time between rows.")

formant_options = _together(
    click.option(
        "--method", type=click.Choice(FORMANT_METHODS), default=FORMANT_METHODS[0], help="lpc is the classical tracker."
    ),
    step,
    click.option(
        "--tract-length", type=float, metavar="CM", help="A hint: about 17.5 for a man, 15 for a woman, 13 for a child."
    ),
    click.option(
        "--near",
        callback=_rough_values,
        metavar="F1,F2,...",
        help="A hint: rough values in Hz; leave any out, as in ,900.",
    ),
    click.option(
        "--ceiling", type=float, metavar="HZ", help=f"For lpc: five formants lie under it.  [default: {LPC_CEILING:g}]"
    ),
)


def recordings(command: Command) -> Command:
    """The inputs, and the part of each to analyse as `selection`."""

    @click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="INPUT...")
    @click.option("--channel", type=int, metavar="N", help="From 1.  [default: each speech channel by itself]")
    @click.option("--start", type=float, metavar="SECONDS", help="Begin here.")
    @click.option("--end", type=float, metavar="SECONDS", help="Stop here.")
    @click.option("--jobs", type=click.IntRange(1), metavar="N", help="Threads.  [default: one for each core]")
    @functools.wraps(command)
    def selecting(channel: int | None, start: float | None, end: float | None, **rest: Any) -> Any:
        return command(selection=Selection(channel, start, end), **rest)

    return selecting
