"""Playing a voice: each frame's model on its input, then noise per band, then the gains."""

from itertools import pairwise

import numpy as np

from voxtract.arrays import Bools, Complexes, Floats, Ints, doubles, singles
from voxtract.dsp.bands import Bands, mel_bands, power_of, smoothed
from voxtract.dsp.filters import integrate
from voxtract.dsp.grids import interpolate
from voxtract.dsp.stft import Stft
from voxtract.kernel import kernel
from voxtract.tract.model import MOST_ORDER, Layout, drive
from voxtract.vocoder.excitation import CODEWORDS, noise, noise_table, pulse_periods, pulse_train
from voxtract.vocoder.voice import PULSES, Scheme, Voice, unvoiced_bands

WARM_UP = 0.012  # seconds that an overlapped frame runs before its output is used
_PIECE_SECONDS = 10
_MARGIN = 12  # hops each side of a stretch, for filters to settle and windows to fill
_NOISE_KNEE, _VOICED_KNEE, _UNVOICED_KNEE = 2500.0, 700.0, 220.0  # Hz under which bands are evenly spaced


def render(voice: Voice, scheme: Scheme, start: int, stop: int) -> Floats:
    """Samples `start` to `stop` of the whole sound."""
    stft = Stft(scheme.rate)
    first, length = padded_span(stft, start, stop)
    near = voice.around(first / scheme.rate, (first + length) / scheme.rate)
    samples = singles(filtered_source(near, scheme, first, length) * voice.level)
    if voice.gain.size:
        rows = np.clip(first // stft.hop + np.arange(length // stft.hop + 1), 0, len(voice.gain) - 1)
        spectra = with_noise(near, stft, samples, first)
        spectra *= gain_curves(gain_bands(stft, voice.gain.shape[1], voice.gain_voiced[rows]), voice.gain[rows])
        samples = stft.samples(spectra, length)
    return samples[start - first : stop - first]


def pieces_of(start: int, stop: int, rate: int) -> list[tuple[int, int]]:
    """Stretches that are short enough for the processor's cache. They end on one grid, wherever they start."""
    size = _PIECE_SECONDS * rate
    return list(pairwise([start, *range((start // size + 1) * size, stop, size), stop])) if stop > start else []


def padded_span(stft: Stft, start: int, stop: int) -> tuple[int, int]:
    """The first sample and the length of a wider stretch, on the grid of the whole sound's spectra."""
    first = (start // stft.hop - _MARGIN) * stft.hop
    return first, stop + _MARGIN * stft.hop - first


def source_of(voice: Voice, scheme: Scheme, first: int, length: int) -> Floats:
    near = slice(*np.searchsorted(voice.closure, (first / scheme.rate - 0.1, (first + length) / scheme.rate + 0.1)))
    closure = voice.closure[near] - first / scheme.rate
    return pulse_train(scheme.source, closure, voice.strength[near], voice.shape[near], length, scheme.rate)


def filtered_source(voice: Voice, scheme: Scheme, first: int, length: int, source: Floats | None = None) -> Floats:
    """What the frames' models give by themselves, from sample `first` on."""
    source = source_of(voice, scheme, first, length) if source is None else source
    places = np.round(voice.time * scheme.rate).astype(np.int64) - first
    frames = np.stack([places, voice.code, voice.offsets[:-1], voice.offsets[1:]], 1).astype(np.int64)
    warm_up = round(WARM_UP * scheme.rate) if scheme.overlapped else -1
    layouts, weights = voice.layout.astype(np.int64, order="C"), doubles(voice.weights)
    out = _play(frames, layouts, weights, doubles(source), noise_table(), first, warm_up)
    return integrate(out, scheme.emphasis) if scheme.emphasis else out


def with_noise(voice: Voice, stft: Stft, samples: Floats, first: int) -> Complexes:
    """The spectra of `samples`, with each band's share of the voiced frames replaced by noise."""
    spectra = stft.spectra(samples)
    if not (voice.noise.size and len(voice.closure)):
        return spectra
    times = (first + stft.centres(len(samples))) / stft.rate
    voicing = voice.voicing(times)
    rows = np.flatnonzero(voicing > 0)
    position = np.interp(times[rows], voice.time[voice.voiced], np.arange(len(voice.noise)))
    share = interpolate(voice.noise, position).clip(0, 1) * voicing[rows, None]
    periods = np.interp(times[rows], voice.closure, pulse_periods(voice.closure))
    mix_noise(stft, spectra, rows, noise_bands(stft).spread(share), 1 / periods, first)
    return spectra


def mix_noise(stft: Stft, spectra: Complexes, rows: Ints, share: Floats, f0: Floats, first: int) -> None:
    """In these rows, make `share` of each bin's power a noise that has the envelope of the harmonics."""
    hiss = stft.spectra(noise(first + len(noise_table()) // 2, len(spectra) * stft.hop), rows * stft.hop)
    envelope = smoothed(power_of(spectra[rows]), f0 * (stft.size / stft.rate))
    _mix(spectra, rows, singles(share), envelope, hiss, np.float32(8 / (9 * stft.hop)))


def noise_bands(stft: Stft) -> Bands:
    return mel_bands(round(2.8 * np.log1p(stft.rate / 2 / _NOISE_KNEE)), stft.size // 2 + 1, stft.rate / 2, _NOISE_KNEE)


def gain_bands(stft: Stft, count: int, voiced: Bools) -> Bands:
    """A voice needs its harmonics right up to some kHz. A noise shows detail only in its lowest few hundred Hz."""
    bins, top = stft.size // 2 + 1, stft.rate / 2
    return mel_bands(count, bins, top, _VOICED_KNEE).or_else(
        mel_bands(unvoiced_bands(count), bins, top, _UNVOICED_KNEE), voiced
    )


def gain_curves(bands: Bands, decibels: Floats) -> Floats:
    """The fourth root is interpolated, which is nearly as interpolating dB and far quicker."""
    curves = bands.spread(np.exp(singles(decibels) * np.float32(np.log(10) / 80)))
    return np.square(np.square(curves, out=curves), out=curves)


@kernel
def _mix(spectra: Complexes, rows: Ints, share: Floats, envelope: Floats, hiss: Complexes, scale: np.float32) -> None:
    for k in range(len(rows)):
        own, other = spectra[rows[k]].view(np.float32), hiss[k].view(np.float32)
        for n in range(spectra.shape[1]):
            kept, added = np.sqrt(abs(np.float32(1) - share[k, n])), np.sqrt(abs(share[k, n] * envelope[k, n] * scale))
            own[2 * n] = kept * own[2 * n] + added * other[2 * n]
            own[2 * n + 1] = kept * own[2 * n + 1] + added * other[2 * n + 1]


@kernel
def _play(
    frames: Ints, layouts: Ints, weights: Floats, source: Floats, table: Floats, first: int, warm_up: int
) -> Floats:
    """Each row of `frames` is a place, a code, and where its weights start and stop.

    With a `warm_up`, each frame starts from rest, and fades in from the last one's place and out to the next one's.

    With none (-1), it runs from its own place to the next on the memory that it is left.
    """
    places, codes, spacing = frames[:, 0], frames[:, 1], len(table) // CODEWORDS
    out, hidden, length = np.zeros(len(source)), np.zeros((2, MOST_ORDER)), len(source)
    for k in range(len(places)):
        before, place = places[k - 1] if k else min(places[0], 0), places[k]
        after = places[k + 1] if k + 1 < len(places) else max(place, length)
        begin = place if warm_up < 0 else before - warm_up
        start, stop = max(begin, -warm_up), min(after, length)
        if stop <= max(start, 0):
            continue
        x, y = np.zeros(MOST_ORDER + stop - start), np.zeros(MOST_ORDER + stop - start)
        if codes[k] == PULSES:
            since = max(start - (MOST_ORDER if warm_up < 0 else 0), 0)
            target, pulses = x[MOST_ORDER + since - start :], source[since:stop]
            for n in range(len(pulses)):
                target[n] = pulses[n]
        else:
            origin = (first + start if codes[k] < 0 else codes[k] * spacing + start - begin) % len(table)
            for n in range(stop - start):
                x[MOST_ORDER + n] = table[np.uint64((origin + n) & (len(table) - 1))]
        for n in range(max(start - MOST_ORDER, 0), start if warm_up < 0 else 0):
            y[MOST_ORDER + n - start] = out[n]
        if warm_up >= 0:
            hidden[:] = 0
        row = layouts[k]
        drive(Layout(row[0], row[1], row[2], row[3], row[4]), weights[frames[k, 2] : frames[k, 3]], x, y, hidden)
        rise = 1 / max(place - before, 1) if k else 0.0
        fall = 1 / max(after - place, 1) if warm_up >= 0 and k + 1 < len(places) else 0.0
        unrelated = codes[k] >= 0  # the powers of two codewords add, and not their amplitudes
        used_from = max(start if warm_up < 0 else before, 0)
        target, own = out[used_from:stop], y[MOST_ORDER + used_from - start :]
        for n in range(len(target)):
            distance = float(used_from - place) + np.int32(n)
            weight = 1 - max(-distance * rise, distance * fall)
            target[n] += own[n] * (np.sqrt(abs(weight)) if unrelated else weight)
    return out
