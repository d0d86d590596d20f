"""The job of `voxtract compare`: one stretch of speech by every method, at its own pitch and with new contours."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voxtract.audio.files import load
from voxtract.dsp.bands import mel_bands, power_of
from voxtract.dsp.conditioning import condition
from voxtract.dsp.stft import Stft
from voxtract.engine.channels import speech_channels
from voxtract.engine.finding import Source
from voxtract.engine.job import Job, extent, opened
from voxtract.engine.workers import Workers
from voxtract.errors import RefusalError
from voxtract.options.changes import PITCH_SHAPES
from voxtract.options.selection import Selection
from voxtract.options.sounds import ModelOptions
from voxtract.resynthesis.analyse import AnalyseJob
from voxtract.resynthesis.edit import EditJob
from voxtract.resynthesis.spool import Spool
from voxtract.resynthesis.synthesise import SynthesiseJob
from voxtract.sound import Excerpt, Sound

LONGEST = 20  # seconds
_NAMES = {"lp": "LP", "arx": "ARX", "oe-free": "OE", "oe": "Constrained OE", "fnn": "FNN", "rnn": "RNN"}
MEANINGS = {
    "Original": "The recording itself",
    "LP": "Linear prediction: an all-pole filter, driven by impulses",
    "ARX": "Autoregressive with exogenous input: a pole-zero filter, driven by glottal pulses",
    "OE": "Output error: a pole-zero filter, fitted to the error of its own synthesis",
    "Constrained OE": "Output error, held near the ARX filter, with no narrow resonances",
    "FNN": "A feed-forward neural network, over its past outputs and the pulses",
    "RNN": "A recurrent neural network, with a unit for each formant",
    "PSOLA": "Pitch-synchronous overlap-add: the recording's own cycles, moved",
    "voxtract edit": "The default method of voxtract edit",
}
_HIGHEST_RATE, _BANDS = 24000, 20


class Version(NamedTuple):
    name: str
    pitch: str | None  # one of PITCH_SHAPES, or None for the original's
    sound: Sound  # at a level and rate for listening
    decibels: dict[str, float]  # its SNRs, and its distance from the original


class CompareJob(Job[list[Version]]):
    command = "compare"

    def __init__(self, preset: str | None, selection: Selection) -> None:
        super().__init__(selection)
        self._preset = preset

    def run(self, source: Source, workers: Workers) -> list[Version]:
        whole = opened(source)
        start, end = extent(whole, self.selection)
        if end - start > LONGEST:
            raise RefusalError(f"up to {LONGEST} s can be compared: choose them with --start and --end")
        channel = next(iter(speech_channels(whole, self.selection, self.weights.networks)))
        original, selection = (
            load(Excerpt.of(whole, start, end)).cut(channel=channel),
            replace(self.selection, channel=channel),
        )
        models = {
            name: AnalyseJob(ModelOptions(method, self._preset), selection).run(source, workers)
            for method, name in _NAMES.items()
        }
        gain = 0.5 / (float(np.abs(original.samples).max()) or 1)

        def version(name: str, pitch: str | None, spool: Spool, snrs: dict[str, float]) -> Version:
            with spool:
                sound = spool.rendered(unclipped=False).sound
            return Version(name, pitch, _for_listening(sound, gain), snrs | {"Distance": _distance(original, sound)})

        versions = [Version("Original", None, _for_listening(original, gain), {})]
        for pitch in (None, *PITCH_SHAPES[1:]):
            for name, model in models.items():
                snrs = {"Prediction SNR": model.prediction_snr, "Synthesis SNR": model.synthesis_snr}
                spool = SynthesiseJob.of({"pitch": pitch}).run(model, workers)
                versions.append(version(name, pitch, spool, {} if pitch or np.isnan(model.synthesis_snr) else snrs))
            # An edit that changes nothing gives the original back.
            for name, method in (("PSOLA", "psola"), ("voxtract edit", "auto")) if pitch else ():
                spool = EditJob.of({"pitch": pitch, "method": method}).run(original, workers)
                versions.append(version(name, pitch, spool, {}))
        return versions


def _for_listening(sound: Sound, gain: float) -> Sound:
    import soxr

    rate = min(sound.rate, _HIGHEST_RATE)
    return Sound((sound.samples if rate == sound.rate else soxr.resample(sound.samples, sound.rate, rate)) * gain, rate)


def _distance(original: Sound, sound: Sound) -> float:
    """The rms difference of the levels of mel bands, over the frames within 40 dB of the loudest.

    Unlike `morphing.profile.spectral_distance`, it takes two sounds on one time axis, and chooses the frames itself.
    """
    stft = Stft(min(sound.rate, 16000))
    bands, levels = mel_bands(_BANDS, stft.size // 2 + 1, stft.rate / 2, 700), []
    for each in (original, sound):
        power = bands.sums(power_of(stft.spectra(condition(each.samples, each.rate, stft.rate))))
        levels.append(10 * np.log10(power / (power.mean() + 1e-30) + 1e-5))
    old, new = (each[: min(map(len, levels))] for each in levels)
    return float(np.sqrt(np.mean((old - new) ** 2, 1))[old.max(1) >= old.max() - 40].mean())
