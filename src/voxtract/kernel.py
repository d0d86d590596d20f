"""The one decorator in front of Numba."""

import functools
import hashlib
import logging
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough to vectorise sums. The full set would make `isnan` false. Do not use `isfinite`: it is found by
# subtracting a value from itself, which these already let the compiler take for 0.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and cache on disk where there is somewhere to write."""
    folder, users_folder = _cache_folder(), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = folder or users_folder
    try:
        compiler = numba.njit(cache=folder is not None, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
        return cast(Function, compiler(function))
    finally:
        numba.config.CACHE_DIR = users_folder


@functools.cache
def _cache_folder() -> str | None:
    """A folder named after the source of all kernels, as Numba misses a change to a callee in another file."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    digest = hashlib.sha256(b"".join(source for source in sources if b"@kernel" in source)).hexdigest()[:16]
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("voxtract"), f"kernels-{digest}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return str(folder)


@functools.cache
def _announce_compilation() -> None:
    advice = "later runs start at once" if _cache_folder() else "set NUMBA_CACHE_DIR to a writable folder to keep it"
    logging.getLogger("voxtract").info("Compiling for this computer, which takes up to a minute; %s.", advice)


class _CompilationListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("voxtract."):
            _announce_compilation()

    def on_end(self, ended: Any) -> None:
        """Numba requires this hook too."""


event.register("numba:compile", _CompilationListener())
