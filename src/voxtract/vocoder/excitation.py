"""What drives the frames: glottal pulses, and Gaussian noise of which the codebook is a part."""

import functools

import numpy as np

from voxtract.arrays import Floats
from voxtract.source.pulses import Pulses, excitation, glottal_flow_pulses, lf_shape

# Functions marked @kernel read these constants, and naming that here makes their cache depend on this file too.
CODEWORDS, CODEWORD_SPACING = 128, 2048
OPEN_QUOTIENT = 0.6  # of the thesis's pulse, which rises for 0.4 of a period and falls for 0.2
SHAPES = (0.3, 2.7)
_LONGEST_PULSE, _LONE_PULSE = 0.02, 0.008  # seconds
_FINE_RATE = 48000  # pulses are drawn at least so finely, against aliasing


@functools.cache
def noise_table() -> Floats:
    """Stored models depend on these values, and NumPy promises that its legacy generator never changes."""
    return np.random.RandomState(1996).standard_normal(CODEWORDS * CODEWORD_SPACING)


def noise(start: int, length: int) -> Floats:
    """The table repeats, after 16 s at 16 kHz."""
    table = noise_table()
    start %= len(table)
    first = table[start : start + length]
    return first if len(first) == length else np.concatenate([first, np.resize(table, length - len(first))])


def codebook(length: int) -> Floats:
    """(length, CODEWORDS)."""
    return noise_table().reshape(CODEWORDS, -1)[:, :length].T


def pulse_periods(closure: Floats) -> Floats:
    """The time since the last closure; for the first of a train, the time to the next."""
    gaps = np.full(len(closure) + 1, np.inf)
    gaps[1:-1] = closure[1:] - closure[:-1]
    periods = np.where(gaps[:-1] > 1.8 * gaps[1:], gaps[1:], gaps[:-1])
    return np.where(periods > 2.5 * _LONGEST_PULSE, _LONE_PULSE, periods.clip(2e-4, _LONGEST_PULSE))


def rough_lf_train(closure: Floats, strength: Floats, shape: Floats, length: int, rate: int) -> Floats:
    """Several times quicker than `pulse_train`, for a little aliasing. It serves to refine pulses, not to play them."""
    pulses = Pulses(closure, pulse_periods(closure), strength, *lf_shape(shape.clip(*SHAPES)))
    return np.diff(glottal_flow_pulses(pulses, length + 1, rate))


def pulse_train(source: str, closure: Floats, strength: Floats, shape: Floats, length: int, rate: int) -> Floats:
    periods, ones = pulse_periods(closure), np.ones(len(closure))
    if source == "impulse":
        train, places = np.zeros(length), np.round(closure * rate).astype(int)
        inside = (places >= 0) & (places < length)
        train[places[inside]] = (strength * np.sqrt(periods * rate))[inside]  # unit power at a strength of 1
        return train
    oversampling = -(-_FINE_RATE // rate)
    if source == "lf":
        pulses = Pulses(closure, periods, strength, *lf_shape(shape.clip(*SHAPES)))
        return excitation(pulses, length, rate, oversampling).derivative
    unit_flow = np.pi / (2 * 0.2 * periods * rate)
    pulses = Pulses(closure, periods, strength * unit_flow, OPEN_QUOTIENT * ones, 2 / 3 * ones, 0 * ones)
    flow = excitation(pulses, length, rate, 2).flow * rate
    return flow if source == "rosenberg-flow" else np.diff(flow, prepend=0)  # equation 3.50
