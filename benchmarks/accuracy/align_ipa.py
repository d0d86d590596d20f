"""Single words in a folder for each language, against the IPA phones of the TextGrids beside them."""

import shutil
from pathlib import Path

from benchmarks.accuracy import boundaries, command

SYSTEMS = ("voxtract",)


def score(data: Path, system: str, scratch: Path, every: int = 1) -> dict:
    """Each transcript is one made-up word, to which a dictionary gives the reference's phones."""
    (scratch / "in").mkdir()
    truths = {}
    for n, path in enumerate(sorted(data.glob("*/*.flac"))[::every]):
        word = "w" + "".join("abcdefghij"[int(digit)] for digit in f"{n:04}")
        if phones := boundaries.read_tier(path.with_suffix(".TextGrid"), "phones"):
            truths[word] = [(label.replace(" ", ""), start, end) for label, start, end in phones]
            shutil.copyfile(path, scratch / "in" / f"{word}.flac")
            (scratch / "in" / f"{word}.txt").write_text(word)
    lines = (f"{word}\t{' '.join(label for label, _, _ in phones)}\n" for word, phones in truths.items())
    (scratch / "words.dict").write_text("".join(lines), "utf-8")
    command.run("align", scratch / "in", "--dictionary", scratch / "words.dict", "-o", scratch / "out")
    found = [boundaries.read_tier(scratch / "out" / f"{word}.TextGrid", "phones") for word in truths]
    return {"phones": boundaries.errors(list(truths.values()), found)}
