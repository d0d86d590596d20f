"""From a transcript to the words that the aligner takes, with all that can be refused before the sound is read."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from voxtract.alignment.aligning import MOST_SECONDS, MOST_WORDS
from voxtract.alignment.results import Utterance
from voxtract.errors import InputError, as_usage_error
from voxtract.options.selection import Selection
from voxtract.phones.words import Word
from voxtract.pronunciation.lexicon import Lexicon
from voxtract.transcripts.dictionaries import lexicon_of
from voxtract.transcripts.reading import read_transcript
from voxtract.transcripts.transcript import Transcript

_FEWEST_WORDS = 5  # from which a transcript's language is judged
_FILES_LOOKED_AT = 60
_FOREIGN_WORDS_KNOWN = 4  # at most, for each that is not: the English dictionary has many short names
_ADVICE = "give its --language (ipa, if it is in IPA), a table of --letters, or a --dictionary"
_AMONG_IPA = "Short transcripts in plain letters are read as IPA, as others in their folder are. --language chooses."
_JOINED = 0.25  # seconds: after a shorter gap a speaker's turn goes on, as subtitles cut speech anywhere


class Pronounced(NamedTuple):
    transcript: Transcript
    words: list[list[Word]]  # of each turn
    language: str  # by its name

    def speakers_of_words(self, speakers: Sequence[str | None]) -> list[str | None]:
        turns = zip(self.transcript.turns, self.words, strict=True)
        return [turn.speaker for turn, words in turns if turn.speaker in speakers for _ in words]

    def utterances(self, speakers: Sequence[str | None], duration: float) -> Iterator[Utterance]:
        said: list[Word] = []
        start = end = 0.0
        for turn, words in zip(self.transcript.turns, self.words, strict=True):
            if turn.speaker in speakers and words:
                if not said or (turn.start or 0) > end + _JOINED:
                    yield from [Utterance(said, start, end)] if said else []
                    said, start = [], max(turn.start or 0, 0)
                said += words
                end = duration if turn.end is None else min(max(end, turn.end), duration)
        yield from [Utterance(said, start, end)] if said else []


def lexicon(selection: Selection, language: str | None = None) -> Lexicon:
    letters = Path(selection.letters) if selection.letters else None
    with as_usage_error():
        return lexicon_of(language or selection.language, selection.dictionaries, letters)


def pronounced(transcript: Transcript, selection: Selection, duration: float) -> Pronounced:
    text = "\n".join(each.text for each in transcript.turns)
    _check_limits(transcript, len(text.split()), duration)
    chosen, is_named = lexicon(selection), bool(selection.language or selection.letters)
    if not is_named and chosen.is_ipa(text):
        chosen = lexicon(selection, "ipa")
    elif not is_named and _is_among_ipa(transcript, text, selection):
        chosen, transcript = lexicon(selection, "ipa"), replace(transcript, notes=(*transcript.notes, _AMONG_IPA))
    words = [chosen.words(each.text) for each in transcript.turns]
    _check_limits(transcript, sum(map(len, words)), duration)
    distinct = {each.text: each for own in words for each in own if each.pronunciations or each.guessed}
    guessed, language = [text for text, each in distinct.items() if each.guessed], chosen.spelling.name
    if not any(words):
        raise InputError(transcript.name, "the transcript holds no words")
    if distinct and not any(each.pronunciations for each in distinct.values()):
        raise InputError(transcript.name, f"no word, such as {guessed[0]!r}, can be read as {language}: {_ADVICE}")
    enough = _FEWEST_WORDS if "".join(guessed).isascii() else 2  # a few plain words may be made up, or names
    if not is_named and language == "English" and len(guessed) > max(len(distinct) / 2, enough):
        cause = f"it does not seem to be English, with words such as {', '.join(map(repr, guessed[:3]))}"
        raise InputError(transcript.name, f"{cause}: {_ADVICE}; or --language en to have them guessed")
    return Pronounced(transcript, words, language)


def _is_among_ipa(transcript: Transcript, text: str, selection: Selection) -> bool:
    """A word such as "mana" could be English or IPA. In a word list, the other files of its folder show which."""
    if transcript.path is None or len(text.split()) >= _FEWEST_WORDS or selection.dictionary:
        return False
    folder = transcript.path.parent.absolute()
    in_ipa, english, foreign, files = _kinds_of_files(folder, transcript.path.suffix, folder.stat().st_mtime_ns)
    is_mostly_foreign = foreign > files / 2
    if not in_ipa and is_mostly_foreign and foreign >= _FEWEST_WORDS:
        cause = "most transcripts in its folder do not seem to be English"
        raise InputError(transcript.name, f"{cause}: {_ADVICE}; or --language en to have their words guessed")
    is_ipa = in_ipa > files / 4 or (in_ipa > 0 and is_mostly_foreign)
    if is_ipa and english > _FOREIGN_WORDS_KNOWN * foreign and _is_english(text):
        cause = f"{text.strip()!r} could be English or IPA, and its folder holds both"
        raise InputError(transcript.name, f"{cause}: give --language, or keep each kind in a folder of its own")
    return is_ipa


@functools.lru_cache(64)
def _kinds_of_files(folder: Path, suffix: str, _changed: int) -> tuple[int, int, int, int]:
    """How many are in IPA, in English, and in neither; and how many there are. Those with one text count as one."""
    paths, texts = sorted(folder.glob(f"[!.]*{suffix}")), set()
    for path in paths[:: len(paths) // _FILES_LOOKED_AT + 1]:
        with suppress(InputError):
            texts.add(" ".join(each.text for each in read_transcript(path, path.name, "", 0).turns)[:200])
    english = Lexicon.of()
    plain = [text for text in texts if not english.is_ipa(text)]
    foreign = sum(2 * sum(each.guessed for each in words) > len(words) for words in map(english.words, plain))
    return len(texts) - len(plain), sum(map(_is_english, plain)), foreign, len(texts)


def _is_english(text: str) -> bool:
    """Almost any two letters are an English word."""
    return sum(map(str.isalpha, text)) > 2 and not any(each.guessed for each in Lexicon.of().words(text))


def _check_limits(transcript: Transcript, words: int, duration: float) -> None:
    if duration > MOST_SECONDS:
        cause = f"its recording lasts {duration / 3600:.1f} hours, over the limit of {MOST_SECONDS / 3600:g}: cut it"
        raise InputError(transcript.name, cause)
    if words > MOST_WORDS:
        raise InputError(transcript.name, f"it has {words:,} words, over the limit of {MOST_WORDS:,}")
    for turn in transcript.turns:
        if turn.start is not None and (turn.start >= duration or (turn.end or 0) < 0):
            where = f"{turn.text[:30]!r} is at {turn.start:g} s, outside the audio's {duration:g} s"
            raise InputError(transcript.name, f"{where}: the transcript seems to belong to another recording")
