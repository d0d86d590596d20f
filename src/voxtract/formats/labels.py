"""Label files in: TextGrid, ELAN, TIMIT, HTK, Festival, and the Montreal Forced Aligner's JSON and CSV."""

import json
import math
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np

from voxtract.errors import InputError
from voxtract.formats.elan import read_elan
from voxtract.formats.sheets import read_sheet
from voxtract.formats.text import PRAAT_ENCODINGS, decode, read_bytes
from voxtract.formats.textgrid import read_textgrid
from voxtract.phones.ipa import MANNERS, SILENCE, SONORANTS, Phone, from_ipa
from voxtract.phones.label_sets import from_arpabet, normal, recognise
from voxtract.phones.tiers import Labels, Tier

SUFFIXES = (".textgrid", ".phn", ".json", ".csv", ".lab", ".eaf")  # in order of preference
_HTK_UNIT = 1e-7
_IN_CONTEXT = re.compile(r"(?:(ax-h|[^-+]+)-)??(ax-h|[^-+]+)(?:\+(.+))?")  # TIMIT's ax-h is one phone
_YES, _NO = {"1", "yes", "y", "true", "voiced", "+"}, {"0", "no", "n", "false", "voiceless", "unvoiced", "-"}


def namesakes(audio: Path | None, name: str, given: Path | None, suffixes: Sequence[str]) -> list[Path]:
    """The file given; or those named like the recording, in the folder given or else beside the audio."""
    if given is not None and not os.path.isdir(given):
        return [given]
    forms = {form: each.lower() for each in suffixes for form in _spellings(each)}
    for place in filter(None, [audio] if given is None else [given / name, given / PurePath(name).name]):
        found: dict[str, Path] = {}  # one for each suffix, as a disk may ignore case
        for form, suffix in forms.items():
            if suffix not in found and os.path.isfile(path := place.with_suffix(form)):
                found[suffix] = path
        if found:
            return list(found.values())
    return []


def _spellings(suffix: str) -> tuple[str, ...]:
    return ".TextGrid" if suffix.lower() == ".textgrid" else suffix, suffix.lower(), suffix.upper()


def read_labels(path: Path, name: str, rate: int = 16000, recording: str = "") -> Labels:
    """`rate` is that of the samples which a TIMIT file counts, and `recording` names one of an ELAN file's media."""
    match path.suffix.lower():
        case ".eaf":
            return _elan(path, name, recording)
        case ".phn":
            words = [each for each in map(path.with_suffix, (".wrd", ".WRD")) if each.is_file()][:1]
            tiers = [_without_overlaps(_columns(each, each.name, "words", 1 / rate)) for each in words]
            return Labels(name, (*tiers, _columns(path, name, "phones", 1 / rate)))
        case ".lab":
            tier = _columns(path, name, "phones", None)
            return Labels(name, (replace(tier, labels=tuple(map(_centre_phone, tier.labels))),))
        case ".json":
            return _aligner_json(path, name)
        case ".csv" | ".tsv" | ".xlsx":
            return _aligner_table(path, name)
    return read_textgrid(path, name)


def _elan(path: Path, name: str, recording: str) -> Labels:
    """In ELAN, the speaker's name usually follows the tier's, as in "phones@Ann"."""
    labels = read_elan(path, name, recording).labels
    turned = (replace(each, name=" - ".join(reversed(each.name.split("@", 1)))) for each in labels.tiers)
    pairs = zip(labels.tiers, turned, strict=True)
    return replace(
        labels, tiers=tuple(new if new.is_called_phones or new.is_called_words else old for old, new in pairs)
    )


def _columns(path: Path, name: str, tier: str, unit: float | None) -> Tier:
    """Lines of start, end and label; or Festival's end, colour and label under a header that ends in "#"."""
    lines = [line.split() for line in decode(read_bytes(path, name), name, PRAAT_ENCODINGS).splitlines()]
    header = lines.index(["#"]) + 1 if ["#"] in lines else 0
    entries: list[tuple[float, float, str]] = []
    for number, words in enumerate(lines[header:], header + 1):
        try:
            if words and words != ["."]:
                first, second = float(words[0]), float(words[1])
                if not math.isfinite(first + second):
                    raise ValueError
                times = (entries[-1][1] if entries else 0, first) if header else (first, second)
                entries.append((*times, words[2] if len(words) > 2 else ""))
        except (ValueError, IndexError):
            cause = (
                f"line {number} is {' '.join(words)[:40]!r}, not two times and a label; a transcript must be aligned"
            )
            raise InputError(name, cause) from None
    if not entries:
        raise InputError(name, "the file holds no labels")
    # No phone lasts 1000 s, and in HTK's units none is as short.
    unit = unit or (_HTK_UNIT if max(end - start for start, end, _ in entries) > 1000 else 1)
    return Tier.of(tier, ((start * unit, end * unit, label) for start, end, label in entries))


