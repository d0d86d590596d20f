"""The tables of docs/speed.md."""

import multiprocessing
import shutil
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import soundfile

from benchmarks.speed import works
from benchmarks.speed.material import FULL_RATE, RATE, Labelled, Transcribed
from benchmarks.speed.running import Given, as_command, in_python, run_commands
from benchmarks.speed.timing import Cost, best, of_process, on_cores
from benchmarks.speed.works import LONG, Work
from benchmarks.tables import heading, row

_CLIPS = 1000
_IN_PYTHON = 300  # seconds at most


class Bench:
    """The material, with every length and count scaled."""

    def __init__(self, labelled: Sequence[Path], transcribed: Path, scale: float, scratch: Path) -> None:
        self.scale, self.scratch = scale, scratch
        self.labelled = Labelled(labelled, scratch, max(self.scaled(LONG), 20))
        self.transcribed = Transcribed(transcribed, scratch)
        self._compiled: set[Work] = set()

    def scaled(self, size: int) -> int:
        return max(round(size * self.scale), 1)

    def file(self, work: Work, length: int, rate: int = RATE) -> Given:
        material = self.transcribed if work.transcribed else self.labelled
        length = max(self.scaled(length), work.shortest)
        return tuple(material.file(length, rate, n * length) for n in range(1 + work.paired))

    def corpus(self, work: Work, count: int, length: int) -> Given:
        """Of long files the length is scaled, and of clips the count."""
        material = self.transcribed if work.transcribed else self.labelled
        return (material.corpus(*((self.scaled(count), 1) if length == 1 else (count, self.scaled(length)))),)

    def warm_up(self, work: Work) -> None:
        if work not in self._compiled:
            run_commands(work, self.file(work, 1))
            self._compiled.add(work)

    def command(self, work: Work, given: Given, cores: int, *, peer: bool = False) -> Cost:
        self.warm_up(work)
        return as_command(work.peer if peer else work, given, cores)

    def net_seconds(self, work: Work, given: Given, cores: int, *, peer: bool = False) -> float:
        """For one file, less the start-up: the time of the same command on one second. For a corpus, all of it."""
        start_up = 0 if given[0].is_dir() else self.command(work, self.file(work, 1), cores, peer=peer).seconds
        return self.command(work, given, cores, peer=peer).seconds - start_up


def _duration(path: Path) -> float:
    return soundfile.info(path).duration


def _described(given: Given) -> str:
    if given[0].is_dir():
        paths = list(given[0].rglob("*.wav"))
        return f"{len(paths):,} × {sum(map(_duration, paths)) / len(paths):.0f} s"
    length, rate = _duration(given[0]), soundfile.info(given[0]).samplerate
    return (f"{length / 60:.0f} min" if length >= 60 else f"{length:.0f} s") + f" at {rate // 1000} kHz"


def headline(bench: Bench) -> None:
    """Whole commands on one core, beside the peers' scripts. Start-up is taken off for one file, and not for clips."""
    long, clips = bench.file(works.FORMANTS, LONG), bench.corpus(works.FORMANTS, _CLIPS, 1)
    heading("Command", "Input", "Peer", "voxtract, s", "Peer, s", "Times as fast")
    for work, given in (
        (works.FORMANTS, long),
        (works.FORMANTS, bench.file(works.FORMANTS, LONG, FULL_RATE)),
        (works.PITCH, long),
        (works.EDIT, long),
        (works.FORMANTS, clips),
        (works.PITCH, clips),
        (works.VOCODER, long),
    ):
        ours, theirs = (bench.net_seconds(work, given, 1, peer=peer) for peer in (False, True))
        row(work.name, _described(given), work.peer.name, f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}")


def commands(bench: Bench) -> None:
    """Whole commands on two cores, with their start-up and their peak of memory."""
    heading("Command", "Small input", "Time, memory", "Large input", "Time, memory")
    for work in works.ALL:
        bench.warm_up(work)
        small, large = bench.file(work, 1), bench.file(work, work.longest, FULL_RATE)
        with on_cores(2):
            row(work.name, *(cell for each in (small, large) for cell in (_described(each), run_commands(work, each))))


