"""Whether edits and continua are what was asked for, by measures that are not voxtract's where there are any.

python -m benchmarks.stimuli FOLDER_OF_DATA [--only PART ...]
"""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import parselmouth
from scipy import signal

import voxtract
from benchmarks.arguments import folder_parser
from voxtract.arrays import Floats
from voxtract.dsp.grids import runs

_OCTAVES = 250.0 * 2 ** np.arange(6)  # their edges; below these, a band holds a single harmonic


def praat(sound: voxtract.Sound) -> parselmouth.Sound:
    return parselmouth.Sound(sound.samples.astype(float), sound.rate)


def band_levels(samples: Floats, rate: float, edges: Floats) -> Floats:
    """The long-term power in dB between each two edges."""
    frequency, density = signal.welch(samples, rate, nperseg=min(1024, len(samples)), nfft=4096)
    return 10 * np.log10(np.diff(np.interp(edges, frequency, np.cumsum(density) * frequency[1])) + 1e-20)


def tract_error(original: voxtract.Sound, made: voxtract.Sound, scale: float) -> Floats:
    """In each octave, against the same samples played at another rate."""
    edges = np.minimum(_OCTAVES, 0.45 * original.rate / max(scale, 1))
    return band_levels(made.samples, made.rate, edges) - band_levels(original.samples, original.rate / scale, edges)


def tract(data: Path) -> None:
    paths = sorted((data / "sentences").glob("*.flac"))
    for scale in (0.85, 1.15):
        whole, hisses, praats, moved = [], [], [], []
        for path in paths:
            sound = voxtract.read(path)
            whole.append(tract_error(sound, voxtract.edit(sound, tract_scale=scale), scale))
            # The reference moves the harmonics too, and one of them may cross the edge of an octave.
            moved.append(tract_error(sound, voxtract.edit(sound, tract_scale=scale, pitch_scale=1 / scale), scale))
            changed = parselmouth.praat.call(praat(sound), "Change gender", 75, 600, 1 / scale, 0, 1, 1)
            praats.append(tract_error(sound, voxtract.Sound(changed.values[0], sound.rate), scale))
            phones = voxtract.read_labels(path.with_suffix(".TextGrid")).tiers[-1]
            long = (np.array(phones.labels) == "S") & (phones.ends - phones.starts >= 0.1)
            if long.any():
                made = voxtract.edit(path, tract_scale=scale, select="S")
                middle = phones.starts[long][0] + 0.025, phones.ends[long][0] - 0.025
                hisses.append(tract_error(sound.cut(*middle), made.cut(*middle), scale))
        for name, errors in (
            ("sentences", np.abs(whole)),
            ("by Praat", np.abs(praats)),
            ("selected /s/", np.abs(hisses)),
            ("sentences with the pitch moved too", np.abs(moved)),
        ):
            print(f"tract by {scale}, {len(errors)} {name}, dB in each octave from 250 Hz:", end=" ")
            print("median", np.median(errors, 0).round(1), "worst", errors.max(0).round(1))


