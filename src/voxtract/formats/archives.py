"""NumPy archives, which hold no pickle: tables out, and stored models in and out."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from voxtract.errors import InputError, UsageError
from voxtract.formats.output import written_whole
from voxtract.version import __version__

if TYPE_CHECKING:
    import polars as pl

LARGEST_MODEL = 1 << 32  # bytes, unpacked: two days of speech at 16 kHz
_MOST_PACKING = 2000  # no file of numbers is packed so tightly, unless it was made to fill the memory


def write_arrays(table: "pl.DataFrame", path: Path, provenance: Mapping[str, Any]) -> None:
    """An array for each column, with NaN for a missing value, and the provenance as JSON."""
    _write(
        {each.name: each.to_numpy() for each in table} | {"provenance": np.array(json.dumps(provenance))}, path, True
    )


def write_model(path: Path, kind: str, version: int, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    if path.suffix.lower() != ".npz":
        raise UsageError(f"a model's name must end in .npz, not '{path}'")
    about = {"kind": kind, "format_version": version, "voxtract": __version__, **header}
    _write({"header": np.array(json.dumps(about)), **arrays}, path, False)


@contextmanager
def read_model(path: Path, name: str, kind: str, version: int) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """The header and the finite arrays. Whatever goes wrong in making a model of them is taken for damage."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(each.file_size for each in archive.infolist()) > min(
                LARGEST_MODEL, _MOST_PACKING * path.stat().st_size
            ):
                raise InputError(name, f"the model is over the limit of {LARGEST_MODEL >> 30} GB, or damaged")
            if "header.npy" not in archive.namelist():
                raise InputError(name, f"it is not a voxtract {kind} model")
            header = json.loads(str(_array(archive, "header.npy")))
            if header["kind"] != kind:
                raise InputError(name, f"it is a {header['kind']} model, not a {kind} model")
            if header["format_version"] > version:
                cause = f"it is in format {header['format_version']}, from a newer voxtract ({header['voxtract']})"
                raise InputError(name, f"{cause}; this one reads up to format {version}, so upgrade it")
            arrays = {each[:-4]: _array(archive, each) for each in archive.namelist() if each != "header.npy"}
        if not all(each.dtype.kind in "fiu" and np.isfinite(each).all() for each in arrays.values()):
            raise ValueError("a value is not a finite number")
        with np.errstate(over="raise", invalid="raise"):
            yield header, arrays
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(name, f"cannot be read: {error.strerror}") from error
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError) as error:
        raise InputError(name, f"it is not a {kind} model, or is damaged ({error})") from error
    except (ValueError, LookupError, TypeError, ArithmeticError, SyntaxError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(name, f"the model is damaged: {cause}") from error


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """Its stated shape is held against its bytes before any memory is taken for it."""
    with archive.open(name) as entry:
        if np.lib.format.read_magic(entry) != (1, 0):
            raise ValueError(f"{name} is in an unknown form")
        shape, by_columns, dtype = np.lib.format.read_array_header_1_0(entry)
        return np.frombuffer(bytearray(entry.read()), dtype).reshape(shape, order="F" if by_columns else "C")


def _write(arrays: Mapping[str, Any], path: Path, packed: bool) -> None:
    # `numpy.savez` cannot take an array called "file", and writes the date.
    method = zipfile.ZIP_DEFLATED if packed else zipfile.ZIP_STORED
    with written_whole(path) as file, zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        for name, values in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, values.astype(str) if values.dtype == object else values, allow_pickle=False)
