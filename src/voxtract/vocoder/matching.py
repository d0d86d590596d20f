"""The noise and the gains that bring what the frames give to what was recorded."""

from dataclasses import replace

import numpy as np

from voxtract.arrays import Complexes, Floats, singles
from voxtract.dsp.bands import power_of
from voxtract.dsp.stft import Stft
from voxtract.kernel import kernel
from voxtract.vocoder.excitation import pulse_periods
from voxtract.vocoder.rendering import gain_bands, gain_curves, noise_bands, with_noise
from voxtract.vocoder.voice import Scheme, Voice, unvoiced_bands

_NUMBERS_PER_SAMPLE = 0.25  # the most that a linear model may hold
_FEWEST_BANDS, _BANDS_AT_16_KHZ = 4, 36
_MOST_GAIN = 50.0  # dB
_NOISE_SHARE = 0.25  # of the difference between cycles, played as noise; the changing gains give the rest


def noise_shares(voice: Voice, stft: Stft, recorded: Floats, played: Floats, first: int) -> Floats:
    """For each voiced frame and band, how much less alike one cycle is to the next in `recorded` than in `played`.

    Both start at sample `first`.
    """
    time = voice.time[voice.voiced]
    if len(time) == 0:
        return np.zeros((0, noise_bands(stft).size), np.float32)
    cycle = np.clip(np.searchsorted(voice.closure, time), 1, len(voice.closure) - 1)
    periods = pulse_periods(voice.closure)[cycle] * stft.rate
    before = np.round(time * stft.rate - periods / 2) - first
    after, bands = before + np.round(periods), noise_bands(stft)
    turn = (np.round(periods) - periods) * (2 * np.pi / stft.size)

    def likeness(samples: Floats) -> Floats:
        real, imaginary, first, second = map(
            bands.sums, _crossed(stft.spectra(samples, before), stft.spectra(samples, after), turn)
        )
        return np.hypot(real, imaginary) / (np.sqrt(first) * np.sqrt(second) + np.float32(1e-36))

    return singles(_NOISE_SHARE * np.clip(1 - likeness(recorded) / np.maximum(likeness(played), 0.05), 0, 1))


def with_empty_gains(voice: Voice, scheme: Scheme, length: int) -> Voice:
    """As many bands of them as there is room for. The thesis's vocoder has none."""
    if not scheme.overlapped:
        return voice
    voiced = voice.voicing(Stft(scheme.rate).centres(length) / scheme.rate) > 0.5
    noise = voice.voiced.sum() * noise_bands(Stft(scheme.rate)).size
    used = 3 * len(voice.closure) + 4 * len(voice.time) + voice.weights.size + noise
    spare = _NUMBERS_PER_SAMPLE * length - used - np.count_nonzero(np.diff(voiced)) - 16
    count = round(_BANDS_AT_16_KHZ * np.log1p(scheme.rate / 1400) / np.log1p(16000 / 1400))
    is_linear, steps = not voice.layout[:, 2].any(), voiced.sum()
    while is_linear and count > _FEWEST_BANDS and count * steps + unvoiced_bands(count) * (len(voiced) - steps) > spare:
        count -= 1
    return replace(voice, gain=np.broadcast_to(np.float32(0), (len(voiced), count)), gain_voiced=voiced)


def gains(voice: Voice, stft: Stft, recorded: Floats, played: Floats, first: int) -> Floats:
    """In dB, for two stretches that start at sample `first`. The loop is closed through the sound."""
    spectra = with_noise(voice, stft, played, first)
    voiced = voice.gain_voiced.take(first // stft.hop + np.arange(len(spectra)), mode="clip")
    bands = gain_bands(stft, voice.gain.shape[1], voiced)
    wanted, power = bands.sums(power_of(stft.spectra(recorded))), power_of(spectra)
    floor = np.float32(1e-12 * wanted.max() + 1e-36)

    def shortfall(power: Floats) -> Floats:
        return 10 * np.log10((wanted + floor) / (bands.sums(power) + floor))

    decibels = shortfall(power).clip(-_MOST_GAIN, _MOST_GAIN)
    # Neighbouring bands overlap, and so do neighbouring windows.
    decibels = (decibels + shortfall(power * gain_curves(bands, 2 * decibels))).clip(-_MOST_GAIN, _MOST_GAIN)
    spectra *= gain_curves(bands, decibels)
    resynthesised = stft.spectra(stft.samples(spectra, len(played)))
    return (decibels + shortfall(power_of(resynthesised))).clip(-_MOST_GAIN, _MOST_GAIN)


@kernel
def _crossed(first: Complexes, second: Complexes, turn: Floats) -> Floats:
    """The cross-spectrum's two parts, less a delay of `turn` radians for each bin; then the two powers."""
    out = np.empty((4, len(first), first.shape[1]), np.float32)
    for k in range(len(first)):
        a, b = first[k].view(np.float32), second[k].view(np.float32)
        for n in range(first.shape[1]):
            angle = np.float32(turn[k] * n)  # under pi / 2
            square = angle * angle
            cosine = np.float32(1) - square * (np.float32(0.4967) - square * np.float32(0.03705))
            sine = angle * (np.float32(1) - square * (np.float32(0.16605) - square * np.float32(0.00761)))
            p, q, r, s = a[2 * n], a[2 * n + 1], b[2 * n], b[2 * n + 1]
            real, imaginary = p * r + q * s, q * r - p * s
            out[0, k, n], out[1, k, n] = real * cosine - imaginary * sine, imaginary * cosine + real * sine
            out[2, k, n], out[3, k, n] = p * p + q * q, r * r + s * s
    return out
