from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import voxtract
from tests.speech import DATA, MAN, WOMAN, needs_recordings, run, save, say, sound
from voxtract.dsp import kalman
from voxtract.engine.weight_set import WeightSet
from voxtract.formats.praat_objects import write_textgrid
from voxtract.formats.trained_models import read_tracker
from voxtract.phones.ipa import MANNERS, from_ipa
from voxtract.phones.label_sets import from_arpabet
from voxtract.phones.resonances import NEUTRAL
from voxtract.phones.targets import units
from voxtract.phones.tiers import Labels
from voxtract.simulator.gestures import Gesture
from voxtract.simulator.speech import simulate
from voxtract.tracking import ekf, learning
from voxtract.tracking.balance import balanced
from voxtract.tracking.loci import refined_loci
from voxtract.tracking.mapping import fit_mapping
from voxtract.tracking.phone_model import PhoneModel, speaker_scale

UNITS = [units(from_ipa(each))[0] for each in "iɑ"]
TARGETS = {"i": np.array((330.0, 2100, 2900)), "ɑ": np.array((680.0, 1250, 2400))}
PHI = {"i": np.array([[0.7, 0.02, 0], [0, 0.6, 0.1], [0, 0, 0.75]]), "ɑ": np.diag((0.55, 0.8, 0.65))}
DRIFT = np.array([[400.0, 100, 0], [100, 1600, 300], [0, 300, 2500]])
MIXING = np.random.default_rng(0).normal(size=(13, 3)) / 100
NOISE = 0.2 * (np.eye(13) + 0.3)


def test_with_a_linear_sensor_the_filter_and_smoother_equal_one_big_gaussian():
    rng, (frames, d, m) = np.random.default_rng(0), (6, 2, 3)
    phi, target, root, sensing = (
        rng.normal(0, 0.6, shape) for shape in ((frames, d, d), (frames, d), (frames, d, d), (m, d))
    )
    drift, values = root @ root.transpose(0, 2, 1) + np.eye(d), rng.normal(size=(frames, m))
    # z = spread @ pushes, where each push is independent.
    steps = np.eye(frames * d)
    for k in range(1, frames):
        steps[k * d : (k + 1) * d, (k - 1) * d : k * d] = -phi[k]
    spread, pushes = np.linalg.inv(steps), target - np.einsum("kij,kj->ki", phi, target)
    pushes[0] = target[0]
    mean, variance = (
        spread @ pushes.ravel(),
        spread @ np.einsum("kl,kij->kilj", np.eye(frames), drift).reshape(frames * d, -1) @ spread.T,
    )

    def given(count):
        seen = np.kron(np.eye(frames), sensing)[: count * m]
        total = seen @ variance @ seen.T + 0.5 * np.eye(count * m)
        gain = variance @ seen.T @ np.linalg.inv(total)
        posterior = (variance - gain @ seen @ variance).reshape(frames, d, frames, d)
        likelihood = stats.multivariate_normal(seen @ mean, total).logpdf(values[:count].ravel())
        return (mean + gain @ (values[:count].ravel() - seen @ mean)).reshape(frames, d), posterior, likelihood

    linear = kalman.Sensors.of(sensing[None])
    as_network = kalman.Sensors(
        linear.offset, 0 * linear.linear, 1e6 * sensing[None], 1e-6 * np.eye(d)[None], np.zeros((1, d))
    )
    for sensors in (linear, as_network):
        model = (
            kalman.Dynamics(phi[:, None], target[:, None], drift[:, None]),
            kalman.Observations(values[:, None, None], np.full((frames, 1, 1), 0.5)),
            sensors,
        )
        filtered, smoothed = (
            kalman.estimate(*model, np.zeros((frames, 1), int), kalman.Belief(target[:1], drift[:1]), each)
            for each in (False, True)
        )
        means, posterior, likelihood = given(frames)
        np.testing.assert_allclose(filtered.mean[:, 0], [given(k + 1)[0][k] for k in range(frames)], atol=1e-8)
        np.testing.assert_allclose(smoothed.mean[:, 0], means, atol=1e-8)
        np.testing.assert_allclose(smoothed.variance[:, 0], [posterior[k, :, k] for k in range(frames)], atol=1e-8)
        np.testing.assert_allclose(
            smoothed.lagged[1:, 0], [posterior[k, :, k - 1] for k in range(1, frames)], atol=1e-8
        )
        assert smoothed.log_likelihood == pytest.approx(likelihood)


