"""The job of `voxtract analyse`: the vocoder over a whole recording."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxtract.arrays import Floats, padded, singles
from voxtract.audio.files import AudioFile
from voxtract.dsp.conditioning import without_baseline
from voxtract.dsp.stft import Stft
from voxtract.engine.analysis import Analysis
from voxtract.engine.channels import Channels, original_channels, speech_channels
from voxtract.engine.job import Delivery, extent
from voxtract.engine.stepped import SteppedJob
from voxtract.engine.workers import Workers
from voxtract.options.selection import Selection
from voxtract.options.sounds import ModelOptions
from voxtract.resynthesis.model import VocoderModel
from voxtract.sound import Excerpt, Recording
from voxtract.vocoder import matching, overlapped, thesis
from voxtract.vocoder.improvement import improved
from voxtract.vocoder.quality import frame_snrs
from voxtract.vocoder.rendering import filtered_source, padded_span, pieces_of, source_of
from voxtract.vocoder.voice import HIGHEST_RATE, Scheme, Voice

_OVERHANG = 0.3  # seconds fitted each side of a block, so that its frames have their neighbours


class _Matched(NamedTuple):
    noise: Floats
    gain: Floats
    snrs: Floats
    energies: Floats  # of the recording and of what the frames play


class AnalyseJob(SteppedJob[VocoderModel]):
    """The frames are fitted block by block. A second pass plays them, and finds their noise and gains."""

    command = "analyse"

    def __init__(self, options: ModelOptions, selection: Selection) -> None:
        super().__init__(selection, options)
        self.options = options

    def in_steps(self, recording: Recording, workers: Workers) -> Iterator[VocoderModel | None]:
        span = extent(recording, self.selection)
        yield None
        channels = speech_channels(recording, self.selection, self.weights.networks, wants_egg=True)
        ready = yield from self.with_closures(recording, channels, span)
        voices = self._fitted(recording, channels, span, workers, ready)
        yield None
        yield self._model(recording, Excerpt.of(recording, *span), voices, workers)

    def _fitted(
        self,
        recording: Recording,
        channels: Channels,
        span: tuple[float, float],
        workers: Workers,
        ready: list[Analysis],
    ) -> dict[int, Voice]:
        scheme, delay = self._scheme(recording.rate), -Excerpt.of(recording, *span).first / recording.rate
        closures = {channel: self.sidecars.closures(recording, channel) for channel in channels}
        seconds = (span[1] - span[0]) * len(channels) + 2 * _OVERHANG
        fit = partial(self._fit, scheme, closures, lambda done: workers.advance(0.9 * done / seconds))
        fitted = self.measure_blocks(recording, channels, span, fit, workers, share=0, ready=ready)
        return {channel: Voice.join(pieces).between(-np.inf, np.inf, delay) for channel, pieces in fitted.items()}

    def _model(
        self, recording: Recording, excerpt: Excerpt, voices: dict[int, Voice], workers: Workers
    ) -> VocoderModel:
        scheme, selection = self._scheme(recording.rate), self.selection
        length = max(round(excerpt.length * scheme.rate / recording.rate), 1)
        voices = {channel: matching.with_empty_gains(voice, scheme, length) for channel, voice in voices.items()}
        match, whole = partial(_match, voices, scheme, length), (0, excerpt.duration)
        matched = self.measure_blocks(excerpt, dict.fromkeys(voices), whole, match, workers, share=0.1)
        snrs = np.concatenate([each.snrs for pieces in matched.values() for piece in pieces for each in piece])
        prediction, synthesis = snrs.mean(0).tolist() if len(snrs) else (math.nan, math.nan)
        copies = [selection.channel] if selection.channel else original_channels(recording)
        return VocoderModel(
            voices=tuple(_finished(voices[n], [each for piece in own for each in piece]) for n, own in matched.items()),
            scheme=scheme,
            length=length,
            channels=tuple(list(voices).index(channel) for channel in copies if channel in voices),
            method=self.options.method,
            preset=self.options.preset,
            prediction_snr=prediction if self.options.predicts else synthesis,
            synthesis_snr=synthesis,
            name=recording.name,
            subtype=recording.subtype if isinstance(recording, AudioFile) else "FLOAT",
        )

    def deliver(self, result: VocoderModel, destination: Path | None) -> Delivery:
        if destination:
            result.save(destination)
        return Delivery([result.summary()], (), (destination,) if destination else ())

    def _scheme(self, rate: int) -> Scheme:
        if self.options.preset:
            return thesis.RECIPES[self.options.method].scheme
        return Scheme(min(rate, HIGHEST_RATE), "impulse" if self.options.method == "lp" else "lf", True)

    def _fit(
        self, scheme: Scheme, closures: dict[int, Floats | None], tick: Callable[[float], None], analysis: Analysis
    ) -> Voice:
        block, method, rate = analysis.block, self.options.method, scheme.rate
        if (given := closures[block.channel]) is not None:
            marks = given - block.origin
        else:
            marks = analysis.glottis.marks if self.options.preset else analysis.trains
        samples = without_baseline(block.samples, block.rate, rate)
        first = max(round((block.start - block.origin - _OVERHANG) * rate), 0)
        samples = samples[first : round((block.end - block.origin + _OVERHANG) * rate)]
        marks, origin = marks - first / rate, block.origin + first / rate
        marks = marks[(marks >= 0) & (marks < len(samples) / rate)]
        if self.options.preset:
            voice = thesis.analyse(samples, marks, thesis.RECIPES[method], tick)
        else:
            voice = overlapped.analyse(samples, marks, scheme)
            if method in ("arx", "lp"):
                tick(len(samples) / rate)
            else:
                voice = improved(voice, method, source_of(voice, scheme, 0, len(samples)), samples, rate, tick)
        return voice.between(
            -np.inf if block.first else block.start - origin, np.inf if block.last else block.end - origin, origin
        )


def _match(voices: dict[int, Voice], scheme: Scheme, total: int, analysis: Analysis) -> list[_Matched]:
    block, voice = analysis.block, voices[analysis.block.channel]
    stft, rate = Stft(scheme.rate), scheme.rate
    samples, margin = without_baseline(block.samples, block.rate, rate), rate
    samples, found = padded(samples, margin, margin, np.float32), []
    for start, stop in pieces_of(round(block.start * rate), total + 1 if block.last else round(block.end * rate), rate):
        first, length = padded_span(stft, start, stop)
        near, recorded = (
            voice.around(first / rate, (first + length) / rate),
            samples[first - block.origin * rate + margin :][:length],
        )
        source = source_of(near, scheme, first, length)
        played, own = filtered_source(near, scheme, first, length, source), slice(start - first, stop - first)
        rows = slice(-((first - start) // stft.hop), -((first - stop) // stft.hop))
        # A frame on the very end of the sound may be rounded to just beyond it.
        places = (near.time * rate).clip(0, total)
        owned, noise, gain = (places >= start) & (places < stop), voice.noise, voice.gain
        if scheme.overlapped:
            near = replace(near, noise=matching.noise_shares(near, stft, recorded, singles(played), first))
            noise, gain = (
                near.noise[owned[near.voiced]],
                matching.gains(near, stft, recorded, singles(played), first)[rows],
            )
        frames = np.flatnonzero(near.voiced & owned)
        energies = np.array([np.square(each[own], dtype=np.float64).sum() for each in (recorded, played)])
        found.append(_Matched(noise, gain, frame_snrs(near, scheme, source, recorded, played, first, frames), energies))
    return found


def _finished(voice: Voice, matched: list[_Matched]) -> Voice:
    """With its noise and gains; or, if it has none, at the recording's level."""
    if voice.gain.size:
        noise, gain = np.concatenate([each.noise for each in matched]), np.concatenate([each.gain for each in matched])
        return replace(voice, noise=noise if noise.size else voice.noise, gain=gain)
    recorded, played = np.sum([each.energies for each in matched], 0)
    return replace(voice, level=math.sqrt(recorded / played) if played else 1.0)
