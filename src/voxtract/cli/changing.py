"""The commands that make sound."""

from pathlib import Path
from typing import Any

import click

from voxtract.cli import arguments
from voxtract.cli.arguments import number, together
from voxtract.cli.group import main
from voxtract.options.changes import FINAL_DURATION, PITCH_SHAPES, RAMP
from voxtract.options.selection import Running, Selection, by_name
from voxtract.options.sounds import (
    CONTINUUM_FOLDER,
    EDIT_METHODS,
    MODEL_METHODS,
    OVER,
    OVERLAP_ADDS,
    ContinuumOptions,
    ModelOptions,
)


def _number_or_text(_context: click.Context, _option: click.Parameter, text: str | None) -> float | str | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


def contoured(name: str, unit: str, described: str) -> arguments.Decorator:
    return click.option(name, callback=_number_or_text, metavar=f"{unit}|CONTOUR", help=described)


pitch = click.option(
    "--pitch", "--pitch-contour", callback=_number_or_text, metavar="HZ|SHAPE|CONTOUR",
    help=f"A level pitch; {', '.join(PITCH_SHAPES)}; or a contour.",
)  # fmt: skip
final_rise = together(
    number("--final-rise", "SEMITONES", "In place of the tune's ending; a fall if negative."),
    number("--final-duration", "SECONDS", f"Of the voice that the final rise takes.  [default: {FINAL_DURATION}]"),
)
ramp = number(
    "--ramp", "SECONDS", f"To ease in and out, inside the part that changes.  [default: {RAMP} where the sound runs on]"
)
vot = contoured("--vot", "SECONDS", "The voice onset time of each stop; negative for prevoicing.")
tract_scale = contoured("--tract-scale", "X", "A factor on the tract's length; over 1 lowers all formants.")
qualities = together(
    *(contoured(f"--b{n}", "HZ", f"F{n}'s bandwidth.") for n in range(1, 5)),
    contoured("--bandwidth-scale", "X", "A factor on B1 to B4."),
    contoured("--breathiness", "X", "From -1, tense, to 1, breathy."),
    contoured("--creak", "X", "From 0 to 1: slow, irregular and double pulses."),
    contoured("--intensity", "DB", "Decibels to add."),
)
changes = together(
    pitch,
    contoured("--pitch-range", "X", "A factor on the distance from the median, in semitones."),
    contoured("--pitch-scale", "X", "A factor on F0."),
    contoured("--pitch-semitones", "N", "Semitones to add."),
    final_rise,
    number("--duration", "SECONDS", "Of the whole, or of each interval selected."),
    contoured("--duration-scale", "X", "From 0.25 to 8."),
    vot,
    tract_scale,
    *(
        together(
            contoured(f"--f{n}", "HZ", f"F{n}'s target."),
            contoured(f"--f{n}-scale", "X", f"A factor on F{n}."),
            contoured(f"--f{n}-shift", "HZ", f"To add to F{n}."),
        )
        for n in range(1, 5)
    ),
    qualities,
    ramp,
)
audio_output = arguments.output("A .wav, .flac or .aiff file, or a folder.", required=True)


@main.command()
@arguments.output("A .npz file, or a folder.  [default: only the SNRs are printed]")
@arguments.choice("--method", MODEL_METHODS, "The model of each frame; fnn and rnn are small networks.")
@arguments.preset
@arguments.closures
@arguments.recordings
def analyse(inputs: list[Path], output: Path | None, running: Running, **options: Any) -> None:
    """Store speech as glottal pulses and vocal-tract filters."""
    from voxtract.cli.batch import recordings, write_each
    from voxtract.resynthesis.analyse import AnalyseJob

    job = AnalyseJob(*by_name(options, ModelOptions, Selection))
    found = recordings(job, inputs, None)  # the folder of models may hold the inputs
    write_each(job, found, output, (".npz",), running)


@main.command()
@audio_output
@changes
@arguments.select
@arguments.labels
@arguments.hints
@arguments.tracks
@arguments.recordings
def synthesise(inputs: list[Path], output: Path, running: Running, **options: Any) -> None:
    """Play stored models, with any changes. An INPUT is a .npz file, or a folder of them."""
    from voxtract.cli.batch import recordings, write_each
    from voxtract.formats.audio_out import SUFFIXES
    from voxtract.resynthesis.synthesise import SynthesiseJob

    job = SynthesiseJob.of(options)
    write_each(job, recordings(job, inputs, None, models=True), output, SUFFIXES, running, job.uses_labels)


@main.command()
@audio_output
@changes
@arguments.select
@arguments.labels
@arguments.choice("--method", EDIT_METHODS, "How pitch and duration are changed.")
@arguments.choice("--overlap-add", OVERLAP_ADDS, "For psola.")
@arguments.hints
@arguments.closures
@arguments.tracks
@arguments.recordings
def edit(inputs: list[Path], output: Path, running: Running, **options: Any) -> None:
    """Change pitch, timing, formants, voice quality or intensity.

    The changes apply to the whole file, from --start to --end, or to the intervals that --select names.
    A CONTOUR is points as TIME:VALUE,TIME:VALUE, a table, or a Praat tier.
    """
    from voxtract.cli.batch import recordings, write_each
    from voxtract.formats.audio_out import SUFFIXES
    from voxtract.resynthesis.edit import EditJob

    job = EditJob.of(options)
    write_each(job, recordings(job, inputs, output), output, SUFFIXES, running, job.uses_labels)


@main.command()
@click.argument("first", type=arguments.PATH, metavar="A")
@click.argument("second", type=arguments.PATH, metavar="[B]", required=False)
@arguments.output("The folder to write into.", default=CONTINUUM_FOLDER)
@number("--steps", "N", f"How many sounds, with both ends.  [default: {ContinuumOptions.steps}]", int)
@click.option(
    "--vary",
    multiple=True,
    metavar="WHAT,...",
    help="Toward B: all, or any of formants, f1..f4, pitch, duration, vot, tract, envelope, frication, voice, "
    "intensity.  [default: formants]",
)
@arguments.together(*(contoured(f"--f{n}", "HZ", f"F{n}'s mean, or its track.") for n in range(1, 5)))
@click.option("--pitch", callback=_number_or_text, metavar="HZ|SHAPE|CONTOUR", help="F0's mean, or its tune.")
@click.option(
    "--at",
    callback=_number_or_text,
    metavar="SECONDS|onset|offset",
    help="Reach the Hz of --f1 to --f4 and --pitch at this point, and not in the mean.",
)
@number("--over", "SECONDS", f"Each side of that point, in which the change dies away.  [default: {OVER}]")
@final_rise
@number("--duration", "SECONDS", "Of the whole, or of each interval selected.")
@vot
@tract_scale
@qualities
@ramp
@arguments.select
@arguments.labels
@arguments.hints
@arguments.part
@arguments.jobs
@arguments.only_given
def continuum(first: Path, output: Path, second: Path | None = None, **options: Any) -> None:
    """Make even steps from recording A toward B, or toward targets.

    Without B, the options from --f1 to --intensity say what the last step is to have.
    A CONTOUR is points as TIME:VALUE,TIME:VALUE, a table, or a Praat tier.
    """
    from voxtract.api.continuum import continuum

    made = continuum(first, second, output=output, **options)
    click.echo(
        f"Wrote {len(made.sounds)} sounds, a table, a picture and a page into {click.format_filename(output)}", err=True
    )
