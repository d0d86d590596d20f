"""Speed and memory of every function and command, beside the peers in the same run.

    python -m benchmarks.speed [FOLDER_OF_LABELLED_SPEECH] [--only PART ...]

Needs the `bench` extra, and Linux. Without a folder, the speech is simulated.
"""

import argparse
import shutil
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import voxtract
from benchmarks import peers
from benchmarks.material import RATE, SECONDS, Speech
from benchmarks.timing import heading, on_cores, process, row, seconds

MEASURING = ("formants", "pitch", "cycles", "features", "classify", "vowels")


def _vocode(sound: voxtract.Sound, **options: object) -> None:
    voxtract.synthesise(voxtract.analyse(sound, **options), jobs=1)


# A name, the job, the most seconds that it is given, and its peer with the most that that is given.
FUNCTIONS = (
    ("formants", voxtract.formants, SECONDS, "Praat, Burg", peers.burg, SECONDS),
    ("formants, ekf", partial(voxtract.formants, method="ekf"), SECONDS, "Praat, Burg", peers.burg, 60),
    ("pitch", voxtract.pitch, SECONDS, "Praat, pitch", peers.praat_pitch, 60),
    ("classify", voxtract.classify, SECONDS, "Praat, pitch", peers.praat_pitch, 60),
    ("cycles", voxtract.cycles, SECONDS, "REAPER", peers.reaper, 10),
    ("features", voxtract.features, SECONDS, "", None, 0),
    ("flow", voxtract.flow, SECONDS, "", None, 0),
    ("analyse + synthesise", _vocode, SECONDS, "WORLD, DIO", peers.world, 10),
    ("the same, oe", partial(_vocode, method="oe"), 60, "WORLD, DIO", peers.world, 10),
    ("the same, fnn", partial(_vocode, method="fnn"), 3, "WORLD, Harvest", partial(peers.world, tracker="harvest"), 3),
    ("the same, rnn", partial(_vocode, method="rnn"), 3, "WORLD, Harvest", partial(peers.world, tracker="harvest"), 3),
    ("the same, fnn, thesis", partial(_vocode, method="fnn", preset="thesis"), 3, "", None, 0),
    ("the same, rnn, thesis", partial(_vocode, method="rnn", preset="thesis"), 3, "", None, 0),
    ("edit, pitch", partial(voxtract.edit, pitch_scale=1.3), SECONDS, "Praat, PSOLA", peers.psola, 20),
    ("edit, F2", partial(voxtract.edit, f2_scale=1.05), 60, "", None, 0),
)


def functions(speech: Speech, folder: Path) -> None:
    """Times real time on one core; in brackets, over the peer's. The slowest jobs and peers get less sound."""
    sizes = ((1, RATE), (SECONDS, 8000), (SECONDS, RATE), (SECONDS, 48000))
    heading("Function", "Peer", *(f"{length} s, {rate // 1000} kHz" for length, rate in sizes))
    waves = {rate: speech.wave(SECONDS, rate, 0.5) for _, rate in sizes}

    def speed(work: Callable[..., object], length: float, rate: int) -> float:
        wave = waves[rate][: round(length * rate)]
        return len(wave) / rate / seconds(partial(work, wave, rate), 5 if length == 1 else 1 if length > 60 else 2)

    for name, job, most, peer_name, peer, peers_most in FUNCTIONS:
        cells = []
        for length, rate in sizes:
            ours = speed(lambda wave, rate, job=job: job(voxtract.Sound(wave, rate), jobs=1), min(length, most), rate)
            beside = f" ({ours / speed(peer, min(length, peers_most), rate):.2f})" if peer else ""
            cells.append(f"{ours:.{0 if ours > 20 else 1}f}{beside}")
        row(name, peer_name, *cells)


