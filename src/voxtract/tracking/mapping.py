"""A small network from resonances to cepstra, by Levenberg-Marquardt with Bayesian regularisation (MacKay 1992)."""

import numpy as np

from voxtract.arrays import Floats, doubles
from voxtract.dsp.kalman import Sensors
from voxtract.dsp.least_squares import minimise, normal_equations
from voxtract.tract.neural import rtrl

_MOST_FRAMES, _ROUNDS, _STEPS = 8000, 6, 4


def fit_mapping(states: Floats, values: Floats, hidden: int, rng: np.random.Generator) -> Sensors:
    """One sensor, without the first axis. It is trained on data scaled to unit variance, and takes them unscaled."""
    chosen = rng.permutation(len(states))[:_MOST_FRAMES]
    (centre, spread), (offset, size) = ((each.mean(0), each.std(0) + 1e-6) for each in (states, values))
    x = doubles(np.column_stack([(states[chosen] - centre) / spread, np.ones(len(chosen))]))
    y, past = ((values[chosen] - offset) / size).ravel(), np.zeros((2, hidden))
    shape = rtrl.Shape(x.shape[1], hidden, values.shape[1])

    def errors(weights: Floats) -> Floats:
        return y - rtrl.run(shape, weights, x, past)[0].ravel()

    def jacobian(weights: Floats) -> Floats:
        return rtrl.jacobian(shape, weights, x, past).reshape(len(y), -1)

    weights, decay = doubles(rng.normal(0, 0.3, shape.size)), 1.0
    for _ in range(_ROUNDS):
        weights = minimise(errors, jacobian, weights, _STEPS, decay, 0 * weights)
        error = errors(weights)
        curvatures = np.linalg.eigvalsh(normal_equations(jacobian(weights), error)[0]).clip(0)
        determined = np.sum(curvatures / (curvatures + decay))  # how many weights the data settle
        decay = determined / (np.sum(weights**2) + 1e-9) * np.sum(error**2) / max(len(y) - determined, 1) + 1e-6
    outer, inner, _ = shape.split(weights)
    bias = inner[:, -1] - (inner[:, :-1] * centre / spread).sum(1)
    return Sensors(offset, np.zeros((len(offset), len(centre))), outer * size[:, None], inner[:, :-1] / spread, bias)
