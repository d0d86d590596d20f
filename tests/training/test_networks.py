from functools import partial

import numpy as np
import pytest

from voxtract.dsp import kalman
from voxtract.network.weights import SHIPPED, Weights

torch = pytest.importorskip("torch", reason="PyTorch comes with the `train` extra")

from training import lessons, optimiser, variance_model  # noqa: E402
from training.acoustic_model import AcousticModel  # noqa: E402
from training.fitting import Schedule, fit  # noqa: E402


@pytest.mark.parametrize("seed", range(5))
def test_the_smoother_that_is_trained_through_equals_the_one_that_is_run(seed):
    rng, shape = np.random.default_rng(seed), (40, 8)
    dynamics = kalman.Dynamics(np.array(0.9), rng.normal(1000, 300, shape), rng.uniform(10, 3000, shape))
    values = rng.normal(1000, 300, (*shape, 2))
    values[..., 1][rng.random(shape) < 0.3] = np.nan
    observations = kalman.Observations(values, rng.uniform(1, 5000, values.shape))
    found = variance_model.smooth(*(type(each)(*map(torch.from_numpy, each)) for each in (dynamics, observations)))
    np.testing.assert_allclose(torch.stack(found), kalman.smooth(dynamics, observations), rtol=1e-9)


def test_an_exported_network_equals_the_trained_one_at_any_length(tmp_path):
    torch.manual_seed(0)
    model = AcousticModel()
    for values in model.parameters():
        torch.nn.init.normal_(values, 0, 0.05)
    optimiser.export(model, tmp_path / "acoustic_model.onnx", {})
    for frames in (4, 260):
        features = torch.randn(frames, model.inputs[1])
        trained, exported = model(features), Weights(tmp_path).run("acoustic_model", features.numpy())
        trained += model.resonance_heads(trained[-1])
        exported += Weights(tmp_path).run("resonance_heads", exported[-1])
        for ours, theirs in zip(exported, trained, strict=True):
            np.testing.assert_allclose(ours, theirs.detach(), rtol=2e-3, atol=1e-3)


def test_a_stage_lowers_the_validation_loss_and_is_not_done_twice(tmp_path):
    def stage(steps, rate, name):
        torch.manual_seed(0)
        schedule = Schedule(steps=steps, rate=rate, frames=512, lengths=(32,), fresh=1, capacity=40)
        return fit(
            variance_model.VarianceModel(), partial(lessons.for_variance_model, SHIPPED), schedule, 0, tmp_path / name
        )

    trained = stage(20, 6e-3, "trained.pt")
    assert trained < stage(20, 0, "untrained.pt") and stage(20, 0, "trained.pt") == trained


def test_a_refitted_head_recovers_known_odds():
    from training.observed_head import _PRIOR
    from training.regression import logistic

    rng, gains = np.random.default_rng(0), np.array((1.5, -0.7, 0.3))
    given = rng.standard_normal((20000, 3))
    answers = rng.random(len(given)) < 1 / (1 + np.exp(-given @ gains))
    np.testing.assert_allclose(logistic(given, answers), gains, atol=0.06)
    np.testing.assert_allclose(logistic(given, answers, _PRIOR * len(given), np.zeros(3)), gains, atol=0.06)
