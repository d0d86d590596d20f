"""What an IPA symbol says of its sound."""

import functools
import unicodedata
from dataclasses import dataclass, replace

MANNERS = ("vowel", "approximant", "nasal", "fricative", "stop", "silence")
SONORANTS = ("vowel", "approximant", "nasal")


@dataclass(frozen=True)
class Phone:
    """An affricate or a click counts as a stop, and a trill as an approximant."""

    manner: str
    voiced: bool
    place: str = ""  # of a consonant
    symbols: str = ""  # the bare IPA letters: two or more for a diphthong or an affricate
    secondary: str = ""  # of "ʲʷˠˤ˞"


SILENCE = Phone("silence", False)

# Height (0 is close), backness (0 is front) and rounding, from the IPA chart.
VOWEL_CHART = {
    symbol: (height, backness, rounded)
    for height, row in (
        (0, "iyɨʉɯu"),
        (1 / 6, "ɪʏᵻᵿ ʊ"),
        (1 / 3, "eøɘɵɤo"),
        (1 / 2, "  ə   "),
        (1 / 2, "  ɚ   "),
        (2 / 3, "ɛœɜɞʌɔ"),
        (2 / 3, "  ɝ   "),
        (5 / 6, "æ ɐ   "),
        (1, "aɶ  ɑɒ"),
    )
    for symbol, backness, rounded in zip(row, (0, 0, 0.5, 0.5, 1, 1), (0, 1) * 3, strict=True)
    if symbol != " "
}

# For each place: voiceless stops, voiced stops, voiceless fricatives, voiced fricatives, nasals, approximants.
_CONSONANT_CHART = {
    "labial": ("pʘ", "bɓⱱ", "ɸfʍ", "βv", "mɱ", "wʋʙɥ"),
    "dental": ("ǀ", "", "θ", "ð", "", ""),
    "alveolar": ("tʦǃǁ", "dʣɗɾɺ", "sɬ", "zɮ", "n", "ɹrlɫ"),
    "postalveolar": ("ʧǂ", "ʤ", "ʃɧ", "ʒ", "", ""),
    "retroflex": ("ʈ", "ɖᶑɽ", "ʂ", "ʐ", "ɳ", "ɻɭ"),
    "palatal": ("cʨ", "ɟʄʥ", "çɕ", "ʝʑ", "ɲ", "jʎ"),
    "velar": ("k", "ɡgɠ", "x", "ɣ", "ŋ", "ɰʟ"),
    "uvular": ("q", "ɢʛ", "χ", "ʁ", "ɴ", "ʀ"),
    "pharyngeal": ("ʡ", "", "ħʜ", "ʕʢ", "", ""),
    "glottal": ("ʔ", "", "h", "ɦ", "", ""),
}
_COLUMNS = ("stop", False), ("stop", True), ("fricative", False), ("fricative", True), ("nasal", True)
_LETTERS = {symbol: Phone("vowel", True, symbols=symbol) for symbol in VOWEL_CHART} | {
    symbol: Phone(manner, voiced, place, symbol)
    for place, row in _CONSONANT_CHART.items()
    for cell, (manner, voiced) in zip(row, (*_COLUMNS, ("approximant", True)), strict=True)
    for symbol in cell
}
_VOICELESS_MARKS, _VOICED_MARK, _DENTAL_MARK, _TIES = "\u0325\u030a", "\u032c", "\u032a", "\u0361\u035c"
_SECONDARY = "ʲʷˠˤ˞"


@functools.lru_cache(4096)
def from_ipa(label: str) -> Phone | None:
    """One sound with any diacritics, length, stress and tone; None for anything else."""
    text = unicodedata.normalize("NFD", label).replace("c\u0327", "ç")
    letters = [_LETTERS.get(each) for each in text if not _is_mark(each)]
    known = [letter for letter in letters if letter]
    phone = _joined(known, any(tie in text for tie in _TIES)) if known and len(known) == len(letters) else None
    if phone is None:
        return None
    return replace(
        phone,
        voiced=(phone.voiced or _VOICED_MARK in text) and not any(mark in text for mark in _VOICELESS_MARKS),
        place="dental" if _DENTAL_MARK in text and phone.place == "alveolar" else phone.place,
        symbols="".join(letter.symbols for letter in known),
        secondary="".join(mark for mark in _SECONDARY if mark in text),
    )


def _is_mark(character: str) -> bool:
    kind = unicodedata.category(character)
    return kind in ("Mn", "Lm", "No") or (kind == "Sk" and not character.isascii()) or character in ":'’‿"


def _joined(letters: list[Phone], tied: bool) -> Phone | None:
    first, last = letters[0], letters[-1]
    if len(set(letters)) == 1:  # a geminate may be written twice
        return first
    if len(letters) > 3:
        return None
    if first.manner == "vowel" or last.manner == "vowel":
        gliding = all(letter.manner == "vowel" or letter.symbols in "jwɥɹ" for letter in letters)
        return Phone("vowel", True) if gliding else None
    affricate = first.manner == "stop" and last.manner == "fricative" and first.voiced == last.voiced
    if affricate and last.place != "glottal":
        return replace(first, place=last.place)
    prenasalised = first.manner == "nasal" and last.manner == "stop"
    if prenasalised:
        return last
    doubly = first.manner == last.manner and (first.place, last.place) == ("velar", "labial")
    return first if tied or doubly else None
