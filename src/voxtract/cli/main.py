"""The commands. Each imports its job only when it runs, which keeps `--help` quick."""

import atexit
import gc
import logging
import signal
import sys
import threading
from pathlib import Path
from typing import Any

import click

from voxtract.cli import arguments
from voxtract.errors import UsageError, VoxtractError
from voxtract.jobs.options import (
    DEMO_FOLDER,
    FORMANT_METHODS,
    LPC_CEILING,
    PITCH_METHODS,
    VIEWS,
    FeatureOptions,
    FormantOptions,
    PitchOptions,
    Selection,
)
from voxtract.version import __version__


class _Command(click.Command):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except UsageError as error:
            raise click.UsageError(str(error), context) from error
        except VoxtractError as error:
            raise click.ClickException(str(error)) from error


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100, "show_default": True})
@click.version_option(__version__, prog_name="voxtract")
def main() -> None:
    """Measure the vocal tract and the voice in recordings.

    An INPUT is an audio file, or a folder that is searched for them. Start with `voxtract demo`.
    """
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that no draft is left behind
    # Importing Numba makes a great many lasting objects, and searching them for garbage is a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    logger = logging.getLogger("voxtract")
    logger.handlers = [_Messages()]
    logger.setLevel(logging.INFO)


main.command_class = _Command


@main.command()
@arguments.table
@arguments.method(FORMANT_METHODS, "unbiased has no pull toward harmonics; lpc is the classical tracker.")
@arguments.step
@arguments.hints
@arguments.hertz("--ceiling", f"For lpc: five formants lie under it.  [default: {LPC_CEILING:g}]")
@arguments.recordings
def formants(inputs: list[Path], output: Path | None, selection: Selection, jobs: int | None, **options: Any) -> None:
    """Track F1..F4, with bandwidths and error bars."""
    from voxtract.cli.batch import tabulate
    from voxtract.jobs.formants import formants_job

    tabulate(formants_job(FormantOptions(**options), selection), inputs, output, jobs)


@main.command()
@arguments.table
@arguments.method(PITCH_METHODS, "marks and residual are Burrows's trackers, by default from 80 to 380 Hz.")
@arguments.step
@arguments.pitch_range
@arguments.recordings
def pitch(inputs: list[Path], output: Path | None, selection: Selection, jobs: int | None, **options: Any) -> None:
    """Track F0, with the probability of voicing."""
    from voxtract.cli.batch import tabulate
    from voxtract.jobs.pitch import pitch_job

    tabulate(pitch_job(PitchOptions(**options), selection), inputs, output, jobs)


@main.command()
@arguments.table
@arguments.recordings
def cycles(inputs: list[Path], output: Path | None, selection: Selection, jobs: int | None) -> None:
    """Find each glottal closure, and measure its cycle."""
    from voxtract.cli.batch import tabulate
    from voxtract.jobs.cycles import cycles_job

    tabulate(cycles_job(selection), inputs, output, jobs)


@main.command()
@arguments.output(
    "A .csv, .tsv, .parquet or .npz file, or a folder for one .npz each.  [default: CSV on standard output]"
)
@arguments.step
@click.option("--hop-samples", type=int, metavar="N", help="The step in samples, for the rows of a centred STFT.")
@arguments.pitch_range
@arguments.hints
@arguments.recordings
def features(inputs: list[Path], output: Path | None, selection: Selection, jobs: int | None, **options: Any) -> None:
    """Measure pitch, formants and voice quality on one grid."""
    from voxtract.cli.batch import tabulate_or_archive
    from voxtract.jobs.features import features_job

    tabulate_or_archive(features_job(FeatureOptions(**options), selection), inputs, output, jobs)


@main.command()
@arguments.output("A .wav file, or a folder.", required=True)
@arguments.recordings
def flow(inputs: list[Path], output: Path, selection: Selection, jobs: int | None) -> None:
    """Write the glottal flow as audio."""
    from voxtract.cli.batch import write_flow
    from voxtract.jobs.flow import flow_job

    write_flow(flow_job(selection), inputs, output, jobs)


@main.command()
@arguments.output("A .png, .svg or .pdf file, or a folder for PNGs.", default=".")
@click.option("--show", type=click.Choice(VIEWS), default=VIEWS[0], help="The options are those of that command.")
@arguments.method(tuple(dict.fromkeys(FORMANT_METHODS + PITCH_METHODS)), "For formants or pitch.")
@arguments.step
@arguments.hints
@arguments.hertz("--floor", "The lowest F0.")
@arguments.hertz("--ceiling", "The highest F0, or the ceiling of --method lpc.")
@arguments.recordings
def plot(inputs: list[Path], output: Path, selection: Selection, jobs: int | None, show: str, **options: Any) -> None:
    """Draw formants, pitch or cycles over the recording."""
    from voxtract.cli.batch import draw
    from voxtract.jobs.plot import plot_job

    draw(*plot_job(show, selection, options), inputs, output, jobs)


@main.command()
@arguments.output("The folder to write into.", default=DEMO_FOLDER)
def demo(output: Path) -> None:
    """Synthesise a phrase, measure it, and compare with the truth."""
    from voxtract.jobs.demo import demo

    result = demo(output)
    click.echo('A simulated woman says "a shy baby saw me". Mean error in her vowels, in Hz:\n')
    click.echo(f"{'':16}" + "".join(f"{f'F{n}':>7}" for n in range(1, 5)))
    for method, errors in result.errors.items():
        click.echo(f"  --method {method:5}" + "".join(f"{error:7.1f}" for error in errors))
    click.echo(f"\nThe 95 % bands hold {100 * result.coverage:.0f} % of the true values, consonants included.\n")
    for path in result.files:
        click.echo(f"Wrote {click.format_filename(path)}")
