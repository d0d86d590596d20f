"""From the inputs that a user names to the recordings that they mean."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple, TypeAlias

from voxtract.audio.files import AUDIO_SUFFIXES, OFTEN_CONVERTED_SUFFIXES, is_silent_video
from voxtract.errors import UsageError
from voxtract.formats.checksums import is_unchanged_output
from voxtract.formats.overwriting import real, refuse_inputs
from voxtract.sound import Recording, Sound

_EGG_NAME = re.compile(r"(\.egg|[._]EGG)\.\w+$|\.(egg|lar|EGG|LAR)$")


class InputFile(NamedTuple):
    path: Path
    name: str  # relative to the folder given, or the name of the file given


Input: TypeAlias = str | os.PathLike[str] | Sound
Inputs: TypeAlias = Input | Iterable[Input]
Source: TypeAlias = InputFile | Sound  # one recording, not yet opened


def as_file(source: Source | Recording) -> InputFile:
    """For naming outputs: a sound in memory stands for a file of its name."""
    return source if isinstance(source, InputFile) else InputFile(Path(source.name), source.name)


def listed_inputs(inputs: Inputs) -> list[Input]:
    return list(inputs) if isinstance(inputs, Iterable) and not isinstance(inputs, str) else [inputs]


def folders_among(inputs: Iterable[Input]) -> list[Path]:
    return [Path(each) for each in inputs if isinstance(each, str | os.PathLike) and os.path.isdir(each)]


def sources(inputs: Inputs) -> Sequence[Source]:
    """The recordings that a Python caller means."""
    items = listed_inputs(inputs)
    if sounds := [item for item in items if isinstance(item, Sound)]:
        if len(sounds) < len(items):
            raise UsageError("give either paths or Sounds, not both")
        return _distinctly_named(sounds)
    paths = [Path(item) for item in items if isinstance(item, str | os.PathLike)]
    if not paths or len(paths) < len(items):
        raise UsageError("the input must be a path, a voxtract.Sound(samples, rate), or a list of them")
    return find(paths)


def only_source(given: Input, command: str) -> Source:
    if len(found := sources(given)) > 1:
        raise UsageError(f"voxtract.{command} takes one recording at a time")
    return found[0]


def find(inputs: Iterable[Path], output: Path | None = None, models: bool = False) -> list[InputFile]:
    """The recordings or stored `models`, in the order given and by name within a folder. `output` is never searched.

    A path that cannot be read is listed all the same, so that it fails by itself.
    """
    found: dict[Path, InputFile] = {}  # by real folder and own name: a file named twice is one, but two links are two
    suffixes = {".npz"} if models else AUDIO_SUFFIXES | OFTEN_CONVERTED_SUFFIXES
    for given in inputs:
        is_folder = os.path.isdir(given)
        paths = list(_search(given, suffixes, real(output) if output else None)) if is_folder else [given]
        paths = _without_converted(paths)
        if is_folder:  # a video with no sound is an error only if it is named
            paths = [path for path in paths if not is_silent_video(path)]
        if not paths:
            raise UsageError(f"there is no {'model' if models else 'audio'} file in '{given}'")
        for path in paths:
            name = path.relative_to(given).as_posix() if is_folder else path.name
            found.setdefault(real(path.parent) / path.name, InputFile(path, _printable(name)))
    # The name alone does not decide: `word_EGG.wav` with no `word.wav` beside it is someone saying "egg".
    if any(_EGG_NAME.search(path.name) for path in found):
        for egg in {egg_beside(path) for path in found} & found.keys():
            del found[egg]  # type: ignore[arg-type]
    refuse_inputs([output] if output else [], found)
    refuse_collisions(found.values(), lambda name: name)
    return list(found.values())


def refuse_collisions(recordings: Iterable[InputFile], output_name: Callable[[str], str]) -> None:
    taken: dict[str, InputFile] = {}
    for recording in recordings:
        name = output_name(recording.name)
        if (other := taken.setdefault(name, recording)) is not recording:
            advice = (
                "run them apart, or give a folder that holds both" if other.name == recording.name else "run them apart"
            )
            raise UsageError(
                f"'{other.path}' and '{recording.path}' would both be called '{name}' in the output: {advice}"
            )


def destinations(recordings: list[InputFile], output: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """The file named if it has one of `suffixes`, or else one file in that folder for each, with the first suffix."""
    if output.suffix.lower() in map(str.lower, suffixes) and not os.path.isdir(output):
        if len(recordings) > 1:
            raise UsageError(f"{len(recordings)} recordings need a folder as their output, not '{output}'")
        return [output]
    if os.path.isfile(output) or (
        re.fullmatch(r"\.[a-zA-Z][a-zA-Z0-9]{1,7}", output.suffix) and not os.path.isdir(output)
    ):
        raise UsageError(f"the output must be a folder, or a file that ends in {', '.join(suffixes)}, not '{output}'")
    refuse_collisions(recordings, lambda name: str(PurePath(name).with_suffix(suffixes[0])).casefold())
    paths = [output / PurePath(recording.name).with_suffix(suffixes[0]) for recording in recordings]
    refuse_inputs(paths, (recording.path for recording in recordings))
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
    folder = os.fspath(speech).removesuffix(speech.name)  # as text, since a corpus may hold a million names to try
    candidates = dict.fromkeys(folder + take + ending for take in takes for ending in endings)
    return next(map(Path, filter(os.path.isfile, candidates)), None)


def orphaned_labels(
    folders: Iterable[Path], used: Iterable[Path], suffixes: Iterable[str] = (".TextGrid", ".phn", ".lab")
) -> list[str]:
    """The label files in these folders that no recording has, in this or another form."""
    stems = {real(path.parent) / path.stem for path in used}
    found = (
        (folder, path)
        for folder in folders
        if os.path.isdir(folder)
        for path in _search(folder, set(map(str.lower, suffixes)), None)
    )
    return [
        _printable(path.relative_to(folder).as_posix())
        for folder, path in found
        if real(path.parent) / path.stem not in stems
    ]


def _search(
    folder: Path, suffixes: set[str], output: Path | None, above: frozenset[Path] = frozenset()
) -> Iterator[Path]:
    try:
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError:
        yield folder
        return
    above |= {real(folder)}
    for path in entries:
        if not os.path.isdir(path):
            if path.suffix.lower() in suffixes:
                yield path
        elif real(path) != output and real(path) not in above:  # a link may lead back up the tree
            yield from _search(path, suffixes, output, above)


def _without_converted(paths: list[Path]) -> list[Path]:
    """People convert m4a and video for other programs. The copy stands in for its original, but an edit never does."""
    originals = {path.with_suffix("") for path in paths if path.suffix.lower() in OFTEN_CONVERTED_SUFFIXES}
    namesakes = (path for path in paths if path.suffix.lower() in AUDIO_SUFFIXES and path.with_suffix("") in originals)
    copies = {path.with_suffix("") for path in namesakes if os.path.isfile(path) and not is_unchanged_output(path)}
    return [
        path
        for path in paths
        if path.suffix.lower() not in OFTEN_CONVERTED_SUFFIXES or path.with_suffix("") not in copies
    ]


def _distinctly_named(sounds: list[Sound]) -> list[Sound]:
    """Sounds that share a name, as unnamed ones do, get their place in the list: "sound 1", "sound 2"."""
    counts, named = Counter(sound.name for sound in sounds), []
    for place, sound in enumerate(sounds, 1):
        stem, suffix = os.path.splitext(sound.name)  # noqa: PTH122
        named.append(sound.renamed(f"{stem} {place}{suffix}") if counts[sound.name] > 1 else sound)
    return named if len({sound.name for sound in named}) == len(named) else _distinctly_named(named)


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")
