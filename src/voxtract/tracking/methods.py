"""Each tracking method from end to end: from the analysis of a stretch of speech to F1..F4 in every frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from voxtract.arrays import Floats
from voxtract.dsp.grids import interpolate
from voxtract.network.acoustic_model import FramePosteriors
from voxtract.network.features import STEP
from voxtract.network.manners import Classes
from voxtract.network.weights import Weights
from voxtract.options.measuring import ESTIMATES, LPC_CEILING, FormantOptions
from voxtract.phones.tiers import PhoneLabels
from voxtract.source.whitening import Whitened
from voxtract.tracking import hints
from voxtract.tracking.consonants import through_consonants
from voxtract.tracking.ekf import EkfInputs, track_ekf
from voxtract.tracking.lpc import track_lpc
from voxtract.tracking.phone_model import PhoneModel, frame_units, in_known_phone, speaker_scale
from voxtract.tracking.tracker import track
from voxtract.tracking.tracks import FormantTracks, Tracks

_SAME_VALUE = 0.2  # Hz; Praat objects are written to 0.1 Hz


class AnalysedSpeech(Protocol):
    """What the methods read of `engine.analysis.Analysis`, which works each of these out on first use."""

    weights: Weights
    nyquist: float  # of the recording, in Hz

    @property
    def samples(self) -> Floats: ...
    @property
    def frame_times(self) -> Floats: ...
    @property
    def clipped(self) -> Floats: ...
    @property
    def whitened(self) -> Whitened: ...
    @property
    def cepstra(self) -> Floats: ...
    @property
    def posteriors(self) -> FramePosteriors: ...
    @property
    def classes(self) -> Classes: ...


def auto_tracks(
    speech: AnalysedSpeech, options: FormantOptions, model: PhoneModel, labels: Sequence[PhoneLabels]
) -> Tracks:
    """The default: a pass over the sound alone, then one that infers what consonants hide."""
    posteriors = hints.confine(speech.posteriors, options.tract_length, options.near)
    tracks = first_pass(speech, posteriors)
    targets = model.phone_targets(speech.classes, frame_units(labels, speech.frame_times))
    tracks = through_consonants(tracks, posteriors.observed, speech.classes, targets)
    return tracks.observed_below(speech.nyquist)


def ekf_tracks(
    speech: AnalysedSpeech, options: FormantOptions, model: PhoneModel, labels: Sequence[PhoneLabels]
) -> Tracks:
    """Togneri and Deng (2004): the resonances move toward each phone's target, and the cepstra correct them."""
    posteriors = hints.confine(speech.posteriors, options.tract_length, options.near)
    targets = model.phone_targets(speech.classes, frame_units(labels, speech.frame_times))
    inputs = EkfInputs(speech.cepstra, targets, tract_scale(posteriors))
    tracks = track_ekf(model, inputs, posteriors.observed, options.estimate or ESTIMATES[0])
    return tracks.observed_below(speech.nyquist)


def lpc_tracks(
    speech: AnalysedSpeech, options: FormantOptions, model: PhoneModel, labels: Sequence[PhoneLabels]
) -> Tracks:
    """The classical baseline, which knows nothing of phones."""
    tracks = track_lpc(speech.samples, options.ceiling or LPC_CEILING, speech.nyquist)
    return tracks.observed_below(speech.nyquist)


METHODS = {"auto": auto_tracks, "unbiased": auto_tracks, "ekf": ekf_tracks, "lpc": lpc_tracks}


def first_pass(speech: AnalysedSpeech, posteriors: FramePosteriors) -> Tracks:
    """The default tracker on the sound alone. The `ekf` model is trained on this too."""
    return track(speech.whitened, posteriors, speech.clipped, speech.weights)


def tract_scale(posteriors: FramePosteriors) -> Floats:
    """The speaker's resonances over the reference tract's, by the network's own estimate of them."""
    return speaker_scale(posteriors.formant_peaks.frequency[..., 0], posteriors.observed)


@dataclass(frozen=True)
class Tracker:
    """A method with its options and model, and the steps that follow every method."""

    options: FormantOptions
    model: PhoneModel

    @property
    def steps(self) -> tuple[str, ...]:
        """What it asks of the analysis."""
        own = "posteriors.formants", "classes", "cepstra" if self.options.method == "ekf" else "whitened"
        return "samples", "features", "posteriors", *(() if self.options.method == "lpc" else own)

    def track(
        self,
        speech: AnalysedSpeech,
        labels: Sequence[PhoneLabels] = (),
        corrections: FormantTracks | None = None,
        through_pauses: bool = False,
    ) -> Tracks:
        """The tracks are NaN in pauses, unless they are to run `through_pauses`, as an edit needs."""
        is_speech, any_observed = speech.posteriors.speech > 0.5, speech.posteriors.observed.max(1) > 0.5
        tracks = METHODS[self.options.method](speech, self.options, self.model, labels)
        if not through_pauses:
            tracks = tracks.without_pauses(is_speech, any_observed, in_known_phone(labels, speech.frame_times))
        if corrections is None:
            return tracks
        # The user's file may be our own output, written with labels or without.
        return _corrected(tracks, corrections, speech.frame_times, self.track(speech) if labels else tracks)


def _corrected(tracks: Tracks, given: FormantTracks, times: Floats, unlabelled: Tracks) -> Tracks:
    """With the user's values wherever they differ from ours. Those count as observed, and have no error bar."""
    position = np.interp(times, given.time, np.arange(len(given.time)))
    frequency, bandwidth = (interpolate(each, position) for each in (given.frequency, given.bandwidth))
    changed = np.isfinite(frequency) & ((times > given.time[0] - STEP) & (times < given.time[-1] + STEP))[:, None]
    for ours in (tracks, unlabelled):
        changed &= ~(np.abs(frequency - ours.frequency) < _SAME_VALUE)
    return Tracks(
        np.where(changed, frequency, tracks.frequency),
        np.where(changed & np.isfinite(bandwidth), bandwidth, tracks.bandwidth),
        np.where(changed, np.nan, tracks.sd),
        tracks.observed | changed,
    )
