"""Formants and F0 on scales that make speakers comparable. Each speaker's statistics come from their good tokens."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from voxtract.dsp.scales import bark
from voxtract.tokens.columns import HIDDEN

_FORMANTS = ("F1", "F2", "F3")
_IN_HERTZ = re.compile(r"(onset_)?(F[123])(_dct(\d+))?")


def good(table: pl.DataFrame) -> pl.DataFrame:
    """The rows that count toward statistics and charts."""
    counted = pl.col("left_out").is_null() if "left_out" in table.columns else True
    return table.filter(pl.col("status").is_in(["ok", "accepted", "corrected"]) & counted)


def speaker_sums(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """A row for each speaker, however many pieces the table comes in."""
    terms = [
        term.sum().alias(f"{name} {kind}")
        for name in _FORMANTS
        for kind, term in (
            ("n", pl.col(name).is_not_null()),
            ("sum", pl.col(name)),
            ("squares", pl.col(name) ** 2),
            ("logs", pl.col(name).log()),
        )
    ]
    sums, pitches = [], []
    for table in map(good, tables):
        sums.append(table.group_by("speaker", maintain_order=True).agg(terms))
        pitches.append(table.select("speaker", "f0"))
    if not sums:
        return pl.DataFrame()
    medians = pl.concat(pitches).group_by("speaker").agg(pl.median("f0").alias("f0 median"))
    return pl.concat(sums).group_by("speaker", maintain_order=True).sum().join(medians, "speaker")


def scale_suffix(method: str) -> str:
    return f"_{method.replace('-', '_')}"


def normalised(table: pl.DataFrame, sums: pl.DataFrame | None, methods: Sequence[str]) -> pl.DataFrame:
    """With columns such as `F1_lobanov`. They are empty for a speaker with too few good tokens."""
    mean = {name: pl.col(f"{name} sum") / pl.col(f"{name} n") for name in _FORMANTS}
    log_mean = pl.mean_horizontal(pl.col(f"{name} logs") / pl.col(f"{name} n") for name in _FORMANTS)
    spacing = pl.mean_horizontal(mean[name] / (n + 0.5) for n, name in enumerate(_FORMANTS))  # Johnson (2020)

    def scaled(method: str, column: re.Match[str]) -> pl.Expr:
        value, name, order = pl.col(column[0]), column[2], column[4]
        if method == "bark":
            return pl.col(f"{HIDDEN}bark {column[0]}") if order else bark(value)
        count = pl.col(f"{name} n").cast(pl.Float64)
        sd = ((pl.col(f"{name} squares") - count * mean[name] ** 2) / (count - 1)).sqrt()
        centred = value if int(order or 0) else value - mean[name]  # only the first coefficient holds the mean
        return {"lobanov": centred / sd, "nearey": value / log_mean.exp(), "delta-f": value / spacing}[method]

    new: dict[str, pl.Expr] = {}
    for method in methods:
        if method == "semitones":
            pitches = [name for name in ("f0", "onset_f0") if name in table.columns]
            new |= {f"{name}_semitones": 12 * (pl.col(name) / pl.col("f0 median")).log(2) for name in pitches}
            continue
        for column in filter(None, map(_IN_HERTZ.fullmatch, table.columns)):
            new[f"{column[1] or ''}{column[2]}{scale_suffix(method)}{column[3] or ''}"] = scaled(method, column)
    joined = table if sums is None else table.join(sums, "speaker", "left", maintain_order="left")
    finite = (pl.when(value.is_finite()).then(value.round(4)).alias(name) for name, value in new.items())
    return joined.select(pl.nth(range(table.width)), *finite)
