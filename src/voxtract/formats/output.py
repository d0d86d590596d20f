"""Writing a file whole or not at all."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from voxtract.errors import OutputError


def real(path: Path) -> Path:
    """As `Path.resolve`, which fails on a loop of links."""
    return Path(os.path.realpath(path))


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only if the block ends without an error."""
    target = real(path)  # a link keeps pointing at the result
    draft = target.with_name(f"{_draft_stem(target)}-{secrets.token_hex(4)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("x+b") as file:
            yield file
        draft.replace(target)
    except OSError as error:
        raise OutputError(f"{path}: cannot be written: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def remove_drafts(paths: Iterable[Path]) -> None:
    """Those of these files that a killed run left behind."""
    targets = list(map(real, paths))
    stems = set(map(_draft_stem, targets))
    for folder in {target.parent for target in targets}:
        for draft in folder.glob(".voxtract-*.part"):
            if draft.name.rpartition("-")[0] in stems:
                with suppress(OSError):
                    draft.unlink()


def _draft_stem(target: Path) -> str:
    return f".voxtract-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:8]}"
