"""Formants against `reference.csv`, whose columns are file, group, time, F1, F2 and F3."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile

from benchmarks import peers
from benchmarks.accuracy import command, staging

SYSTEMS = ("voxtract", "praat")
_FORMANTS = ("F1", "F2", "F3")
_BARS = ("F1_sd", "F2_sd", "F3_sd")


def _at(table: peers.Table, columns: tuple[str, ...], times: np.ndarray) -> np.ndarray:
    """A missing value is interpolated, so that leaving out the hard frames gains nothing."""
    known = {name: np.isfinite(table[name]) for name in columns}
    values = [np.interp(times, table["time"][k], table[name][k]) if k.any() else 0 * times for name, k in known.items()]
    return np.stack(values, 1)


def score(data: Path, system: str, scratch: Path, condition: str = "clean", every: int = 1) -> dict:
    """Mean absolute errors in Hz, over all and in each group.

    An error is gross if it is over 10 % and over 100 Hz. Coverage is the share of the truth within 1.96 sd. A gross
    error is flagged if it lies among the tenth of values with the widest relative bars.
    """
    originals, reference = staging.stage(data, scratch / "in", condition, every), defaultdict(list)
    for row in command.read_rows(data / "reference.csv"):
        reference[row["file"]].append(row)
    if system == "voxtract":
        tracks = command.tables("formants", scratch / "in", "time", *_FORMANTS, *_BARS)
    else:
        ceilings = {copy: peers.praat_ceiling(path) for copy, path in originals.items()}
        tracks = {copy: peers.praat_formants(*soundfile.read(copy), top, 0.005) for copy, top in ceilings.items()}
    groups, truth, found, bars, missing = [], [], [], [], []
    for copy, path in originals.items():
        rows, table = reference[path.stem], tracks[copy]
        times = np.array([float(row["time"]) for row in rows])
        groups += [row["group"] for row in rows]
        truth += [[command.number(row[name]) for name in _FORMANTS] for row in rows]
        found += list(_at(table, _FORMANTS, times))
        bars += list(_at(table, _BARS, times)) if system == "voxtract" else []
        missing += list(np.interp(times, table["time"], np.isnan(sum(table[name] for name in _FORMANTS))))
    groups, truth, bars = map(np.array, (groups, truth, bars))
    error, known = np.abs(found - truth), np.isfinite(truth)
    gross = ((error > 0.1 * truth) & (error > 100))[known]
    result = {"all": np.nanmean(error, 0)} | {str(g): np.nanmean(error[groups == g], 0) for g in np.unique(groups)}
    result |= {"gross_percent": 100 * gross.mean(), "missing_percent": 100 * np.mean(missing)}
    if len(bars):
        doubt = (bars / truth)[known]
        result["median_sd"] = np.median(bars, 0)
        result["coverage_percent"] = 100 * (error < 1.96 * bars).sum(0) / known.sum(0)
        result["flagged_percent"] = 100 * (doubt[gross] > np.quantile(doubt, 0.9)).mean() if gross.any() else np.nan
    return result
