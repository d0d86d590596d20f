"""The head that says whether a resonance shows, fitted once more on the finished trunk.

Only simulated speech has exact labels for it. Those of real speech repeat the teacher's mistakes, so they shape the
trunk but do not have the last word.
"""

import json
from pathlib import Path

import numpy as np
import onnx

from training.examples import simulated
from training.regression import logistic
from voxtract.network.acoustic_model import frame_posteriors
from voxtract.network.weights import Weights

_PRIOR = 1e-4  # for each frame: how firmly a weight is held where it was


def refit(folder: Path, seeds: range, origin: dict[str, object]) -> None:
    """Rewrite the last four outputs of the heads in the folder's acoustic model, unless that has been done."""
    network = onnx.load(path := folder / "acoustic_model.onnx")
    notes = {each.key: each.value for each in network.metadata_props}
    if "observed_head" in notes:
        return
    weights, states, shown = Weights(folder), [], []
    for example in map(simulated, seeds):
        states.append(frame_posteriors(example.samples, weights).trunk[::4])
        shown.append(example.truth["observed"][::4])
    stored = {each.name: each for each in network.graph.initializer}
    matrix, bias = stored["heads.weight.half"], stored["heads.bias"]
    values = [onnx.numpy_helper.to_array(each).copy() for each in (matrix, bias)]
    given, answers = np.pad(np.concatenate(states), ((0, 0), (0, 1)), constant_values=1), np.concatenate(shown)
    for n in range(-4, 0):
        fitted = logistic(
            given, answers[:, n], _PRIOR * len(given), np.append(values[0][n], values[1][n]).astype(float)
        )
        values[0][n], values[1][n] = fitted[:-1], fitted[-1]
    for tensor, value in zip((matrix, bias), values, strict=True):
        tensor.CopyFrom(onnx.numpy_helper.from_array(value, tensor.name))
    onnx.helper.set_model_props(network, notes | {"observed_head": json.dumps(origin | {"examples": len(seeds)})})
    onnx.save(network, path)
