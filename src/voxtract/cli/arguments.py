"""Options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from voxtract.jobs.options import PITCH_LIMITS, STEP, Selection

Command = Callable[..., Any]
PATH = click.Path(path_type=Path, readable=False)


def _together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


def _rough_values(_context: click.Context, _option: click.Parameter, text: str | None) -> list[float | None] | None:
    try:
        return None if text is None else [float(value) if value.strip() else None for value in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"give Hz with commas between, such as 300,2300 or ,,1700; not '{text}'") from None


def output(described: str, **settings: Any) -> Callable[[Command], Command]:
    return click.option("-o", "--output", type=PATH, help=described, **settings)


def method(choices: tuple[str, ...], described: str) -> Callable[[Command], Command]:
    return click.option("--method", type=click.Choice(choices), help=f"{described}  [default: {choices[0]}]")


def hertz(name: str, described: str) -> Callable[[Command], Command]:
    return click.option(name, type=float, metavar="HZ", help=described)


table = output("A .csv, .tsv or .parquet file.  [default: CSV on standard output]")
step = click.option("--step", type=float, metavar="SECONDS", help=f"Time between rows.  [default: {STEP}]")
hints = _together(
    click.option(
        "--tract-length", type=float, metavar="CM", help="A hint: about 17.5 for a man, 15 for a woman, 13 for a child."
    ),
    click.option(
        "--near",
        callback=_rough_values,
        metavar="F1,F2,...",
        help="A hint: rough formants in Hz; leave any out, as in ,900.",
    ),
)
pitch_range = _together(
    hertz("--floor", f"The lowest F0.  [default: {PITCH_LIMITS[0]:g}]"),
    hertz("--ceiling", f"The highest F0.  [default: {PITCH_LIMITS[1]:g}]"),
)


def recordings(command: Command) -> Command:
    """The inputs, and the part of each to analyse as `selection`. Other options reach the command only if given."""

    @click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="INPUT...")
    @click.option("--channel", type=int, metavar="N", help="From 1.  [default: each speech channel by itself]")
    @click.option(
        "--egg", default=Selection.egg, metavar="auto|none|CHANNEL|FILE", help="Where the electroglottograph is."
    )
    @click.option("--start", type=float, metavar="SECONDS", help="Begin here.")
    @click.option("--end", type=float, metavar="SECONDS", help="Stop here.")
    @click.option("--jobs", type=click.IntRange(1), metavar="N", help="Threads.  [default: one for each core]")
    @functools.wraps(command)
    def selecting(
        channel: int | None,
        start: float | None,
        end: float | None,
        egg: str,
        output: Path | None,
        jobs: int | None,
        **rest: Any,
    ) -> Any:
        given = {name: value for name, value in rest.items() if value is not None}
        return command(selection=Selection(channel, start, end, egg), output=output, jobs=jobs, **given)

    return selecting
