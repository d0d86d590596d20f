"""The commands. Each imports its job only when it runs, which keeps `--help` quick."""

import logging
from pathlib import Path
from typing import Any

import click

from voxtract.cli import arguments
from voxtract.errors import UsageError, VoxtractError
from voxtract.jobs.options import DEMO_FOLDER, FormantOptions, Selection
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
    logger = logging.getLogger("voxtract")
    logger.handlers = [_Messages()]
    logger.setLevel(logging.INFO)


main.command_class = _Command


@main.command()
@arguments.table_output
@arguments.formant_options
@arguments.recordings
def formants(inputs: list[Path], output: Path | None, selection: Selection, jobs: int | None, **options: Any) -> None:
    """Track F1..F4, with bandwidths and error bars."""
    chosen = FormantOptions(**options)
    from voxtract.cli.batch import tabulate
    from voxtract.jobs.formants import formants_job

    tabulate(formants_job(chosen, selection), inputs, output, jobs)


@main.command()
@click.option(
    "-o", "--output", type=arguments.PATH, default=".", help="A .png, .svg or .pdf file, or a folder for PNGs."
)
@arguments.formant_options
@arguments.recordings
def plot(inputs: list[Path], output: Path, selection: Selection, jobs: int | None, **options: Any) -> None:
    """Draw the formants and their error bands on the spectrogram."""
    chosen = FormantOptions(**options)
    from voxtract.cli.batch import draw
    from voxtract.jobs.formants import formants_job

    draw(formants_job(chosen, selection), inputs, output, jobs)


@main.command()
@click.option("-o", "--output", type=arguments.PATH, default=DEMO_FOLDER, help="The folder to write into.")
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
