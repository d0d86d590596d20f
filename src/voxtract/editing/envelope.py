"""Giving a sound whose cycles were moved the spectral envelope that it had before."""

import numpy as np

from voxtract.arrays import Complexes, Floats, Ints, doubles
from voxtract.dsp.bands import power_of, smooth_row
from voxtract.dsp.stft import Stft
from voxtract.kernel import kernel

_BLUR = 1.5  # harmonics of the higher pitch, over which the two envelopes are compared
_ROUNDS = 2  # frames overlap, so one round goes only most of the way
_MOST_GAIN, _MOST_LIFT = np.float32(np.log(30)), 4.0  # of a bin's log power; of a whole frame's power
_FLOOR = 1e-10  # of the greatest power
_SKIRT = 1.5  # bins below a harmonic that the window spreads it into


def restored(stft: Stft, samples: Floats, centres: Ints, wanted: Complexes, f0: Floats, old_f0: Floats) -> Floats:
    """`samples` with the envelope and the power of the `wanted` spectra, in the frames at these `centres`.

    What lies under both fundamentals is the room and not the voice, so there the `wanted` sound itself is put back.
    """
    bins, old_bins = (doubles(each * (stft.size / stft.rate)) for each in (f0, old_f0))
    power, under = power_of(wanted), np.minimum(bins, old_bins) - _SKIRT
    floor = np.float32(_FLOOR * power.max(initial=0) + 1e-36)
    goal, blur = _harmonic_levels(power, old_bins, floor), _BLUR * np.maximum(bins, old_bins)
    for _ in range(_ROUNDS):
        spectra = stft.spectra(samples, centres)
        own = power_of(spectra)
        gain = _harmonic_levels(own, bins, floor)
        _blur(np.log(np.divide(goal, gain, out=gain), out=gain), blur)
        _to_corrections(spectra, own, np.exp(gain, out=gain), wanted, power, under, floor)
        samples = samples + stft.samples(spectra, len(samples), centres)
    return samples


@kernel
def _harmonic_levels(power: Floats, bins: Floats, floor: np.float32) -> Floats:
    """The power of the nearest harmonic, which are `bins` apart."""
    out, room = np.empty_like(power), np.empty(2 * power.shape[1], np.float32)
    for k in range(len(power)):
        row, first = out[k], min(round(bins[k]), power.shape[1] - 1)
        for n in range(len(row)):
            row[n] = power[k, n] + floor
        smooth_row(row, bins[k], room)
        row[:first] = row[first]
    return out


@kernel
def _blur(log_gain: Floats, widths: Floats) -> None:
    """In place, from log gains of power to smooth and limited ones of amplitude."""
    room = np.empty(2 * log_gain.shape[1], np.float32)
    for k in range(len(log_gain)):
        row = log_gain[k]
        smooth_row(row, widths[k], room)
        for n in range(len(row)):
            row[n] = np.float32(0.5) * min(row[n], _MOST_GAIN)


@kernel
def _to_corrections(
    spectra: Complexes, own: Floats, gain: Floats, wanted: Complexes, power: Floats, under: Floats, floor: np.float32
) -> None:
    """Replace the `spectra`, whose power is `own`, by what is to be added to them."""
    for k in range(len(spectra)):
        row, factor, first = spectra[k].view(np.float32), gain[k], min(max(round(under[k]), 0), gain.shape[1] - 1)
        goal, reached, voice, old, gains = floor, floor, own[k, first:], power[k, first:], factor[first:]
        for n in range(len(voice)):
            goal += old[n]
            reached += voice[n] * gains[n] * gains[n]
        lift = np.float32(np.sqrt(min(float(goal / reached), _MOST_LIFT)))
        for n in range(first):
            spectra[k, n] = wanted[k, n] - spectra[k, n]
        row = row[2 * first :]
        for n in range(len(gains)):
            change = lift * gains[n] - np.float32(1)
            row[2 * n], row[2 * n + 1] = change * row[2 * n], change * row[2 * n + 1]
