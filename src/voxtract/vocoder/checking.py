"""Whether a voice, perhaps from a damaged file or a user's hands, is safe to play. Kernels check no index."""

from numbers import Integral

import numpy as np

from voxtract.arrays import Bools, Floats, Ints, doubles
from voxtract.dsp.recursion import is_stable
from voxtract.dsp.stft import Stft
from voxtract.errors import UsageError
from voxtract.kernel import kernel
from voxtract.sound import LONGEST_SECONDS, LOWEST_SPEECH_RATE
from voxtract.tract.model import MOST_ORDER, Layout
from voxtract.vocoder.excitation import CODEWORDS
from voxtract.vocoder.rendering import noise_bands
from voxtract.vocoder.voice import HIGHEST_RATE, MOST_BANDS, NOISE, SOURCES, Scheme, Voice

_LONGEST_FRAME = 1.0  # seconds


def check_voice(voice: Voice, scheme: Scheme, length: int) -> None:
    rate = scheme.rate
    _require(isinstance(rate, Integral) and LOWEST_SPEECH_RATE <= rate <= HIGHEST_RATE, "the rate is out of range")
    _require(scheme.source in SOURCES and abs(scheme.emphasis) < 1, "the source is of no known kind")
    _require(isinstance(length, Integral) and 0 < length <= LONGEST_SECONDS * rate, "the length is out of range")
    cycles, frames = (voice.closure, voice.strength, voice.shape), (voice.time, voice.code)
    _require(all(np.shape(each) == (len(voice.closure),) for each in cycles), "the cycles' arrays differ in length")
    _require(all(np.shape(each) == (len(voice.time),) for each in frames), "the frames' arrays differ in length")
    values = (*cycles, voice.time, voice.weights, voice.noise, voice.gain, voice.level)
    _require(all(np.isfinite(each).all() for each in values), "a value is not finite")
    duration, times = length / rate, np.concatenate([voice.time, voice.closure])
    _require(np.all(np.diff(voice.closure) >= 0) and np.all(np.diff(voice.time) >= 0), "the times must rise")
    covered = len(voice.time) and np.diff(voice.time, prepend=0, append=duration).max() <= _LONGEST_FRAME
    _require(covered and times.min() > -1 and times.max() < duration + 1, "the times do not suit the length")
    _require(voice.code.min() >= NOISE and voice.code.max() < CODEWORDS, "a frame's code is out of range")
    layout, most = voice.layout, (MOST_ORDER, MOST_ORDER, MOST_ORDER, 2, 1)
    _require(layout.shape == (len(voice.time), len(Layout._fields)), "the frames' arrays differ in length")
    _require(layout.min() >= 0 and np.all(layout.max(0) <= most), "a frame's order is out of range")
    _require(voice.weights.shape == (voice.offsets[-1],), "the weights do not suit the frames' orders")
    noise_shape = voice.voiced.sum(), noise_bands(Stft(rate)).size
    _require(voice.noise.size == 0 or voice.noise.shape == noise_shape, "the noise does not suit the voiced frames")
    _require(
        voice.gain.size == 0 or (voice.gain.ndim == 2 and 4 <= voice.gain.shape[1] <= MOST_BANDS),
        "the gains are misshapen",
    )
    _require(voice.gain_voiced.shape == voice.gain.shape[:1], "each row of gains must be voiced or not")
    if (wrong := unstable(voice)).any():
        raise UsageError(f"the filter at {voice.time[wrong.argmax()]:.3f} s is unstable; `stabilised()` mends one")


def unstable(voice: Voice) -> Bools:
    """Of the linear frames."""
    poles = np.where(voice.layout[:, 2] == 0, voice.layout[:, 0], 0).astype(np.int64)
    return _unstable(doubles(voice.weights), voice.offsets, poles)


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise UsageError(fault)


@kernel
def _unstable(weights: Floats, offsets: Ints, poles: Ints) -> Bools:
    out = np.empty(len(poles), np.bool_)
    for k in range(len(poles)):
        out[k] = not is_stable(weights[offsets[k] : offsets[k] + poles[k]])
    return out
