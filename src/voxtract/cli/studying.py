"""The commands for labelled corpora, and those that write pages."""

import sys
from pathlib import Path
from typing import Any

import click

from voxtract.cli import arguments
from voxtract.cli.group import Command, main
from voxtract.cli.measuring import tracking
from voxtract.cli.progress import Reporter
from voxtract.errors import UsageError
from voxtract.options.corpus import (
    CHART_PARTS,
    CLASS_TARGETS,
    LEFT_OUT,
    LOWEST_NOISE,
    NORMALISATIONS,
    REVIEWED,
    WORD_POSITIONS,
    ChartOptions,
    ClassifierOptions,
    TokenOptions,
    TrackerOptions,
)
from voxtract.options.measuring import DEMO_FOLDER
from voxtract.options.selection import Running


def _listing(name: str, metavar: str, described: str) -> arguments.Decorator:
    return click.option(name, multiple=True, metavar=metavar, help=described)


inputs = click.argument("inputs", nargs=-1, required=True, type=arguments.PATH, metavar="INPUT...")
tokens = arguments.together(
    arguments.select,
    click.option(
        "--at", metavar="midpoint|mean|fave|PERCENT,...", help="Where each token is measured.  [default: midpoint]"
    ),
    arguments.number("--shortest", "SECONDS", f"A shorter token is not ok.  [default: {TokenOptions.shortest}]"),
    arguments.speaker_by,
    click.option("--word-tier", metavar="NAME|N", help="The tier of words.  [default: the one called so]"),
    _listing("--stress", "0,1,2", "Keep only tokens in syllables with this stress."),
    _listing("--words", "WORD,...", "Keep only tokens in these words."),
    arguments.path("--word-list", "Keep only tokens in the words of this file."),
    _listing("--word-position", "PLACE,...", f"Keep only tokens that are any of {', '.join(WORD_POSITIONS)}."),
    _listing(
        "--before", "SOUND,...", "Keep only tokens before these labels or kinds, such as nasal or 'voiceless stop'."
    ),
    _listing("--after", "SOUND,...", "Keep only tokens after them."),
    click.option("--recode", metavar="FILE|labov", help="A table from `label` to a class, or Labov's vowel classes."),
    arguments.path("--corrections", "The decisions that the review page gave."),
    arguments.tracks,
)
table_of_tokens = arguments.together(
    arguments.output("A .csv, .tsv or .parquet file.  [default: CSV on standard output]"),
    arguments.labels,
    tokens,
    arguments.number("--points", "N", "A row for each of so many points, evenly within the token.", int),
    arguments.number("--dct", "N", "So many DCT coefficients of F1..F3.", int),
    arguments.flag("--voice", "Add the measures of voice quality."),
    _listing("--tier-columns", "TIER,...", "Add each of these tiers as a column."),
    click.option(
        "--normalise", "--normalize", multiple=True, metavar="HOW,...", help=f"Any of {', '.join(NORMALISATIONS)}."
    ),
    _listing(
        "--leave-out", "KIND,...", f"Of statistics and charts, but not of the table: any of {', '.join(LEFT_OUT)}."
    ),
    arguments.path("--leave-out-words", "Leave out the words of this file in the same way."),
    arguments.path("--speakers", "A CSV or XLSX table with a `speaker` column, to join."),
    arguments.path("--charts", "A folder for a chart of each speaker, or one picture for all.", "FOLDER_OR_FILE"),
    click.option("--chart-by", metavar="COLUMN", help=f"A chart for each value of this.  [default: {ChartOptions.by}]"),
)
trainer = arguments.together(
    inputs,
    arguments.output("A .npz file.", required=True),
    arguments.labels,
    arguments.part,
    arguments.jobs,
    arguments.only_given,
)


@main.command()
@table_of_tokens
@_listing("--chart-show", "PART,...", f"Any of {', '.join(CHART_PARTS)}.  [default: {','.join(ChartOptions.show)}]")
@tracking
@arguments.closures
@arguments.recordings
def vowels(inputs: list[Path], output: Path | None, running: Running, **options: Any) -> None:
    """Measure every vowel of a labelled corpus, into one table."""
    from voxtract.cli.tokens import tabulate
    from voxtract.tokens.vowels import VowelJob

    tabulate(VowelJob, inputs, output, running, options)


@main.command()
@table_of_tokens
@click.option("--band", metavar="LOW,HIGH", help=f"Of the spectra, in Hz.  [default: from {LOWEST_NOISE} to the top]")
@arguments.path("--textgrids", "Write the labels with the marks of the stops into this folder.", "FOLDER")
@arguments.path("--marks", "Such a TextGrid that you have corrected, or a folder of them.", "FILE_OR_FOLDER")
@tracking
@arguments.closures
@arguments.recordings
def consonants(inputs: list[Path], output: Path | None, running: Running, **options: Any) -> None:
    """Measure every consonant of a labelled corpus: VOT, spectra and resonances."""
    from voxtract.cli.tokens import tabulate
    from voxtract.tokens.consonants import ConsonantJob

    tabulate(ConsonantJob, inputs, output, running, options)


