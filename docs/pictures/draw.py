"""Draws the pictures of the README and the recipes into this folder.

python docs/pictures/draw.py LIBRISPEECH ARCTIC

LIBRISPEECH is a folder of recordings from test-clean under their own names, each beside a TextGrid of which only the
words are read. ARCTIC is a recording of CMU ARCTIC with its EGG.
"""

import io
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from matplotlib.figure import Figure
from PIL import Image

import voxtract
from voxtract.formats.praat_objects import write_textgrid
from voxtract.phones.resonances import NEUTRAL, VOWELS
from voxtract.phones.tiers import Labels
from voxtract.simulator.gestures import Gesture
from voxtract.simulator.speakers import Speaker
from voxtract.simulator.speech import simulate

_SENTENCE = "4507/4507-16021-0002.flac"
_REDUCED = ["unstressed", "fillers", "function-words"]


def save(name: str, figure: Figure) -> None:
    """In few colours, which makes the file a quarter of the size."""
    figure.savefig(drawn := io.BytesIO(), dpi=100)
    small = Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    small.save(Path(__file__).with_name(f"{name}.png"), optimize=True)


def from_librispeech(given: Path, corpus: Path) -> None:
    for path in given.glob("*.flac"):
        (speaker := corpus / path.name.split("-")[0]).mkdir(parents=True, exist_ok=True)
        words = voxtract.read_labels(path.with_suffix(".TextGrid")).speakers()[0].words.labels
        Path(shutil.copy(path, speaker)).with_suffix(".txt").write_text(" ".join(words).replace("*", ""))
    speakers = corpus.with_name("speakers.csv")
    speakers.write_text("speaker,corpus\n" + "".join(f"{each.name},LibriSpeech\n" for each in corpus.iterdir()))
    sentence = corpus / _SENTENCE
    save("tracks", voxtract.plot(sentence, transcripts=sentence.with_suffix(".txt"), start=1.22, end=2.8))
    save("features", voxtract.features(sentence, hop_samples=256).plot())
    vowels = voxtract.vowels(corpus, normalise="lobanov", leave_out=_REDUCED, speakers=speakers)
    save("vowels", vowels.plot(by="corpus"))
    chosen = {"select": "stop", "word_position": "initial", "stress": 1, "before": "vowel"}
    save("vot", voxtract.consonants(corpus, speakers=speakers, **chosen).plot(by="corpus"))


def two_towns(corpus: Path) -> None:
    """The first speaker has one vowel in "cot" and "caught"."""
    rng, symbols = np.random.default_rng(0), {"IY1": "i", "EH1": "ɛ", "AE1": "æ", "AA1": "ɑ", "UW1": "u"}
    voices = {"s01": (Speaker(), "ɑ"), "s02": (Speaker(pitch=200, formant_scale=(1.15,) * 4), "ɔ")}
    for name, (voice, caught) in voices.items():
        gestures = [Gesture(0.2, NEUTRAL)]
        for label, symbol in [*symbols.items(), ("AO1", caught)] * 15:
            shape = VOWELS[symbol] * rng.normal(1, 0.04, 4)
            gestures += [Gesture(0.18, shape, voice=1, label=label), Gesture(0.1, shape)]
        speech = simulate(gestures, voice)
        (corpus / name).mkdir(parents=True)
        soundfile.write(corpus / name / "1.wav", speech.samples, speech.rate)
        write_textgrid(Labels("", (speech.phones,)), corpus / name / "1.TextGrid")
    (speakers := corpus.with_name("towns.csv")).write_text("speaker,town\ns01,Pittsburgh\ns02,Philadelphia\n")
    save("towns", voxtract.vowels(corpus, at="fave", normalise="lobanov", speakers=speakers).plot(by="town"))
    save("merger", voxtract.vowels(corpus, at="fave", select="AA,AO").plot(by="speaker"))


def spoken(name: str, voice: Speaker, *gestures: Gesture) -> voxtract.Sound:
    speech = simulate([Gesture(0.2, NEUTRAL), *gestures, Gesture(0.2, NEUTRAL)], voice)
    noise = np.random.default_rng(0).normal(0, 1e-4, len(speech.samples))
    return voxtract.Sound(speech.samples + noise, speech.rate, name)


def from_simulated_words() -> None:
    b, d = (Gesture(0.07, locus, voice_bar=0.1) for locus in ((240, 1100, 2150, 3250), (240, 1700, 2650, 3600)))
    bad, bed = (spoken("bad.wav", Speaker(), b, Gesture(0.25, VOWELS[vowel], voice=1), d) for vowel in "æɛ")
    save("continuum", voxtract.continuum(bad, bed, steps=5).plot())
    steady = replace(Speaker(), pitch=190, pitch_range=0.02, pitch_agility=0, jitter=0.004, shimmer=0.02)
    save("voice", voxtract.plot(spoken("held.wav", steady, Gesture(2, VOWELS["a"], voice=1)), show="voice"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        from_librispeech(Path(sys.argv[1]), Path(scratch, "librispeech"))
        two_towns(Path(scratch, "towns"))
    from_simulated_words()
    save("cycles", voxtract.plot(sys.argv[2], show="cycles"))
