"""What the default vocoder's networks gain: in the written sound, and on cycles that they were not fitted to."""

import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import soxr
from pystoi import stoi
from scipy import stats

import voxtract
from experiments import timit
from experiments.output import Bench, table
from voxtract.arrays import Bools, Floats, padded
from voxtract.dsp.conditioning import without_baseline
from voxtract.errors import VoxtractWarning
from voxtract.resynthesis.model import VocoderModel
from voxtract.tract.black_box import fit_arx
from voxtract.tract.criterion import Criterion
from voxtract.tract.diagnostics import snr
from voxtract.vocoder import improvement, overlapped
from voxtract.vocoder.excitation import pulse_periods
from voxtract.vocoder.rendering import WARM_UP, filtered_source, source_of

METHODS = ("arx", "oe", "oe-free", "fnn", "rnn")
_TWINS = ("fnn, linear", "rnn, linear")  # the same networks, with hidden units too quiet to bend
_EVERY = 4  # one cycle in so many is held out


class Blind(NamedTuple):
    """A `Criterion` that sees no error outside `seen`, not even through its pre-filter."""

    criterion: Criterion
    seen: Bools

    def __call__(self, errors: Floats) -> Floats:
        return self.criterion((errors.T * self.seen).T)

    def perceptual(self, a: Floats, factor: float) -> "Blind":
        return Blind(self.criterion.perceptual(a, factor), self.seen)


def run(bench: Bench) -> None:
    speakers = [own[2:4] for own in timit.speakers(bench.data).values()]
    written([each for own in speakers for each in own])
    held_out(speakers)


def written(recordings: list[timit.Recording]) -> None:
    rows = []
    for preset in (None, "thesis"):
        means = np.array([np.mean([round_trip(each, name, preset) for each in recordings], 0) for name in METHODS])
        for name, own in zip(METHODS, means, strict=True):
            rows.append((preset or "default", name, *own[:2], *(own - means[0])[:2], f"{own[2]:.3f}"))
    table(
        f"`analyse` and `synthesise` on {len(recordings)} sentences: SNR of voiced frames, dB",
        ("Preset", "Method", "As printed", "Written sound", "Gain as printed", "Gain in the written sound", "ESTOI"),
        rows,
    )


def round_trip(recording: timit.Recording, method: str, preset: str | None) -> tuple[float, float, float]:
    model = voxtract.analyse(recording.path, method=method, preset=preset, jobs=1)
    with warnings.catch_warnings(action="error", category=VoxtractWarning):  # scaling down would spoil the SNR
        made = voxtract.synthesise(model)
    original = soxr.resample(recording.sound.samples, recording.sound.rate, made.rate)[: made.length]
    played, voice = made.samples[: len(original)], model.voices[0]
    edges = (voice.time[1:] + voice.time[:-1]) / 2 if model.scheme.overlapped else voice.time[1:]
    frames = np.split(np.stack([original, played]), np.round(edges * made.rate).astype(int), 1)
    snrs = [snr(*frame) for frame, voiced in zip(frames, voice.voiced, strict=True) if voiced and frame.size]
    return model.synthesis_snr, np.mean(snrs), stoi(original, played, made.rate, extended=True)


def held_out(speakers: list[list[timit.Recording]]) -> None:
    names = (*METHODS, *_TWINS)
    # (speakers, methods, fitted or held out)
    found = np.array([np.vstack([cycle_snrs(each, names) for each in own]).mean(0) for own in speakers])
    by_name = dict(zip(names, found.transpose(1, 0, 2), strict=True))

    def gains(name: str, over: str) -> Iterator[str]:
        return (f"{each.mean():.2f} ± {stats.sem(each):.2f}" for each in (by_name[name] - by_name[over]).T)

    rows = [("arx's own SNR", *by_name["arx"].mean(0))]
    rows += [(f"{name} over arx", *gains(name, "arx")) for name in names[1:]]
    rows += [(f"{name} over {twin}", *gains(name, twin)) for name, twin in zip(METHODS[-2:], _TWINS, strict=True)]
    table(
        f"Every {_EVERY}th cycle, in dB, with the standard error over {len(speakers)} speakers",
        ("", "Fitted to it", "Held out"),
        rows,
    )


def cycle_snrs(recording: timit.Recording, names: tuple[str, ...]) -> Floats:
    """(cycles, methods, 2): when the models have seen those cycles, and when they have not. The pulses are shared."""
    model, rate = voxtract.analyse(recording.path, jobs=1), recording.sound.rate
    voice, y = model.voices[0], without_baseline(recording.sound.samples, rate, rate)
    edges = (voice.closure[:, None] + pulse_periods(voice.closure)[:, None] * (-0.2, 0.8))[2::_EVERY]
    cycles, rest = [slice(*each) for each in np.round(edges * rate).astype(int).clip(0)], np.ones(len(y), bool)
    for cycle in cycles:
        rest[cycle] = False
    snrs = []
    for name in names:
        for seen in (np.ones_like(rest), rest):
            with patch("voxtract.tract.neural.fitting._LIMIT", 1e-4) if name in _TWINS else nullcontext():
                played = refitted(model, name.partition(",")[0], y, seen)
            snrs.append([snr(y[cycle], played[cycle]) for cycle in cycles])
    return np.transpose(snrs).reshape(len(cycles), len(names), 2)


def refitted(model: VocoderModel, method: str, y: Floats, seen: Bools) -> Floats:
    """What the frames play, after the fits of `improvement.improved` on the `seen` samples alone.

    Their ARX start is fitted again too, with the orders that the vocoder chose.
    """
    (voice,), rate, length = model.voices, model.scheme.rate, len(y)
    warm_up, filters = round(WARM_UP * rate), voice.filters()
    x, y, seen = (padded(each, warm_up, 1) for each in (source_of(voice, model.scheme, 0, length), y, seen * 1.0))
    places = np.r_[0, np.round(voice.time * rate), length].astype(int) + warm_up
    for k in np.flatnonzero(voice.voiced & (voice.layout[:, 0] > 0)):
        (before, place, after), (poles, inputs) = places[k : k + 3], voice.layout[k, :2].tolist()
        span = slice(before - warm_up, after)
        window = np.sqrt(np.interp(np.arange(span.start, after), (before - 1, place, after), (0, 1, 0)))
        known_past = np.convolve(1 - seen[span], np.ones(poles + 2))[: len(window)] == 0
        emphasised = Criterion(window * known_past).emphasised(overlapped._EMPHASIS)
        filters[k] = fit_arx(x[span], y[span], poles, inputs, criterion=emphasised).stabilised()
        if method != "arx":
            blind = Blind(Criterion(window), seen[span] > 0)
            filters[k] = improvement._voiced(method, filters[k], x[span], y[span], blind, rate)
    return filtered_source(voice.with_filters(filters), model.scheme, 0, length)
