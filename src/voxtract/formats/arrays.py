"""Tables out as NumPy archives, which hold no pickle."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from voxtract.formats.output import written_whole


def write_arrays(table: pl.DataFrame, path: Path, provenance: Mapping[str, Any]) -> None:
    """An array for each column, with NaN for a missing value, and the provenance as JSON."""
    arrays = {each.name: each.to_numpy() for each in table} | {"provenance": np.array(json.dumps(provenance))}
    # `numpy.savez` cannot take an array called "file".
    with written_whole(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, values in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, values.astype(str) if values.dtype == object else values, allow_pickle=False)
