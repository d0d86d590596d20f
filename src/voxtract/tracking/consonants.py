"""Resonances where a consonant hides them: a second pass of the smoother, with dynamics from the phones.

The sound always has the last word. A frame that shows its formants and sounds like a vowel is left exactly as it was,
whatever its label says.
"""

import numpy as np

from voxtract.arrays import Floats
from voxtract.dsp import kalman
from voxtract.network.manners import Classes
from voxtract.phones.ipa import MANNERS
from voxtract.tracking.phone_model import Script, speaker_scale
from voxtract.tracking.tracker import in_order
from voxtract.tracking.tracks import Tracks

C = dict(step=1.0, infl=6.0, nasal=1.0, on=1.0, lo=0.5)
_PERSISTENCE = 0.7
_STEP_SD = np.array((55.0, 110.0, 120.0, 150.0))  # Hz, for the reference tract
_NASAL, _OBSTRUENTS = MANNERS.index("nasal"), slice(MANNERS.index("fricative"), None)
_FOLLOWING = np.array((0.3, 1, 0.8, 1))  # F1 falls in any constriction, whatever the vowel


def through_consonants(tracks: Tracks, shown: Floats, classes: Classes, script: Script) -> Tracks:
    """`shown` is the probability of each formant's being in the sound."""
    hidden = _hidden(shown, classes, script)
    clear = np.flatnonzero((hidden[:, 1] < 0.2) & (shown[:, :2].min(1) > 0.5))
    if len(clear) == 0 or not hidden.any():
        return tracks
    frames, scale = np.arange(len(hidden)), speaker_scale(tracks.frequency, shown * (1 - hidden))[:, None]
    around = np.stack([np.interp(frames, clear, track[clear]) for track in tracks.frequency.T], 1)
    # Vowels that are far apart say nothing of what lies between.
    around = np.where(_short_gaps(clear, len(frames)), around, tracks.frequency)
    following = np.where(script.following[:, None] > 0.99, 1, script.following[:, None] * _FOLLOWING)
    target = np.where(hidden > 0, script.target * scale * (1 - following) + around * following, tracks.frequency)
    # The first pass errs alike in neighbouring frames, so a run of them is worth little more than one.
    doubt = (
        tracks.sd**2 * (1 + C["infl"] * hidden) + (_STEP_SD * scale * 3 * hidden**2 * script.manner[:, [_NASAL]]) ** 2
    )
    mean, variance = kalman.smooth(
        kalman.Dynamics(np.array(_PERSISTENCE), target, (C["step"] * _STEP_SD * scale) ** 2),
        kalman.Observations(tracks.frequency[..., None], doubt[..., None]),
    )
    change = hidden * (mean - tracks.frequency)
    sd = np.sqrt(tracks.sd**2 + change**2 / 2 + hidden * np.maximum(variance - tracks.sd**2, 0))
    return Tracks(
        in_order(tracks.frequency + change, np.where(hidden > 0, sd**2, 1e-6)),
        tracks.bandwidth,
        sd,
        tracks.observed & (hidden < 0.5),
    )


def _hidden(shown: Floats, classes: Classes, script: Script) -> Floats:
    """From 0 to 1, how far each formant is left to the phones. Both the sound and the script must speak for that."""
    consonant = np.minimum(classes.manner[:, _NASAL:].sum(1), script.manner[:, _NASAL:].sum(1))[:, None]
    # A nasal's own resonances pass for formants, all but its lowest.
    nasal = np.minimum(classes.manner[:, _NASAL], script.manner[:, _NASAL])[:, None] * np.array((0, 1, 1, 1))
    unseen = 1 - np.maximum(shown, shown[:, :2].min(1, keepdims=True))
    return C["on"] * np.maximum(_ramp(consonant, 0.4) * _ramp(unseen, 0.4), C["nasal"] * _ramp(nasal, C["lo"]))


def _ramp(values: Floats, start: float) -> Floats:
    return np.clip((values - start) / (0.9 - start), 0, 1)


def _short_gaps(clear: np.ndarray, count: int) -> np.ndarray:
    after = np.searchsorted(clear, np.arange(count))
    return (np.r_[clear, 10**9][after] - np.r_[-(10**9), clear][after] < 50)[:, None]
