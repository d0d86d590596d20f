"""Whether a channel is an electroglottograph rather than another microphone."""

from collections.abc import Callable

import numpy as np

from voxtract.arrays import Bools, Floats
from voxtract.dsp.frames import frames, power_spectra
from voxtract.network.features import HOP
from voxtract.source.egg import contact

_BANDS = 10  # of 312 Hz, from 375 Hz up
_RISING = np.arange(24.0, 224).reshape(_BANDS, -1) ** 2
_PLACE = np.arange(_BANDS) - (_BANDS - 1) / 2
_WITHOUT_SLOPE = np.eye(_BANDS) - 1 / _BANDS - np.outer(_PLACE, _PLACE) / np.sum(_PLACE**2)
LEAST_VOICE = 5  # frames
_VOICED_SHARE = 1 / 3
_SPARSE = 4  # every fourth frame is enough to see the spectrum's shape


def is_egg(candidate: Floats, speech: Floats, voicing: Floats) -> bool:
    """An EGG has no formants, nor follows the speech's, and it has the spiked derivative or the drift of one.

    On real recordings the ripple is under 3 dB for an EGG and over 3 dB even for a distant, noisy microphone; the
    likeness is under 0.3 against over 0.35.
    """
    voiced = voicing > 0.5
    if voiced.sum() < LEAST_VOICE:
        return False
    own, spoken = (
        power_spectra(frames(samples, 1024, HOP), 256).astype(float) + 1e-20 for samples in (candidate, speech)
    )
    shapes, spoken_shapes = _shapes(own[voiced]), _shapes(spoken[voiced])
    ripple = np.median(_ripples(shapes))
    changes, spoken_changes = shapes - shapes.mean(0), spoken_shapes - spoken_shapes.mean(0)
    likeness = np.sum(changes * spoken_changes) / (np.linalg.norm(changes) * np.linalg.norm(spoken_changes) + 1e-9)
    falling = np.median(own[voiced, :32].sum(1) / own[voiced, 32:].sum(1)) > 1
    if not falling or ripple > min(3.5, 0.75 * float(np.median(_ripples(spoken_shapes)))):
        return False
    if abs(contact(candidate, voicing).skew) > 1.4:
        return True
    drifting = np.median(own[voiced, :4].sum(1) / own[voiced, 4:].sum(1)) > 1
    hum = own[:, 10:40].sum(1)
    with_the_voice = voiced.all() or np.median(hum[voiced]) > 1.5 * np.median(hum[~voiced])
    return bool(drifting and with_the_voice and likeness < 0.3 and ripple < 3)


def is_lone_egg(candidate: Floats, voicing: Callable[[], Floats]) -> bool:
    """The same signs in the loud frames, with no microphone to compare with. Speech is told without `voicing`.

    In 2,400 real recordings of speech, those with ten times more power below 500 Hz than above had a ripple of over
    3.5 dB; in 47 EGGs it was under 3 dB.
    """
    power, loud = _loud_spectra(candidate)
    if np.median(power[:, 4:32].sum(1) / power[:, 32:].sum(1)) < 10 or np.median(_ripples(_shapes(power))) > 3:
        return False
    if abs(contact(candidate, np.repeat(loud, _SPARSE).astype(np.float32)).skew) > 1.4:
        return True
    drifting = np.median(power[:, :4].sum(1) / power[:, 4:].sum(1)) > 1
    # Rumble drifts too, and has no formants either. So what was judged must be a voice, in good part.
    return bool(drifting and (voicing()[::_SPARSE][loud] > 0.5).mean() > _VOICED_SHARE)


def shows_formants(samples: Floats) -> bool:
    """So plainly that it is no EGG. Most speech does within a second."""
    return _quantile(_ripples(_shapes(_loud_spectra(samples)[0])), 0.5) > 4


def _loud_spectra(samples: Floats) -> tuple[Floats, Bools]:
    """Those of the loud frames, and which frames they are."""
    power = power_spectra(frames(samples, 1024, _SPARSE * HOP), 256).astype(float) + 1e-20
    level = power[:, 4:].sum(1)
    loud = level > _quantile(level, 0.9) / 10
    return power[loud], loud


def _ripples(shapes: Floats) -> Floats:
    return np.sqrt(np.einsum("kb,kb->k", shapes, shapes) / _BANDS)


def _quantile(values: Floats, share: float) -> float:
    """As `numpy.quantile`, which takes longer than all the rest of the check on a clip."""
    return float(np.interp(share * (len(values) - 1), np.arange(len(values)), np.sort(values)))


def _shapes(power: Floats) -> Floats:
    """Band levels in dB, less a smooth slope."""
    levels = 10 * np.log10(np.einsum("kbj,bj->kb", power[:, 24:224].reshape(len(power), _BANDS, -1), _RISING))
    return np.einsum("kb,bc->kc", levels, _WITHOUT_SLOPE)
