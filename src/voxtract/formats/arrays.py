"""Tables out as NumPy archives, which hold no pickle."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from voxtract.formats.output import written_whole


def write_arrays(table: pl.DataFrame, path: Path, provenance: Mapping[str, Any]) -> None:
    """An array for each column, with NaN for a missing value, and the provenance as JSON."""
    arrays: dict[str, Any] = {each.name: each.to_numpy() for each in table}
    arrays |= {name: values.astype(str) for name, values in arrays.items() if values.dtype == object}
    with written_whole(path) as file:
        np.savez_compressed(file, provenance=json.dumps(provenance), **arrays)
