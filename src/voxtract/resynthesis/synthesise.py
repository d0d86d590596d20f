"""The job of `voxtract synthesise`: an edit whose new pitch and timing come from the model's own pulses."""

from collections.abc import Iterator

import numpy as np

from voxtract.arrays import Floats
from voxtract.editing.plan import ChannelMeasures, Plan
from voxtract.engine.finding import InputFile, Source
from voxtract.engine.workers import Workers
from voxtract.errors import RefusalError, UsageError
from voxtract.options.changes import Changes
from voxtract.options.selection import Selection
from voxtract.options.sounds import EditOptions
from voxtract.resynthesis.edit import EditJob
from voxtract.resynthesis.model import Synthesis, VocoderModel
from voxtract.resynthesis.render import render
from voxtract.resynthesis.spool import Spool
from voxtract.sound import Recording


class SynthesiseJob(EditJob):
    command = "synthesise"

    def __init__(self, changes: Changes, options: EditOptions, selection: Selection) -> None:
        if options.method != "auto" or selection.closures is not None:
            raise UsageError("a model has its own method and closures; give those to analyse")
        super().__init__(changes, options, selection)

    def turns(self, source: Source, workers: Workers) -> Iterator[Spool | None]:
        yield self.run(source, workers)

    def run(self, source: Source | VocoderModel, workers: Workers) -> Spool:
        model = VocoderModel.load(*source) if isinstance(source, InputFile) else source
        assert isinstance(model, VocoderModel)
        sound, chosen = Synthesis(model), self.selection.channel
        if chosen and chosen > sound.channels:
            raise RefusalError(f"there is no channel {chosen}: it has {sound.channels}")
        spans, annotation = self.spans(sound)
        columns = [n + 1 if chosen else model.channels.index(voice) + 1 for n, voice in enumerate(model.channels)]
        needs_sound = self.changes.of_formants or annotation or self.changes.asked & {"vot", "final_rise"}
        channels = dict.fromkeys(columns) if needs_sound else {}
        measured, timing = self.measure(sound, channels, spans, annotation, workers)
        plans = {}
        for n in dict.fromkeys(columns):
            voice, changes = model.voices[model.channels[n - 1]], self.changes if chosen in (None, n) else Changes()
            own = measured[n]._replace(marks=voice.closure) if channels else ChannelMeasures(voice.closure)
            plans[n] = Plan.of(own, changes, spans, timing, model.rate).for_voice(voice, model.scheme)
        labels = timing.retimed(annotation.labels) if annotation else None
        return render(sound, plans, Spool(model.name, model.rate, columns, model.subtype, labels), workers)

    def given_closures(self, recording: Recording, channel: int) -> Floats:
        """The model has its own, so none are to be looked for."""
        return np.zeros(0)