def test_the_shipped_networks_jacobians_equal_finite_differences():
    sensors, state = WeightSet().tracker.sensors, np.array([[520.0, 1400, 2600]])
    assert sensors.outer.shape == (6, 13, 12) and sensors.inner.shape == (6, 12, 3)
    for kind in range(6):
        slopes = (sensors.at(kind, state + 0.01 * np.eye(3))[0] - sensors.at(kind, state - 0.01 * np.eye(3))[0]) / 0.02
        np.testing.assert_allclose(sensors.at(kind, state)[1][0], slopes.T, atol=1e-8)


def drawn(seed, frames=3000, scale=1.0):
    rng, state, states = np.random.default_rng(seed), np.array(NEUTRAL[:3]), []
    unit = np.arange(frames) // 15 % 2
    for number, push in zip(unit, rng.multivariate_normal(np.zeros(3), DRIFT, frames), strict=True):
        key = UNITS[number].key
        states.append(state := PHI[key] @ (state - TARGETS[key]) + TARGETS[key] + push)
    states = scale * np.array(states)
    cepstra = states @ MIXING.T + rng.multivariate_normal(np.zeros(13), NOISE, frames)
    return learning.Utterance(cepstra, np.full(frames, scale), UNITS, unit, states, np.ones(frames, bool))


def assert_recovered(model, tolerance):
    for key in TARGETS:
        np.testing.assert_allclose(model.targets[key], TARGETS[key], rtol=0.2 * tolerance)
        np.testing.assert_allclose(model.persistences[key], PHI[key], atol=tolerance)
    assert np.linalg.norm(model.drift - DRIFT) < 1.5 * tolerance * np.linalg.norm(DRIFT)
    assert np.linalg.norm(model.noise[0] - NOISE) < 1.5 * tolerance * np.linalg.norm(NOISE)


def test_approximate_em_recovers_the_model_across_speakers():
    utterances = [drawn(0), drawn(1, scale=1.2)]
    assert_recovered(learning.first_model(utterances, learning.Learning(prior_frames=0, hidden=4)), 0.06)
    moments = [learning.Moments(each.tracked, each.reliable) for each in utterances]
    assert learning.with_dynamics(PhoneModel(), utterances, moments, learning.Learning(False)).targets[
        "i"
    ].tolist() == [290, 2270, 2980]


def test_exact_em_never_loses_likelihood_and_recovers_the_model():
    utterances, sensors = [drawn(2), drawn(3)], kalman.Sensors.of(np.repeat(MIXING[None], len(MANNERS), 0))
    model, history = PhoneModel(sensors=sensors, noise=np.repeat(np.eye(13)[None], len(MANNERS), 0)), []
    for _ in range(40):
        model = learning.exact_step(model, utterances, learning.Learning(prior_frames=0))
        history.append(learning.log_likelihood(model, utterances))
    assert np.diff(history).min() > -1e-9 and history[-1] > history[0] + 0.01
    assert_recovered(model, 0.1)


def test_bayesian_regularisation_fits_the_signal_and_not_the_noise():
    rng = np.random.default_rng(0)
    states, fresh = rng.normal(1000, 300, (2, 150, 3))

    def truth(z):
        return np.column_stack([np.tanh((z[:, 0] - z[:, 1]) / 300), 0 * z[:, 0]])

    sensor = fit_mapping(states, truth(states) + rng.normal(0, 0.2, (150, 2)), 12, rng)
    assert np.std(kalman.Sensors(*(each[None] for each in sensor)).at(0, fresh)[0] - truth(fresh)) < 0.1


