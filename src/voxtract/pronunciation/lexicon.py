"""From a text to its words, each with the ways in which it may be said."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence

from voxtract.phones.ipa import from_ipa
from voxtract.phones.label_sets import arpabet_to_ipa, is_silence, is_unknown_word, recognise
from voxtract.phones.words import Kind, Word
from voxtract.pronunciation.english import Phones
from voxtract.pronunciation.spelling import English, Ipa, Language, LetterTable, Spelling, arpabet_in_ipa
from voxtract.pronunciation.text import APOSTROPHES, Token, has_ipa_letters, is_cut_off, tokens, trimmed

_MOST_VARIANTS = 8
_LONGEST_WORD = 100  # characters: anything longer is no word
_IPA_SHARE = 0.2  # of a transcript's words: so many with IPA's own letters show that it is all in IPA
_PARTS = re.compile(r"\d+(?:[.,:]\d+)*(?:(?:st|nd|rd|th|'?s)\b)?|[&%]|[^\d\-.,:&%$£€=+*\"“”()\[\]{}<>~#@^]+")


class Lexicon:
    """The user's dictionary comes first, and then the spelling of the language."""

    def __init__(self, spelling: Spelling, dictionary: Mapping[str, Sequence[Phones]] | None = None) -> None:
        self.spelling, self._dictionary = spelling, dictionary or {}
        self._sounds = _sounds(self._dictionary)
        self._words: dict[Token, Word] = {}

    @classmethod
    def of(
        cls,
        language: str | None = None,
        dictionary: Mapping[str, Sequence[Phones]] | None = None,
        letters: Mapping[str, Phones] | None = None,
    ) -> "Lexicon":
        """With no language: English, unless the dictionary is not in ARPAbet and so may be of any language."""
        in_ipa = any(label == sound or not arpabet_to_ipa(label) for label, sound in _sounds(dictionary or {}).items())
        code = (language or "").strip().lower()
        is_english = code in ("en", "eng", "english") or code.startswith(("en-", "en_")) or not (code or in_ipa)
        if is_english and not letters:
            return cls(English(in_ipa), dictionary)
        if dictionary and not in_ipa:  # the other words will be in IPA, and one tier cannot mix the two
            dictionary = {word: list(map(arpabet_in_ipa, ways)) for word, ways in dictionary.items()}
        if letters:
            return cls(LetterTable(letters), dictionary)
        return cls(Ipa() if code == "ipa" else Language(code) if code else Spelling(), dictionary)

    def words(self, text: str) -> list[Word]:
        return [self._word(token) for token in tokens(text, self.spelling.letters, isinstance(self.spelling, Ipa))]

    def is_ipa(self, text: str) -> bool:
        """Whether the text, apart from the words of the user's dictionary, looks like IPA."""
        typed = [each.typed for each in tokens(text) if each.kind is Kind.WORD and not self._listed(each.typed)]
        return bool(typed) and sum(map(has_ipa_letters, typed)) >= _IPA_SHARE * len(typed)

    def _word(self, token: Token) -> Word:
        if token not in self._words:
            self._words[token] = self._made(token.typed) if token.kind is Kind.WORD else self._marked(token)
        return self._words[token]

    def _marked(self, token: Token) -> Word:
        ways = self._dictionary.get(token.typed.lower())
        return self._said(token.typed, ways) if ways else Word(token.typed, kind=token.kind)

    def _made(self, typed: str) -> Word:
        if listed := self._listed(typed):
            return self._said(listed, self._dictionary[listed])
        typed = typed.translate(APOSTROPHES)
        whole, bare = trimmed(typed, self.spelling.letters), trimmed(typed)
        if len(whole) > _LONGEST_WORD:
            return Word(whole[:_LONGEST_WORD], kind=Kind.UNKNOWN, guessed=True)
        if is_cut_off(typed):
            # Only a whole word has a known sound: "th-" could start "the" or "think", and "b-" is not "bee".
            ways = self._known(bare) if re.search("[aeiouy]|[^a-z]", bare.lower()) else []
            return self._said(f"{bare}-", ways) if ways else Word(f"{bare.lower()}-", kind=Kind.UNKNOWN)
        is_quoted = whole.startswith("'") and whole.endswith("'") and not isinstance(self.spelling, LetterTable)
        for form in (bare,) if is_quoted else (whole, bare, *[f"{bare}."] * ("." in bare)):
            if ways := self._known(form):
                return self._said(form, ways)
        ways, guessed = self._by_parts(bare)
        return self._said(bare, ways)._replace(guessed=guessed)

    def _listed(self, typed: str) -> str | None:
        """The form under which the user's dictionary has it."""
        typed = typed.translate(APOSTROPHES).lower()
        forms = (typed, trimmed(typed, "'-"), trimmed(typed, "'"), trimmed(typed))
        return next((each for each in forms if each in self._dictionary), None)

    def _known(self, word: str) -> list[Phones]:
        return list(self._dictionary.get(word.lower()) or self.spelling.known(word))

    def _by_parts(self, word: str) -> tuple[list[Phones], bool]:
        """A number, a compound or a word to be guessed; and whether any part was guessed or is missing."""
        if ways := self._known(word):
            return ways, False
        if readings := self.spelling.numbers(word):
            found = [self._in_a_row(re.split(r"[\s-]+", each.replace("\u00ad", "").strip())) for each in readings]
            return [ways[0] for ways, _ in found if ways] + found[0][0][1:], any(guessed for _, guessed in found)
        parts = [part for part in _PARTS.findall(word) if trimmed(part)]
        if parts and parts != [word]:
            return self._in_a_row(parts)
        return self.spelling.guessed(word), True

    def _in_a_row(self, words: Iterable[str]) -> tuple[list[Phones], bool]:
        found = [self._by_parts(word) for word in words]
        ways = itertools.islice(itertools.product(*(ways for ways, _ in found)), _MOST_VARIANTS)
        return [sum(each, ()) for each in ways], any(guessed for _, guessed in found)

    def _said(self, text: str, ways: Sequence[Phones]) -> Word:
        text = text if isinstance(self.spelling, Ipa) else text.lower()
        spoken = [each for each in ways if not any(is_silence(label) or is_unknown_word(label) for label in each)]
        if not spoken:
            return Word(text, kind=Kind.NOISE if ways and is_silence(ways[0][0]) else Kind.UNKNOWN)
        labels = {label for each in spoken for label in each}
        sounds = {label: self._sounds.get(label) or _sound(label) for label in labels}
        return Word(text, tuple(dict.fromkeys(spoken))[:_MOST_VARIANTS], sounds)


def _sound(label: str) -> str:
    return (arpabet_to_ipa(label) if label.isupper() else None) or label


def _sounds(dictionary: Mapping[str, Sequence[Phones]]) -> dict[str, str]:
    """The IPA of each label of a dictionary in ARPAbet, IPA or SAMPA."""
    phones = recognise({label for ways in dictionary.values() for each in ways for label in each})
    return {
        label: label if from_ipa(label) == phone else phone.symbols + phone.secondary
        for label, phone in phones.items()
        if phone and phone.manner != "silence"
    }
