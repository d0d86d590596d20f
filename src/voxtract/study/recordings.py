"""Which recording a line of corrections means, when it may have been renamed, converted or left out of the run."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from voxtract.engine.finding import InputFile, Source
from voxtract.formats.overwriting import real
from voxtract.phones.label_sets import normal

_Key = TypeVar("_Key")


def fingerprint(source: Source) -> str:
    if not isinstance(source, InputFile):
        return hashlib.sha256(source.samples.tobytes()).hexdigest()[:16]
    with source.path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def folder_of(file: InputFile) -> Path:
    """The one that its name is relative to."""
    return real(file.path.absolute().parents[file.name.count("/")])


class Recordings:
    """Those of one run. A fingerprint is taken only when it is needed, since that reads the whole file."""

    def __init__(self, found: Sequence[Source]) -> None:
        self.by_name = {normal(each.name): each for each in found}
        self._by_stem = {_stem(name): name for name in self.by_name}
        self._files = {name: each for name, each in self.by_name.items() if isinstance(each, InputFile)}
        self._fingerprints: dict[str, str | None] = {}

    def meant(self, name: str, audio: str | None) -> list[str] | None:
        """The names in this run of what a line may mean, or None if it may be mistyped.

        The line's `audio` counts for more than its `name`, since the folders of a corpus often repeat their names.
        """
        if name in self.by_name:
            # A sound in memory has no file to compare, and an unreadable file is reported when it is measured.
            if not audio or name not in self._files or self._fingerprint(name) in (audio, None):
                return [name]
            return self._by_fingerprint[audio]
        converted = [self._by_stem[_stem(name)]] if _stem(name) in self._by_stem else []
        if path := next(filter(os.path.isfile, (folder / name for folder in self._folders)), None):
            return self._by_path[real(path)] or converted
        if found := (audio and self._by_fingerprint[audio]) or converted:
            return found
        return [] if audio else None

    def _fingerprint(self, name: str) -> str | None:
        if name not in self._fingerprints:
            try:
                self._fingerprints[name] = fingerprint(self.by_name[name])
            except OSError:
                self._fingerprints[name] = None
        return self._fingerprints[name]

    @cached_property
    def _by_fingerprint(self) -> defaultdict[str | None, list[str]]:
        return _grouped(self.by_name, self._fingerprint)

    @cached_property
    def _by_path(self) -> defaultdict[Path, list[str]]:
        return _grouped(self._files, lambda name: real(self._files[name].path))

    @cached_property
    def _folders(self) -> set[Path]:
        return set(map(folder_of, self._files.values()))


def _stem(name: str) -> str:
    return os.path.splitext(name)[0]  # noqa: PTH122


def _grouped(names: Iterable[str], key: Callable[[str], _Key]) -> defaultdict[_Key, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return groups
