from dataclasses import replace

import numpy as np
import pytest

from tests.tract.test_linear_models import TRUE, X, Y, noise
from voxtract.dsp.conditioning import condition
from voxtract.tract.black_box import fit_arx
from voxtract.tract.criterion import PLAIN
from voxtract.tract.diagnostics import snr
from voxtract.tract.linear import Linear
from voxtract.tract.model import REST, Memory
from voxtract.tract.neural import fitting, rtrl, starts
from voxtract.tract.neural.training import Descent, by_descent, by_second_order
from voxtract.vocoder.thesis import RATE, RECIPES, analyse

SHAPES = [
    rtrl.Shape(4, 3, outputs, delays, fed)
    for outputs, delays, fed in ((1, 0, 0), (1, 0, 2), (2, 1, 0), (1, 1, 3), (2, 2, 0))
]
BENT = np.tanh(1.5 * Y / np.abs(Y).max()) * 0.3  # what no linear model can give


def slowly(shape, weights, x, past):
    (u, v, w), (last, before), outputs, row = shape.split(weights), past, [], x[0]
    for t in range(len(x)):
        row = np.r_[np.r_[outputs[-1][0], row][: shape.fed_back], x[t, shape.fed_back :]] if t else row
        feedback = w @ last if shape.delays == 1 else w[:, 0] * last + w[:, 1] * before if shape.delays else 0
        last, before = np.tanh(v @ row + feedback), last
        outputs.append(u @ last)
    return np.array(outputs)


@pytest.mark.parametrize("shape", SHAPES)
def test_outputs_and_gradients_equal_a_slow_version(shape):
    rng = np.random.default_rng(0)
    weights, x, past = rng.normal(0, 0.4, shape.size), rng.normal(size=(25, 4)), rng.normal(0, 0.3, (2, 3))
    expected = slowly(shape, weights, x, past)
    np.testing.assert_allclose(rtrl.run(shape, weights, x, past)[0], expected, atol=1e-10)
    steps = 1e-6 * np.eye(shape.size)
    slopes = (
        np.stack([slowly(shape, weights + step, x, past) - slowly(shape, weights - step, x, past) for step in steps], 2)
        / 2e-6
    )
    np.testing.assert_allclose(rtrl.jacobian(shape, weights, x, past), slopes, atol=1e-7)
    target, centre = rng.normal(size=expected.shape), rng.normal(size=shape.size)
    summed = rtrl.descend(shape, weights.copy(), x, target, past, rtrl.UpdateRule(0 * weights, centre, 5.0, 0.0))
    np.testing.assert_allclose(
        summed, np.einsum("to,top->p", target - expected, slopes) - 5 * (weights - centre), atol=1e-6
    )


def test_the_flat_spot_offset_stays_out_of_the_recursion():
    net = starts.by_partial_fractions(TRUE, X)
    shape, rows = net.layout.shape(True), np.column_stack([X, np.roll(X, 1)])
    exact, offset = (
        rtrl.descend(
            shape,
            net.weights.copy(),
            rows,
            BENT[:, None].copy(),
            REST.past(net),
            rtrl.UpdateRule(0 * net.weights, net.weights, 0.0, flat),
        )
        for flat in (0.0, 0.1)
    )
    np.testing.assert_allclose(offset[4:], 1.1 * exact[4:], rtol=0.05)


@pytest.mark.parametrize("real_poles", [(), (0.9, -0.5), (0.8, 0.3, -0.2)])
def test_small_networks_reproduce_their_arx_model(real_poles):
    arx = Linear.of(np.convolve(TRUE.a, np.poly(real_poles)), TRUE.b)
    y = arx.synthesise(X)[0]
    fnn = starts.by_arx_qr(starts.network("fnn", 3, poles=arx.layout.poles), arx, X, y, 1e-4)
    rnn = starts.by_partial_fractions(arx, X, 1e-4)
    assert min(snr(y, fnn.predict(X, y)), snr(y, fnn.synthesise(X)[0]), snr(y, rnn.synthesise(X)[0])) > 90
    assert np.linalg.matrix_rank(starts.matrices(fnn)[1]) == 3
    np.testing.assert_allclose(np.abs(starts.hidden_outputs(rnn, X, y)).max(), 1e-4, rtol=1e-3)


def test_rnn3s_units_are_in_formant_order():
    w = starts.matrices(starts.by_partial_fractions(TRUE, X))[2]
    np.testing.assert_allclose(
        np.arccos(w[:, 0] / (2 * np.sqrt(-w[:, 1]))) * 8000 / (2 * np.pi), (600, 1200, 2500, 3400)
    )


@pytest.mark.parametrize("method", ["svd", "qr"])
def test_a_full_factorisation_is_the_arx_model(method):
    y = Y + 0.01 * Y.std() * noise(len(Y))
    net = starts.by_factorisation(starts.network("fnn", 10, poles=8), X, y, method, 1e-5)
    np.testing.assert_allclose(net.predict(X, y), fit_arx(X, y, 8, 2).predict(X, y), atol=1e-6)


def test_a_state_space_start_finds_a_small_system():
    x, rng = noise(300), np.random.default_rng(0)
    y = Linear.of([1, -1.2, 0.7], [1]).synthesise(x)[0]
    nets = [starts.by_state_space(starts.network("rnn2", 2, inputs=1), x, y, rng, 1e-3) for _ in range(5)]
    assert max(snr(y, net.synthesise(x)[0]) for net in nets) > 60


