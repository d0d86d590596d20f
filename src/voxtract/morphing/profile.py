"""What a continuum knows of one recording, and the measures by which two are compared."""

from typing import NamedTuple

import numpy as np

from voxtract.arrays import Bools, Floats
from voxtract.dsp.bands import mel_bands, power_of
from voxtract.dsp.stft import Stft
from voxtract.editing.stops import is_sonorant
from voxtract.network.features import RATE, STEP
from voxtract.phones.ipa import MANNERS

TRACKS = ("f1", "f2", "f3", "f4", "pitch")
LOWEST_HISS = 500.0  # Hz; below it lie the voice and the rumble of breath
_UPPER_FORMANTS = (1500, 4000)  # Hz
_BANDS, _RANGE = 24, 1e-6


class Profile(NamedTuple):
    """One channel, frame by frame."""

    samples: Floats
    rate: int
    hertz: Floats  # (frames, TRACKS); NaN in a pause, or for the pitch where there is no voice
    measured: Bools  # the same shape: observed, in a voiced frame
    features: Floats  # what two recordings are aligned by
    manners: Floats  # the probability of each of MANNERS
    harmonicity: Floats  # in dB; NaN where there is no voice
    h1_h2: Floats  # likewise
    conditioned: Floats  # the samples at the network's rate

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate

    @property
    def times(self) -> Floats:
        return np.arange(len(self.hertz)) * STEP

    @property
    def spoken(self) -> Bools:
        return self.manners[:, MANNERS.index("silence")] < 0.5

    @property
    def sonorant(self) -> Bools:
        return is_sonorant(self.manners.argmax(1))

    @property
    def fricative(self) -> Floats:
        return self.manners[:, MANNERS.index("fricative")]

    @property
    def obstruent(self) -> Floats:
        return self.fricative + self.manners[:, MANNERS.index("stop")]


def brightness(samples: Floats, rate: int, times: Floats) -> float:
    """In dB, the mean share of the power that the upper formants have."""
    frequency, power = _spectra(samples, rate, times)
    upper, whole = ((frequency > low) & (frequency < _UPPER_FORMANTS[1]) for low in (_UPPER_FORMANTS[0], 60))
    return float(np.mean(10 * np.log10(power[:, upper].sum(1) / power[:, whole].sum(1))))


def centre_of_gravity(profile: Profile, times: Floats) -> float:
    """In Hz, of the power above LOWEST_HISS."""
    frequency, power = _spectra(profile.samples, profile.rate, times)
    return float(np.average(frequency, weights=power.sum(0) * (frequency >= LOWEST_HISS)))


def spectral_distance(first: Profile, first_times: Floats, second: Profile, second_times: Floats) -> float:
    """In dB: the mean over these pairs of times of the rms difference in mel bands, at equal power overall."""

    def levels(profile: Profile, times: Floats) -> Floats:
        power = _spectra(profile.conditioned, RATE, times)[1]
        bands = mel_bands(_BANDS, power.shape[1], RATE / 2, 700).sums(power)
        return 10 * np.log10(bands / bands.sum(1).mean() + _RANGE)

    return float(np.sqrt(np.square(levels(first, first_times) - levels(second, second_times)).mean(1)).mean())


def _spectra(samples: Floats, rate: int, times: Floats) -> tuple[Floats, Floats]:
    stft = Stft(rate)
    return stft.frequency, power_of(stft.spectra(samples, np.round(times * rate))) + np.float32(1e-20)
