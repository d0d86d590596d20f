"""The sound of a stop with a new voice onset time: its closure, any prevoicing, its burst and its aspiration.

The vowel is not touched, so it starts with the F0 and F1 that it had.
"""

from dataclasses import dataclass

import numpy as np

from voxtract.arrays import Floats, padded
from voxtract.dsp.bands import power_of, smoothed
from voxtract.dsp.stft import Stft
from voxtract.editing.bursts import BEFORE_BURST
from voxtract.editing.stops import Stops, opening
from voxtract.vocoder.excitation import noise

# In seconds.
_FADE, _DYING = 0.002, 0.01  # from one piece to the next; of a voice into a closure, or of a burst into breath
_BURST, _ASPIRATED = 0.01, 0.025  # a shorter lag than the second holds nothing but the burst
_VOWEL = 0.05  # that set the level and the spectrum of what is made

_BREATH_LEVEL, _BREATH_CORNER = 0.12, 1200.0  # of the vowel's rms; Hz, under which an open glottis damps the tract
_BREATH_TOP = 3000.0  # Hz, up to which the noise of a glottis gains on its pulses
_VOICE_BAR = 0.3 * np.array((1, 0.25, 0.05))  # its harmonics' amplitudes, of the vowel's rms
_VOICE_BAR_TOP = 1000.0  # Hz
_BLUR = 300.0  # Hz


@dataclass(frozen=True, eq=False)
class PlacedSamples:
    samples: Floats
    origin: int  # the number of the first sample
    rate: int

    def between(self, start: float, end: float) -> Floats:
        """In seconds, with zeros beyond the ends."""
        places = np.arange(round(start * self.rate), round(end * self.rate)) - self.origin
        return self.samples.take(places, mode="clip") * ((places >= 0) & (places < len(self.samples)))

    def vowel(self, onset: float) -> Floats:
        return self.between(onset, onset + _VOWEL)


def aspiration_of(sound: PlacedSamples, burst: float, vowel: float) -> Floats:
    """From the burst to the vowel, against that vowel's level, for another recording to borrow."""
    return sound.between(burst, vowel - _FADE) / (sound.vowel(vowel).std() + 1e-30)


def rebuilt(
    made: PlacedSamples, original: PlacedSamples, old: Stops, new: Stops, vot: float, f0: float, borrowed: Floats | None
) -> Floats:
    """The samples of `made` with one stop made anew. It is `old` in the original, and the time map makes it `new`."""
    out, rate = np.array(made.samples, float), made.rate
    times = (made.origin + np.arange(len(out))) / rate
    (old_closure, old_burst, _, old_vowel, _), (closure, burst, voice, vowel, _) = (
        np.ravel(each) for each in (old, new)
    )
    vowel_samples, lead, wanted_lead = original.vowel(old_vowel), max(burst - voice, 0), max(-vot, 0)

    def put(start: float, samples: Floats, knots: tuple[float, ...], replacing: bool = True) -> None:
        """The four `knots` are where the samples fade in and out."""
        first = round(start * rate) - made.origin
        part = slice(max(first, 0), max(first + len(samples), 0))
        weight = np.interp(times[part], knots, (0, 1, 1, 0))
        out[part] += weight * (samples[part.start - first :][: len(weight)] - replacing * out[part])

    resized = abs((burst - closure) - (old_burst - old_closure)) > 2 / rate
    made_voice = wanted_lead > (0 if resized else lead + 1 / rate)  # real prevoicing is kept if there is enough of it
    if made_voice or wanted_lead < lead - 1 / rate:
        start = max(closure, burst - max(lead, wanted_lead) - 2 * _DYING - _FADE)
        end = burst - (0 if made_voice else wanted_lead) + _FADE
        room = _room_noise(
            original.between(max(old_closure, old_burst - 0.1), old_burst - BEFORE_BURST), end - start, rate
        )
        dying = min(_DYING if lead else _FADE, (end - start) / 3)
        put(start, room, (start, start + dying, end - min(2 * _FADE, dying), end))

    kept = 0.6 * float(opening(old_vowel - old_burst, vowel - burst))
    if abs((vowel - burst) - (old_vowel - old_burst)) > 1.5 / rate or made_voice or lead > 0 == wanted_lead:
        own = original.between(old_burst - BEFORE_BURST, old_vowel - kept)
        own = _without_voice(own, rate) if lead else own
        length = round((BEFORE_BURST + vowel - kept - burst) * rate) + 1
        other = None if borrowed is None else padded(borrowed * vowel_samples.std(), round(BEFORE_BURST * rate), 0)
        start, end = burst - BEFORE_BURST, vowel - kept
        put(start, _release(own, other, vowel_samples, length, rate), (start, start + _FADE, end - kept / 1.5, end))
        if vowel - burst < _BURST:  # the burst and the vowel's first cycle overlap
            early = float(opening(old_vowel - old_burst, np.inf))
            cycle = original.between(old_vowel - early, old_vowel + early)
            knots = vowel - early, vowel - 0.6 * early, end - kept / 1.5, end
            put(vowel - early, cycle - _without_voice(cycle, rate), tuple(np.maximum.accumulate(knots)), False)
            put(start, own, (end - kept / 1.5, end, end, start + min(len(own) / rate, BEFORE_BURST + _BURST)), False)

    if made_voice:
        start = burst - wanted_lead
        seconds = np.arange(round((vowel - start) * rate) + 1) / rate
        # A whole number of cycles, so that the voice starts with a full one and runs on into the vowel.
        turns = max(round(seconds[-1] * f0), 1) * seconds / seconds[-1]
        bar = np.sin(2 * np.pi * np.outer(turns, np.arange(1, len(_VOICE_BAR) + 1))) @ _VOICE_BAR
        put(
            start,
            bar * vowel_samples.std(),
            (start, start + _FADE, max(vowel - 2 * _FADE, start + _FADE), vowel),
            False,
        )
    return out


