"""What a user asks to have changed."""

from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple

from voxtract.checks import check_range
from voxtract.errors import UsageError

PITCH_SHAPES = ("flat", "rising", "falling", "rise-fall", "fall-rise")
NEW_PITCH_LIMITS, FORMANT_LIMITS, DURATION_SCALES = (25.0, 1500.0), (100.0, 8000.0), (0.25, 8.0)
BANDWIDTHS = ("b1", "b2", "b3", "b4")
RAMP = 0.05  # seconds, or a quarter of a stretch that is too short for that
FINAL_DURATION = 0.25  # seconds of voice


class Quantity(NamedTuple):
    words: str
    low: float
    high: float
    unit: str = ""


# The changes that may take a contour in place of a number.
CONTOURED = {
    "pitch": Quantity("the pitch", *NEW_PITCH_LIMITS, " Hz"),
    "pitch_range": Quantity("the pitch range", 0, 4),
    "pitch_scale": Quantity("the pitch scale", 0.25, 4),
    "pitch_semitones": Quantity("the change of pitch", -24, 24, " semitones"),
    "duration_scale": Quantity("the duration scale", *DURATION_SCALES),
    "vot": Quantity("the VOT in seconds", -0.3, 0.3),
    "tract_scale": Quantity("the tract scale", 0.6, 1.6),
    **{f"f{n}": Quantity(f"F{n}", *FORMANT_LIMITS, " Hz") for n in range(1, 5)},
    **{f"f{n}_scale": Quantity(f"the scale of F{n}", 0.3, 3) for n in range(1, 5)},
    **{f"f{n}_shift": Quantity(f"the shift of F{n}", -3000, 3000, " Hz") for n in range(1, 5)},
    **{name: Quantity(name.upper(), 20, 2000, " Hz") for name in BANDWIDTHS},
    "bandwidth_scale": Quantity("the bandwidth scale", 0.25, 8),
    "breathiness": Quantity("breathiness", -1, 1),
    "creak": Quantity("creak", 0, 1),
    "intensity": Quantity("the change of intensity", -60, 30, " dB"),
}
OF_CLOSURES = {"pitch", "pitch_range", "pitch_scale", "pitch_semitones", "final_rise", "creak"}
_NEVER_IDLE = ("final_rise", "vot")  # a value of 0 asks for something too


class FormantChange(NamedTuple):
    target: Any
    scale: Any
    shift: Any


@dataclass(frozen=True)
class Changes:
    """None leaves a thing as it is. A contour is a file, text, or a pair of times in the original and values.

    The changes of a quantity apply in the order in which they stand here.
    """

    pitch: Any = None  # Hz, or one of PITCH_SHAPES
    pitch_range: Any = None  # a factor on each interval from the median, in semitones
    pitch_scale: Any = None
    pitch_semitones: Any = None
    final_rise: float | None = None  # semitones, in place of the tune's own ending
    final_duration: float | None = None
    duration: float | None = None  # seconds, for the whole or for each interval chosen
    duration_scale: Any = None
    vot: Any = None  # seconds, of each stop; negative for prevoicing
    tract_scale: Any = None  # of the tract's length: 1.1 lowers all formants by a factor of 1.1
    f1: Any = None  # Hz
    f1_scale: Any = None
    f1_shift: Any = None  # Hz
    f2: Any = None
    f2_scale: Any = None
    f2_shift: Any = None
    f3: Any = None
    f3_scale: Any = None
    f3_shift: Any = None
    f4: Any = None
    f4_scale: Any = None
    f4_shift: Any = None
    b1: Any = None  # Hz
    b2: Any = None
    b3: Any = None
    b4: Any = None
    bandwidth_scale: Any = None
    breathiness: Any = None  # from -1, tense, to 1
    creak: Any = None  # from 0 to 1
    intensity: Any = None  # dB to add
    ramp: float | None = None  # seconds inside each edge, over which the changes set in

    def __post_init__(self) -> None:
        for name, (words, *limits) in CONTOURED.items():
            # A contour is checked when it is read.
            if (value := getattr(self, name)) is not None and isinstance(value, Real):
                check_range(words, value, *limits)  # type: ignore[arg-type]
        check_range("the final rise", self.final_rise, -24, 24, " semitones")
        check_range("the duration of the final rise", self.final_duration, 0.02, 10, " s")
        check_range("the duration", self.duration, 0.005, 1e6, " s")
        check_range("the ramp", self.ramp, 0, 10, " s")
        if self.duration and self.duration_scale is not None:
            raise UsageError("give a duration or a duration scale, not both")
        if self.final_duration and self.final_rise is None:
            raise UsageError("a final duration is that of a final rise or fall: give --final-rise too")
        fixed = [(n, float(each.target)) for n, each in enumerate(self.formants, 1) if isinstance(each.target, Real)]
        for (lower, low), (upper, high) in pairwise(fixed):
            if low >= high:
                raise UsageError(f"F{lower} ({low:g} Hz) must lie below F{upper} ({high:g} Hz)")

    @property
    def formants(self) -> list[FormantChange]:
        return [FormantChange(*(getattr(self, f"f{n}{end}") for end in ("", "_scale", "_shift"))) for n in range(1, 5)]

    @property
    def asked(self) -> set[str]:
        """The names of the changes that do something."""

        def idle(name: str, value: Any) -> bool:
            neutral = isinstance(value, Real) and float(value) == (1 if name.endswith(("_scale", "_range")) else 0)
            return name in ("ramp", "final_duration") or (neutral and name not in _NEVER_IDLE)

        return {name for name, value in vars(self).items() if value is not None and not idle(name, value)}

    @property
    def of_pitch(self) -> bool:
        return bool(self.asked & OF_CLOSURES)

    @property
    def of_voice(self) -> bool:
        return self.of_pitch or "breathiness" in self.asked

    @property
    def of_formants(self) -> bool:
        return any(name[1].isdigit() or name == "bandwidth_scale" for name in self.asked)
