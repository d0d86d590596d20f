"""Praat's objects as text: PitchTier, PointProcess, Formant and FormantGrid in and out, and TextGrid out."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from voxtract.arrays import Floats
from voxtract.errors import InputError
from voxtract.formats.output import written_whole
from voxtract.formats.praat_text import Reader, header, quoted
from voxtract.phones.tiers import Labels, without_gaps
from voxtract.tracking.tracks import FormantTracks

Domain = tuple[float, float]


def write_textgrid(labels: Labels, path: Path) -> None:
    """The long form, in UTF-8. Gaps become empty intervals, as Praat needs."""
    end = max([labels.end or 0, *(tier.ends.max(initial=0) for tier in labels.tiers)])
    lines = ["tiers? <exists>", f"size = {len(labels.tiers)}", "item []:"]
    for number, tier in enumerate(labels.tiers, 1):
        kind, word = ("TextTier", "points") if tier.points else ("IntervalTier", "intervals")
        entries = list(zip(tier.starts.tolist(), tier.ends.tolist(), tier.labels, strict=True))
        entries = entries if tier.points else list(without_gaps(entries, labels.start, end))
        lines += [f"    item [{number}]:", f'        class = "{kind}"', f"        name = {quoted(tier.name)}"]
        lines += [f"        xmin = {labels.start:.12g}", f"        xmax = {end:.12g}"]
        lines.append(f"        {word}: size = {len(entries)}")
        for count, (first, last, label) in enumerate(entries, 1):
            times = [f"number = {first:.12g}"] if tier.points else [f"xmin = {first:.12g}", f"xmax = {last:.12g}"]
            lines.append(f"        {word} [{count}]:")
            lines += [" " * 12 + line for line in (*times, f"{'mark' if tier.points else 'text'} = {quoted(label)}")]
    _write(path, "TextGrid", (labels.start, end), lines)


def write_point_process(path: Path, domain: Domain, times: Floats) -> None:
    lines = (f"    t [{number}] = {time:.12g}" for number, time in enumerate(times.tolist(), 1))
    _write(path, "PointProcess", domain, [f"nt = {len(times)}", "t []:", *lines])


def write_pitch_tier(path: Path, domain: Domain, times: Floats, f0: Floats) -> None:
    _write(path, "PitchTier", domain, _points(times, f0))


def write_formant_grid(path: Path, domain: Domain, tracks: FormantTracks) -> None:
    lines = []
    for name, values in (("formants", tracks.frequency), ("bandwidths", tracks.bandwidth)):
        lines.append(f"{name}: size = 4")
        for number, column in enumerate(values.T, 1):
            lines += [f"{name} [{number}]:", f"xmin = {domain[0]:.12g}", f"xmax = {domain[1]:.12g}"]
            lines += _points(tracks.time, column)
    _write(path, "FormantGrid", domain, lines)


def write_formant(path: Path, domain: Domain, tracks: FormantTracks, step: float) -> None:
    """Praat numbers a frame's formants by their order, so those above a missing one are left out."""
    counts = np.isfinite(tracks.frequency).cumprod(1).sum(1)
    first = tracks.time[0] if len(counts) else domain[0]
    lines = [f"nx = {len(counts)}", f"dx = {step:.12g}", f"x1 = {first:.12g}", "maxnFormants = 4", "frames []:"]
    for number, (count, *frame) in enumerate(
        zip(counts, tracks.frequency.tolist(), tracks.bandwidth.tolist(), strict=True), 1
    ):
        lines.append(f"frames [{number}]:\n    intensity = {int(count > 0)}\n    numberOfFormants = {count}")
        lines += [
            f"    frequency = {f:.1f}\n    bandwidth = {b:.1f}" for f, b in list(zip(*frame, strict=True))[:count]
        ]
    _write(path, "Formant 2", domain, lines)


def read_point_process(path: Path, name: str) -> Floats:
    reader, _ = _opened(path, name, "PointProcess")
    return np.unique([reader.number() for _ in range(reader.count())])


def read_pitch_tier(path: Path, name: str) -> tuple[Floats, Floats]:
    return _read_points(_opened(path, name, "PitchTier")[0])


def read_formants(path: Path, name: str) -> FormantTracks:
    """Of a Formant or a FormantGrid."""
    reader, kind = _opened(path, name, "Formant", "FormantGrid")
    if kind == "FormantGrid":
        tiers = [[read_tier(reader) for _ in range(reader.count())][:4] for _ in range(2)]
        time = np.unique(np.concatenate([np.zeros(0), *(times for times, _ in tiers[0])]))
        values = np.full((len(time), 4, 2), np.nan)
        for kind_of_value, own in enumerate(tiers):
            for n, points in enumerate(own):
                values[:, n, kind_of_value] = np.interp(time, *points) if len(points[0]) else np.nan
    else:
        count, step, first, _ = reader.count(), reader.number(), reader.number(), reader.count()
        values = np.array([_read_frame(reader) for _ in range(count)]).reshape(-1, 4, 2)
        time = first + step * np.arange(count)
    if not (len(time) and (np.diff(time) > 0).all()):
        raise InputError(name, "it holds no formants in order of time")
    values[~(values > 0)] = np.nan
    return FormantTracks(time, values[..., 0], values[..., 1])


def _opened(path: Path, name: str, *kinds: str) -> tuple[Reader, str]:
    reader = Reader.of(path, name)
    if (kind := reader.kind()) not in kinds:
        raise InputError(name, f"it holds a Praat {kind}, not a {' or '.join(kinds)}")
    reader.number(), reader.number()  # the time domain
    return reader, kind


def _read_frame(reader: Reader) -> list[tuple[float, float]]:
    reader.number()  # its intensity
    return [*((reader.number(), reader.number()) for _ in range(reader.count())), *[(np.nan, np.nan)] * 4][:4]


def read_tier(reader: Reader) -> tuple[Floats, Floats]:
    """The times and values of a PitchTier, a DurationTier or the like, whose kind has been read."""
    reader.number(), reader.number()  # the time domain
    return _read_points(reader)


def _read_points(reader: Reader) -> tuple[Floats, Floats]:
    times, values = np.array(sorted((reader.number(), reader.number()) for _ in range(reader.count()))).reshape(-1, 2).T
    return times, values


def _points(times: Floats, values: Floats) -> Iterator[str]:
    known = np.isfinite(values)
    yield f"points: size = {known.sum()}"
    for number, (time, value) in enumerate(zip(times[known].tolist(), values[known].tolist(), strict=True), 1):
        yield f"points [{number}]:\n    number = {time:.12g}\n    value = {value:.2f}"


def _write(path: Path, kind: str, domain: Domain, lines: Iterable[str]) -> None:
    with written_whole(path) as file:
        file.write((header(kind, *domain) + "\n".join(lines) + "\n").encode())