def python(bench: Bench) -> None:
    """Functions on one core, in times real time. In brackets is how many times as fast as the peer they are."""
    heading("Function, as its command", "Peer", "Small input", "Speed", "Large input", "Speed")
    # A new process, so that NumPy starts no more threads than there are cores.
    with on_cores(1), ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for work in works.ALL:
            longest = min(work.longest, work.peer.longest if work.peer else LONG, _IN_PYTHON)
            sizes, cells = (bench.file(work, 1), bench.file(work, longest)), []
            ours, theirs = (each and pool.submit(in_python, each, sizes).result() for each in (work, work.peer))
            for n, given in enumerate(sizes):
                speed, beside = _duration(given[0]) / ours[n], f" ({theirs[n] / ours[n]:.1f})" if theirs else ""
                cells += [_described(given), f"{speed:.{0 if speed >= 10 else 1}f}{beside}"]
            row(work.name, work.peer.name if work.peer else "", *cells)


def corpora(bench: Bench) -> None:
    """Whole commands on two cores. The peer's loop runs in two processes, and its memory is that of one."""
    heading("Command", "Corpus", "voxtract", "Peer", "Its loop", "Times as fast")
    sizes = [(work, *size) for work in (works.VOWELS, works.CONSONANTS) for size in ((20, 60), (_CLIPS, 1))]
    for work, *size in (*sizes, (works.ALIGN, 200, 1)):
        given = bench.corpus(work, *size)
        ours, theirs = (bench.command(work, given, 2, peer=peer) for peer in (False, True))
        row(work.name, _described(given), ours, work.peer.name, theirs, f"{theirs.seconds / ours.seconds:.1f}")


def cores(bench: Bench) -> None:
    """Two cores against one. Start-up, which cannot be shared, is taken off."""
    heading("Command", "Input", "One core, s", "Two cores, s", "Times as fast")
    long, clips = bench.file(works.FORMANTS, LONG), bench.corpus(works.FORMANTS, _CLIPS, 1)
    pairs = [(work, given) for given in (long, clips) for work in (works.FORMANTS, works.PITCH)]
    for work, given in (*pairs, (works.VOWELS, clips)):
        one, two = (
            bench.command(work, given, count).seconds - bench.command(work, bench.file(work, 1), count).seconds
            for count in (1, 2)
        )
        row(work.name, _described(given), f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}")


def memory(bench: Bench) -> None:
    """Whole commands on two cores, on an input and on one ten times its size."""
    heading("Command", "Input", "Time, memory", "Ten times that", "Time, memory", "Growth of memory")
    formants, vowels = works.FORMANTS, works.VOWELS
    for work, sizes in (
        (formants, [bench.file(formants, length) for length in (LONG, 10 * LONG)]),
        (vowels, [bench.corpus(vowels, count, LONG) for count in (1, 10)]),
        (vowels, [bench.corpus(vowels, count, 1) for count in (_CLIPS, 10 * _CLIPS)]),
    ):
        small, large = (bench.command(work, given, 2) for given in sizes)
        growth = f"{100 * (large.megabytes / small.megabytes - 1):.0f} %"
        row(work.name, _described(sizes[0]), small, _described(sizes[1]), large, growth)


def starting(bench: Bench) -> None:
    """On two cores. The first run after installing also compiles."""
    heading("Command", "Time, memory")
    demo, clip = ("voxtract", "demo", "-o", bench.scratch / "demo"), bench.file(works.FORMANTS, 1)
    of_process(*demo)
    with on_cores(2):
        row("`--help`", best(lambda: of_process("voxtract", "--help")))
        row("`demo`", of_process(*demo))
        first = of_process("voxtract", "formants", *clip, NUMBA_CACHE_DIR=str(bench.scratch / "empty"))
        row("`formants` on 1 s, the first time", first)


def pages(bench: Bench) -> None:
    """`report` on two cores, and its page in headless Chromium until the first view is drawn."""
    from playwright.sync_api import sync_playwright

    bench.warm_up(works.REPORT)
    inputs = {"end": bench.file(works.REPORT, 6 * LONG), "token": bench.corpus(works.REPORT, 10, LONG)}
    heading("Input", "Writing the page", "Opening it")
    with on_cores(2), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for drawn, given in inputs.items():
            path = bench.scratch / f"{drawn}.html"
            writing = of_process("voxtract", "report", *given, output=path)
            began = time.perf_counter()
            page.goto(path.as_uri())
            page.wait_for_selector(f"body[data-{drawn}]")
            row(_described(given), writing, f"{time.perf_counter() - began:.2f} s")


SECTIONS = {each.__name__: each for each in (headline, commands, python, corpora, cores, memory, starting, pages)}
