"""Which tokens stay in the table, and which count toward a speaker's statistics and charts."""

from collections.abc import Set
from pathlib import Path

import polars as pl

from voxtract.options.corpus import FilterOptions
from voxtract.phones.label_sets import bare, normal
from voxtract.study.english import FILLERS, FUNCTION_WORDS
from voxtract.study.words import read_words, word_key
from voxtract.tokens.columns import NEXT_FEATURES, PREVIOUS_FEATURES, SELECTED, SYLLABLE_STRESS


class Filters:
    def __init__(self, options: FilterOptions) -> None:
        self._options = options
        listed = read_words(Path(options.word_list)) if options.word_list else frozenset()
        self._words = listed | set(map(word_key, options.words))
        lists = {"fillers": ("filler", FILLERS), "function-words": ("function word", FUNCTION_WORDS)}
        self._unwanted = dict(lists[name] for name in lists if name in options.leave_out)
        if options.leave_out_words:
            self._unwanted["listed word"] = read_words(Path(options.leave_out_words))
        # What was asked for and has not been met, in case it is mistyped.
        self._unmet = {"before": set(options.before), "after": set(options.after), "in the word": set(self._words)}
        # For each thing that a filter needs, the recordings whose labels do not give it, and so lose every token.
        self._lacking: dict[str, set[str]] = {"stress": set(), "words": set()}

    def kept(self, table: pl.DataFrame) -> pl.Series:
        """For each row, whether it meets every filter."""
        options, conditions = self._options, [pl.col(SELECTED)]
        if options.word_position or self._words:
            self._lacking["words"] |= _files_without(table, "word")
        if options.stress:
            self._lacking["stress"] |= _files_without(table, SYLLABLE_STRESS)
            conditions.append(pl.col(SYLLABLE_STRESS).is_in(list(map(int, options.stress))))
        if options.word_position:
            whole = ["only"] * bool({"initial", "final"} & set(options.word_position))
            conditions.append(pl.col("word_position").is_in([*options.word_position, *whole]))
        if self._words:
            self._unmet["in the word"] -= set(
                map(word_key, table["word"].filter(table[SELECTED]).drop_nulls().unique())
            )
            conditions.append(_among(table, self._words))
        if options.before:
            conditions.append(self._beside(table, "before", "next_phone", NEXT_FEATURES))
        if options.after:
            conditions.append(self._beside(table, "after", "previous_phone", PREVIOUS_FEATURES))
        return table.select(pl.all_horizontal(conditions).fill_null(False)).to_series()

    def with_left_out(self, table: pl.DataFrame) -> pl.DataFrame:
        """The column `left_out` says why a token does not count, if any may be left out."""
        reasons = {name: _among(table, words) for name, words in self._unwanted.items()}
        if "unstressed" in self._options.leave_out:
            reasons["unstressed"] = pl.col(SYLLABLE_STRESS) == 0
        named = [pl.when(condition).then(pl.lit(name)) for name, condition in reasons.items()]
        return table.with_columns(left_out=pl.coalesce(named)) if named else table

    def notes(self) -> list[str]:
        notes = [f"No token is {place} {_listed(unmet)}." for place, unmet in self._unmet.items() if unmet]
        return notes + [
            f"The labels give no {name} in {_listed(files)}, so no token there passes a filter by {name}."
            for name, files in self._lacking.items()
            if files
        ]

    def _beside(self, table: pl.DataFrame, side: str, labels: str, features: str) -> pl.Expr:
        """A term such as "voiceless stop" is met by a sound that has each of its words as a feature or a label."""
        key, matching = pl.concat_str(pl.col(labels).fill_null(""), features, separator="\n"), []
        for each in table.filter(SELECTED).select(key).to_series().unique():
            label, _, own = each.rpartition("\n")
            names = {normal(label), bare(label), *own.split()}
            if met := {
                term for term in getattr(self._options, side) if all(_forms(word) & names for word in term.split())
            }:
                self._unmet[side] -= met
                matching.append(each)
        return key.is_in(matching)


def _files_without(table: pl.DataFrame, column: str) -> set[str]:
    return set(table["file"]) - set(table["file"].filter(table[column].is_not_null()))


def _listed(names: Set[str]) -> str:
    return ", ".join(map(repr, sorted(names)[:10])) + " and more" * (len(names) > 10)


def _among(table: pl.DataFrame, words: Set[str]) -> pl.Expr:
    return pl.col("word").is_in([each for each in table["word"].drop_nulls().unique() if word_key(each) in words])


def _forms(word: str) -> set[str]:
    """Case tells phones apart, as S and s in SAMPA, but not kinds of sound, whose names are longer."""
    return {normal(word), word.lower()} if len(word) > 3 else {normal(word)}
