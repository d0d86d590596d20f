"""`voxtract.train`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from voxtract.api.keywords import TrainKeywords, spelled_out
from voxtract.arrays import Floats
from voxtract.checks import check_choice
from voxtract.classifiers.phonetic import fit_classifier
from voxtract.classifiers.recurrent import Recurrent
from voxtract.engine.finding import Inputs, sources
from voxtract.engine.job import warn_of
from voxtract.errors import InputError, VoxtractError
from voxtract.formats.output import claimed
from voxtract.formats.trained_models import write_classifier, write_tracker
from voxtract.jobs.examples import ExamplesJob
from voxtract.network.features import STEP
from voxtract.options.corpus import ClassifierOptions, TrackerOptions
from voxtract.options.selection import Selection, by_name
from voxtract.tracking.learning import fit_tracker
from voxtract.tracking.phone_model import PhoneModel

_FEWEST_FRAMES = 200  # of labelled speech in all


@dataclass(frozen=True, eq=False)
class Trained:
    """Pass it, or the file that `save` writes, as the `model` of `voxtract.formants` or `voxtract.classify`."""

    model: PhoneModel | Recurrent
    history: Floats  # a tracker's log likelihood per frame after each step; a classifier's error after each epoch
    provenance: dict[str, Any]
    failures: tuple[InputError, ...] = ()

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        about = {
            "trained": self.provenance["options"] | dict.fromkeys(Selection.LABELLING_PATHS),  # they may name people
            "history": self.history.tolist(),
        }
        with claimed([Path(path)], overwrite):
            if isinstance(self.model, PhoneModel):
                write_tracker(Path(path), self.model, about)
            else:
                write_classifier(Path(path), self.model, about)


@spelled_out(TrackerOptions, ClassifierOptions, Selection)
def train(kind: str, inputs: Inputs, *, jobs: int | None = None, **options: Unpack[TrainKeywords]) -> Trained:
    """Fit a "tracker" or a "classifier" to labelled recordings. Progress goes to the "voxtract" logger.

    Args:
        labels: A folder of label files; by default they lie beside the recordings. Also `tier` and `phone_map`.
        fixed_targets, rounds, exact: For a tracker: keep the published targets; track and retrain so many times; and
            end with so many steps of exact EM.
        hidden, epochs, targets, seed: For a classifier. `targets` is "fixed", "ramp" or "exponential".
    """
    check_choice("what is trained", kind, ("tracker", "classifier"))
    own, selection = by_name(options, TrackerOptions if kind == "tracker" else ClassifierOptions, Selection)
    job = ExamplesJob(kind, own, selection)
    results, failures = job.run_all(sources(inputs), jobs)
    warn_of(note for result in results for note in result.notes)
    if (frames := sum(result.usable_frames for result in results)) < _FEWEST_FRAMES:
        raise VoxtractError(f"only {frames * STEP:.1f} s of the speech has known labels and can be learnt from")
    examples = [example for result in results for example in result.examples]
    model, history = fit_tracker(examples, own) if kind == "tracker" else fit_classifier(examples, own)
    return Trained(model, np.array(history), job.provenance(), failures)
