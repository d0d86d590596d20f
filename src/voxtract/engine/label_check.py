"""Whether phone labels fit the sound, by the classifier's probabilities of each manner.

Each phone gives a log likelihood ratio: that its label is right, against that the label has nothing to do with the
sound. On true labels that is about +1.3, and on another recording's about -1.1. Pauses and unknown labels give 0,
since much speech is left unlabelled on purpose.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from voxtract.arrays import Bools, Floats, Ints
from voxtract.dsp.grids import runs
from voxtract.engine.analysis import Analysis
from voxtract.engine.annotation import Annotation, SpeakerLabels
from voxtract.engine.microphones import own_channels
from voxtract.errors import InputError
from voxtract.network.features import STEP
from voxtract.phones.ipa import MANNERS, SILENCE
from voxtract.phones.tiers import Labels, PhoneLabels
from voxtract.sound import Recording

_OUTLIERS = 0.1  # the share of frames that do not sound like their true label; it bounds each frame's weight
_SWITCH = math.log(1000)  # the cost of passing into or out of a stretch that does not fit: once in 1,000 phones
_WRONG_START = math.log(20)  # that of starting in one, as one label file in 20 may be the wrong one
_WHOLE = 0.8  # with this share of its phones in such stretches, the file itself is wrong
_LEAST_OFFSET, _MOST_OFFSET = 0.04, 300  # seconds. Aligners and people differ by less than the first.
_MOST_PHONES = 1000  # enough to find an offset by
_RATES = (8000, 10000, 11025, 16000, 20000, 22050, 24000, 32000, 44100, 48000, 96000)
_PHONETIC = 0.8  # the share of known phones from which a tier of another name is taken to hold phones


class _Segments(NamedTuple):
    starts: Floats
    ends: Floats
    manners: Ints  # places in MANNERS, or -1 for a label that is not to be judged

    def chosen(self, which: Bools | slice) -> Self:
        return type(self)(self.starts[which], self.ends[which], self.manners[which])

    def moved(self, offset: float = 0, scale: float = 1) -> Self:
        return self._replace(starts=self.starts * scale + offset, ends=self.ends * scale + offset)

    def frames(self, count: int) -> tuple[Ints, Ints]:
        """The first frame of each, and the one after its last."""
        first, stop = (np.ceil(each / STEP - 1e-6).clip(0, count).astype(int) for each in self[:2])
        return first, stop


class LabelFit(NamedTuple):
    misaligned: list[Bools]  # for each speaker and label
    notes: tuple[str, ...]


class LabelCheck:
    """It runs within a job's own pass: `usable_labels` for each block, from any thread, and `finish` after the last."""

    def __init__(
        self, recording: Recording, channels: Sequence[int], annotation: Annotation | None, trusted: bool = False
    ) -> None:
        self.annotation, self._recording = annotation or Annotation(Labels("", ()), []), recording
        self.channels = own_channels(recording, channels, annotation.speakers) if annotation else []  # of each speaker
        labels, speakers = self.annotation.labels, self.annotation.speakers
        self._marked = [labels.marked_misaligned(each.name, each.tier) & (not trusted) for each in speakers]
        self._segments = [self._to_check(*each, trusted) for each in zip(speakers, self._marked, strict=True)]
        shape = int(recording.duration / STEP) + 2, len(MANNERS)
        self._evidence = {channel: np.zeros(shape, np.float16) for channel in self.channels}

    def usable_labels(self, analysis: Analysis) -> list[PhoneLabels]:
        """This channel's labels, with no phones where they do not fit. A lone speaker's serve every channel."""
        block, speakers = analysis.block, self.annotation.speakers
        present = [n for n, channel in enumerate(self.channels) if channel == block.channel or len(speakers) == 1]
        if not present:
            return []
        evidence, usable = _frame_evidence(analysis.classes.manner), list[PhoneLabels]()
        if block.channel in self._evidence:
            frames = np.round(block.grid(STEP) / STEP).astype(int)
            self._evidence[block.channel][frames] = evidence[analysis.own_frames]
        for n in present:
            segments, phones = self._segments[n].moved(-block.origin), list(speakers[n].phones)
            near = (segments.ends > 0) & (segments.starts < len(evidence) * STEP)
            wrong = misfits(_phone_evidence(evidence, segments.chosen(near))) | self._marked[n][near]
            for number in np.flatnonzero(near)[wrong]:
                phones[number] = None
            usable.append((speakers[n].tier, phones))
        return usable

    def finish(self, as_phones: bool = True) -> LabelFit:
        """Raises an InputError with the likely cause if the labels as a whole do not fit.

        The notes name unknown labels only if they were used `as_phones`.
        """
        pairs = [(self._evidence[channel], own) for channel, own in zip(self.channels, self._segments, strict=True)]
        if not pairs:
            return LabelFit([], ())
        evidence = [_phone_evidence(*pair) for pair in pairs]
        wrong = [misfits(each) for each in evidence]
        cause = _other_timing(*pairs[np.argmax([np.count_nonzero(each) for each in evidence])], self._recording.rate)
        whole = np.concatenate(evidence)
        if cause is None and _wholly_wrong(whole, np.concatenate(wrong)):
            cause = "they seem to belong to another recording"
        if cause:
            advice = "To use them all the same, give --trust-labels"
            name = self.annotation.labels.name
            raise InputError(name, f"the labels do not fit the sound of {self._recording.name}: {cause}. {advice}")
        wrong = [found | marked for found, marked in zip(wrong, self._marked, strict=True)]
        notes = [
            self._note(speaker, own) for speaker, own in zip(self.annotation.speakers, wrong, strict=True) if own.any()
        ]
        return LabelFit(wrong, (*(self.annotation.notes if as_phones else ()), *notes))

    def _to_check(self, speaker: SpeakerLabels, marked: Bools, trusted: bool) -> _Segments:
        """The known phones that the speaker says alone, but for those that the aligner has `marked` already.

        A tier of words or of one's own marks has none.
        """
        tier = speaker.tier
        manners = np.array(
            [MANNERS.index(each.manner) if each and each != SILENCE else -1 for each in speaker.phones], int
        )
        phonetic = tier.is_called_phones or (manners >= 0).sum() >= _PHONETIC * speaker.spoken.sum()
        judged = ~marked & ~self.annotation.overlapped(speaker) & (phonetic and not trusted)
        return _Segments(tier.starts, tier.ends, np.where(judged, manners, -1))

    def _note(self, speaker: SpeakerLabels, wrong: Bools) -> str:
        first, stop = runs(wrong)
        tier, more = speaker.tier, f", and in {len(first) - 1} later stretches" * (len(first) > 1)
        return (
            f"{self.annotation.labels.name}: tier '{tier.name}' does not fit the sound from "
            f"{tier.starts[first[0]]:.1f} to {tier.ends[stop[0] - 1]:.1f} s{more}, and is not used there."
        )


