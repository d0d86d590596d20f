import os
import time
import warnings
from concurrent.futures import CancelledError

import pytest

from tests.speech import run, save
from voxtract.engine import batch, processes
from voxtract.engine.processes import SharedWork
from voxtract.engine.workers import Workers
from voxtract.errors import InputError, OutputError, VoxtractWarning
from voxtract.sound import Sound

PARENT = os.getpid()


def work(source, workers):
    print("a library's chatter")
    match source.name:
        case "bad":
            raise InputError("bad", "it is bad")
        case "full":
            raise OutputError("the disk is full")
        case "odd":
            warnings.warn("it is odd", VoxtractWarning, stacklevel=1)
        case "long":
            for _ in range(3000):
                workers.advance(0.25)
                time.sleep(0.1)
        case fatal if fatal.isdigit() and int(fatal) != os.getpid():
            os._exit(1)
    return os.getpid()


def until_ready(shared):
    deadline = time.monotonic() + 200
    while shared._idle.empty():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_another_process_gives_results_faults_and_warnings_and_its_death_loses_nothing():
    with SharedWork(work, lambda source: source.name != "large", 1) as shared:

        def do(name):
            return shared(Sound([0.0], 8000, name), Workers(1))

        assert do("first") == PARENT
        until_ready(shared)
        assert do("small") != PARENT == do("large") and str(do("bad")) == "bad: it is bad"
        with pytest.raises(OutputError, match="the disk is full"):
            do("full")
        with pytest.warns(VoxtractWarning, match="it is odd"):
            assert do("odd") != PARENT
        assert do(str(PARENT)) == do("small") == PARENT


def test_long_work_in_another_process_shows_progress_and_ends_when_the_run_does():
    def interrupt(share):
        shares.append(share)
        if len(shares) == 2:
            workers.__exit__()

    with SharedWork(work, lambda source: True, 1) as shared:
        shares, workers = [], Workers(1)
        shared(Sound([0.0], 8000), workers)
        until_ready(shared)
        with pytest.raises(CancelledError):
            shared(Sound([0.0], 8000, "long"), workers.reporting(interrupt))
        assert shares == [0.25, 0.25] and shared._idle.empty()
        child = shared._started[0]._child
        child.stdout.close()  # as when the run is killed
        assert child.wait(200) == 0


@pytest.mark.parametrize(("command", "output"), [("pitch", None), ("vowels", "v.csv"), ("features", "folder")])
def test_a_batch_is_the_same_when_another_process_does_part_of_it(tmp_path, words, monkeypatch, command, output):
    def written(place):
        said = run(command, tmp_path / "corpus", "--jobs", 1, *(("-o", place / output) if output else ()))
        assert said.exit_code == 1 and "3.wav: the file is empty" in said.stderr
        return said.stdout, [path.read_bytes() for path in sorted(place.rglob("*.[cn][sp][vz]"))]

    for n in range(5):
        save(tmp_path / "corpus" / f"{n}.wav", words)
    (tmp_path / "corpus" / "3.wav").write_bytes(b"")
    alone, call, ask, answers = written(tmp_path / "a"), SharedWork.__call__, processes._Process.ask, []
    monkeypatch.setattr(batch, "spare_processes", lambda *_: 1)
    monkeypatch.setattr(SharedWork, "__call__", lambda self, *given: (call(self, *given), until_ready(self))[0])
    monkeypatch.setattr(processes._Process, "ask", lambda *given: answers.append(ask(*given)) or answers[-1])
    assert written(tmp_path / "b") == alone and any(alone) and len(answers) > 2
