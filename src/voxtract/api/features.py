"""`voxtract.features`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from voxtract.api.formants import Formants, formant_fields
from voxtract.api.pitch import Pitch, pitch_fields
from voxtract.arrays import Floats, singles
from voxtract.engine.analysis import Analysis
from voxtract.engine.egg_report import EggReport
from voxtract.engine.finding import Inputs
from voxtract.engine.label_check import LabelCheck
from voxtract.engine.measures import creak, intensity, voice_measures
from voxtract.jobs.rows import RowsJob
from voxtract.options.measuring import FeatureOptions
from voxtract.options.selection import Egg, File, Files, GivenLabels, Selection
from voxtract.tracking.tracks import Tracks

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, kw_only=True)
class Features(Formants, Pitch):
    """Pitch, formants and voice quality on one grid. docs/voice.md defines each measure."""

    intensity: Floats
    hnr: Floats
    cpp: Floats
    h1_h2: Floats
    h2_h4: Floats
    h1_a1: Floats
    h1_a3: Floats
    h1_h2_corrected: Floats
    h2_h4_corrected: Floats
    h1_a1_corrected: Floats
    h1_a3_corrected: Floats
    jitter: Floats
    shimmer: Floats
    naq: Floats
    open_quotient: Floats
    lf_rd: Floats
    contact_quotient: Floats

    def plot(self) -> "Figure":
        """The formants, with pitch and the main voice measures beneath."""
        from voxtract.views.voice_source import overview

        panels = (
            ("Hz", {"F0": self.f0}),
            ("dB", {"intensity": self.intensity, "HNR": self.hnr, "CPP": self.cpp}),
            ("dB", {"H1*-H2*": self.h1_h2_corrected, "H1*-A3*": self.h1_a3_corrected}),
            ("", {"open quotient": self.open_quotient, "NAQ": self.naq, "contact quotient": self.contact_quotient}),
        )
        tracks = Tracks(self.frequency, self.bandwidth, self.sd, self.observed)
        return overview(self._only_part(), self.time, tracks, panels)


def features(
    inputs: Inputs,
    *,
    step: float | None = None,
    hop_samples: int | None = None,
    floor: float | None = None,
    ceiling: float | None = None,
    tract_length: float | None = None,
    near: Sequence[float | None] | None = None,
    labels: GivenLabels = None,
    tier: str | None = None,
    phone_map: File = None,
    trust_labels: bool = Selection.trust_labels,
    transcripts: File = None,
    language: str | None = None,
    dictionary: Files = None,
    letters: File = None,
    egg: Egg = Selection.egg,
    channel: int | None = None,
    start: float | None = None,
    end: float | None = None,
    jobs: int | None = None,
) -> Features:
    """All frame measures on one grid.

    Args:
        step: Seconds between rows; 0.01 unless `hop_samples` is given.
        hop_samples: The step in the recording's own samples. There are then 1 + samples // hop_samples rows, as in a
            centred STFT.
        floor, ceiling: Of the pitch.

    The other arguments are those of `voxtract.formants` and `voxtract.pitch`.
    """
    options = FeatureOptions(step, hop_samples, floor, ceiling, tract_length, near)
    of_words = transcripts, language, dictionary, letters
    selection = Selection(channel, start, end, egg, labels, tier, phone_map, None, None, trust_labels, *of_words)
    return FeaturesJob(options, selection).result(inputs, jobs)


class FeaturesJob(RowsJob[Features]):
    command = "features"

    def __init__(self, options: FeatureOptions, selection: Selection) -> None:
        super().__init__(selection, options)
        self.options, self.tract_length = options, options.tract_length
        self._tracker = self.tracker_for(options.formants)
        self.steps = *self._tracker.steps, "source", "glottis", "flow"

    def measure(self, analysis: Analysis, check: LabelCheck) -> Features:
        time = analysis.block.grid(self.options.step_at(analysis.block.rate))
        local, tracks = time - analysis.block.origin, self._tracker.track(analysis, check.usable_labels(analysis))
        contour = analysis.pitch(self.options.pitch.limits)
        measures = voice_measures(analysis, tracks, contour, local)
        measures |= {"creak": creak(analysis, local), "intensity": intensity(analysis, local)}
        arrays = formant_fields(tracks.at(local)) | pitch_fields(contour.at(local))
        arrays |= {name: singles(values) for name, values in measures.items()}
        return Features(time=time, egg=EggReport.of(analysis), **arrays)