def _without_overlaps(words: Tier) -> Tier:
    """TIMIT gives a phone that two words share to both. Here it belongs to the second."""
    return replace(words, ends=np.minimum(words.ends, np.append(words.starts[1:], np.inf)))


def _centre_phone(label: str) -> str:
    """Of one of HTK's labels in context: k-ae+t, k-ae or ae+t. A word with a hyphen stays whole."""
    if (match := _IN_CONTEXT.fullmatch(label)) is None:
        return label
    before, centre, after = match.groups()
    return centre if after or (before and all(map(_is_phone, (before, centre)))) else label


def _is_phone(label: str) -> bool:
    return bool(from_arpabet(label) or recognise([label])[label])


def _aligner_json(path: Path, name: str) -> Labels:
    try:
        content = json.loads(decode(read_bytes(path, name), name, PRAAT_ENCODINGS))
        tiers = content["tiers"]
        named = tiers.items() if isinstance(tiers, dict) else [(tier["name"], tier) for tier in tiers]
        end = content.get("end", content.get("xmax"))
        return Labels(
            name,
            tuple(
                Tier.of(str(tier), [(_time(start), _time(stop), str(label)) for start, stop, label in own["entries"]])
                for tier, own in named
            ),
            start=_time(content.get("start", content.get("xmin", 0))),
            end=None if end is None else _time(end),
        )
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise InputError(name, f"it is not an aligner's JSON, with tiers of entries ({error})") from error


def _time(value: float) -> float:
    if not math.isfinite(float(value)):
        raise ValueError(f"a time is {value}")
    return float(value)


def _aligner_table(path: Path, name: str) -> Labels:
    columns = {"begin": ("start",), "end": (), "label": ("phone", "text")}
    sheet = read_sheet(path, name, columns, {"type": ("tier",), "speaker": ()})
    kinds, speakers = (
        sheet.texts(column) if column in sheet.places else [usual] * len(sheet.rows)
        for column, usual in (("type", "phones"), ("speaker", ""))
    )
    tiers, names = defaultdict(list), dict[tuple[str, str], str]()
    entries = zip(sheet.numbers("begin"), sheet.numbers("end"), sheet.texts("label"), strict=True)
    for kind, speaker, entry in zip(kinds, speakers, entries, strict=True):
        # A type that is typed another way in one row must not take that row out of its tier.
        key = normal(speaker), unicodedata.normalize("NFKC", kind).casefold().rstrip("s.")
        tiers[names.setdefault(key, f"{speaker} - {kind}" if speaker else kind)].append(entry)
    return Labels(name, tuple(Tier.of(tier, own) for tier, own in tiers.items()))


def read_phone_map(path: Path) -> dict[str, Phone]:
    """A column `label`, and either `ipa`, or `manner` and `voiced`."""
    optional = {"ipa": ("phone", "like"), "manner": (), "voiced": ("voicing", "voice")}
    sheet, phones = read_sheet(path, path.name, {"label": ("symbol",)}, optional), dict[str, Phone]()
    cells = [sheet.texts(column) if column in sheet.places else [""] * len(sheet.rows) for column in optional]
    for row, (label, like, manner, voiced) in enumerate(zip(sheet.texts("label"), *cells, strict=True)):
        manner = manner.lower()
        voiced = voiced.lower() or ("yes" if manner in SONORANTS else "")
        if like:
            phone = from_ipa(like) or from_arpabet(like)
        else:
            known = manner in MANNERS and voiced in _YES | _NO
            phone = SILENCE if manner == "silence" else Phone(manner, voiced in _YES) if known else None
        if phone is None:
            wanted = f"an `ipa` symbol, or a `manner` ({', '.join(MANNERS)}) and `voiced` (yes or no)"
            raise sheet.fault(row, f"{label!r} needs {wanted}")
        if phones.setdefault(normal(label), phone) != phone:
            raise sheet.fault(row, f"{label!r} is given twice, as different sounds")
    return phones