def test_balancing_mends_a_filter_that_trusts_its_dynamics_too_much():
    utterances, sensors = [drawn(4, 600)], kalman.Sensors.of(np.repeat(MIXING[None], len(MANNERS), 0))
    true = PhoneModel(TARGETS, PHI, DRIFT, sensors, np.repeat(NOISE[None], len(MANNERS), 0))
    mended = balanced(replace(true, drift=DRIFT / 10), utterances)
    assert 0.6 < mended.drift[0, 0] / DRIFT[0, 0] < 1.6
    np.testing.assert_allclose(mended.persistences["i"], PHI["i"], atol=0.1)


def test_a_locus_is_found_net_of_what_its_consonant_takes_from_the_vowels():
    stop, locus, tracks = units(from_ipa("b"))[0], np.array((250, 900, 2300)), []
    for edge in np.tile([(400, 1200, 2400), (400, 1900, 2700)], (500, 1)):
        closure = (1 - stop.following) * locus + stop.following * edge
        tracks += [closure] * 3 + [edge + 2 * (edge - closure) * min(n, 11 - n, 4) / 4 for n in range(12)]
    unit = np.tile([0] * 3 + [1] * 12, 1000)
    spoken = learning.Utterance(None, np.full(len(unit), 1.2), [stop, UNITS[0]], unit, 1.2 * np.array(tracks), unit > 0)
    np.testing.assert_allclose(refined_loci([spoken])["b"], locus, atol=2)


