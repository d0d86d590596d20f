"""One stage of training, with checkpoints."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from training.optimiser import Optimiser
from training.stream import Maker, Stream

_CHECKPOINT_STEPS = 500


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    frames: int  # in a batch
    lengths: tuple[int, ...]  # of the stretches in a batch, one drawn at each step; short ones teach short files
    fresh: int  # new examples for each step
    capacity: int


def fit(model: nn.Module, make: Maker, schedule: Schedule, seed: int, checkpoint: Path) -> None:
    """Lower `model.loss(batch)`, going on from `checkpoint` if there is one."""
    optimiser, done, spent = Optimiser(model, schedule.rate), 0, 0.0
    stateful = (model, *optimiser.parts)
    if checkpoint.exists():
        done, spent, states = torch.load(checkpoint)
        for part, state in zip(stateful, states, strict=True):
            part.load_state_dict(state)
    if done < schedule.steps:
        began, losses, head_start = time.monotonic() - spent, [], min(schedule.capacity // 10, schedule.steps)
        with Stream(make, seed + done * schedule.fresh, schedule.capacity) as stream:
            stream.add(head_start)
            for step in range(done, schedule.steps):
                rng = np.random.default_rng([seed, step])
                length = int(rng.choice(schedule.lengths))
                stream.add(schedule.fresh)
                loss = model.loss(stream.batch(rng, schedule.frames // length, length))
                optimiser.step(loss, step / schedule.steps)
                losses.append(loss.item())
                if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == schedule.steps:
                    spent = time.monotonic() - began
                    torch.save(
                        (step + 1, spent, [part.state_dict() for part in stateful]), checkpoint.with_suffix(".part")
                    )
                    checkpoint.with_suffix(".part").replace(checkpoint)
                    print(
                        f"{checkpoint.stem}: step {step + 1}, loss {np.mean(losses):.3f}, {spent / 60:.1f} min",
                        flush=True,
                    )
                    losses.clear()
