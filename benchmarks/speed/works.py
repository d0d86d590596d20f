"""What is timed: each command with its options, its sizes and its peer. The function of the same name gets the same."""

from typing import NamedTuple

from benchmarks.speed.scripts import PITCH_SCALE

LONG = 600  # seconds


class Step(NamedTuple):
    command: str
    output: str  # a file's name; with no suffix, a folder
    options: tuple[tuple[str, object], ...] = ()


class Peer(NamedTuple):
    name: str
    script: str
    longest: int = LONG  # seconds; voxtract gets no more than this beside it


class Work(NamedTuple):
    steps: tuple[Step, ...]  # each takes the result of the one before
    peer: Peer | None = None
    shortest: int = 1  # seconds
    longest: int = LONG
    transcribed: bool = False  # it needs a transcript, and not labels
    paired: bool = False  # it takes a second recording

    @property
    def name(self) -> str:
        return " and ".join(f"`{' '.join([step.command, *flags(step)])}`" for step in self.steps)


def flags(step: Step) -> list[str]:
    return [word for name, value in step.options for word in (f"--{name.replace('_', '-')}", str(value))]


def _one(command: str, output: str = "table.csv", **options: object) -> tuple[Step, ...]:
    return (Step(command, output, tuple(options.items())),)


def _vocoder(**options: object) -> tuple[Step, ...]:
    return _one("analyse", "model.npz", **options) + _one("synthesise", "sound.wav")


_BURG, _DIO, _HARVEST = Peer("Praat, Burg", "burg"), Peer("WORLD, DIO", "dio"), Peer("WORLD, Harvest", "harvest")

FORMANTS = Work(_one("formants"), _BURG)
PITCH = Work(_one("pitch"), Peer("Praat, autocorrelation", "pitch"))
EDIT = Work(_one("edit", "sound.wav", pitch_scale=PITCH_SCALE), Peer("Praat, PSOLA", "psola"))
VOCODER = Work(_vocoder(), _DIO)
VOWELS = Work(_one("vowels"), Peer("Praat, at the midpoints", "vowels"))
CONSONANTS = Work(_one("consonants"), Peer("Praat, bursts and moments", "consonants"))
ALIGN = Work(_one("align", "grids"), Peer("PocketSphinx", "align", 30), transcribed=True)
REPORT = Work(_one("report", "page.html"))

ALL = (
    FORMANTS,
    Work(_one("formants", method="ekf")),
    PITCH,
    Work(_one("cycles"), Peer("REAPER", "reaper")),
    Work(_one("features")),
    Work(_one("voice"), Peer("Praat, voice report and CPPS", "voice", 60), longest=120),
    Work(_one("flow", "sound.wav")),
    Work(_one("classify")),
    ALIGN,
    VOWELS,
    CONSONANTS,
    EDIT,
    Work(_one("edit", "sound.wav", f2_scale=1.02), longest=120),
    Work(_one("continuum", "steps", pitch=150, steps=5), longest=10),
    Work(_one("continuum", "steps", vary="all", steps=5), longest=5, paired=True),
    Work(_one("analyse", "model.npz")),
    VOCODER,
    Work(_vocoder(method="oe"), _DIO, longest=30),
    Work(_vocoder(method="fnn"), _HARVEST, longest=3),
    Work(_vocoder(method="rnn"), _HARVEST, longest=3),
    Work(_one("plot", "picture.png")),
    REPORT,
    Work(_one("compare", "page.html"), longest=3),
    Work(_one("train tracker", "model.npz"), shortest=10, longest=120),
    Work(_one("train classifier", "model.npz"), shortest=10, longest=120),
)