def test_a_tracker_of_version_1_tracks_as_it_did():
    """The release that wrote this model also gave these values."""
    model = read_tracker(Path(__file__).parent / "stored" / "version_1.npz")
    targets = model.labelled_targets([units(from_ipa(each))[0] for each in "sɑmi"], np.arange(40) // 10)
    inputs = ekf.EkfInputs(3 * np.sin(np.arange(40 * 13)).reshape(40, 13), targets, np.full(40, 1.1))
    then = [
        [317.16, 1460.81, 2805.35],
        [542.32, 1565.76, 2528.11],
        [489.26, 1438.34, 2479.6],
        [914.79, 1880.76, 2825.81],
    ]
    np.testing.assert_allclose(ekf.estimate(model, inputs).mean[5::10], then, atol=0.02)


def test_the_speakers_scale_is_estimated():
    assert speaker_scale(np.tile(NEUTRAL, (50, 1)) * 1.2, np.ones((50, 4))) == pytest.approx(1.2)


@pytest.mark.parametrize("voice", [MAN, WOMAN])
def test_the_ekf_follows_the_sound_and_zero_gain_the_labels(voice, tmp_path):
    spoken = say(voice)
    path, errors = save(tmp_path / "a.wav", spoken), {}
    for name, options in {"smoother": {}, "filter": {}, "zero-gain": {}, None: {"labels": None}}.items():
        found = voxtract.formants(path, method="ekf", estimate=name, **{"labels": tmp_path} | options)
        error = np.abs(found.frequency[:, :3] / spoken.frequency(found.time)[:, :3] - 1)
        errors[name] = error[30:108].mean()
        # Inside a consonant the published target stands, which is not the one that `say` uses.
        assert name == "zero-gain" or error[np.r_[36:55, 80:98]].mean() < 0.09
        assert np.isnan(found.frequency[:, 3]).all() and found.observed.any() == (name != "zero-gain")
        assert (np.diff(found.frequency[30:108, :3]) >= 59).all() and not found.observed[68:75].any()
    assert max(errors["smoother"], errors["filter"], errors[None]) < errors["zero-gain"]


@pytest.mark.parametrize("voice", [MAN, WOMAN])
def test_the_ekf_is_near_the_truth_through_consonants(voice, tmp_path):
    """These consonants have the model's own targets, since the sound cannot tell it of any others."""
    spoken = say(voice, shapes={label: WeightSet().tracker.target(units(from_arpabet(label))[0]) for label in "BDSM"})
    path, errors = save(tmp_path / "a.wav", spoken), {}
    for name, options in {"smoother": {}, "filter": {}, "zero-gain": {}, None: {"labels": None}}.items():
        found = voxtract.formants(path, method="ekf", estimate=name, **{"labels": tmp_path} | options)
        errors[name] = np.abs(found.frequency[30:108, :3] / spoken.frequency(found.time[30:108])[:, :3] - 1).mean()
    assert max(errors["smoother"], errors["filter"], errors[None]) < min(errors["zero-gain"], 0.12)


def test_labels_steer_a_closure_and_never_an_audible_vowel(labelled, words):
    def relabelled(**changes):
        tier = replace(words.phones, labels=tuple(changes.get(each, each) for each in words.phones.labels))
        write_textgrid(Labels("", (tier,)), labelled.with_suffix(".TextGrid"))
        return voxtract.formants(labelled, labels=labelled.parent).frequency

    right, vowels = relabelled(), np.r_[37:53, 82:95]
    for changes in ({"AE1": "UW1", "IY0": "AA1"}, {"AE1": "N", "IY0": "S"}, {"D": "P", "S": "F", "M": "NG"}):
        np.testing.assert_allclose(relabelled(**changes)[vowels], right[vowels], rtol=0.002)
    lips, palate = (relabelled(D=stop, S=hiss)[62:72, 1].mean() for stop, hiss in (("P", "F"), ("CH", "SH")))
    assert lips + 50 < right[62:72, 1].mean() < palate


@pytest.mark.parametrize("level", [0, 0.05])
def test_a_hole_in_a_glide_is_bridged_within_the_bar(level):
    glide = simulate(
        [
            Gesture(0.2, NEUTRAL),
            Gesture(0.4, (700, 1200, 2500, 3500), (400, 2000, 2600, 3500), voice=1),
            Gesture(0.2, NEUTRAL),
        ],
        MAN,
    )
    samples = sound(glide).samples.copy()
    samples[5760:7040] = level * np.random.default_rng(0).standard_normal(1280)
    found = voxtract.formants(voxtract.Sound(samples, 16000), start=0.38, end=0.42)
    error = np.abs(found.frequency - glide.frequency(found.time))
    assert not found.observed.any() and (error < 1.96 * found.sd).all() and error[:, 1].max() < 200


def test_a_users_tracker_is_trained_stored_and_used(tmp_path):
    for seed in range(6):
        save(tmp_path / "in" / f"{seed}.wav", say((MAN, WOMAN)[seed % 2], seed=seed))
    trained = run("train", "tracker", tmp_path / "in", "-o", tmp_path / "t.npz", "--rounds", 1, "--exact", 1)
    assert trained.exit_code == 0 and trained.stderr.count("log likelihood") == 3
    spoken = say(seed=9)
    found = voxtract.formants(
        save(tmp_path / "new.wav", spoken), method="ekf", model=tmp_path / "t.npz", labels=tmp_path, start=0.4, end=0.5
    )
    np.testing.assert_allclose(found.frequency[:, :3], spoken.frequency(found.time)[:, :3], rtol=0.05)
    few = run("train", "tracker", tmp_path / "new.wav", "-o", tmp_path / "few.npz")
    assert few.exit_code == 1 and "of the speech has known labels" in few.stderr


@needs_recordings
@pytest.mark.parametrize("method", ["auto", "ekf"])
def test_real_formants_never_vanish_cross_or_merge_within_speech(method):
    found = voxtract.formants(DATA / "sentences", method=method, labels=DATA / "sentences")
    assert np.nanmin(np.diff(found.frequency[:, :3])) > 59
    missing = []
    for own in found.split():
        tier = voxtract.read_labels(DATA / "sentences" / own.file[0].replace("flac", "TextGrid")).tiers[1]
        missing += np.isnan(own.frequency[np.array(tier.labels)[tier.at(own.time)] != "sil", 0]).tolist()
    assert not any(missing)
