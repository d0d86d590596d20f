"""`voxtract.align`."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import polars as pl

from voxtract.api.keywords import AlignKeywords, spelled_out
from voxtract.api.tables import Table
from voxtract.engine.finding import Inputs, as_file, destinations, sources
from voxtract.engine.job import ChannelSpan, extent, warn_of
from voxtract.errors import UsageError
from voxtract.formats.output import claimed
from voxtract.formats.praat_objects import write_textgrid
from voxtract.formats.tables import SUFFIXES
from voxtract.jobs.aligning import AlignedRecording, AlignJob, guesses_path
from voxtract.options.selection import Selection, by_name
from voxtract.phones.tiers import Labels
from voxtract.transcripts.dictionaries import write_guesses

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, kw_only=True)
class Alignment(Table):
    """A row for each phone. Each column is also an attribute: `result.label`, `result.start`."""

    _recordings: tuple[AlignedRecording, ...] = field(repr=False)

    @property
    def words(self) -> pl.DataFrame:
        """A row for each word."""
        return self.table.group_by("file", "speaker", "channel", "word_number", "word", maintain_order=True).agg(
            pl.first("start"), pl.last("end"), pl.first("word_confidence").alias("confidence"), pl.first("misaligned")
        )

    @property
    def labels(self) -> Labels:
        """The tiers of one recording, which any function takes as its `labels`."""
        return self._only().aligned.labels

    @property
    def guessed(self) -> dict[str, list[str]]:
        """Each word that is in no dictionary, with the phones that it was given."""
        return {word: ways for each in self._recordings for word, ways in each.aligned.guesses.items()}

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """To a TextGrid, or a folder of them, with the list of guessed words; or to a .csv, .tsv or .parquet file."""
        if (output := Path(path)).suffix.lower() in SUFFIXES:
            return super().save(output, overwrite=overwrite)
        grids = destinations([as_file(each.recording) for each in self._recordings], output, (".TextGrid",))
        read = [file for each in self._recordings for file in each.files_read]
        with claimed(grids, overwrite, read):
            for each, grid in zip(self._recordings, grids, strict=True):
                write_textgrid(each.aligned.labels, grid)
            write_guesses(self.guessed, guesses_path(output, grids), read)

    def plot(self, start: float | None = None, end: float | None = None) -> "Figure":
        """Each speaker's words and phones on the spectrogram of one recording, or of those seconds of it."""
        from voxtract.views.alignments import draw_alignment
        from voxtract.views.spectrograms import panels

        only = self._only()
        span = extent(only.recording, Selection(start=start, end=end)) if start or end else only.span
        figure, axes = panels(
            [ChannelSpan(only.recording, each.channel, *span) for each in only.aligned.speakers], 8000
        )
        for panel, speaker in zip(axes, only.aligned.speakers, strict=True):
            draw_alignment(panel, speaker.between(*span))
            panel.set_xlim(span)
            if speaker.name:
                panel.set_title(f"{panel.get_title('left')}: {speaker.name}", loc="left", parse_math=False)
        return figure

    def _repr_png_(self) -> bytes | None:
        return self.plot()._repr_png_() if len(self._recordings) == 1 else None  # type: ignore[attr-defined]

    def _only(self) -> AlignedRecording:
        if len(self._recordings) > 1:
            raise UsageError(f"that is of one recording, and there are {len(self._recordings)}: save them to a folder")
        return self._recordings[0]


@spelled_out(Selection)
def align(
    inputs: Inputs, *, text: str | None = None, jobs: int | None = None, **options: Unpack[AlignKeywords]
) -> Alignment:
    """Find when each word and phone of a transcript was said.

    Args:
        text: What is said in every recording, in place of transcripts.
        transcripts: A file, or a folder of them named like the recordings. By default they lie beside the recordings.
        tier: The tiers or speakers to align, with commas between. By default, all that hold speech.
        language: A code such as "de", or "ipa". By default English, or IPA where a transcript looks like it.
        dictionary: Your own pronunciations, in the Montreal Forced Aligner's format; or a list of such files.
        letters: A table from the letters of an orthography to IPA.
        trust_labels: Align even a transcript that seems to be another recording's.
        start, end: Keep only the words between these seconds.

    Example:
        >>> result = voxtract.align("interview.wav")
        >>> result.words, result.save("aligned")
    """
    job = AlignJob(by_name(options, Selection)[0], text)
    results, failures = job.run_all(sources(inputs), jobs)
    notes = warn_of(note for each in results for note in each.notes)
    table = pl.concat(each.table() for each in results)
    return Alignment(table, job.provenance(), failures, notes, _recordings=tuple(results))
