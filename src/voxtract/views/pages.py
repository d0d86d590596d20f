"""Static pages that open from disk. Their bulk comes in parts, which a large page keeps in a folder beside it."""

import base64
import functools
import json
import os
import secrets
import shutil
from collections.abc import Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import numpy as np

from voxtract.arrays import Floats
from voxtract.errors import UsageError
from voxtract.formats.output import written_whole

_MOST_INLINE = 12_000_000  # characters


class Page:
    """Until `write` has succeeded, an earlier page of the same name stays whole."""

    def __init__(self, path: Path) -> None:
        check_page_path(path)
        self.path, self._folder = path, path.with_name(f"{path.stem}_files") / f"parts-{secrets.token_hex(4)}"
        self._held: dict[str, str] = {}
        self._spilt = self._written = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        stale = (
            set(self._folder.parent.glob("parts-" + "[0-9a-f]" * 8)) - {self._folder}
            if self._written
            else {self._folder}
        )
        for folder in stale:
            shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            self._folder.parent.rmdir()

    def add(self, name: str, arrays: Mapping[str, Any]) -> None:
        """A part that the page can ask for by `name`."""
        content = json.dumps({key: packed(values) for key, values in arrays.items()}, separators=(",", ":"))
        self._held[name] = content.replace("<", "\\u003c")  # or a label could end the element that holds it
        self._spilt = self._spilt or sum(map(len, self._held.values())) > _MOST_INLINE
        while self._spilt and self._held:
            own, content = self._held.popitem()
            with written_whole(self._folder / f"{own}.js") as file:
                file.write(f'voxtractPart("{own}", {content});\n'.encode())

    def write(self, kind: str, title: str, data: Mapping[str, Any], **context: Any) -> None:
        """`kind` names a template in `web/`, and the folder of its scripts."""
        folder = quote(os.fsencode(f"{self._folder.parent.name}/{self._folder.name}/")) if self._spilt else None
        context |= {"title": title, "data": {**data, "folder": folder}, "parts": self._held}
        text = _templates().get_template(f"{kind}.html").render(kind=kind, modules=_modules(kind), **context)
        with written_whole(self.path) as file:
            file.write(text.encode(errors="replace"))
        self._written = True


def check_page_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm") or os.path.isdir(path):
        raise UsageError(f"a page must be a file that ends in .html, not '{path}'")


def packed(values: Any) -> list[Any]:
    """An array as its type and its bytes. Anything else stays as it is."""
    if not isinstance(values, np.ndarray):
        return ["JSON", values]
    kind = {"int16": "Int16", "uint8": "Uint8", "bool": "Uint8", "float64": "Float64"}.get(values.dtype.name, "Float32")
    return [kind, base64.b64encode(values.astype(np.dtype(kind.lower()).newbyteorder("<")).tobytes()).decode()]


def as_pcm(samples: Floats, name: str = "pcm", gain_name: str = "gain") -> dict[str, Any]:
    """With all 16 bits in use; the gain brings the samples back to their level."""
    gain = float(np.abs(samples).max(initial=0)) / 32767 + 1e-30
    return {name: np.round(samples / gain).astype(np.int16), gain_name: gain}


def _modules(kind: str) -> dict[str, str]:
    """An import map. A page from disk may not load modules from files, so each name stands for its script itself."""
    return {
        f"{folder}/{script.name}": "data:text/javascript;base64," + base64.b64encode(script.read_bytes()).decode()
        for folder in ("common", kind)
        for script in (files("voxtract.views") / "web" / folder).iterdir()
        if script.name.endswith(".js")
    }


@functools.cache
def _templates() -> Any:
    import jinja2

    return jinja2.Environment(loader=jinja2.PackageLoader("voxtract.views", "web"), autoescape=True, trim_blocks=True)
