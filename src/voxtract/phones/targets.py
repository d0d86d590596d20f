"""Where the resonances head during any phone, for a man's vocal tract."""

import functools
from typing import NamedTuple

import numpy as np

from voxtract.phones.ipa import VOWEL_CHART, Phone
from voxtract.phones.resonances import APPROXIMANTS, NEUTRAL, VOWELS

# F2..F4 and how far they follow the vowels around. The first four places are those of Klatt (1980), table III, whose
# velar is the one before front vowels; the others are set by analogy.
_LOCI = {
    "labial": ((1100, 2150, 3250), 0.55),
    "dental": ((1400, 2540, 3500), 0.35),
    "alveolar": ((1600, 2600, 3550), 0.35),
    "postalveolar": ((1840, 2750, 3350), 0.25),
    "retroflex": ((1650, 2000, 3050), 0.3),
    "palatal": ((2100, 2900, 3500), 0.2),
    "velar": ((1900, 2450, 3300), 0.6),
    "uvular": ((1150, 2550, 3350), 0.45),
    "pharyngeal": ((1300, 2300, 3400), 0.4),
}
_F1 = {("stop", False): 400, ("stop", True): 250, ("fricative", False): 340, ("fricative", True): 260}
_NASAL_F1, _APPROXIMANT_F1, _PHARYNGEAL_F1 = 330, 330, 700
_SECONDARY = {"ʲ": "j", "ʷ": "w", "ˠ": "ɫ", "ˤ": "ɑ", "˞": "ɝ"}
_SHAPES = VOWELS | APPROXIMANTS | {"ɻ": APPROXIMANTS["ɹ"], "ɥ": VOWELS["y"], "ɰ": VOWELS["ɯ"]}


class Unit(NamedTuple):
    """A stretch with one target. A diphthong has two."""

    key: str  # under which a trained model keeps what it learnt
    manner: str
    target: tuple[float, ...]  # F1..F4
    following: float  # 0 if the target is the phone's own; 1 if the phone has no shape of its own


@functools.cache
def units(phone: Phone) -> tuple[Unit, ...]:
    name = f"{phone.symbols or phone.manner}{phone.secondary}"
    if phone.manner == "vowel" and phone.symbols:
        ends = list(dict.fromkeys((phone.symbols[0], phone.symbols[-1])))
        keys = [name] if len(ends) == 1 else [f"{name} {half}" for half in ("start", "end")]
        return tuple(Unit(key, "vowel", _coloured(_shape(end), phone), 0) for key, end in zip(keys, ends, strict=True))
    if phone.manner == "approximant" and phone.symbols in _SHAPES:
        return (Unit(name, phone.manner, _coloured(_SHAPES[phone.symbols], phone), 0.25),)
    if phone.place not in _LOCI:  # silence, a glottal, or a sound of which a user gave only the manner
        return (Unit(name, phone.manner, NEUTRAL, 1),)
    upper, following = _LOCI[phone.place]
    f1 = _F1.get((phone.manner, phone.voiced), _NASAL_F1 if phone.manner == "nasal" else _APPROXIMANT_F1)
    target = (_PHARYNGEAL_F1 if phone.place == "pharyngeal" else f1, *upper)
    return (Unit(name, phone.manner, _coloured(target, phone), following),)


def _shape(symbol: str) -> tuple[float, ...]:
    """Of a vowel that is not in the table: its neighbours on the chart, the nearest counting most."""
    if symbol in _SHAPES:
        return _SHAPES[symbol]
    known = [each for each in VOWELS if each not in "ɝɚ"]
    offsets = (np.array([VOWEL_CHART[each] for each in known]) - VOWEL_CHART[symbol]) * (1.5, 1, 0.35)
    weights = 1 / (np.square(offsets).sum(1) + 0.01) ** 2
    return tuple(np.average([VOWELS[each] for each in known], 0, weights).tolist())


def _coloured(target: tuple[float, ...], phone: Phone) -> tuple[float, ...]:
    for mark in phone.secondary:
        other = _SHAPES[_SECONDARY[mark]]
        target = (target[0], *((own + theirs) / 2 for own, theirs in zip(target[1:], other[1:], strict=True)))
    return tuple(map(float, target))
