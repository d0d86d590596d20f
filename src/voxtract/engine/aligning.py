"""Aligning a recording's transcript, with each speaker on their own channel."""

from collections.abc import Sequence

import numpy as np

from voxtract.alignment.aligning import align
from voxtract.alignment.results import Alignment, TimedWord
from voxtract.arrays import Floats
from voxtract.engine.analysis import Analysis
from voxtract.engine.annotation import SpeakerLabels
from voxtract.engine.blocks import Block, blocks
from voxtract.engine.channels import speech_channels
from voxtract.engine.microphones import own_channels
from voxtract.engine.workers import current_workers
from voxtract.errors import InputError
from voxtract.network.aligner import frame_scores
from voxtract.network.weights import Weights
from voxtract.options.selection import Selection
from voxtract.phones.tiers import Tier
from voxtract.sound import Recording
from voxtract.transcripts.aligned import AlignedSpeaker, AlignedTranscript
from voxtract.transcripts.pronouncing import pronounced
from voxtract.transcripts.transcript import Transcript

_Group = tuple[str | None, ...]  # speakers whose words are aligned as one text


def align_transcript(
    recording: Recording, transcript: Transcript, selection: Selection, weights: Weights, share: float = 0
) -> AlignedTranscript:
    """Progress is reported as if aligning were `share` of the work on the recording."""
    duration = recording.duration
    spoken = pronounced(transcript, selection, duration)
    speakers = [each for each in transcript.speakers if spoken.speakers_of_words([each])]
    tried = _channels_to_try(recording, transcript, speakers, list(speech_channels(recording, selection, weights)))
    channels = sorted({channel for own in tried.values() for channel in own})
    results: dict[_Group, dict[int, Alignment]] = {group: {} for group in tried}
    for channel in channels:
        scores = _scores(recording, channel, weights, share / len(channels))
        for group in (each for each in tried if channel in tried[each]):
            results[group][channel] = align(scores, list(spoken.utterances(group, duration)), weights)
    best = dict(zip(results, _on_own_channels(recording, channels, list(results.values())), strict=True))
    foreign = sum(len(found.words) * (1 if found.foreign else -1) for _, found in best.values()) > 0
    if foreign and not selection.trust_labels:
        cause = f"the transcript does not fit the sound of {recording.name}: it seems to belong to another recording"
        raise InputError(transcript.name, f"{cause}. To align it all the same, give --trust-labels")
    aligned = {}
    for group, (channel, found) in best.items():
        words = list(zip(spoken.speakers_of_words(group), found.words, strict=True))
        for speaker in group:
            own = [_judged(word, found, selection) for who, word in words if who == speaker]
            aligned[speaker] = AlignedSpeaker(transcript.owner(speaker), channel, own)
    return AlignedTranscript(spoken.transcript, [aligned[each] for each in speakers], duration, spoken.language)


def _channels_to_try(
    recording: Recording, transcript: Transcript, speakers: Sequence[str | None], channels: list[int]
) -> dict[_Group, list[int]]:
    """Times show whose microphone a channel is. Without them, each speaker is tried on each."""
    if not transcript.is_timed:
        return {tuple(speakers): channels} if len(channels) == 1 else {(each,): channels for each in speakers}
    tiers = (
        Tier.of("", ((each.start or 0, each.end or 0, each.text) for each in transcript.turns if each.speaker == who))
        for who in speakers
    )
    own = own_channels(recording, channels, [SpeakerLabels.of_text(tier) for tier in tiers])
    return {(speaker,): [channel] for speaker, channel in zip(speakers, own, strict=True)}


def _scores(recording: Recording, channel: int, weights: Weights, share: float) -> Floats:
    def of_block(block: Block) -> tuple[Floats, float]:
        analysis = Analysis(block, weights)
        scores = frame_scores(analysis.samples, analysis.posteriors, weights)
        return scores[analysis.own_frames], block.end - block.start

    workers, duration, pieces = current_workers(), recording.duration, []
    for scores, seconds in workers.map(of_block, blocks(recording, [channel], 0, duration)):
        pieces.append(scores)
        workers.advance(share * seconds / duration)
    return np.concatenate(pieces)


def _on_own_channels(
    recording: Recording, channels: list[int], results: list[dict[int, Alignment]]
) -> list[tuple[int, Alignment]]:
    """Words may fit as well in another's microphone. But the best fit gives their times, and those show the channel."""
    if all(len(each) == 1 for each in results):
        return [next(iter(each.items())) for each in results]
    best = (max(each.values(), key=lambda found: sum(word.confidence for word in found.words)) for each in results)
    tiers = (Tier.of("", ((each.start, each.end, each.word.text) for each in found.words)) for found in best)
    own = own_channels(recording, channels, [SpeakerLabels.of_text(tier) for tier in tiers])
    return [(channel, each[channel]) for channel, each in zip(own, results, strict=True)]


def _judged(word: TimedWord, whole: Alignment, selection: Selection) -> TimedWord:
    """If a speaker's text is not theirs, even a word that fits does so by chance."""
    return word._replace(spoilt=True) if whole.foreign and not selection.trust_labels else word
