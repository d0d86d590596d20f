"""The stages of training, in order."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch
from torch import nn

import voxtract
from training import calibration, lessons, observed_head, real, stops
from training.acoustic_model import AcousticModel
from training.aligner_stage import train_aligner
from training.classifier import Classifier
from training.corpus import Corpus
from training.examples import Example
from training.fitting import Schedule, fit
from training.marker import Marker
from training.optimiser import export
from training.source_model import SourceModel
from training.stream import Maker
from training.variance_model import VarianceModel
from voxtract.engine.weight_set import VARIABLE
from voxtract.formats.trained_models import write_tracker
from voxtract.network.weights import Weights

_LENGTHS = (32, 64, 64, 128, 128, 128, 256, 256)
SIMULATED = Schedule(steps=8000, rate=5e-3, frames=8192, lengths=_LENGTHS, fresh=4, capacity=14000, decay=0.4)
WITH_REAL = replace(SIMULATED, steps=18000, rate=3.5e-3, fresh=5, capacity=20000, decay=0.7)
SECOND_ROUND = replace(WITH_REAL, steps=4500, rate=1.6e-3, decay=0.9)
SOURCE_MODEL = replace(WITH_REAL, steps=24000, rate=5e-3, fresh=2)
VARIANCE_MODEL = Schedule(steps=6000, rate=6e-3, frames=3072, lengths=(32,), fresh=2, capacity=6000)
MARKER = Schedule(steps=3000, rate=6e-3, frames=12288, lengths=(192,), fresh=2, capacity=2500)
CLASSIFIER = Schedule(steps=8000, rate=4e-3, frames=6144, lengths=(48, 96, 96, 192), fresh=2, capacity=8000)


@dataclass(frozen=True)
class Run:
    corpus: Corpus
    work: Path
    seed: int
    fraction: float

    def started(self, network: type[nn.Module]) -> nn.Module:
        torch.manual_seed(self.seed)
        return network()

    def seeds(self, number: int, count: int = 0) -> range:
        """Of the examples of one stage, which no other stage sees."""
        first = (10 * self.seed + number) * 10**6
        return range(first, first + max(round(count * self.fraction), 20))

    def stage(self, number: int, model: nn.Module, make: Maker, schedule: Schedule, folder: Path) -> None:
        name = type(model).__module__.rpartition(".")[2]
        schedule = replace(schedule, steps=max(round(schedule.steps * self.fraction), 1))
        loss = fit(model, make, schedule, self.seeds(number).start, self.work / f"{number}-{name}.pt")
        if not (path := folder / f"{name}.onnx").exists():
            folder.mkdir(exist_ok=True)
            export(model, path, self.origin() | {"steps": schedule.steps, "validation_loss": round(loss, 4)})

    def calibrate(self, folder: Path, **fitters: Callable[[list[Example], Weights], list[float]]) -> None:
        """Add these constants to the folder's, unless they are there."""
        path = folder / "calibration.json"
        constants = json.loads(path.read_bytes())["constants"] if path.exists() else {}
        for name in [each for each in fitters if each not in constants]:
            # Only the cascade's closures are exact.
            count, settings = (400, {"physical_share": 0}) if name == "closures" else (600, {})
            examples = calibration.validation_set(max(round(count * self.fraction), 20), **settings)
            constants[name] = [round(value, 4) for value in fitters[name](examples, Weights(folder))]
            path.write_text(json.dumps({"constants": constants, "origin": self.origin()}, indent=2) + "\n")

    def phone_model(self, adults: Path, folder: Path) -> None:
        """It learns from the tracks and the alignments that the networks in `folder` make."""
        os.environ[VARIABLE] = str(folder)
        trained = voxtract.train("tracker", adults, transcripts=adults)
        write_tracker(
            folder / "tracker.npz", trained.model, {"history": trained.history.tolist(), "origin": self.origin()}
        )

    def origin(self) -> dict[str, object]:
        asking = ["git", "describe", "--always", "--dirty", "--exclude=*"]
        commit = subprocess.run(asking, capture_output=True, text=True, cwd=Path(__file__).parent).stdout.strip()
        return {"commit": commit or None, "seed": self.seed, "real_speech": self.corpus.description()}


def stages(run: Run, adults: Path, final: Path) -> Iterator[str]:
    """Fills the folder `final`, and yields the name of each stage when it is done. A finished one is not done again."""
    corpus, teacher, marker_teacher = run.corpus, run.work / "teacher", run.work / "marker_teacher"
    acoustic_model = run.started(AcousticModel)
    run.stage(1, acoustic_model, partial(lessons.for_acoustic_model, None), SIMULATED, teacher)
    run.calibrate(teacher, numbering=calibration.numbering_costs)
    real.label_corpus(corpus, Weights(teacher))
    yield "teacher"
    run.stage(2, acoustic_model, partial(lessons.for_acoustic_model, corpus), WITH_REAL, run.work / "first_round")
    run.stage(3, acoustic_model, partial(lessons.for_acoustic_model, corpus), SECOND_ROUND, final)
    observed_head.refit(final, run.seeds(8, 3000), run.origin())
    run.calibrate(final, numbering=calibration.numbering_costs)
    yield "acoustic_model"
    real.label_corpus(relabelled := replace(corpus, labeller="acoustic_model"), Weights(final))
    source_model = run.started(SourceModel)
    run.stage(9, source_model, partial(lessons.for_source_model, relabelled, Weights(final)), SOURCE_MODEL, final)
    run.calibrate(final, voicing=partial(calibration.voicing_gains, relabelled))
    yield "source_model"
    run.stage(4, run.started(VarianceModel), partial(lessons.for_variance_model, Weights(final)), VARIANCE_MODEL, final)
    run.calibrate(final, bar_factor=partial(calibration.bar_factors, corpus))
    yield "variance_model"
    run.stage(5, run.started(Classifier), partial(lessons.for_classifier, corpus, Weights(final)), CLASSIFIER, final)
    yield "classifier"
    train_aligner(corpus, adults.parent, final, run.work / "aligner", run.seed, run.fraction, run.origin())
    yield "aligner"
    if not marker_teacher.exists():
        shutil.copytree(final, marker_teacher)
    marker = run.started(Marker)
    run.stage(6, marker, partial(lessons.for_marker, None, Weights(final)), MARKER, marker_teacher)
    run.calibrate(marker_teacher, closures=calibration.mark_costs)
    run.stage(7, marker, partial(lessons.for_marker, corpus, Weights(marker_teacher)), MARKER, final)
    run.calibrate(final, closures=calibration.mark_costs)
    yield "marker"
    if not (final / "stops.onnx").exists():
        stops.train(adults, run.work, final, run.seed, run.fraction, run.origin())
    yield "stops"
    run.phone_model(adults, final)
    yield "tracker"
