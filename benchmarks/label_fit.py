"""How often true labels are doubted, and wrong ones caught, in folders of recordings with TextGrids of phones.

python -m benchmarks.label_fit FOLDER...
"""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import voxtract
from benchmarks.arguments import folder_parser
from voxtract.engine.analysis import Analysis
from voxtract.engine.annotation import Annotation, SpeakerLabels, annotate
from voxtract.engine.blocks import blocks
from voxtract.engine.finding import find
from voxtract.engine.label_check import LabelCheck
from voxtract.engine.weight_set import WeightSet


class Labelled(NamedTuple):
    sound: voxtract.Sound
    labels: Annotation
    analyses: list[Analysis]


def labelled(folder: Path) -> Iterator[Labelled]:
    weights = WeightSet.from_environment().networks
    for found in find([folder]):
        sound = voxtract.read(found.path)
        try:
            labels = annotate(sound, voxtract.read_labels(found.path.with_suffix(".TextGrid")), None, {})
        except voxtract.InputError as error:
            print("Left out:", error, file=sys.stderr)
            continue
        yield Labelled(sound, labels, [Analysis(block, weights) for block in blocks(sound, [1], 0, sound.duration)])


def doubted(recording: Labelled, speaker: SpeakerLabels) -> tuple[int, int, bool]:
    """The vowels that are misaligned or refused, all the vowels, and whether the file is refused."""
    check = LabelCheck(recording.sound, [1], replace(recording.labels, speakers=[speaker]))
    for analysis in recording.analyses:
        check.usable_labels(analysis)
    vowels = np.array([phone is not None and phone.manner == "vowel" for phone in speaker.phones])
    try:
        return (vowels & check.finish().misaligned[0]).sum(), vowels.sum(), False
    except voxtract.InputError:
        return vowels.sum(), vowels.sum(), True


def moved(speaker: SpeakerLabels, offset: float = 0, scale: float = 1) -> SpeakerLabels:
    tier = speaker.tier
    return speaker._replace(tier=replace(tier, starts=tier.starts * scale + offset, ends=tier.ends * scale + offset))


def cases(recordings: list[Labelled]) -> Iterator[tuple[str, Labelled, SpeakerLabels]]:
    # Another recording's labels are fitted to this one's length, so that only the sound can tell.
    for recording, other in zip(recordings, [*recordings[1:], recordings[0]], strict=True):
        own = recording.labels.speakers[0]
        yield "true labels", recording, own
        if other is not recording:
            scale = recording.sound.duration / other.sound.duration
            yield "another recording's", recording, moved(other.labels.speakers[0], scale=scale)
        yield "0.05 s late", recording, moved(own, 0.05)
        yield "0.2 s late", recording, moved(own, 0.2)
        yield "16 for 22.05 kHz", recording, moved(own, scale=16 / 22.05)


if __name__ == "__main__":
    for folder in folder_parser(__doc__, nargs="+").parse_args().folder:
        recordings, totals = list(labelled(folder)), dict[str, Counter[str]]()
        for name, recording, speaker in cases(recordings):
            wrong, vowels, refused = doubted(recording, speaker)
            totals.setdefault(name, Counter()).update(wrong=wrong, vowels=vowels, refused=int(refused))
        print(f"{folder}: {len(recordings)} recordings, {totals['true labels']['vowels']} vowels")
        for name, total in totals.items():
            print(
                f"  {name:20} {100 * total['wrong'] / total['vowels']:6.2f} % of vowels misaligned or refused, "
                f"{100 * total['refused'] / len(recordings):5.1f} % of files refused"
            )