def vowel_middle(sound: voxtract.Sound) -> Floats:
    """The samples of the middle half of the longest loud stretch of voice."""
    pitch, intensity = praat(sound).to_pitch(0.005), praat(sound).to_intensity(100, 0.005)
    level = np.interp(pitch.xs(), intensity.xs(), intensity.values[0])
    first, stop = max(
        zip(*runs((pitch.selected_array["frequency"] > 0) & (level > level.max() - 15)), strict=True), key=np.ptp
    )
    return sound.cut(*pitch.xs()[[(3 * first + stop) // 4, (first + 3 * stop) // 4]]).samples


def upper_share(sound: voxtract.Sound) -> float:
    """The vowel's power from 1.5 to 4 kHz, in dB against its whole power."""
    samples = vowel_middle(sound)
    return band_levels(samples / samples.std(), sound.rate, np.array((1500, 4000)))[0]


def levels(data: Path) -> None:
    for names in (("uw", "iy"), ("iy", "uw"), ("ah", "eh")):
        errors = []
        for path in sorted((data / "vowels").glob(f"*{names[0]}.flac")):
            first, second = (voxtract.read(path.with_stem(path.stem[:3] + name)) for name in names)
            errors.append(upper_share(voxtract.continuum(first, second, steps=2).sounds[-1]) - upper_share(second))
        print(f"{' to '.join(names)}, {len(errors)} speakers, 1.5 to 4 kHz against the real word:", end=" ")
        print(f"median {np.median(errors):+.1f} dB, and {np.median(np.abs(errors)):.1f} dB in size")


def a_weighted(sound: voxtract.Sound) -> float:
    """In dB, over the whole sound, by the standard's analogue filter."""
    poles = -2 * np.pi * np.array((20.599, 20.599, 107.653, 737.862, 12194.217, 12194.217))
    _, response = signal.freqs_zpk(
        np.zeros(4), poles, 7.39e9, 2 * np.pi * np.fft.rfftfreq(sound.length, 1 / sound.rate)
    )
    return 20 * np.log10(np.fft.irfft(np.fft.rfft(sound.samples) * response).std())


def loudness(data: Path) -> None:
    ranges = []
    for path in sorted((data / "vowels").glob("*ah.flac"))[::4]:
        steps = voxtract.continuum(path, path.with_stem(path.stem[:3] + "uw"), steps=4).sounds
        ranges.append(np.ptp([a_weighted(each) for each in steps]))
    print(f"ah to uw, {len(ranges)} speakers, range of dB(A): median {np.median(ranges):.1f}, worst {max(ranges):.1f}")


def vot_by_energy(sound: voxtract.Sound) -> float:
    """Of a word that starts with a stop, after silence: from the first power above 2 kHz to the first voice."""

    def onset(band: tuple[float, float], share: float) -> float:
        magnitude = np.abs(parselmouth.praat.call(praat(sound), "Filter (pass Hann band)", *band, 100).values[0])
        return np.argmax(magnitude > share * magnitude.max()) / sound.rate

    burst, prevoicing = onset((2000, 7900), 0.03), onset((0, 400), 0.05)
    return (prevoicing if prevoicing < burst - 0.005 else onset((0, 500), 0.15)) - burst  # a burst has faint lows too


def vot(data: Path) -> None:
    targets = np.arange(-0.1, 0.101, 0.02)
    for name in ("deer", "tier"):
        sound = voxtract.read(data / "pairs" / f"{name}.wav")
        found = [vot_by_energy(voxtract.edit(sound, vot=each)) for each in targets]
        print(f"{name} at -100 to 100 ms, error in ms:", (1000 * (found - targets)).round(1))


def running_vot(data: Path) -> None:
    """Praat has no measure of this, so `consonants` finds the VOT of each selected stop afresh."""
    stops, paths = "P,T,K,B,D,G", sorted((data / "sentences").glob("*.flac"))
    for target in (-0.06, 0.01, 0.03, 0.06):
        errors = []
        for path in paths:
            with suppress(voxtract.InputError):  # a sentence without such a stop
                made = voxtract.edit(path, vot=target, select=stops)
                table = voxtract.consonants(made, select=stops).to_frame().filter(next_manner="vowel")
                errors += list(table["vot"].to_numpy() - target)
        measured = np.abs(errors)[np.isfinite(errors)]
        print(f"{len(errors)} stops before vowels in sentences, at {1000 * target:.0f} ms:", end=" ")
        print(f"{len(measured)} have a VOT, and {np.mean(measured < 0.0031):.0%} of those are within 3 ms")


def harmonicity(sound: voxtract.Sound) -> float:
    """Praat's, over the frames that it finds voiced."""
    values = praat(sound).to_harmonicity_cc(0.01, 75).values[0]
    return float(values[values > -200].mean())


def cepstral_distance(first: voxtract.Sound, second: voxtract.Sound) -> float:
    """Between Praat's MFCCs, along Praat's warping path."""
    call = parselmouth.praat.call
    cepstra = [praat(each).to_mfcc(maximum_frequency=2800) for each in (first, second)]
    return call(call(cepstra, "To DTW", 1, 0, 0, 0, 0.056, True, True, "no restriction"), "Get distance (weighted)")


def morphs(data: Path) -> None:
    vowels, speakers = data / "vowels", sorted(path.stem[:3] for path in (data / "vowels").glob("*uw.flac"))[::3]
    sentences = sorted((data / "transcribed").glob("*[sS][aA]1.flac"))
    kinds = {
        "two words": [(vowels / f"{each}uw.flac", vowels / f"{each}iy.flac") for each in speakers],
        "two speakers": [
            (vowels / f"{one}ae.flac", vowels / f"{other}ae.flac")
            for one, other in zip(speakers, np.roll(speakers, 8), strict=True)
        ],
        "two speakers' sentences": list(pairwise(sentences)),
    }
    for kind, pairs in kinds.items():
        left, lost = [], []
        for first, second in (map(voxtract.read, pair) for pair in pairs):
            _, middle, last = voxtract.continuum(first, second, steps=3, vary="all").sounds
            left.append(cepstral_distance(last, second) / cepstral_distance(first, second))
            lost.append((harmonicity(first) + harmonicity(second)) / 2 - harmonicity(middle))
        print(
            f"{kind}, {len(pairs)} morphs: distance left, median {np.median(left):.2f} and worst {max(left):.2f};",
            end=" ",
        )
        print(f"harmonicity lost in the middle, median {np.median(lost):.1f} and worst {max(lost):.1f} dB")


def words(data: Path, word: str) -> Iterator[tuple[voxtract.Sound, float]]:
    """Each token in the sentences, and the seconds that its first phone lasts."""
    for path in sorted((data / "sentences").glob("*.flac")):
        said, phones = voxtract.read_labels(path.with_suffix(".TextGrid")).tiers
        for n in np.flatnonzero(np.array(said.labels) == word):
            first_end = phones.ends[phones.ends > said.starts[n] + 0.005][0]
            yield voxtract.read(path).cut(said.starts[n], said.ends[n]), first_end - said.starts[n]


def centre_of_gravity(sound: voxtract.Sound, start: float, end: float) -> float:
    return praat(sound).extract_part(start, end, parselmouth.WindowShape.HANNING).to_spectrum().get_centre_of_gravity()


def frication(data: Path) -> None:
    for (see, s), (she, sh) in product(words(data, "see"), words(data, "she")):
        for vary in ("frication", "all"):
            steps = voxtract.continuum(see, she, vary=vary).sounds
            lengths = np.linspace(s, sh if vary == "all" else s, len(steps))
            centres = np.array([centre_of_gravity(each, 0, end) for each, end in zip(steps, lengths, strict=True)])
            print(
                f"see to she by {vary}:",
                centres.round(),
                "one way" if abs(np.sign(np.diff(centres)).sum()) == 6 else "TO AND FRO",
            )


PARTS = {each.__name__: each for each in (tract, levels, loudness, vot, running_vot, morphs, frication)}

if __name__ == "__main__":
    parser = folder_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    warnings.simplefilter("ignore", voxtract.VoxtractWarning)
    for part in options.only:
        PARTS[part](options.folder)
