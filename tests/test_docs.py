"""The manual's examples, run in order on simulated recordings.

A fence's language says what becomes of it: `sh` and `python` are run, `csv NAME` is saved under that name, and the
rest (`bash`, `py`, `text`) need more than a test has. The recipe in `r` has a test of its own.
"""

import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.speech import MAN, WOMAN, egg_of, run, save, say, sound
from voxtract import __version__
from voxtract.cli.main import main
from voxtract.phones.resonances import NEUTRAL, VOWELS
from voxtract.phones.tiers import Tier
from voxtract.simulator.gestures import Gesture
from voxtract.simulator.speech import simulate

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
OF_FIGURES = ("accuracy", "speed", "thesis")  # their commands need real recordings
FENCE = re.compile(r"^```(\w*) *(\S*)\n(.*?)^```$", re.M | re.S)


def save_word(path, spelling, symbol, label):
    lips, ridge = (240, 1100, 2150, 3250), (240, 1700, 2650, 3600)
    gestures = [
        Gesture(0.1, NEUTRAL),
        Gesture(0.07, lips, voice_bar=0.1, label="B"),
        Gesture(0.25, VOWELS[symbol], voice=1, label=label),
        Gesture(0.07, ridge, voice_bar=0.1, label="D"),
        Gesture(0.1, NEUTRAL),
    ]
    word = simulate(gestures, MAN, rate=16000)
    save(path, word, Tier.of("words", [(0.1, 0.49, spelling)]), word.phones)


@pytest.fixture(scope="module")
def recordings(tmp_path_factory, words):
    folder = tmp_path_factory.mktemp("recordings")
    save(folder / "recording.wav", words)
    save_word(folder / "bad.wav", "bad", "æ", "AE1")
    save_word(folder / "bed.wav", "bed", "ɛ", "EH1")
    for speaker, voice in (("s01", WOMAN), ("s02", MAN)):
        for take in range(3):
            spoken = say(replace(voice, pitch=voice.pitch + 10 * take), seed=take)
            save(folder / "corpus" / speaker / f"{take + 1}.wav", spoken)
    shutil.copytree(folder / "corpus", folder / "interviews", ignore=shutil.ignore_patterns("*.TextGrid"))
    shutil.copytree(folder / "corpus", folder / "aligned", ignore=shutil.ignore_patterns("*.wav"))
    shutil.copy(folder / "recording.wav", folder / "interview.wav")
    for audio in (folder / "interview.wav", *folder.glob("interviews/*/*.wav")):
        audio.with_suffix(".txt").write_text("Bad seam.")
    egg = 0.1 * egg_of(words.closures - 0.0009, len(words.samples), words.rate)
    soundfile.write(folder / "speech_and_egg.wav", np.stack([sound(words).samples, egg], 1), words.rate)
    return folder


@pytest.mark.parametrize("page", [each for each in PAGES if each.stem not in OF_FIGURES], ids=lambda page: page.stem)
def test_the_examples_run(page, recordings, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(recordings, tmp_path / "work"))
    names = {}
    for language, name, text in FENCE.findall(page.read_text("utf-8")):
        assert language in ("sh", "python", "csv", "bash", "py", "r", "text")
        if language == "csv":
            Path(name).write_text(text, "utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                program, *arguments = shlex.split(line, comments=True)
                assert program == "voxtract", line
                result = run(*arguments)
                assert result.exit_code == 0, f"{line}\n{result.stderr}"


def recipe(language, containing):
    fences = FENCE.findall((ROOT / "docs" / "recipes.md").read_text("utf-8"))
    (text,) = [text for kind, _, text in fences if kind == language and containing in text]
    return text


def run_the_recipe():
    Path("speakers.csv").write_text(recipe("csv", "town"))
    assert run(*shlex.split(recipe("sh", "--speakers").replace("\\\n", " "))[1:]).exit_code == 0


def run_in_r(after_the_plot):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    Path("recipe.R").write_text(recipe("r", "ggplot") + after_the_plot)
    said = subprocess.run(["Rscript", "recipe.R"], capture_output=True, text=True, check=False)
    assert said.returncode == 0 and Path("vowels.pdf").exists(), said.stderr


def kept_by_r():
    run_in_r('writeLines(paste(good$speaker, good$word), "kept")')
    return set(Path("kept").read_text().splitlines())


def kept_by_pandas():
    exec(recipe("python", "pandas"), names := {})
    return set(names["good"].speaker + " " + names["good"].word)


@pytest.mark.parametrize("kept", [kept_by_r, kept_by_pandas])
@pytest.mark.parametrize("unmarked", [(), ("s02",), ("s01", "s02")])
def test_the_recipes_keep_stressed_vowels_or_all_where_none_is_marked(
    kept, unmarked, recordings, tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(recordings, tmp_path / "work"))
    for grid in (grid for speaker in unmarked for grid in Path("aligned", speaker).iterdir()):
        grid.write_text(grid.read_text().replace("AE1", "AE").replace("IY0", "IY"))
    run_the_recipe()
    assert kept() == {"s01 bad", "s02 bad", *(f"{speaker} seam" for speaker in unmarked)}


def test_the_recipes_pillai_score_tells_a_merger_from_a_distinction(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for speaker, caught in (("s01", "ɑ"), ("s02", "ɔ")):
        gestures = [Gesture(0.2, NEUTRAL)]
        for label, symbol in [("AA1", "ɑ"), ("AO1", caught)] * 12:
            shape = VOWELS[symbol] * rng.normal(1, 0.025, 4)
            gestures += [Gesture(0.15, shape, voice=1, label=label), Gesture(0.1, shape)]
        save(Path("interviews", speaker, "1.wav"), spoken := simulate(gestures, MAN), spoken.phones)
    shutil.copytree("interviews", "aligned", ignore=shutil.ignore_patterns("*.wav"))
    run_the_recipe()
    run_in_r(recipe("r", "manova"))
    merged, distinct = np.loadtxt("pillai.csv", delimiter=",", skiprows=1, usecols=2)
    assert merged < 0.3 and distinct > 0.8


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text("utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", FENCE.sub("", page.read_text("utf-8"))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link


def test_the_changelog_and_the_manual_name_this_version():
    assert re.findall(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.M)[0] == __version__
    assert f"voxtract-{__version__}-py3" in (ROOT / "docs" / "usage.md").read_text("utf-8")


@pytest.mark.parametrize("command", main.commands)
def test_each_command_is_listed(command):
    assert f"voxtract {command}" in PAGES[0].read_text("utf-8")
    assert f"| `{command}" in (ROOT / "docs" / "usage.md").read_text("utf-8")
