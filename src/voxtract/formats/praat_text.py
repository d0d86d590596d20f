"""Praat's text files: long, short and chronological. All three are one row of strings and numbers, among comments."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from voxtract.errors import InputError
from voxtract.formats.text import PRAAT_ENCODINGS, decode, read_bytes

# A string, a flag or a number. Anything else is a comment: from "!" to the line's end, or a word such as `xmin`.
_TOKEN = re.compile(r'("(?:[^"]|"")*+")|(?:(<\w+>)|([-+.\d][^\s"]*))|![^\n]*|\[[^\]\n]*\]|[^\s"=]+')


class Reader:
    """Gives the values in order, and names the line of one that is wrong."""

    def __init__(self, text: str, name: str) -> None:
        self.name, self._text = name, re.sub(r"\r\n?", "\n", text)
        self._tokens: Iterator[re.Match[str]] = (each for each in _TOKEN.finditer(self._text) if each.lastindex)
        self._next = next(self._tokens, None)

    @classmethod
    def of(cls, path: Path, name: str) -> "Reader":
        content = read_bytes(path, name)
        if content.startswith(b"ooBinaryFile"):
            raise InputError(name, 'it is a binary Praat file: open it in Praat and choose "Save as text file..."')
        return cls(decode(content, name, PRAAT_ENCODINGS), name)

    @property
    def finished(self) -> bool:
        return self._next is None

    def kind(self) -> str:
        """The class of the object, without its version; "chronological" for such a TextGrid."""
        first = self._next[0] if self._next else ""
        if not first.startswith(('"ooTextFile', '"Praat chronological')):
            raise InputError(self.name, "it is not a Praat text file" if self._text.strip() else "the file is empty")
        return self.string().partition(" ")[0] if self.string().startswith("oo") else "chronological"

    def string(self) -> str:
        return self._take(1, "text in quotes")[0][1:-1].replace('""', '"')

    def flag(self) -> bool:
        return self._take(2, "<exists>")[0] == "<exists>"

    def number(self) -> float:
        token = self._take(3, "a number")
        try:
            if math.isfinite(value := float(token[0])):
                return value
        except ValueError:
            pass
        raise self._fault(token, "a number with a decimal point")

    def count(self) -> int:
        token = self._take(3, "a count")
        if not token[0].isdecimal() or len(token[0]) > 9:
            raise self._fault(token, "a count")
        return int(token[0])

    def _take(self, group: int, wanted: str) -> re.Match[str]:
        token, self._next = self._next, next(self._tokens, None)
        if token is None:
            raise InputError(self.name, f"the file is cut short: it ends where {wanted} should follow")
        if token.lastindex != group:
            raise self._fault(token, wanted)
        return token

    def _fault(self, token: re.Match[str], wanted: str) -> InputError:
        line = self._text.count("\n", 0, token.start()) + 1
        return InputError(self.name, f"line {line} has {token[0][:40]!r} where {wanted} should be")


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def header(kind: str, start: float, end: float) -> str:
    return f'File type = "ooTextFile"\nObject class = "{kind}"\n\nxmin = {start:.12g}\nxmax = {end:.12g}\n'
