"""Options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from voxtract.options.corpus import SPEAKERS_BY
from voxtract.options.measuring import PITCH_LIMITS, PRAAT_KINDS, STEP
from voxtract.options.selection import Running, Selection
from voxtract.options.voice import VoiceOptions

Callback = Callable[..., Any]
Decorator = Callable[[Callback], Callback]
PATH = click.Path(path_type=Path, readable=False)


def together(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


def _rough_values(_context: click.Context, _option: click.Parameter, text: str | None) -> list[float | None] | None:
    try:
        return None if text is None else [float(value) if value.strip() else None for value in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"give Hz with commas between, such as 300,2300 or ,,1700; not '{text}'") from None


def output(described: str, **settings: Any) -> Decorator:
    """`cli.group.Command` takes `--overwrite` out of the options, and passes it to every writer."""
    return together(
        click.option("-o", "--output", type=PATH, help=described, **settings),
        click.option("--overwrite", is_flag=True, help="Replace even recordings and labels that are your own."),
    )


def choice(name: str, choices: tuple[str, ...], described: str) -> Decorator:
    return click.option(name, type=click.Choice(choices), help=f"{described}  [default: {choices[0]}]")


def number(name: str, unit: str, described: str, kind: type = float) -> Decorator:
    return click.option(name, type=kind, metavar=unit, help=described)


def path(name: str, described: str, metavar: str = "FILE") -> Decorator:
    return click.option(name, type=PATH, metavar=metavar, help=described)


def flag(name: str, described: str) -> Decorator:
    return click.option(name, is_flag=True, default=None, help=described)


def table_or_praat(command: str) -> Decorator:
    kinds = PRAAT_KINDS[command]
    return together(
        output(f"A .csv, .tsv, .parquet or .{' or .'.join(kinds)} file.  [default: CSV on standard output]"),
        click.option(
            "--format",
            "kind",
            type=click.Choice(kinds, False),
            help="Write one of these for each input, into the folder OUT.",
        ),
    )


step = number("--step", "SECONDS", f"Time between rows.  [default: {STEP}]")
hints = together(
    number("--tract-length", "CM", "A hint: about 17.5 for a man, 15 for a woman, 13 for a child."),
    click.option(
        "--near",
        callback=_rough_values,
        metavar="F1,F2,...",
        help="A hint: rough formants in Hz; leave any out, as in ,900.",
    ),
)
pitch_range = together(
    number("--floor", "HZ", f"The lowest F0.  [default: {PITCH_LIMITS[0]:g}]"),
    number("--ceiling", "HZ", f"The highest F0.  [default: {PITCH_LIMITS[1]:g}]"),
)
transcripts = together(
    path("--transcripts", "A transcript to align, or a folder of them named like the recordings.", "FILE_OR_FOLDER"),
    click.option("--language", metavar="CODE", help="Of the transcripts, such as de or ipa.  [default: English]"),
    click.option("--dictionary", type=PATH, multiple=True, metavar="FILE", help="Pronunciations, in MFA's format."),
    path("--letters", "A table from the letters of an orthography to IPA."),
)
labels = together(
    path("--labels", "A label file, or a folder of them named like the recordings.", "FILE_OR_FOLDER"),
    click.option("--tier", metavar="NAME|N", help="The tier to use.  [default: the tiers of phones]"),
    path("--phone-map", "A table that describes labels of your own."),
    flag("--trust-labels", "Use the labels even where they do not fit the sound."),
    transcripts,
)
select = click.option(
    "--select", multiple=True, metavar="LABEL,...", help="Labels, manners such as vowel or nasal, or all."
)
speaker_by = choice("--speaker-by", SPEAKERS_BY, "What names the speaker: auto tries them in this order.")
least_snr = number(
    "--least-snr", "DB", f"For voice: with more noise, measures are left empty.  [default: {VoiceOptions.least_snr}]"
)
closures = path(
    "--closures", "A Praat PointProcess, or a folder of them, in place of the closures found.", "FILE_OR_FOLDER"
)
tracks = path(
    "--tracks", "A Praat Formant or FormantGrid, or a folder of them, in place of the tracks found.", "FILE_OR_FOLDER"
)
model = path("--model", "What `voxtract train` wrote.  [default: the shipped model]")
preset = click.option("--preset", type=click.Choice(["thesis"]), help="The system of Burrows (1996), at 8 kHz.")
jobs = click.option("--jobs", type=click.IntRange(1), metavar="N", help="How many cores to use.  [default: all]")
part = together(
    number("--channel", "N", "From 1.  [default: each speech channel by itself]", int),
    click.option("--egg", metavar="auto|none|CHANNEL|FILE", help="Where the electroglottograph is.  [default: auto]"),
    number("--start", "SECONDS", "Begin here."),
    number("--end", "SECONDS", "Stop here."),
)


def only_given(command: Callback) -> Callback:
    """Options reach the command only if the user gave them, so that each default stands in one place."""

    @functools.wraps(command)
    def giving(output: Path | None = None, **options: Any) -> Any:
        return command(output=output, **{name: value for name, value in options.items() if value not in (None, ())})

    return giving


def recordings(command: Callback) -> Callback:
    """The inputs, the part of each to use, and how the batch is to run, as `running`."""

    @click.argument("inputs", nargs=-1, required=True, type=PATH, metavar="INPUT...")
    @part
    @jobs
    @click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to run on, such as tcp://localhost:8786.")
    @only_given
    @functools.wraps(command)
    def batched(jobs: int | None = None, cluster: str | None = None, **options: Any) -> Any:
        if cluster:  # its workers have another current folder
            if isinstance(egg := Selection(egg=options.get("egg")).egg_choice, Path):
                options["egg"] = egg
            if "dictionary" in options:
                options["dictionary"] = tuple(each.absolute() for each in options["dictionary"])
            options = {name: value.absolute() if isinstance(value, Path) else value for name, value in options.items()}
        return command(running=Running(jobs, cluster), **options)

    return batched
