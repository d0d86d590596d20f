"""`voxtract.continuum`."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import polars as pl

from voxtract.api.change_keywords import ContinuumKeywords
from voxtract.api.edit import Audio
from voxtract.api.keywords import spelled_out
from voxtract.api.read import read
from voxtract.arrays import Floats
from voxtract.audio.files import load
from voxtract.engine.finding import Input, InputFile, Source, only_source
from voxtract.engine.job import opened, warn_of
from voxtract.engine.sidecars import carried_labels
from voxtract.engine.workers import Workers, run_alone
from voxtract.errors import UsageError
from voxtract.formats.contours import target_of
from voxtract.formats.tables import write_table
from voxtract.morphing.differences import unstepped
from voxtract.network.features import STEP
from voxtract.options.changes import CONTOURED, Changes
from voxtract.options.selection import Selection, by_name
from voxtract.options.sounds import ContinuumOptions, EditOptions
from voxtract.resynthesis.continuum import ContinuumPlan
from voxtract.resynthesis.continuum_folder import PAGE, PICTURE, TABLE, claimed_folder, step_names
from voxtract.resynthesis.continuum_table import MEASURES, verify
from voxtract.resynthesis.edit import EditJob
from voxtract.views.continuum_page import continuum_page

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Continuum:
    sounds: tuple[Audio, ...]
    table: pl.DataFrame  # each target against the value measured afresh
    tracks: tuple[Floats, ...] = field(repr=False)  # of each step: (target and achieved, frames, TRACKS)
    provenance: Mapping[str, Any] = field(repr=False)

    def to_frame(self) -> pl.DataFrame:
        return self.table

    def plot(self) -> "Figure":
        """Each step's tracks, and its targets against what was achieved."""
        from voxtract.views.continua import draw_continuum

        panels = {}
        for (name,), own in self.table.group_by("measure", maintain_order=True):
            step, target, achieved = (
                own.group_by("step", maintain_order=True).agg(pl.mean("target", "achieved")).to_numpy().T
            )
            panels[f"{name} ({MEASURES[name].unit})"] = np.array(
                [step, target, achieved, *MEASURES[name].limits(target)]
            )
        return draw_continuum(self.tracks, STEP, panels)

    def _repr_png_(self) -> bytes:
        return self.plot()._repr_png_()  # type: ignore[attr-defined]


@spelled_out(ContinuumOptions, EditOptions, Selection)
def continuum(
    first: Input,
    second: Input | None = None,
    *,
    output: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    **options: Unpack[ContinuumKeywords],
) -> Continuum:
    """Even steps from `first` toward `second`, or toward targets. They are equally loud, unless intensity is stepped.

    Args:
        output: A folder for the numbered WAV files, the table, a picture and a page.
        overwrite: Replace even recordings and labels of your own in that folder.
        steps: How many, with both ends.
        vary: Toward `second`: "all" for a whole morph, or any of "formants" (F1..F3, the default), "f1" to "f4",
            "pitch", "duration", "vot", "tract", "envelope", "frication", "voice" and "intensity".
        f1, f2, f3, f4, pitch: Without `second`: the mean in Hz at the last step, or a contour or shape for it.
        at, over: Reach those Hz at one point: a time, "onset" or "offset". The change dies away `over` these seconds.
        final_rise, final_duration, duration, vot, tract_scale, breathiness, creak, intensity:
            Without `second`: as for `voxtract.edit`, at the last step.
        b1, b2, b3, b4, bandwidth_scale: Likewise.
        start, end, select, ramp: The part of `first` that changes, as for `voxtract.edit`.
        tract_length, near: Hints for the tracks of `first`. The tract's length holds for `second` too.

    A step that misses a target gives a warning, and is marked in the table. So does a plain difference
    between the two recordings that is not stepped, though only by a warning.
    """
    own, editing, selection = by_name(options, ContinuumOptions, EditOptions, Selection)
    if (second is None) != bool(own.targets) or (second is None and own.vary):
        raise UsageError("give either a second recording and what to vary, or targets such as --f2 1800 or --vot 0.06")
    own = replace(own, **{name: target_of(name, value) for name, value in own.targets.items() if name in CONTOURED})
    if second is not None and not own.vary:
        own = replace(own, vary=("formants",))
    editor = EditJob(Changes(ramp=0 if own.ramp is None and own.at is not None else own.ramp), editing, selection)
    source, other = only_source(first, "continuum"), None if second is None else only_source(second, "continuum")
    provenance = editor.provenance(own, editing) | {"command": "continuum"}

    left_out: list[str] = []

    def make(source: Source, workers: Workers) -> Continuum:
        plan = ContinuumPlan(source, other, own, editor, workers)
        left_out.extend(unstepped(plan.differences, plan.stepped))
        sounds = tuple(Audio(*step) for step in plan.render())
        if output is None:
            return Continuum(sounds, *verify(plan, sounds), provenance)
        for sound in sounds:
            sound.save(Path(output, sound.name))
        made = Continuum(sounds, *verify(plan, [read(Path(output, sound.name)) for sound in sounds]), provenance)
        _write_summary(made, [source, other] if other else [source], Path(output))
        return made

    claim: AbstractContextManager[None] = nullcontext()
    if output is not None:
        inputs = editor.files_read(source) if isinstance(source, InputFile) else []
        inputs += [other.path] if isinstance(other, InputFile) else []
        labelled = editor.uses_labels or bool(carried_labels(source))
        claim = claimed_folder(Path(output), step_names(source.name, own.steps), labelled, inputs, overwrite)
    with claim:
        made = run_alone(make, source, jobs)
    warn_of([*left_out, *_misses(made.table)])
    return made


def _misses(table: pl.DataFrame) -> Iterator[str]:
    for row in table.filter("missed").iter_rows(named=True):
        found = "cannot be measured" if row["achieved"] is None else f"is {row['achieved']:g}"
        if row["achieved"] is not None and row["frame_error_percent"] is not None:
            found += f", and a typical frame {row['frame_error_percent']:.1f} % off"
        yield f"{row['file']}: {row['measure']} should be {row['target']:g}, but {found}."


def _write_summary(made: Continuum, recordings: list[Source], folder: Path) -> None:
    from voxtract.views.canvas import write_picture

    write_table([made.table], folder / TABLE, made.provenance)
    write_picture(made.plot(), folder / PICTURE)
    continuum_page(folder / PAGE, [load(opened(each)) for each in recordings], made.sounds, made.table)
