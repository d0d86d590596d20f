"""The shipped classifier against alignments, in clean speech, in noise and by telephone.

python -m benchmarks.manners FOLDER_OF_LABELLED_SPEECH
"""

import numpy as np
import soundfile

import voxtract
from benchmarks.accuracy.staging import CONDITIONS, degrade
from benchmarks.arguments import folder_parser
from voxtract.phones.label_sets import recognise

if __name__ == "__main__":
    folder = folder_parser(__doc__).parse_args().folder
    for condition in CONDITIONS:
        right = []
        for seed, path in enumerate(sorted(folder.glob("*.flac"))):
            found = voxtract.classify(voxtract.Sound(*degrade(*soundfile.read(path), condition, seed)))
            tier = voxtract.read_labels(path.with_suffix(".TextGrid")).speakers()[0].phones
            phones = recognise(tier.labels)
            for interval, manner, voicing in zip(tier.at(found.time), found.manner, found.phone_voicing, strict=True):
                if interval >= 0 and (phone := phones[tier.labels[interval]]):
                    right.append((phone.manner == manner, phone.voiced == (voicing >= 0.5)))
        print("{}: manner {:.1f} %, voicing {:.1f} %".format(condition, *100 * np.mean(right, 0)))
