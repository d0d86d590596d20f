import os
import signal
import subprocess
import sys
import time

import pytest

from tests.cluster import Cluster
from tests.speech import run, save
from voxtract.engine import job, store

FILES = 60
posix = pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")


@pytest.fixture
def corpus(tmp_path, words):
    for n in range(FILES):
        save(tmp_path / "corpus" / f"{n:02}.wav", words)
    return tmp_path / "corpus"


def start(*arguments, module="voxtract", **settings):
    return subprocess.Popen(
        [sys.executable, "-m", module, *map(str, arguments)], stderr=subprocess.PIPE, text=True, **settings
    )


def wait_for(condition, process):
    deadline = time.monotonic() + 200
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.002)


def uninterrupted(corpus, *options):
    return run("vowels", corpus, *options).stdout_bytes


@posix
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_goes_on_to_the_same_table(corpus, tmp_path, stop):
    out, kept = tmp_path / "out" / "v.csv", tmp_path / "out" / ".v.csv.voxtract"
    with start("vowels", corpus, "-o", out, "--jobs", 2) as process:
        wait_for(lambda: len(list(kept.glob("*.parquet"))) >= 5, process)
        process.send_signal(getattr(signal, stop))
        assert "Traceback" not in process.stderr.read()
    finished = len(list(kept.glob("*.parquet")))
    assert not out.exists() and finished < FILES
    assert f"{finished} of {FILES} recordings were done" in run("vowels", corpus, "-o", out).stderr
    assert out.read_bytes() == uninterrupted(corpus) and not list(tmp_path.rglob(".voxtract-*"))


@posix
@pytest.mark.parametrize(("command", "name"), [("vowels", "v.csv"), ("flow", "out")])
def test_a_second_run_to_one_output_is_told_so_and_harms_nothing(corpus, tmp_path, command, name):
    with start(command, corpus, "-o", tmp_path / name, "--jobs", 1) as first:
        wait_for(lambda: any(tmp_path.glob("**/*.voxtract/*.parquet")), first)
        first.send_signal(signal.SIGSTOP)
        try:
            second = run(command, corpus, "-o", tmp_path / name)
        finally:
            first.send_signal(signal.SIGCONT)
        assert first.wait(200) == 0, first.stderr.read()
    assert second.exit_code == 1 and f"{name}: another run is writing it" in second.stderr
    assert not list(tmp_path.rglob("*.lock"))


def test_a_file_is_redone_when_it_its_labels_the_options_or_the_version_change(corpus, tmp_path, monkeypatch):
    def kept(*options):
        said = run("vowels", corpus, "-o", tmp_path / "v.csv", *options).stderr
        return int(said.split(" of ")[0]) if "earlier run" in said else 0

    assert (kept(), kept(), kept("--normalise", "bark")) == (0, FILES, FILES)
    for name in ("03.wav", "04.TextGrid"):
        os.utime(corpus / name, (0, 0))
    next((tmp_path / ".v.csv.voxtract").iterdir()).write_bytes(b"torn")
    assert FILES - 3 <= kept() <= FILES - 2
    assert kept("--at", 30) == 0
    monkeypatch.setattr(job, "__version__", "99")
    assert kept("--at", 30) == 0 and len(list((tmp_path / ".v.csv.voxtract").iterdir())) == FILES


def test_a_full_disk_loses_no_finished_work(corpus, tmp_path, monkeypatch):
    out, save_part = tmp_path / "v.csv", store.Store.save
    out.write_text("earlier")

    def until_full(self, deliveries):
        if len(list(self.folder.glob("*.parquet"))) >= 7:
            with store.written_whole(self.folder / "next.parquet"):
                raise OSError(28, "No space left on device")
        return save_part(self, deliveries)

    with monkeypatch.context() as patch:
        patch.setattr(store.Store, "save", until_full)
        full = run("vowels", corpus, "-o", out, "--jobs", 1)
    assert full.exit_code == 1 and "No space left" in full.stderr and out.read_text() == "earlier"
    assert "7 of 60" in run("vowels", corpus, "-o", out).stderr and out.read_bytes() == uninterrupted(corpus)


def test_files_that_were_written_are_kept_unless_they_have_changed(corpus, tmp_path):
    (corpus / "bad.wav").touch()
    assert run("flow", corpus, "-o", tmp_path / "out").exit_code == 1
    (corpus / "bad.wav").unlink()
    (tmp_path / "out" / "05.wav").write_bytes(b"spoilt")
    assert run("flow", corpus, "-o", tmp_path / "out").exit_code == 2
    assert f"{FILES - 1} of {FILES}" in run("flow", corpus, "-o", tmp_path / "out", "--overwrite").stderr
    assert len({each.read_bytes() for each in (tmp_path / "out").iterdir()}) == 1  # and the store is gone


@posix
def test_a_cluster_that_loses_a_worker_gives_the_same_table(corpus, tmp_path):
    with Cluster() as cluster:
        workers = cluster.add_workers(2)
        with start(
            "vowels", "corpus", "-o", "v.csv", "--normalise", "lobanov", "--cluster", cluster.address, cwd=tmp_path
        ) as process:
            wait_for(lambda: len(list(tmp_path.glob(".v.csv.voxtract/*.parquet"))) >= 5, process)
            workers[0].kill()
            assert not (tmp_path / "v.csv").exists()
            assert process.wait(200) == 0, process.stderr.read()
    assert (tmp_path / "v.csv").read_bytes() == uninterrupted(corpus, "--normalise", "lobanov")
