"""The shipped network, on speech that it has not heard."""

import itertools

import numpy as np
import pytest

from benchmarks.alignment import aligned, by_sentence, paired, scores_of, sentences_in, under_another
from tests.speech import CHILD, DATA, MAN, WOMAN, chat, needs_recordings, sound
from voxtract.alignment.aligning import align
from voxtract.alignment.results import Utterance
from voxtract.engine.analysis import Analysis
from voxtract.engine.blocks import Block
from voxtract.network.aligner import frame_scores
from voxtract.network.weights import SHIPPED
from voxtract.phones.words import Word

IPA = {"S": "s", "N": "n", "T": "t", "AE1": "æ", "IY1": "i", "AA1": "ɑ"}
NEVER_HEARD = {"S": "ɬ", "N": "ɴ", "T": "ʈʼ", "AE1": "ɶ", "IY1": "ᵻ", "AA1": "ɒ̤"}


def words_of(speech, sounds):
    runs = (tuple(run) for is_speech, run in itertools.groupby(speech.phones.labels, bool) if is_speech)
    return [Word("".join(run), (run,), sounds) for run in runs]


@pytest.mark.parametrize("voice", [MAN, WOMAN, CHILD])
@pytest.mark.parametrize("sounds, most", [(IPA, 0.008), (NEVER_HEARD, 0.012)])
def test_simulated_phones_end_where_they_were_made_to(voice, sounds, most):
    speech = chat(voice)
    found = aligned(scores_of(sound(speech).samples), words_of(speech, sounds))
    ends = [phone.end for word in found for phone in word.phones]
    assert np.abs(ends - speech.phones.ends[np.array(speech.phones.labels) != ""]).mean() < most


def test_a_delay_of_half_a_frame_moves_the_boundaries_by_as_much():
    speech = chat(WOMAN, seed=1)
    ends = [
        [phone.end for word in aligned(scores_of(samples), words_of(speech, IPA)) for phone in word.phones]
        for samples in (np.pad(sound(speech).samples, (delay, 0)) for delay in (0, 80))
    ]
    assert np.median(np.abs(np.diff(ends, axis=0) - 0.005)) < 0.002


def test_blocks_leave_no_seam():
    samples = np.tile(sound(chat(MAN)).samples, 10)[: 38 * 16000].astype(np.float32)
    whole = Analysis(Block(samples, 16000, 1, 0, 0, 38, True), SHIPPED)
    np.testing.assert_allclose(scores_of(samples), frame_scores(whole.samples, whole.posteriors, SHIPPED), atol=0.05)


@pytest.mark.parametrize("level", [0, 0.1])
def test_no_transcript_fits_silence_or_noise(level):
    scores = scores_of(level * np.random.default_rng(0).standard_normal(64000))
    assert align(scores, [Utterance(words_of(chat(), IPA))], SHIPPED).foreign


@needs_recordings
def test_real_sentences_are_near_their_hand_labels_and_fit_no_other_text():
    sentences, errors = sentences_in(DATA / "transcribed")[::7], []
    for sentence, other in itertools.pairwise(sentences):
        scores = scores_of(sentence.samples)
        errors += [times - truth[1:] for truth, times, _ in paired(sentence, aligned(scores, sentence.words))]
        words = align(scores, [Utterance(other.words)], SHIPPED).words
        assert np.mean([each.spoilt for each in words if each.phones]) > 0.5
    assert np.abs(errors).mean() < 0.015


@needs_recordings
def test_a_second_voice_spoils_the_words_under_it():
    sentences = sentences_in(DATA / "transcribed")
    own = sentences[:3]
    samples = np.concatenate([own[0].samples, under_another(own[1], sentences[-1]), own[2].samples])
    before, under, after = by_sentence(own, aligned(scores_of(samples), [word for each in own for word in each.words]))
    assert np.mean([each.spoilt for each in under]) >= 0.5 and not any(each.spoilt for each in (*before, *after))