def commands(speech: Speech, folder: Path) -> None:
    """Seconds and peak megabytes on two cores."""
    files = [speech.write(folder / f"{n}" / "a.wav", *size) for n, size in enumerate(((1, RATE, 0.5), (60, 48000)))]
    files += [speech.write(folder / "2" / "a.wav", SECONDS, 48000), speech.corpus(folder / "clips", 1000, 1)]
    out = folder / "out"

    def timed(command: str, given: object, name: str, *options: object) -> str:
        out.mkdir(exist_ok=True)
        with on_cores(2):
            figures = "{:.1f} s, {:.0f} MB".format(*process(*command.split(), given, "-o", out / name, *options))
        shutil.rmtree(out)
        return figures

    heading("Command", "1 s, 16 kHz", "1 min, 48 kHz", "10 min, 48 kHz", "1,000 files of 1 s")
    for command in MEASURING:
        row(command, *(timed(command, given, "table.csv") for given in files))
    for command, name, *options in (("flow", "a.wav"), ("analyse", "a.npz"), ("edit", "a.wav", "--pitch-scale", 1.3)):
        cells = [timed(command, given, name, *options) for given in files[:3]]
        row(command, *cells, timed(command, files[3], "folder", *options))
    for given in files[:3]:
        voxtract.analyse(given).save(given.with_suffix(".npz"))
    row("synthesise", *(timed("synthesise", given.with_suffix(".npz"), "a.wav") for given in files[:3]), "")
    row("report", *(timed("report", given, "a.html") for given in files))
    row("plot", *(timed("plot", given, "a.png") for given in files[:3]), "")
    row("compare", timed("compare", files[0], "a.html"), "", "", "")
    row("continuum", timed("continuum", files[0], "steps", "--pitch", 150), "", "", "")
    for kind in ("tracker", "classifier"):
        row(f"train {kind}", "", "", timed(f"train {kind}", files[2], "a.npz"), "")
    hour = speech.write(folder / "hour" / "a.wav", 3600, 48000)
    heading("Command", "")
    row("--help", f"{min(process('--help')[0] for _ in range(3)):.2f} s")
    row("demo", "{:.1f} s, {:.0f} MB".format(*process("demo", "-o", folder / "demo")))
    row("formants, compiling first", f"{process('formants', files[0], NUMBA_CACHE_DIR=str(folder / 'cache'))[0]:.1f} s")
    row("formants, an hour at 48 kHz", timed("formants", hour, "table.csv"))
    row("edit, an hour at 48 kHz", timed("edit", hour, "a.wav", "--pitch-scale", 1.3))


def corpora(speech: Speech, folder: Path) -> None:
    """`vowels` on two cores, as whole commands."""
    heading("Corpus", "vowels", "Parselmouth loop", "fasttrackpy")
    for count, length in ((20, 60), (1, SECONDS), (10, SECONDS), (1000, 3), (10000, 3)):
        corpus = speech.corpus(folder / f"{count}x{length}", count, length)
        with on_cores(2):
            found = [process("vowels", corpus, "-o", corpus.with_suffix(".csv"))]
            for peer in ("loop", "fasttrack")[: (count <= 1000) + (length == 60)]:
                found.append(process(peer, corpus, module="benchmarks.peers"))
        row(f"{count} × {length} s", *("{:.1f} s, {:.0f} MB".format(*each) for each in found))


def pages(speech: Speech, folder: Path) -> None:
    """Needs Chromium."""
    from playwright.sync_api import sync_playwright

    hour, corpus = speech.write(folder / "a.wav", 3600, RATE), speech.corpus(folder / "corpus", 10, SECONDS)
    heading("Page", "Writing it", "Opening it")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tokens = len(voxtract.vowels(corpus))
        for name, given, drawn in (("An hour", hour, "end"), (f"{tokens} tokens", corpus, "token")):
            writing = process("report", given, "-o", folder / f"{drawn}.html")
            began = time.perf_counter()
            page.goto((folder / f"{drawn}.html").as_uri())
            page.wait_for_selector(f"body[data-{drawn}]")
            row(name, "{:.1f} s, {:.0f} MB".format(*writing), f"{time.perf_counter() - began:.2f} s")


PARTS = {part.__name__: part for part in (functions, commands, corpora, pages)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    options = parser.parse_args()
    warnings.simplefilter("ignore", voxtract.VoxtractWarning)
    material = Speech.of(options.folder)
    for _, job, *_ in FUNCTIONS:  # compiles
        job(voxtract.Sound(material.wave(2, RATE), RATE))
    for chosen in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[chosen](material, Path(scratch))