@main.group()
def train() -> None:
    """Fit a model to your own labelled recordings."""


train.command_class = Command


@train.command()
@arguments.flag("--fixed-targets", "Keep the published targets, as the paper does.")
@arguments.number("--rounds", "N", f"Track and retrain so many times.  [default: {TrackerOptions.rounds}]", int)
@arguments.number("--exact", "N", f"End with so many steps of exact EM.  [default: {TrackerOptions.exact}]", int)
@trainer
def tracker(inputs: list[Path], output: Path, **options: Any) -> None:
    """The model of Togneri and Deng (2004), for `formants --model`."""
    _train_into("tracker", inputs, output, options)


@train.command()
@arguments.number("--hidden", "N", f"Hidden units.  [default: {ClassifierOptions.hidden}]", int)
@arguments.number("--epochs", "N", f"[default: {ClassifierOptions.epochs}]", int)
@arguments.choice("--targets", CLASS_TARGETS, "What the outputs learn to do within a phone.")
@arguments.number("--seed", "N", f"Of the first weights.  [default: {ClassifierOptions.seed}]", int)
@trainer
def classifier(inputs: list[Path], output: Path, **options: Any) -> None:
    """The recurrent network of Burrows (1996), for `classify --model`."""
    _train_into("classifier", inputs, output, options)


@main.command()
@inputs
@arguments.output("A .html file.  [default: the input's name, with -report.html]")
@arguments.choice("--review", REVIEWED, "The tokens to review. With this, one recording is reviewed too.")
@arguments.labels
@tokens
@tracking
@arguments.part
@arguments.jobs
@arguments.only_given
def report(
    inputs: list[Path], output: Path | None, review: str | None = None, jobs: int | None = None, **options: Any
) -> None:
    """Write a page to inspect a recording, or to review the vowels or consonants of a folder."""
    from voxtract.engine.finding import find
    from voxtract.jobs.reports import write_report

    found = find(inputs)
    with Reporter(len(found)) as reporter:
        path = write_report(inputs, found, output, reporter, options, review, jobs)
        click.echo(f"Wrote {click.format_filename(path)}", err=True)


@main.command()
@click.argument("recording", type=arguments.PATH)
@arguments.output("A .html file.  [default: the recording's name, with -compare.html]")
@arguments.preset
@arguments.part
@arguments.jobs
@arguments.only_given
def compare(recording: Path, output: Path | None, **options: Any) -> None:
    """Write a page to hear every model of a recording side by side."""
    from voxtract.api.compare import compare

    click.echo(f"Wrote {click.format_filename(compare(recording, output, **options))}", err=True)


@main.command()
@arguments.output("The folder to write into.", default=DEMO_FOLDER)
def demo(output: Path) -> None:
    """Synthesise a phrase, measure it and its vowels, and change it."""
    from voxtract.api.demo import demo

    result = demo(output)
    click.echo('A simulated woman says "a shy baby saw me". Mean error in her vowels, in Hz:\n')
    click.echo(f"{'':16}" + "".join(f"{f'F{n}':>7}" for n in range(1, 5)))
    for method, errors in result.errors.items():
        click.echo(f"  --method {method:5}" + "".join(f"{error:7.1f}" for error in errors))
    click.echo(f"\nThe 95 % bands hold {100 * result.coverage:.0f} % of the true values, consonants included.\n")
    click.echo("Her vowels, from the recording and that transcript:\n")
    click.echo(f"  {'word':8}{'label':7}{'start':>6}{'end':>6}{'F1':>7}{'F2':>7}  status")
    for row in result.vowels.table.iter_rows(named=True):
        formants = "".join(f"{row[name]:7.0f}" if row[name] else " " * 7 for name in ("F1", "F2"))
        click.echo(f"  {row['word']:8}{row['label']:7}{row['start']:6.2f}{row['end']:6.2f}{formants}  {row['status']}")
    click.echo()
    for path in result.files:
        click.echo(f"Wrote {click.format_filename(path)}")


def _train_into(kind: str, inputs: list[Path], output: Path, options: dict[str, Any]) -> None:
    from voxtract.api.train import train
    from voxtract.formats.output import claimed

    if output.suffix.lower() != ".npz":
        raise UsageError(f"a model's name must end in .npz, not '{output}'")
    with claimed([output]):
        trained = train(kind, inputs, **options)
        trained.save(output)
    click.echo(f"Wrote {click.format_filename(output)}", err=True)
    sys.exit(1 if trained.failures else 0)
