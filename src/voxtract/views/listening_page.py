"""Sounds side by side, each with its player, spectrogram and figures."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from voxtract.sound import Sound, wav_url
from voxtract.views.pages import Page


class Measurement(NamedTuple):
    """As text, with units."""

    name: str
    value: str
    target: str = ""
    missed: bool = False


class Player(NamedTuple):
    name: str
    sound: Sound
    figures: Sequence[Measurement] = ()
    about: str = ""  # what its name means
    start: float = 0  # the time of its first sample, in the recording that it is a part of

    @property
    def missed(self) -> bool:
        return any(each.missed for each in self.figures)

    @property
    def url(self) -> str:
        return wav_url(self.sound.samples, self.sound.rate)


def listening_page(path: Path, title: str, lead: str, groups: Mapping[str, Sequence[Player]]) -> None:
    """Each group has its heading."""
    missed = [each.name for group in groups.values() for each in group if each.missed]
    with Page(path) as page:
        page.write("listen", title, {}, lead=lead, groups=groups, missed=missed)
