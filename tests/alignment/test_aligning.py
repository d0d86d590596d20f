import numpy as np
import pytest

from tests.alignment.made_up import WEIGHTS, spoken, text, word
from voxtract.alignment import search
from voxtract.alignment.aligning import align
from voxtract.alignment.results import Utterance
from voxtract.alignment.viterbi import best_path
from voxtract.errors import RefusalError
from voxtract.network.aligner import LATENESS, OVERLAP
from voxtract.phones.words import Kind, Word


def aligned(scores, *utterances):
    """Whatever the transcript, every word gets a place of its own within the sound."""
    result = align(scores, utterances, WEIGHTS)
    assert [each.word for each in result.words] == [each for utterance in utterances for each in utterance.words]
    times = np.array([each[1:3] for each in result.words])
    assert (np.diff(times) > 0).all() and (np.diff(times.ravel()) >= 0).all()
    assert times.min() >= 0 and times.max() <= (len(scores) - 1) / 100 + 1e-9
    for each in (each for each in result.words if each.phones):
        assert [each.start, *(phone.end for phone in each.phones)] == [
            *(phone.start for phone in each.phones),
            each.end,
        ]
        assert all(phone.end > phone.start and 0 <= phone.end_confidence <= 1 for phone in each.phones)
    return result, times, np.array([each.spoilt for each in result.words])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("count", [1, 8, 900])
def test_a_true_transcript_of_any_length_gets_its_times(rng, count):
    words = text(rng, count)
    scores, truth = spoken(words, rng)
    result, times, spoilt = aligned(scores, Utterance(words))
    assert np.abs(times - truth).max() < 0.04 and np.abs(times - truth).mean() < 0.005
    assert not spoilt.any() and not result.foreign


def test_a_boundary_is_finer_than_a_frame(rng):
    words = text(rng, 6)
    scores, _ = spoken(words, rng)
    before = aligned(scores, Utterance(words))[1]
    scores[:, LATENESS] = 0.75
    np.testing.assert_allclose(aligned(scores, Utterance(words))[1] - before, 0.0025, atol=1e-6)


def test_the_pronunciation_that_was_said_is_chosen(rng):
    words = [word("tomato", "tometo"), word("ant", "an")]
    result = aligned(spoken(words, rng)[0], Utterance(words))[0]
    assert ["".join(phone.label for phone in each.phones) for each in result.words] == ["tometo", "an"]


@pytest.mark.parametrize(
    "at, unwritten, unsaid",
    [(150, 10, 0), (150, 0, 10), (150, 12, 9), (150, 700, 0), (150, 0, 1500), (0, 400, 600), (400, 400, 600)],
)
def test_a_fault_spoils_only_its_own_stretch(rng, unwritten, unsaid, at):
    words = text(rng, 400)
    scores, truth = spoken(words[:at] + text(rng, unwritten) + words[at:], rng)
    result, times, spoilt = aligned(scores, Utterance(words[:at] + text(rng, unsaid) + words[at:]))
    true = np.r_[:at, at + unsaid : 400 + unsaid]
    errors = np.abs(times[true] - np.delete(truth, np.s_[at : at + unwritten], 0)).max(1)
    assert (errors > 0.05).sum() <= 1 and spoilt[true].sum() <= 2 and not result.foreign
    assert np.delete(spoilt, true).sum() >= 0.95 * unsaid - 1


def test_a_repeated_list_keeps_its_order(rng):
    words = text(rng, 40) * 15
    scores, truth = spoken(words, rng)
    assert np.abs(aligned(scores, Utterance(words))[1] - truth).max() < 0.05


def test_timed_utterances_are_found_among_other_talk_though_their_times_are_off(rng):
    words = text(rng, 60)
    words[25:30] = words[:5]  # said again by someone else
    scores, truth = spoken(words, rng)
    own = [slice(0, 5), slice(12, 13), slice(13, 20), slice(40, 60)]
    given = [Utterance(words[each], *(truth[each].ravel()[[0, -1]] + rng.uniform(-0.3, 0.3, 2))) for each in own]
    _, times, spoilt = aligned(scores, *given)
    errors = np.abs(times - np.vstack([truth[each] for each in own]))
    assert errors.mean() < 0.005 and errors.max() < 0.1 and not spoilt.any()


def test_unclear_speech_takes_its_own_time(rng):
    words = text(rng, 12)
    scores, truth = spoken(words, rng)
    result, times, _ = aligned(scores, Utterance([*words[:4], Word("(())", kind=Kind.UNKNOWN), *words[7:]]))
    assert np.abs(np.delete(times, 4, 0) - np.delete(truth, [4, 5, 6], 0)).max() < 0.05
    assert times[4, 0] < truth[5, 0] and not result.words[4].phones


def test_words_under_a_second_voice_are_spoilt(rng):
    words = text(rng, 12)
    scores, truth = spoken(words, rng)
    scores[round(100 * truth[4, 0]) : round(100 * truth[6, 1]), OVERLAP] = 0.95
    assert np.flatnonzero(aligned(scores, Utterance(words))[2]).tolist() == [4, 5, 6]


@pytest.mark.parametrize("count", [8, 300])
def test_a_transcript_of_another_recording_is_foreign(rng, count):
    assert aligned(spoken(text(rng, count), rng)[0], Utterance(text(rng, count)))[0].foreign


def test_a_transcript_far_too_long_for_the_sound_is_refused(rng):
    with pytest.raises(RefusalError, match="900 words"):
        align(spoken(text(rng, 2), rng)[0], [Utterance(text(rng, 900))], WEIGHTS)


@pytest.mark.parametrize("seed", range(40))
def test_any_utterances_give_an_ordered_alignment(seed):
    rng = np.random.default_rng(seed)
    words = text(rng, 40)
    scores = spoken(words, rng, noise=rng.uniform(0, 6))[0][: rng.choice([3, 9, 60, 2000])]
    pool = [*words, Word("?", kind=Kind.UNKNOWN), Word("[laughs]", kind=Kind.NOISE)]
    starts = np.sort(rng.uniform(-1, 20, rng.integers(1, 6)))
    given = [
        Utterance([pool[n] for n in np.sort(rng.integers(42, size=rng.integers(1, 30)))], start, start + length)
        for start, length in zip(starts, rng.choice([0, 0.3, 5, np.inf], len(starts)), strict=True)
    ]
    aligned(scores, *given)


def test_given_times_that_all_cover_the_whole_recording_leave_the_search_narrow(rng, monkeypatch):
    words, widths = text(rng, 300), []
    scores, truth = spoken(words, rng)

    def watched(graph, tables, first_gap, last_gap):
        widths.append((last_gap - first_gap).mean())
        return best_path(graph, tables, first_gap, last_gap)

    monkeypatch.setattr(search, "best_path", watched)
    times = aligned(scores, *(Utterance(words[first : first + 10]) for first in range(0, 300, 10)))[1]
    assert np.abs(times - truth).max() < 0.05 and max(widths) < 20


def test_an_excerpt_is_not_foreign_to_the_whole_text(rng):
    words = text(rng, 400)
    scores, truth = spoken(words[200:260], rng)
    result, times, _ = aligned(scores, Utterance(words))
    assert np.mean([each.spoilt for each in result.words if each.phones]) > 0.8
    assert not result.foreign and np.abs(times[200:260] - truth).max() < 0.05
