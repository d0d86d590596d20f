"""Gradient steps, and export of the result."""

import json
import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from training.muon import Muon

# Without hardware support, bfloat16 is slower than float32.
_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


def reduced_precision(wanted: bool = True) -> torch.autocast:
    return torch.autocast("cpu", enabled=_BFLOAT16 and wanted)


class Optimiser:
    """Muon for the hidden matrices and AdamW for the rest, at a rate that warms up, holds, and falls to zero."""

    def __init__(self, model: nn.Module, rate: float, decay: float) -> None:
        hidden = {name for name, value in model.named_parameters() if value.ndim == 2 and "heads" not in name}
        groups = [[v for name, v in model.named_parameters() if (name in hidden) == wanted] for wanted in (True, False)]
        self.model, self.rate, self.decay = model, rate, decay
        self.parts = (
            Muon(groups[0], weight_decay=0.03),
            torch.optim.AdamW(groups[1], weight_decay=0, betas=(0.9, 0.98), fused=True),
        )

    def step(self, loss: Tensor, progress: float) -> None:
        self.model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), 2)
        for part in self.parts:
            part.param_groups[0]["lr"] = self.rate * min(0.02 + progress / 0.01, 1, (1 - progress) / self.decay)
            part.step()


def export(model: nn.Module, path: Path, origin: dict[str, object]) -> None:
    """Write an ONNX file that takes the shape `model.inputs`, at any length. Matrices are stored at half precision."""
    for name, part in model.named_children():
        if hasattr(part, "inputs"):  # a part that is run by itself
            export(part, path.with_stem(name), origin)
    axes = {name: {len(model.inputs) - 2: "frames"} for name in ("features", *model.outputs)}
    with warnings.catch_warnings(action="ignore"):  # the tracing exporter is deprecated, but needs no other package
        example, names = (torch.zeros(model.inputs),), list(model.outputs)
        torch.onnx.export(
            model, example, path, input_names=["features"], output_names=names, dynamic_axes=axes, dynamo=False
        )
    network = onnx.load(path)
    for tensor in network.graph.initializer:
        if len(tensor.dims) >= 2:
            name, half = tensor.name, onnx.numpy_helper.to_array(tensor).astype("float16")
            tensor.CopyFrom(onnx.numpy_helper.from_array(half, f"{name}.half"))
            network.graph.node.insert(
                0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            )
    onnx.helper.set_model_props(network, {"origin": json.dumps(origin)})
    onnx.save(network, path)