def _release(own: Floats, borrowed: Floats | None, vowel: Floats, length: int, rate: int) -> Floats:
    """`length` samples of burst and aspiration. Their start and end are kept, and their middle is cut or filled."""
    burst, places, fade = round((BEFORE_BURST + _BURST) * rate), np.arange(length), _FADE * rate

    def before(place: float, count: int = length) -> Floats:
        return np.clip((place - np.arange(count)) / fade, 0, 1)

    if borrowed is not None and min(length, len(borrowed)) > len(own):
        share = before(min(burst, len(own)), len(borrowed))
        own = np.sqrt(share) * padded(own, 0, len(borrowed) - len(own)) + np.sqrt(1 - share) * borrowed
    head, tail = padded(own, 0, length)[:length], padded(own, length, 0)[-length:]
    if length <= len(own):
        share = before(max((length + burst) / 2, burst) + fade)
        return np.sqrt(share) * head + np.sqrt(1 - share) * tail
    if len(own) >= (BEFORE_BURST + _ASPIRATED) * rate:
        cut = (len(own) + burst) // 2
        first, last = before(cut), 1 - before(length - len(own) + cut + fade)
        filling = _noise_like(own[(cut + burst) // 2 : (cut + len(own)) // 2], length, rate)
        return np.sqrt(first) * head + np.sqrt(np.abs(1 - first - last)) * filling + np.sqrt(last) * tail
    frequency = np.minimum(Stft(rate).frequency, _BREATH_TOP) / _BREATH_CORNER
    breath = _noise_like(vowel[len(vowel) // 3 :], length, rate, frequency**4 / (1 + frequency**2))
    breath *= _BREATH_LEVEL * vowel.std() / (breath.std() + 1e-30)
    dying = np.exp(-np.maximum(places - len(own), 0) / (_DYING * rate))
    hiss = _noise_like(_without_voice(own[round(BEFORE_BURST * rate) :], rate), length, rate)[::-1]
    share = before(len(own))
    # The breath starts at the release. After a faint burst, a later start would be heard as the release.
    return (
        np.sqrt(share) * head
        + np.sqrt(1 - share) * dying * hiss
        + (1 - before(BEFORE_BURST * rate + fade / 2)) * breath
    )


def _room_noise(closure: Floats, seconds: float, rate: int) -> Floats:
    middle = closure[len(closure) // 3 :]
    return _noise_like(_without_voice(middle, rate), round(seconds * rate) + 1, rate)


def _without_voice(samples: Floats, rate: int) -> Floats:
    if len(samples) < 2:
        return samples
    from scipy import fft

    frequency = np.arange(len(samples)) * (rate / 2 / len(samples))
    return fft.idct(fft.dct(samples) * np.minimum(frequency / _VOICE_BAR_TOP, 1) ** 3)


def _noise_like(samples: Floats, length: int, rate: int, shaping: Floats | float = 1.0) -> Floats:
    """With the level and the smoothed spectrum of `samples`, times a `shaping` of the power."""
    if not samples.any():
        return np.zeros(length)
    stft = Stft(rate)
    power = power_of(stft.spectra(samples)).mean(0, keepdims=True)
    power = np.abs(smoothed(power, *np.full((2, 1), _BLUR / stft.frequency[1]))[0]) * shaping
    size = length + stft.size
    gain = np.interp(np.fft.rfftfreq(size, 1 / rate), stft.frequency, np.sqrt(power))
    made = np.fft.irfft(np.fft.rfft(noise(0, size)) * gain, size)
    return made[:length] * (samples.std() / (made.std() + 1e-30))
