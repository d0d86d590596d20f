import numpy as np
from scipy import signal

import voxtract
from experiments.classifiers import trajectories
from experiments.output import Bench
from experiments.tracking import labelled as labelled_recordings
from tests.speech import DATA, MAN, WOMAN, all_pole, needs_recordings, run, save, say, sound
from voxtract.classifiers import context
from voxtract.classifiers.recurrent import Recurrent, class_targets, train
from voxtract.dsp.cepstra import prediction_cepstra
from voxtract.phones.label_sets import recognise
from voxtract.views.canvas import new_figure
from voxtract.views.decisions import draw_boundaries, draw_decisions

UNIT = Recurrent(np.ones((1, 1)), np.array([[6.0, 8.0, 0]]), np.array([[5.0]]))  # its limits are 0.5 each way
LIMITS = np.array([[-1.0], [1.0]])


def along(*distances):
    return np.outer(distances, (0.6, 0.8))


def test_targets():
    classes = [0, 0, 0, 1, 1, 1]
    np.testing.assert_allclose(class_targets(classes, "ramp")[:, 0], np.array((1, -1, -3, -1, 1, 3)) / 3)
    np.testing.assert_allclose(class_targets(classes, "exponential")[3:, 0], 2 * (1 - np.exp(-np.arange(1, 4))) - 1)
    np.testing.assert_array_equal(class_targets([0, np.nan, 1])[:, 0], (-1, np.nan, 1))


def test_one_units_boundary_regions_and_delay():
    np.testing.assert_allclose(context.boundary_shifts(UNIT, along(5, -5, 0))[:, 0], (0, -0.5, 0.5))
    np.testing.assert_array_equal(context.class_limits(UNIT, along(5, -5)), LIMITS)
    found = context.regions(UNIT, along(-0.6, -0.45, 0, 0.45, 0.6), LIMITS)
    assert found.context_sensitive.tolist() == [False, True, True, True, False]
    assert found.trajectory_sensitive.tolist() == [
        [False, False],
        [False, True],
        [False, False],
        [True, False],
        [False, False],
    ]
    assert [context.switching_delay(UNIT, point, LIMITS[1]) for point in along(-0.6, -0.45, 0)] == [1, 2, None]


def test_smoothing_delay_and_the_shuffle_test():
    features, classes = along(1, 0.2, -0.1, 0.3, 1, -0.2, -1, -1), np.array((1, 1, 1, 1, 1, 0, 0, 0))
    found = context.compare(UNIT, [features], [classes], [class_targets(classes)])
    assert found[:4] == (12.5, 12.5, 87.5, 87.5)
    assert context.shuffled_order(classes, 3).tolist() == [2, 1, 0, 4, 3, 7, 6, 5]
    np.testing.assert_allclose(*context.shuffle_test(context.extracted(UNIT), features, classes, 3))
    assert np.abs(np.subtract(*context.shuffle_test(UNIT, features, classes, 3))).argmax() == 5
    assert context.saturation(UNIT, features)[0] == 1


def test_rtrl_learns_the_vector_ar_task_and_it_is_drawn():
    (features,), (classes,) = trajectories(0)
    net = train([features], [class_targets(classes)], 3, epochs=100)
    (features,), (classes,) = trajectories(1)
    found = context.compare(net, [features], [classes], [class_targets(classes)])
    assert found.correct > 88 and found.correct > found.correct_without_feedback + 5
    np.testing.assert_allclose(
        context.scaled_hidden(net, features).sum(1) * np.abs(net.u).sum(), net.run(features)[0][:, 0]
    )
    draw_boundaries(axes := new_figure(1)[1][0], net, features, classes)
    assert len(axes.collections) >= 3 and len(draw_decisions(net, features, classes, class_targets(classes)).axes) == 4


def test_prediction_cepstra_are_those_of_the_log_spectrum():
    a = all_pole((900, 3000), (300, 400))
    found = prediction_cepstra(
        signal.lfilter([1], a, np.random.default_rng(0).standard_normal(40000)), 20000, 40000, 8
    )[1]
    np.testing.assert_allclose(found, 2 * np.fft.irfft(-np.log(np.abs(np.fft.rfft(a, 2048))))[1:9], atol=0.03)


def test_the_shipped_head_tells_the_manners(words):
    found = voxtract.classify(sound(words))
    assert found.manner[[10, 45, 71, 88]].tolist() == ["silence", "vowel", "fricative", "vowel"]
    assert (found.phone_voicing[[10, 45, 71, 88]] > 0.5).tolist() == [False, True, False, True]
    assert found.to_frame().columns[:5] == ["file", "channel", "time", "manner", "phone_voicing"] and found.plot().axes
    assert set(voxtract.classify(voxtract.Sound(np.zeros(900), 8000)).manner) == {"silence"}


def test_a_users_classifier_is_trained_stored_and_used(tmp_path):
    for seed in range(6):
        save(tmp_path / "in" / f"{seed}.wav", say((MAN, WOMAN)[seed % 2], seed=seed))
    trained = run("train", "classifier", tmp_path / "in", "-o", tmp_path / "c.npz", "--epochs", 60, "--hidden", 8)
    assert trained.exit_code == 0 and "Epoch 60 of 60" in trained.stderr
    spoken = say(seed=9)
    found, known = voxtract.classify(sound(spoken), model=tmp_path / "c.npz"), recognise(spoken.phones.labels)
    assert np.mean(found.manner == [known[spoken.phones.labels[n]].manner for n in spoken.phones.at(found.time)]) > 0.85
    wrong = run("formants", tmp_path / "in", "--model", tmp_path / "c.npz")
    assert wrong.exit_code == 2 and "a classifier model, not a tracker model" in wrong.stderr


@needs_recordings
def test_the_shipped_head_on_real_sentences():
    right = []
    for audio, _, tier in labelled_recordings(Bench(DATA, DATA), "sentences"):
        found, known = voxtract.classify(audio), recognise(tier.labels)
        phones = [known[tier.labels[n]] for n in tier.at(found.time)]
        right += [
            (each.manner == manner, each.voiced == (voicing >= 0.5))
            for each, manner, voicing in zip(phones, found.manner, found.phone_voicing, strict=True)
        ]
    assert (np.mean(right, 0) >= (0.82, 0.92)).all()
