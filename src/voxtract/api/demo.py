"""`voxtract.demo`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voxtract.api.align import align
from voxtract.api.edit import edit
from voxtract.api.formants import Formants, formants
from voxtract.api.read import read
from voxtract.api.vowels import Vowels, vowels
from voxtract.arrays import Floats
from voxtract.formats.audio_out import write_audio
from voxtract.formats.output import claimed, written_whole
from voxtract.formats.praat_objects import write_textgrid
from voxtract.formats.tables import table_files
from voxtract.options.measuring import DEMO_FOLDER
from voxtract.simulator.phrase import demo_phrase
from voxtract.views.canvas import write_picture
from voxtract.views.formants import draw_truth
from voxtract.views.listening_page import Player, listening_page

SENTENCE = "A shy baby saw me."
_SAW = {"start": 1.32, "end": 1.53}
_CHANGES: dict[str, tuple[str, dict[str, Any]]] = {
    "higher": ("Higher", {"pitch_semitones": 5}),
    "slower": ("Slower", {"duration_scale": 1.8}),
    "say": ("“Saw” turned into “say”", {**_SAW, "f1": 520, "f2": 2350}),
}


@dataclass(frozen=True, eq=False)
class Demo:
    files: tuple[Path, ...]
    formants: Formants
    errors: dict[str, Floats]  # for each method, the mean absolute error of F1..F4 in Hz over the vowels
    coverage: float  # the share of all true values, consonants included, that lie within 1.96 sd
    vowels: Vowels  # measured from the sound and its transcript alone


def demo(output: str | os.PathLike[str] = DEMO_FOLDER, *, overwrite: bool = False) -> Demo:
    """Synthesise a phrase, track it, measure its vowels from its transcript, and change it.

    The folder `output` gets sounds, the transcript and its TextGrid, two tables, a picture and a page.
    """
    audio, table, picture = (Path(output, f"voxtract-demo{ending}") for ending in (".wav", ".csv", ".png"))
    changed = {ending: audio.with_stem(f"{audio.stem}-{ending}") for ending in _CHANGES}
    page = audio.with_suffix(".html")
    text, grid, tokens = (Path(output, f"voxtract-demo{ending}") for ending in (".txt", ".TextGrid", "-vowels.csv"))
    written = [audio, grid, *table_files(tokens), *table_files(table), picture, *changed.values(), page]
    has_text = os.path.isfile(text) and text.read_bytes() == SENTENCE.encode()  # plain text can carry no checksum
    with claimed(written if has_text else [*written, text], overwrite):
        measured = _measure(audio, table, picture)
        if not has_text:
            with written_whole(text) as file:
                file.write(SENTENCE.encode())
        found = _measure_vowels(audio, text, grid, tokens)
        _change(audio, changed, page)
    return Demo((audio, text, grid, tokens, table, picture, *changed.values(), page), *measured, found)


def _measure_vowels(audio: Path, text: Path, grid: Path, tokens: Path) -> Vowels:
    write_textgrid(align(audio, transcripts=text).labels, grid)
    result = vowels(audio, labels=grid)
    result.save(tokens)
    return result


def _measure(audio: Path, table: Path, picture: Path) -> tuple[Formants, dict[str, Floats], float]:
    speech = demo_phrase()
    write_audio(audio, [speech.samples], speech.rate, (len(speech.samples), 1))
    result = formants(audio)
    result.save(table)

    truth, tracked = speech.frequency(result.time), np.isfinite(result.frequency)
    figure = result.plot()
    draw_truth(figure.axes[0], result.time, np.where(tracked, truth, np.nan))
    figure.axes[0].set_title("“A shy baby saw me” (dashed: the true resonances)", loc="left")
    write_picture(figure, picture)

    voiced = np.interp(result.time, speech.controls.time, speech.controls.voice) > 0.5
    methods = {"auto": result, "lpc": formants(audio, method="lpc")}
    errors = {name: np.nanmean(np.abs(found.frequency - truth)[voiced], 0) for name, found in methods.items()}
    coverage = float(np.mean((np.abs(result.frequency - truth) < 1.96 * result.sd)[tracked]))
    return result, errors, coverage


def _change(audio: Path, paths: dict[str, Path], page: Path) -> None:
    players = [Player("Original", read(audio))]
    for ending, (name, options) in _CHANGES.items():
        sound = edit(audio, **options)
        sound.save(paths[ending])
        flags = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in options.items())
        players.append(Player(name, sound, about=flags))
    listening_page(page, "“A shy baby saw me”", "A simulated voice, changed by voxtract edit.", {"": players})