def _frame_evidence(manner: Floats) -> Floats:
    """For each frame and manner, the log likelihood ratio of that label. A row of zeros stands for no evidence."""
    return np.log(_OUTLIERS + (1 - _OUTLIERS) * len(MANNERS) * manner)


def _phone_evidence(evidence: Floats, segments: _Segments) -> Floats:
    """The mean over each phone, since its frames are far from independent."""
    (first, stop), found = segments.frames(len(evidence)), np.zeros(len(segments.manners))
    for manner in range(len(MANNERS)):
        own = segments.manners == manner
        sums = np.concatenate([[0], np.cumsum(evidence[:, manner], dtype=float)])
        found[own] = (sums[stop[own]] - sums[first[own]]) / np.maximum(stop[own] - first[own], 1)
    return found


def misfits(evidence: Floats) -> Bools:
    """Which phones lie in stretches that do not fit: the Viterbi path through two states."""
    leads, lead = [], _WRONG_START  # of the best path that ends in a fit, over the best that ends in a misfit
    for each in evidence.tolist():
        leads.append(lead := min(max(lead, -_SWITCH), _SWITCH) + each)
    wrong, state = np.zeros(len(leads), bool), lead < 0
    for n in reversed(range(len(leads))):
        wrong[n] = state = leads[n] < 0 if abs(leads[n]) > _SWITCH else state
    return wrong


def _wholly_wrong(evidence: Floats, wrong: Bools) -> bool:
    """A word or two are too little to refuse a file on."""
    return bool(evidence.sum() < -2 * _SWITCH and wrong[evidence != 0].mean() >= _WHOLE)


def _other_timing(evidence: Floats, segments: _Segments, rate: int) -> str | None:
    """How the labels are mistimed, if they fit at least twice as well when moved or stretched."""
    judged = segments.chosen(_phone_evidence(evidence, segments) != 0)

    def fit(offset: float = 0, scale: float = 1) -> float:
        return float(_phone_evidence(evidence, judged.moved(offset, scale)).sum())

    written, perfect = fit(), len(judged.manners) * float(_frame_evidence(np.ones(1))[0])
    if 2 * written >= perfect:
        return None
    first = judged.chosen(slice(_MOST_PHONES))
    offsets, fits = _fit_by_offset(evidence[: round((first.ends.max() + _MOST_OFFSET) / STEP)], first)
    shifted = fit(offset := offsets[fits.argmax()])
    scaled, other = max((fit(scale=rate / each), each) for each in _RATES)
    # The more timings are tried, the better one fits by chance.
    needed = max(2 * written, max(written, 0) + 2 * _SWITCH + math.log(len(offsets)), perfect / 2)
    if scaled > max(needed, shifted):
        return f"they seem to count samples at {other} Hz, and the audio's rate is {rate} Hz"
    if shifted > needed and abs(offset) > _LEAST_OFFSET - STEP / 2:
        return f"they seem to be {abs(offset):.2f} s too {'early' if offset > 0 else 'late'}"
    return None


def _fit_by_offset(evidence: Floats, segments: _Segments) -> tuple[Floats, Floats]:
    """Seconds to add to the labels, and their summed evidence then: a cross-correlation."""
    weights = np.zeros(evidence.shape)
    for first, stop, manner in zip(*segments.frames(len(evidence)), segments.manners, strict=True):
        weights[first:stop, manner] = 1 / (stop - first)
    size = 1 << (2 * len(evidence)).bit_length()
    spectrum = sum(
        np.fft.rfft(sound.astype(float), size) * np.fft.rfft(labels, size).conj()
        for sound, labels in zip(evidence.T, weights.T, strict=True)
    )
    lags = np.arange(1 - len(evidence), len(evidence))
    return lags * STEP, np.fft.irfft(spectrum, size)[lags]
