"""Running `voxtract vowels` and `consonants`, whose table is finished only once the whole corpus is measured."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from voxtract.cli.batch import batch_of
from voxtract.engine.finding import find
from voxtract.errors import UsageError
from voxtract.formats.overwriting import refuse_inputs
from voxtract.formats.tables import batches, check_table_path, option_files, write_table
from voxtract.options.corpus import ChartOptions
from voxtract.options.selection import Running
from voxtract.study.study import Study
from voxtract.tokens.measuring import IntervalJob

if TYPE_CHECKING:
    from voxtract.views.charts import Charts


def tabulate(
    kind: type[IntervalJob], inputs: list[Path], output: Path | None, running: Running, options: dict[str, Any]
) -> None:
    check_table_path(output)
    place = options.pop("charts", None)
    chosen = {name: options.pop(f"chart_{name}") for name in ("by", "show") if f"chart_{name}" in options}
    if chosen and not place:
        raise UsageError(f"--chart-{min(chosen)} needs --charts, to say where they go")
    study = Study(kind, options)
    charts = _charts(study, ChartOptions(**chosen), place) if place else None
    refuse_inputs([output] if output else [], option_files(study.provenance))
    found, points = find(inputs, output), []
    orphans, grids = study.check_corpus(inputs, found), study.job.files_written(found)
    with batch_of(study.job, found, None, output, running, lasting=True, also_written=grids) as (batch, reporter):

        def tables() -> Iterator[pl.DataFrame]:
            for table in study.finished(lambda: batches(batch.tables())):
                if table.height:
                    points.extend([charts.points(table)] if charts else [])
                    yield table

        write_table(tables(), output, study.provenance, batched=True)
        if charts and points:
            charts.write(pl.concat(points), place)
        for note in study.notes():
            reporter.note(note)
        for fault in (*orphans, *(study.faults() if batch.any_good else ())):
            reporter.fail(fault)


def _charts(study: Study, options: ChartOptions, place: Path) -> "Charts":
    """Matplotlib is slow to import, so it waits until charts are wanted."""
    from voxtract.views.charts import check_place
    from voxtract.views.consonant_charts import ConsonantCharts
    from voxtract.views.vowel_charts import VowelCharts

    check_place(place)
    if study.job.kind == "vowel":
        return VowelCharts(study.empty_table, options, study.provenance["options"]["normalise"])
    return ConsonantCharts(study.empty_table, options)
