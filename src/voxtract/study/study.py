"""The steps from each recording's tokens to one finished table, and the checks that come before measuring."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from voxtract.engine.annotation import beside
from voxtract.engine.finding import Input, InputFile, Source, as_file, folders_among, orphaned_labels, refuse_collisions
from voxtract.errors import InputError, UsageError, as_usage_error
from voxtract.options.corpus import FilterOptions, TableOptions, TokenOptions
from voxtract.options.measuring import FormantOptions
from voxtract.options.selection import Selection, by_name
from voxtract.phones.ipa import MANNERS
from voxtract.phones.label_sets import bare, normal
from voxtract.study.corrections import Corrections
from voxtract.study.english import with_labov_classes
from voxtract.study.filters import Filters
from voxtract.study.normalising import normalised, speaker_sums
from voxtract.study.side_tables import Recoding, SpeakerTable
from voxtract.tokens.columns import HIDDEN, IN_STATISTICS, SELECTED, TIER
from voxtract.tokens.measuring import IntervalJob
from voxtract.tokens.speakers import NamedSpeakers, refuse_guessed_speakers, refuse_unlike_voices, voice_summaries


class Study:
    """Its `job` measures each recording. The rest is no part of that job, so it can change with no measuring again.

    Only the corrected marks of stops go into the job, since other measures are taken at them.
    """

    def __init__(self, kind: type[IntervalJob], options: Mapping[str, Any]) -> None:
        kinds = TokenOptions, TableOptions, FilterOptions, FormantOptions, Selection, *kind.own_options
        tokens, table, filters, tracking, selection, *own = by_name(options, *kinds)
        if "step" in options:
            raise UsageError("tokens are measured at points, so there is no step")
        if table.by_labov and kind.kind != "vowel":
            raise UsageError("Labov's classes are of vowels: recode consonants with a table of your own")
        self.job = kind(tokens, tracking, selection, *own)
        self.provenance = self.job.provenance(tokens, table, filters, tracking, *own)
        self._by_labov, self._any_kept, self._empty_tiers = table.by_labov, False, set(tokens.tier_columns)
        self._methods, self._labels, self._notes = table.normalise, set[str](), list[str]()
        self._pools_speakers = bool(set(self._methods) - {"bark"})
        with as_usage_error():
            self._corrections = Corrections(Path(table.corrections), not tokens.shares) if table.corrections else None
            self.job.reviewed = self._corrections
            self._speakers = SpeakerTable(Path(table.speakers)) if table.speakers else None
            self.filters = Filters(filters)
            empty = self.filters.with_left_out(self.job.empty_table())
            self.empty_table = self._widened(empty, speaker_sums([empty]))
            by_table = table.recode and not table.by_labov
            self._recoding = Recoding(Path(table.recode), self.empty_table, kind.kind) if by_table else None

    def check_corpus(self, inputs: Sequence[Input], found: Sequence[Source]) -> tuple[InputError, ...]:
        """Refuse two recordings that would share one label file, or two people who might be normalised as one.

        Gives the files of labels or marks that have no recording.
        """
        files, sidecars = [each for each in found if isinstance(each, InputFile)], self.job.sidecars
        self.job.selection.check_serves(len(found))
        refuse_collisions(files, lambda name: os.path.splitext(name)[0])  # noqa: PTH122
        if self._corrections:
            self._corrections.locate(found)
        if self._pools_speakers and len(found) > 1:
            named = [NamedSpeakers(as_file(each), tiers) for each in found if (tiers := sidecars.speakers(each))]
            refuse_guessed_speakers(self.job.options.speaker_by, named)
        folders = folders_among(inputs)
        unused = list(self._unused_corrections([each.name for each in found], bool(folders)))
        if folders and (labels := self.job.selection.labels):
            folders = [Path(labels)] if isinstance(labels, str | os.PathLike) else []
        used = {*self.job.files_written(found), *(path for each in files for path in self.job.files_read(each))}
        orphans = (InputError(name, "there is no recording of its name") for name in orphaned_labels(folders, used))
        return (*orphans, *unused)

    def _unused_corrections(self, recordings: Sequence[str], of_folders: bool) -> Iterator[InputError]:
        """A recording needs no corrected file, so one saved under another name would be passed over unnoticed."""
        for option, (place, suffixes) in self.job.corrected().items():
            owners: dict[Path, str] = {}
            for name in recordings:
                if (path := beside(None, name, place, suffixes)) and owners.setdefault(path, name) != name:
                    advice = "put it in a folder named as its recording's is"
                    raise UsageError(f"'{path}' could be the {option} of {owners[path]} or of {name}: {advice}")
            if (of_folders or not owners) and (names := orphaned_labels([place], owners, suffixes)):
                more = f" and {len(names) - 1} more" * (len(names) > 1)
                error = InputError(names[0] + more, f"these {option} are not used: no recording has that name")
                if option == "marks":
                    yield error
                else:  # a folder of these may also serve other runs and commands
                    self._notes.append(f"{error}.")

    def finished(self, tables: Callable[[], Iterable[pl.DataFrame]]) -> Iterator[pl.DataFrame]:
        """The table comes and goes in pieces, to save memory. Normalising asks for them more than once."""
        sums = None
        if self._pools_speakers:  # before the filters, so that a token's value does not depend on them
            sums = speaker_sums(self._corrected(table).filter(IN_STATISTICS) for table in tables())
            voices = (voice_summaries(table.filter(IN_STATISTICS)) for table in tables())
            if self.job.options.speaker_by == "auto" and (summaries := list(voices)):
                refuse_unlike_voices(pl.concat(summaries))
        for table in map(self._corrected, tables()):
            self._labels.update(table["label"].filter(table[SELECTED]).unique())
            self._empty_tiers = {name for name in self._empty_tiers if table[TIER + name].is_null().all()}
            table = self._widened(table.filter(self.filters.kept(table)), sums)
            self._any_kept |= not table.is_empty()
            yield self._recoding(table) if self._recoding else table

    def faults(self) -> list[str]:
        """What was asked for and not found, once the table is finished."""
        select = self.job.options.select
        if not self._labels and not select:
            advice = "describe yours with --phone-map, or take them all with --select all"
            return [f"no label is a known {self.job.kind}: {advice}"]
        seen = {form(label) for label in self._labels for form in (normal, bare)}
        kinds = {*MANNERS, "*"} if self._labels else set()
        faults = [f"no label matches the selection {each!r}" for each in select if normal(each) not in seen | kinds]
        if self._labels and not self._any_kept:
            faults.append("no token meets all the filters")
        faults += [f"no token has a label in a tier '{name}'" for name in sorted(self._empty_tiers) if self._labels]
        if given := self._corrections:
            unmet = given.unused - self._left_out(given)
            if lines := unmet - given.of_other_audio:
                faults.append(f"{given.name}: no token, measured at that time, is meant by line {_listed(lines)}")
            if lines := unmet & given.of_other_audio:
                cause = f"line {_listed(lines)} was decided on other audio with the same file name, and is not used"
                faults.append(f"{given.name}: {cause}: if that is the same recording, delete the column 'audio'")
        return faults

    def notes(self) -> list[str]:
        notes = [*self._notes, *self.filters.notes()]
        if (given := self._corrections) and (lines := self._left_out(given)):
            notes.append(f"{given.name}: this run does not measure the token of line {_listed(lines)}.")
        if self._speakers:
            notes += [f"{self._speakers.name} has no row for speaker {each!r}." for each in self._speakers.missing]
        if self._recoding and self._recoding.unmet:
            listed = ", ".join(f"{column} {value!r}" for column, value in sorted(self._recoding.unmet))
            notes.append(f"{self._recoding.name}: no token has the {listed}. A phone must be written as in the labels.")
        return notes

    def _left_out(self, corrections: Corrections) -> set[int]:
        return corrections.left_out(self.job.selection, by_label=bool(self.job.options.select))

    def _corrected(self, table: pl.DataFrame) -> pl.DataFrame:
        return self.filters.with_left_out(self._corrections(table) if self._corrections else table)

    def _widened(self, table: pl.DataFrame, sums: pl.DataFrame | None) -> pl.DataFrame:
        table = with_labov_classes(table) if self._by_labov else table
        table = normalised(table, sums, self._methods) if self._methods else table
        tiers, taken = self.job.options.tier_columns, {*table.columns, "left_out", "point"}
        table = table.rename(
            {TIER + name: f"tier_{name}" if name in taken or name.isdecimal() else name for name in tiers}
        )
        table = table.drop(name for name in table.columns if name.startswith(HIDDEN))
        return self._speakers(table) if self._speakers else table


def _listed(lines: Iterable[int]) -> str:
    ordered = sorted(lines)
    return ", ".join(map(str, ordered[:20])) + f" and {len(ordered) - 20} more" * (len(ordered) > 20)
