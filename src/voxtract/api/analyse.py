"""`voxtract.analyse`, and the model that it gives."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from voxtract.dsp.conditioning import without_baseline
from voxtract.engine.finding import Input, only_source
from voxtract.engine.job import ChannelSpan
from voxtract.engine.workers import run_alone
from voxtract.errors import UsageError
from voxtract.options.selection import Egg, GivenClosures, Selection
from voxtract.options.sounds import ModelOptions
from voxtract.resynthesis.analyse import AnalyseJob
from voxtract.resynthesis.model import Synthesis, VocoderModel
from voxtract.sound import Sound
from voxtract.tract.diagnostics import diagnose
from voxtract.tract.linear import Linear
from voxtract.tract.model import Memory
from voxtract.vocoder.rendering import source_of

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(VocoderModel):
    """Parameters only. To change it, use `dataclasses.replace` on it and on its `voices`."""

    def to_frame(self) -> "pl.DataFrame":
        """A row for each frame of each voice."""
        import polars as pl

        return pl.concat(
            pl.DataFrame({"file": self.name, "voice": number, "time": voice.time, "voiced": voice.voiced})
            .with_columns(**dict(zip(("poles", "inputs", "hidden"), voice.layout.T, strict=False)))
            .with_columns(weights=pl.Series(np.split(voice.weights, voice.offsets[1:-1]), dtype=pl.List(pl.Float64)))
            for number, voice in enumerate(self.voices, 1)
        )

    def plot(self) -> "Figure":
        """The poles of the linear voiced frames, on the spectrogram of the synthesis."""
        from voxtract.views.formants import draw_poles
        from voxtract.views.spectrograms import panels

        sound = Synthesis(self)
        parts = [ChannelSpan(sound, self.channels.index(n) + 1, 0, sound.duration) for n in range(len(self.voices))]
        figure, axes = panels(parts, min(self.rate / 2, 8000))
        for panel, voice in zip(axes, self.voices, strict=True):
            chosen = np.flatnonzero(voice.voiced)
            drawn = voice.frames(chosen[:: len(chosen) // 2000 + 1])
            models = zip(drawn.time, drawn.filters(), strict=True)
            draw_poles(panel, [(time, *each.formants(self.rate)) for time, each in models if isinstance(each, Linear)])
        return figure

    def diagnose(self, recording: Sound, time: float, voice: int = 0) -> "Figure":
        """The fit of the linear voiced frame nearest to `time`, against the `recording` that was analysed."""
        from voxtract.views.diagnostics import draw_diagnostics

        own = self.voices[voice]
        linear = np.flatnonzero(own.voiced & (own.layout[:, 2] == 0) & (own.layout[:, 1] > 0))
        if len(linear) == 0:
            raise UsageError("the model has no linear voiced frame")
        frame, width = own.frames(linear[[np.abs(own.time[linear] - time).argmin()]]), round(0.03 * self.rate)
        start = max(round(frame.time[0] * self.rate) - width // 2 * self.scheme.overlapped, 0)
        samples = recording.samples.reshape(recording.length, -1)[:, self.channels.index(voice)]
        y = without_baseline(samples, recording.rate, self.rate)[: start + width]
        x = source_of(own, self.scheme, 0, len(y))
        found = diagnose(frame.filters()[0], x[start:], y[start:], self.rate, memory=Memory.of(x[:start], y[:start]))  # type: ignore[arg-type]
        return draw_diagnostics(found, f"{self.name}, {self.method} at {frame.time[0]:.3f} s")

    def _repr_png_(self) -> bytes:
        return self.plot()._repr_png_()  # type: ignore[attr-defined]


def analyse(
    recording: Input,
    *,
    method: str = ModelOptions.method,
    preset: str | None = None,
    closures: GivenClosures = None,
    egg: Egg = Selection.egg,
    channel: int | None = None,
    start: float | None = None,
    end: float | None = None,
    jobs: int | None = None,
) -> Model:
    """Turn one recording into glottal pulses and a model of the vocal tract for each frame.

    Args:
        method: "arx", "lp", "oe", "oe-free", or a network for each frame, "fnn" or "rnn".
        preset: "thesis" for the system of Burrows (1996), at 8 kHz.
        closures: In place of those found: a Praat PointProcess, an array of times, or what `voxtract.cycles` gave.
        start, end: Seconds. The model holds only that part, and its times start from there.

    The other arguments are those of `voxtract.pitch`.

    Example:
        >>> model = voxtract.analyse("hello.wav")
        >>> voxtract.synthesise(model, pitch_scale=1.2).save("higher.wav")
    """
    job = AnalyseJob(ModelOptions(method, preset), Selection(channel, start, end, egg, closures=closures))
    return Model(**vars(run_alone(job.run, only_source(recording, "analyse"), jobs)))
