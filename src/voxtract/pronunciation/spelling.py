"""From the letters of a word to its phones: for English, for a language that a library knows, by a table, or in IPA."""

import logging
import re
import threading
import unicodedata
from collections.abc import Mapping

from voxtract.errors import UsageError
from voxtract.phones.ipa import VOWEL_CHART
from voxtract.phones.label_sets import arpabet_to_ipa, stress
from voxtract.pronunciation import english, numbers
from voxtract.pronunciation.english import Phones
from voxtract.pronunciation.segments import split_ipa
from voxtract.pronunciation.text import APOSTROPHES

_AFFRICATE = re.compile("([td]ː?[szɬɮ]|pf|bv|kx|qχ)[ʰʼʲʷː]*")  # a letter may also stand for two phones, as x for ks


class Spelling:
    """Knows no word, as when a dictionary is all that there is."""

    name = "the dictionary's language"
    letters = "'"  # what looks like punctuation, but may be part of a word

    def known(self, word: str) -> list[Phones]:
        return []

    def guessed(self, word: str) -> list[Phones]:
        return []

    def numbers(self, text: str) -> list[str]:
        """The ways of reading it aloud, if it is a number."""
        return []


class English(Spelling):
    name = "English"

    def __init__(self, in_ipa: bool = False) -> None:
        self.in_ipa = in_ipa

    def known(self, word: str) -> list[Phones]:
        return self._written(english.look_up(word.lower()))

    def guessed(self, word: str) -> list[Phones]:
        return self._written(english.guess(word))

    def numbers(self, text: str) -> list[str]:
        return numbers.english_readings(text.lower())

    def _written(self, found: list[Phones]) -> list[Phones]:
        return list(map(arpabet_in_ipa, found)) if self.in_ipa else found


def arpabet_in_ipa(phones: Phones) -> Phones:
    marks = {1: "ˈ", 2: "ˌ"}
    return tuple(marks.get(stress(each) or 0, "") + (arpabet_to_ipa(each) or each) for each in phones)


class Ipa(Spelling):
    name = "IPA"
    letters = "':"

    def known(self, word: str) -> list[Phones]:
        # A typed apostrophe is an ejective's after a voiceless consonant, and otherwise stress.
        word = re.sub("(?<=[ptʈckqsʃɬxχfθʷ])'", "ʼ", word).replace("'", "ˈ")
        phones = split_ipa(word) or split_ipa(word.lower())
        return [phones] if phones else []


class LetterTable(Spelling):
    """The longest letters that the table has are taken first."""

    name = "the table's orthography"

    def __init__(self, table: Mapping[str, Phones]) -> None:
        self.table = {_apart(letters.translate(APOSTROPHES)): phones for letters, phones in table.items()}
        self.letters = "".join(each for each in set("".join(self.table)) if not each.isalnum())
        self._is_cased = len(set(map(str.lower, self.table))) < len(self.table)
        if not self._is_cased:
            self.table = {letters.lower(): phones for letters, phones in self.table.items()}
        longest_first = sorted(self.table, key=len, reverse=True)
        self._pieces = re.compile("|".join([*map(re.escape, longest_first), "."]))

    def known(self, word: str) -> list[Phones]:
        word = _apart(word)
        return (self._spelled(word) if self._is_cased else []) or self._spelled(word.lower())

    def _spelled(self, word: str) -> list[Phones]:
        phones: list[str] = []
        for piece in self._pieces.findall(word):
            if piece in self.table:
                phones += self.table[piece]
            elif piece not in "-='" and not unicodedata.combining(piece):  # an accent that it lacks is a tone
                return []
        return [tuple(phones)] if phones else []


class Language(Spelling):
    """By the rules of the `orthography2ipa` package."""

    def __init__(self, code: str) -> None:
        logging.getLogger("orthography2ipa").setLevel(logging.ERROR)  # it reports each optional plugin that is absent
        try:
            import orthography2ipa
        except ImportError:
            raise UsageError("--language needs an extra: pip install 'voxtract[languages]'") from None
        try:
            rules = orthography2ipa.get(code) if re.fullmatch(r"[A-Za-z]{2,3}([-_][\w-]+)?", code) else None
        except (KeyError, ValueError):
            rules = None
        if rules is None or not rules.graphemes:
            advice = "give a code such as de, pt-BR or tpi, or a table with --letters, or a --dictionary"
            raise UsageError(f"the spelling of the language '{code}' is not known: {advice}")
        self.name, self._code = rules.name, rules.code
        self._engine, self._lock = orthography2ipa.G2P(rules.code, on_unmapped="raise"), threading.Lock()
        self._alphabet = set("".join(rules.graphemes))
        sounds = {*(rules.phonemes or ()), *(each for ways in rules.graphemes.values() for each in ways or ())}
        self._units = {each for each in sounds if _AFFRICATE.fullmatch(each) or _apart(each)[:1] in VOWEL_CHART}

    def guessed(self, word: str) -> list[Phones]:
        for form in (word, "".join(map(self._native, word))):
            try:
                with self._lock:
                    phones = split_ipa(self._engine.transcribe_word(form), self._units)
            except ValueError:  # a letter that the language lacks
                continue
            return [phones] if phones else []
        return []

    def _native(self, letter: str) -> str:
        """Without an accent that the rules lack. A cedilla is often typed for Romanian's comma below."""
        with_comma = unicodedata.normalize("NFC", _apart(letter).replace("\u0327", "\u0326"))
        known = (each for each in (letter, with_comma) if each.lower() in self._alphabet)
        return next(known, _apart(letter)[0].strip("'"))

    def numbers(self, text: str) -> list[str]:
        return numbers.readings(text, self._code) if text.isdecimal() else []


def _apart(text: str) -> str:
    return unicodedata.normalize("NFD", text)
