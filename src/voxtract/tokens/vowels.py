"""The table of `voxtract vowels`."""

import polars as pl

from voxtract.arrays import Floats
from voxtract.dsp.grids import interpolate
from voxtract.engine.analysis import Analysis
from voxtract.engine.measures import voiced_f0
from voxtract.network.features import STEP
from voxtract.source.pitch import Contour
from voxtract.tokens.columns import Points, as_table, token_columns
from voxtract.tokens.fave import fave_points
from voxtract.tokens.measuring import IntervalJob, MeasuredIntervals
from voxtract.tracking.tracks import Tracks
from voxtract.voice_quality.nasality import Nasality, nasality


class VowelJob(IntervalJob):
    command, kind, manners = "vowels", "vowel", ("vowel",)
    own_frame_columns: tuple[str, ...] = Nasality._fields

    def table(self, measured: MeasuredIntervals) -> pl.DataFrame:
        """A row for each point of each token."""
        times = self.times(measured.intervals) if self.options.shares else fave_points(measured)[:, None, None]
        points = Points.of(measured, times)
        status = points.rows.status(self.options.shortest, points.faults_of_resonances())
        return as_table(token_columns(measured, points, self.options, status, self.kind, {}))

    def own_frames(self, analysis: Analysis, formants: Tracks, pitch: Contour, times: Floats) -> dict[str, Floats]:
        found = nasality(analysis.samples, voiced_f0(pitch), formants)
        return {name: interpolate(values, times / STEP) for name, values in found._asdict().items()}
