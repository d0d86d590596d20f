"""Which recording a line of corrections means, when it may have been renamed, converted or left out of the run."""

import functools
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from voxtract.engine.finding import InputFile, Source
from voxtract.formats.overwriting import real
from voxtract.phones.label_sets import normal

Named = tuple[str, str | None]  # a line's file, and the fingerprint of its audio if the line has one


def fingerprint(source: Source) -> str:
    if not isinstance(source, InputFile):
        return hashlib.sha256(source.samples.tobytes()).hexdigest()[:16]
    with source.path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def folder_of(file: InputFile) -> Path:
    """The one that its name is relative to."""
    return real(file.path.absolute().parents[file.name.count("/")])


def recordings_meant(wanted: Iterable[Named], found: Sequence[Source]) -> dict[Named, str | None]:
    """The name in this run, or None for a recording that the run leaves out. What cannot be told has no entry."""
    by_stem = {_stem(each.name): normal(each.name) for each in found}
    meant: dict[Named, str | None] = {each: by_stem.get(_stem(each[0])) for each in wanted}
    if not (missing := [each for each, name in meant.items() if name is None]):
        return meant
    files = [each for each in found if isinstance(each, InputFile)]
    folders, by_path = set(map(folder_of, files)), {real(each.path): normal(each.name) for each in files}
    by_audio = functools.cache(lambda: _by_fingerprint(found))  # only if needed, since it reads every file
    for each in missing:
        name, audio = each
        if path := next(filter(os.path.isfile, (folder / name for folder in folders)), None):
            meant[each] = by_path.get(real(path))
        elif audio and len(alike := by_audio()[audio]) <= 1:
            meant[each] = alike[0] if alike else None
        else:  # the name may be mistyped, or the audio is there twice
            del meant[each]
    return meant


def _stem(name: str) -> str:
    return os.path.splitext(normal(name))[0]  # noqa: PTH122


def _by_fingerprint(found: Sequence[Source]) -> defaultdict[str, list[str]]:
    names = defaultdict(list)
    for each in found:
        try:
            names[fingerprint(each)].append(normal(each.name))
        except OSError:  # measuring it will say why
            continue
    return names
