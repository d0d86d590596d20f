"""From the inputs that a user names to the recordings that they mean."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

from voxtract.errors import UsageError
from voxtract.formats.audio import READABLE, UNDECODED

_EGG_NAME = re.compile(r"(\.egg|[._]EGG)\.\w+$|\.(egg|lar|EGG|LAR)$")


class Found(NamedTuple):
    path: Path
    name: str  # relative to the folder given, or the name of the file given


def find(inputs: Iterable[Path], output: Path | None = None) -> list[Found]:
    """The recordings, in the order given and by name within a folder. `output` is never searched."""
    found: dict[Path, Found] = {}
    for given in inputs:
        if not given.is_dir():
            found.setdefault(given.resolve(), Found(given, _printable(given.name)))
            continue
        paths = list(_search(given, output.resolve() if output else None))
        if not paths:
            raise UsageError(f"there is no audio file in '{given}'")
        earlier = set(found)
        for path in paths:
            if path.resolve() not in earlier:
                key = path.absolute() if path.resolve() in found else path.resolve()  # two links are two names
                found[key] = Found(path, _printable(path.relative_to(given).as_posix()))
    if output and any(recording.path.resolve() == output.resolve() for recording in found.values()):
        raise UsageError(f"the output '{output}' is also an input")
    refuse_collisions(found.values(), lambda name: name)
    return list(found.values())


def refuse_collisions(recordings: Iterable[Found], output_name: Callable[[str], str]) -> None:
    taken: dict[str, Found] = {}
    for recording in recordings:
        name = output_name(recording.name)
        if (other := taken.setdefault(name, recording)) is not recording:
            advice = (
                "run them apart, or give a folder that holds both" if other.name == recording.name else "run them apart"
            )
            raise UsageError(
                f"'{other.path}' and '{recording.path}' would both be called '{name}' in the output: {advice}"
            )


def destinations(recordings: list[Found], output: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """The file named if it has one of `suffixes`, or else one file in that folder for each, with the first suffix."""
    if output.suffix.lower() in suffixes and not output.is_dir():
        if len(recordings) > 1:
            raise UsageError(f"{len(recordings)} recordings need a folder as their output, not '{output}'")
        return [output]
    if output.is_file() or (re.fullmatch(r"\.[a-zA-Z]{3,4}", output.suffix) and not output.is_dir()):
        raise UsageError(f"the output must be a folder, or a file that ends in {', '.join(suffixes)}, not '{output}'")
    refuse_collisions(recordings, lambda name: str(PurePath(name).with_suffix(suffixes[0])).casefold())
    paths = [output / PurePath(recording.name).with_suffix(suffixes[0]) for recording in recordings]
    if clash := {path.resolve() for path in paths} & {recording.path.resolve() for recording in recordings}:
        raise UsageError(f"the output '{clash.pop()}' is also an input")
    return paths


def egg_beside(speech: Path) -> Path | None:
    """The EGG file of `x.wav`, `x_AUD.wav` or `x.norm.wav`: `x.egg`, `x.lar`, `x.egg.wav` or `x_EGG.wav`."""
    if _EGG_NAME.search(speech.name):
        return None
    takes = dict.fromkeys((speech.stem, re.sub(r"(_AUD|\.[A-Za-z]+)$", "", speech.stem)))
    endings = (
        ".egg",
        ".EGG",
        ".lar",
        ".LAR",
        *(mark + suffix for mark in (".egg", ".EGG", "_EGG") for suffix in (speech.suffix, ".wav")),
    )
    candidates = (speech.with_name(take + ending) for take in takes for ending in endings)
    return next((path for path in candidates if os.path.isfile(path)), None)  # noqa: PTH113 (a long name is no error here)


def _search(folder: Path, output: Path | None, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if folder.resolve() in above:  # a link back up the tree
        return
    try:
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise UsageError(f"the folder '{folder}' cannot be read: {error.strerror}") from error
    audio = {path for path in entries if path.suffix.lower() in READABLE | UNDECODED and not path.is_dir()}
    # The name alone does not decide: `word_EGG.wav` with no `word.wav` beside it is someone saying "egg".
    if any(_EGG_NAME.search(path.name) for path in audio):
        audio -= {egg_beside(path) for path in audio}
    for path in entries:
        if path in audio:
            yield path
        elif path.is_dir() and path.resolve() != output:
            yield from _search(path, output, above | {folder.resolve()})


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")
