"""What comes with a recording: its labels or transcript, and closures or tracks that a user has corrected."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from voxtract.arrays import Floats, doubles
from voxtract.audio.files import AudioFile
from voxtract.engine.annotation import Annotation, SpeakerLabels, annotate, beside
from voxtract.engine.finding import InputFile, Source, egg_beside
from voxtract.engine.weight_set import WeightSet
from voxtract.errors import InputError, UsageError, as_usage_error
from voxtract.formats.labels import read_phone_map
from voxtract.formats.praat_objects import read_formants, read_point_process
from voxtract.options.selection import FormantRows, Selection, TimedRows
from voxtract.phones.tiers import Labels, SpeakerTiers
from voxtract.sound import Recording
from voxtract.tracking.tracks import FormantTracks
from voxtract.transcripts.choosing import Namesakes
from voxtract.transcripts.transcript import Transcript

_CLOSURES, _TRACKS = (".PointProcess",), (".Formant", ".FormantGrid")
_OVERRUN = 0.1  # seconds


class Sidecars:
    """Each may be a file, a folder of files named like the recordings, or an object in memory."""

    def __init__(self, selection: Selection, weights: WeightSet, select: Sequence[str] = ()) -> None:
        """Labels that match `select` are used as they are, even if they could be aligned."""
        self._selection, self._weights, self._select = selection, weights, select
        with as_usage_error():
            self._phone_map = read_phone_map(Path(selection.phone_map)) if selection.phone_map else {}
        if selection.language or selection.pronunciation_files:
            from voxtract.transcripts.pronouncing import lexicon

            lexicon(selection)  # so that a mistake in them shows before any work

    def annotation(self, recording: Recording) -> Annotation:
        """From the labels given, or that the sound carries, or that lie beside its file; or else from a transcript."""
        found = self.namesakes(recording).labels_or_transcript()
        if isinstance(found, Transcript):
            return self._aligned(recording, found)
        return annotate(recording, found, self._selection.tier, self._phone_map)

    def given_annotation(self, recording: Recording) -> Annotation | None:
        """For the jobs that use labels only if an option names them. What is given as labels is not aligned."""
        given = self._selection.labels or self._selection.transcripts
        if not given and (self._selection.tier or self._selection.phone_map):
            raise UsageError("a tier or a phone map needs labels: give their file or folder")
        if given and (written := self.namesakes(recording).any_labels()):
            return annotate(recording, written, self._selection.tier, self._phone_map)
        return self.annotation(recording) if given else None

    def aligned_if_transcribed(self, recording: Recording) -> Annotation | None:
        """For a job that can do without labels."""
        transcript = self.namesakes(recording).unaligned_transcript()
        return self._aligned(recording, transcript) if transcript else None

    def labels_to_draw(self, recording: Recording, guiding: bool) -> Labels | Annotation:
        """Any tiers will do. They come as an annotation if they were aligned, or can do the `guiding` of tracks."""
        found = self.namesakes(recording)
        written = found.any_labels()
        if written is None:
            return self.annotation(recording)
        if guiding and (self._selection.tier or found.serve(written)):
            return annotate(recording, written, self._selection.tier, self._phone_map)
        labels = written.on_audio_of(recording.duration)
        for tier in labels.tiers:
            labels.check(tier, recording.duration)
        return labels

    def _aligned(self, recording: Recording, transcript: Transcript) -> Annotation:
        from voxtract.engine.aligning import align_transcript  # most runs have no use for it, and start sooner

        self._speakers_to_be(transcript)  # which refuses a tier that there will not be
        aligned = align_transcript(recording, transcript, self._selection, self._weights.networks)
        found = annotate(recording, aligned.labels, self._tier_once_aligned(transcript), self._phone_map)
        said = (
            f"Aligning transcripts as {aligned.language}. `voxtract align` writes the TextGrids, to check or correct."
        )
        return replace(
            found,
            notes=(said, *aligned.transcript.notes, *aligned.notes_on_words(), *found.notes),
            bystanders=[*found.bystanders, *map(SpeakerLabels.of_text, transcript.unaligned)],
        )

    def speakers(self, source: Source) -> list[SpeakerTiers]:
        """Without opening the audio. Labels that cannot be read give none, and fail when their turn comes."""
        try:
            found = self.namesakes(source).labels_or_transcript()
            return (
                self._speakers_to_be(found) if isinstance(found, Transcript) else found.speakers(self._selection.tier)
            )
        except InputError:
            return []

    def namesakes(self, source: Recording | Source) -> Namesakes:
        selection, given = self._selection, self._selection.labels
        audio = source.path if isinstance(source, AudioFile | InputFile) else None
        labels = carried_labels(source) if given is None else given if isinstance(given, Labels) else Path(given)
        transcripts = _as_path(selection.transcripts)
        found = Namesakes(source.name, audio, labels, transcripts, selection.tier, self._select, self._phone_map)
        if isinstance(source, InputFile):
            return found
        return replace(found, rate=source.rate, duration=source.duration)

    def closures(self, recording: Recording, channel: int) -> Floats | None:
        given = self._selection.closures
        if isinstance(given, TimedRows):
            rows = _rows_for(given, recording.name, channel)
            return None if rows is None else _within(doubles(given.time[rows]), recording, "closures")
        if given is not None and not isinstance(given, str | os.PathLike):
            return _within(np.unique(doubles(given)), recording, "closures")
        path = beside(None, recording.name, _as_path(given), _CLOSURES)
        return None if path is None else _within(read_point_process(path, path.name), recording, path.name)

    def tracks(self, recording: Recording, channel: int) -> FormantTracks | None:
        given = self._selection.tracks
        if isinstance(given, FormantRows):
            if (rows := _rows_for(given, recording.name, channel)) is None:
                return None
            name = "tracks"
            tracks = FormantTracks(*(doubles(each[rows]) for each in (given.time, given.frequency, given.bandwidth)))
        elif path := beside(None, recording.name, _as_path(given), _TRACKS):
            name, tracks = path.name, read_formants(path, path.name)
        else:  # a folder need hold tracks only for the recordings that were corrected
            return None
        _within(tracks.time, recording, name)
        return tracks

    def files(self, file: InputFile, with_labels: bool = False) -> Iterator[Path]:
        """All that the work on a recording may read. Labels beside it count if `with_labels`."""
        selection, egg = self._selection, self._selection.egg_choice
        paths = [file.path, egg if isinstance(egg, Path) else egg_beside(file.path), _as_path(selection.phone_map)]
        if with_labels or selection.labels or selection.transcripts:
            paths += [*self.namesakes(file).files(), *selection.pronunciation_files]
        paths += [beside(None, file.name, *each) for each in self.corrected.values()]
        return filter(None, paths)

    @property
    def corrected(self) -> dict[str, tuple[Path, Sequence[str]]]:
        """For each option that names a file or folder of corrections, that place and its files' suffixes."""
        kinds = {"closures": (self._selection.closures, _CLOSURES), "tracks": (self._selection.tracks, _TRACKS)}
        return {name: (path, suffixes) for name, (given, suffixes) in kinds.items() if (path := _as_path(given))}

    def _tier_once_aligned(self, transcript: Transcript) -> str | None:
        """The option chooses among the transcript's tiers if it names any, and otherwise among the new ones."""
        return None if transcript.is_chosen else self._selection.tier

    def _speakers_to_be(self, transcript: Transcript) -> list[SpeakerTiers]:
        """With tiers that are still empty."""
        from voxtract.transcripts.aligned import AlignedSpeaker, AlignedTranscript

        speakers = [AlignedSpeaker(transcript.owner(each), 1, ()) for each in transcript.speakers]
        return AlignedTranscript(transcript, speakers, math.inf, "").labels.speakers(
            self._tier_once_aligned(transcript)
        )


def carried_labels(source: object) -> Labels | None:
    """Those of an edited sound, which keeps its labels on its own time axis."""
    return getattr(source, "labels", None)


def _rows_for(result: TimedRows, name: str, channel: int) -> Sequence[int] | None:
    """A result of one recording, or of one channel, serves whatever it is given with. In any other, names decide."""
    rows, files = np.arange(len(result.time)), result.file
    if len(set(files)) > 1:
        rows = rows[files == name]
    if len(set(channels := result.channel[rows])) > 1:
        rows = rows[channels == channel]
    return rows.tolist() or None


def _within(times: Floats, recording: Recording, name: str) -> Floats:
    duration = recording.duration
    if len(times) and times[-1] > duration + _OVERRUN:
        raise InputError(name, f"it runs to {times[-1]:g} s, past the end of {recording.name} at {duration:g} s")
    return times[(times >= 0) & (times <= duration)]


def _as_path(given: object) -> Path | None:
    return Path(given) if isinstance(given, str | os.PathLike) else None