@pytest.mark.parametrize("architecture", starts.ARCHITECTURES)
def test_each_architecture_learns_both_ways_and_carries_its_memory(architecture):
    x, rng = noise(300) / 3, np.random.default_rng(1)
    y = np.tanh(2 * Linear.of([1, -0.6], [1]).synthesise(x)[0]) / 2
    blank = starts.network(architecture, 3, poles=2, bias=True)
    start = starts.by_nguyen_widrow(blank, x, y, rng) if architecture == "fnn" else starts.at_random(blank, rng, 0.3)
    trained = by_descent(start, x, y, Descent(60, (0.05, 0.05, 0.05), 1.2, solve_outputs=architecture == "fnn"))
    assert trained.prediction_error[-1] < 0.1 * np.sum(y**2)
    assert np.sum((y - trained.best.synthesise(x)[0]) ** 2) == pytest.approx(trained.synthesis_error.min())
    net = by_second_order(trained.best, x, y, iterations=60)
    assert snr(y, net.predict(x, y)) > max(snr(y, trained.best.predict(x, y)), 13)
    head, memory = net.synthesise(x[:101])
    np.testing.assert_allclose(np.r_[head, net.synthesise(x[101:], memory)[0]], net.synthesise(x)[0], atol=1e-9)


@pytest.mark.parametrize("kind", ["fnn", "rnn"])
def test_a_frames_network_beats_arx_at_any_level(kind):
    arx = fit_arx(X, BENT, 8, 2).stabilised()
    thesis = fitting.fit_as_thesis(kind, arx, X, BENT, REST, None, fitting.THESIS_DESCENT[kind]).model
    default = fitting.fit_by_second_order(kind, arx, X, BENT, PLAIN, 20, 0.01)
    linear, first, second = (snr(BENT, each.synthesise(X)[0]) for each in (arx, thesis, default))
    assert linear < first < second and second > linear + 2.5 and default.layout.hidden
    quiet = fitting.rescaled(default, 2.0**-9, 2.0**-20).synthesise(X * 2.0**-9)[0]
    np.testing.assert_allclose(quiet * 2.0**20, default.synthesise(X)[0], atol=1e-9)
    again = fitting.fit_as_thesis(kind, arx, X, BENT, REST, default, fitting.THESIS_DESCENT[kind])
    assert again.from_last_frame


@pytest.mark.parametrize("kind", ["fnn", "rnn"])
def test_output_weights_take_the_last_frames_signs_and_nothing_else_changes(kind):
    arx = fit_arx(X, BENT, 8, 2).stabilised()
    fresh = fitting.fit_as_thesis(kind, arx, X, BENT, REST, None, fitting.THESIS_DESCENT[kind]).model
    u, v, w = starts.matrices(fresh)
    last = starts.with_matrices(fresh, -u, 0 * v, 0 * w)  # silent, and so the worse start
    again = fitting.fit_as_thesis(kind, arx, X, BENT, REST, last, fitting.THESIS_DESCENT[kind])
    assert not again.from_last_frame and again.model.weights[0] == pytest.approx(-u[0, 0])
    np.testing.assert_allclose(again.model.synthesise(X)[0], fresh.synthesise(X)[0], atol=1e-9)


def test_the_best_predictor_and_the_best_synthesiser_are_both_kept():
    start = starts.by_arx_qr(starts.network("fnn", 2, poles=8), fit_arx(X, BENT, 8, 2), X, BENT)
    trained = by_descent(start, X, BENT, fitting.THESIS_DESCENT["fnn"])
    assert trained.prediction_error.argmin() != trained.synthesis_error.argmin()
    assert np.sum((BENT - trained.best_predictor.predict(X, BENT)) ** 2) == pytest.approx(
        trained.prediction_error.min()
    )


def test_regularisation_holds_the_weights_near_their_start():
    start = starts.by_partial_fractions(fit_arx(X, BENT, 8, 2).stabilised(), X)
    free, held = (by_second_order(start, X, BENT, stiffness=each).weights - start.weights for each in (0, 1e4))
    assert np.linalg.norm(held) < np.linalg.norm(free) / 10


@pytest.mark.parametrize("kind", ["fnn", "rnn"])
def test_stabilising_stops_a_network_from_singing(kind):
    wild = Linear.of([1, -1.8, 1.1], [1])
    x = np.r_[1e-3, np.zeros(9)]
    net = (
        starts.by_partial_fractions(wild, x)
        if kind == "rnn"
        else starts.by_arx_qr(starts.network("fnn", 2, poles=2, inputs=1), wild, x, wild.synthesise(x)[0])
    )
    kick = np.r_[x, np.zeros(1000)]
    before, after = (np.abs(each.synthesise(kick)[0][-50:]).max() for each in (net, fitting.stabilised(net)))
    assert after < 1e-9 < 1e-3 < before


def test_the_linear_model_is_kept_where_no_network_is_better():
    descent = replace(fitting.THESIS_DESCENT["rnn"], epochs=1)
    assert fitting.fit_as_thesis("rnn", TRUE, X, Y, Memory.of(), None, descent).model is TRUE


def test_each_frame_may_start_from_the_network_before_it_even_if_that_was_not_played(words):
    offered, trained = [], []

    def fit(frame):
        linear = fit_arx(frame.x, frame.y, 10, 2).stabilised()
        fitted = fitting.fit_as_thesis("fnn", linear, *frame, Descent(epochs=1))
        offered.append(frame.last)
        trained.append(fitted.trained)
        return fitted._replace(model=linear)

    samples, recipe = condition(words.samples, words.rate, RATE), replace(RECIPES["fnn"], fit=fit)
    voice = analyse(samples.astype(float), words.closures, recipe)
    assert voice.voiced.sum() < len(trained) and offered[0] is None
    assert all(last is before and last.layout.hidden for last, before in zip(offered[1:], trained, strict=False))
