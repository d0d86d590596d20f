"""Finding the stops whose voice onset time is to change."""

from dataclasses import replace

import numpy as np

from voxtract.arrays import Floats, padded
from voxtract.editing.spans import Spans
from voxtract.editing.stops import Stops
from voxtract.engine.analysis import Analysis
from voxtract.engine.annotation import Annotation
from voxtract.network.features import STEP
from voxtract.phones.ipa import SONORANTS

NO_STOP = (
    "no stop is released into a vowel in the part that is to be changed; "
    "if one is, point to it closely with --select, or --start and --end"
)
_LONGEST_STOP, _LABELS_OFF, _LEAD_IN, _TRIMMED = 0.3, 0.02, 0.2, 0.04  # seconds


def passed_over(stops: Stops, spans: Spans) -> Floats:
    """The starts of those spans that are short enough to mean one stop, and hold none."""
    empty = ~np.isin(np.arange(len(spans.edges)), spans.holding(stops.burst, _LABELS_OFF))
    return spans.edges[empty & (np.diff(spans.edges)[:, 0] < _LONGEST_STOP), 0]


def stops_in(analysis: Analysis, spans: Spans, annotation: Annotation | None, labelled: bool, expected: bool) -> Stops:
    """Those whose release is in the spans, or as near as a label may be off."""
    origin, edges = analysis.block.origin, spans.edges - analysis.block.origin
    edges = edges[labelled & (np.diff(edges)[:, 0] < _LONGEST_STOP) & analysis.is_own(edges[:, 0])]
    found = Stops.find(
        analysis.samples,
        analysis.classes.manner.argmax(1),
        edges,
        _sonorant_starts(annotation) - origin,
        analysis.weights,
    )
    found = found.only(analysis.is_own(found.burst) & (spans.distance(found.burst + origin) <= _LABELS_OFF * labelled))
    if expected and not len(found.burst) and origin == 0 and spans.edges[0, 0] < _TRIMMED:
        found = _first_stop(analysis)
    rate = analysis.block.rate  # on whole samples, as the knots of a time map are
    return Stops._make((*(np.round((times + origin) * rate) / rate for times in found[:4]), found.after_pause))


def _sonorant_starts(annotation: Annotation | None) -> Floats:
    starts = [
        start
        for speaker in (annotation.speakers if annotation else ())
        for start, phone in zip(speaker.tier.starts, speaker.phones, strict=True)
        if phone and phone.manner in SONORANTS
    ]
    return np.sort(starts)


def _first_stop(analysis: Analysis) -> Stops:
    """A word that is trimmed to its burst has lost the closure by which a stop is known, so it is lent a silence.

    Any sound that is cut into then starts abruptly, so this is only for a user who says that there is a stop.
    """
    block = analysis.block
    lent = replace(
        block, samples=padded(block.samples[: block.rate], round(_LEAD_IN * block.rate), 0, np.float32), egg=None
    )
    again = Analysis(lent, analysis.weights)
    found = Stops.find(again.samples, again.classes.manner.argmax(1), np.zeros((0, 2)), np.zeros(0), again.weights)
    found = found.only((found.burst < _LEAD_IN + _TRIMMED) & (found.vowel_onset > _LEAD_IN + STEP / 2))
    times = (np.maximum(each - _LEAD_IN, least) for each, least in zip(found[:4], (0, 1e-3, 1e-3, 0), strict=True))
    return Stops(*[*times, found.after_pause])
