"""Burrows (1996), section 3.6: LP, ARX and OE on synthetic vowels, with pre-emphasis, noise and misalignment."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from experiments.output import Bench, slashed, table
from voxtract.arrays import Floats
from voxtract.dsp.prediction import pre_emphasise
from voxtract.tract.black_box import fit_arx, fit_oe
from voxtract.tract.diagnostics import diagnose, snr
from voxtract.tract.linear import Linear
from voxtract.tract.lp import fit_lp
from voxtract.views.canvas import grid_figure
from voxtract.views.diagnostics import draw_diagnostics
from voxtract.vocoder.excitation import pulse_train

RATE, LENGTH, PITCH = 10000, 1000, 120
_VOWELS = ("iy", "ih", "eh", "ae", "ah", "aw", "oo", "uw", "uh")
_UPPER, _BANDWIDTHS = (3500, 4500), np.array((60, 90, 150, 200, 280))
_CLOSURES = (np.arange(12) + 0.7) / PITCH
_PULSES = pulse_train("rosenberg", _CLOSURES, np.ones(12), np.ones(12), LENGTH, RATE)


class Vowel(NamedTuple):
    formants: Floats
    y: Floats


def run(bench: Bench) -> None:
    reference = pl.read_csv(bench.data / "vowels" / "reference.csv").filter(group="men")
    means = [
        reference.filter(pl.col("file").str.ends_with(name)).select("F1", "F2", "F3").mean().row(0) for name in _VOWELS
    ]
    shapes = [np.array((*each, *_UPPER)) for each in means]
    estimation_errors(shapes)
    misalignment(shapes)
    other_starts(shapes)
    pictures(bench, shapes[_VOWELS.index("aw")])


def polynomial(frequencies: Floats, bandwidths: Floats) -> Floats:
    poles = np.exp((2j * frequencies - bandwidths) * np.pi / RATE)
    return np.poly([*poles, *poles.conj()]).real


def true_filter(formants: Floats) -> Linear:
    return Linear.of(polynomial(formants, _BANDWIDTHS), [1])


def noisy(model: Linear, decibels: float, seed: int) -> Floats:
    """Equation 3.51."""
    y = model.synthesise(_PULSES)[0]
    return y + y.std() * 10 ** (-decibels / 20) * np.random.default_rng(seed).standard_normal(LENGTH)


def vowels(shapes: list[Floats], decibels: float) -> Iterator[Vowel]:
    for seed, shape in enumerate(shapes):
        yield Vowel(shape, noisy(true_filter(shape), decibels, seed))


def fitted(
    y: Floats, emphasis: float, delay: int = 0, inputs: int = 1, poles: int = 10
) -> tuple[Floats, Floats, dict[str, Linear]]:
    x, y = pre_emphasise(np.roll(_PULSES, delay), emphasis), pre_emphasise(y, emphasis)
    arx = fit_arx(x, y, poles, inputs).stabilised()
    return x, y, {"LP": fit_lp(y, poles + 2), "ARX": arx, "OE": fit_oe(x, y, arx)}


def estimation_errors(shapes: list[Floats]) -> None:
    rows = []
    for decibels, emphasis in ((30, 0), (30, 0.95), (20, 0), (20, 0.95), (10, 0), (10, 0.95)):
        errors = {"LP": [], "ARX": [], "OE": []}
        for vowel in vowels(shapes, decibels):
            for name, model in fitted(vowel.y, emphasis)[2].items():
                found = np.array(model.formants(RATE))
                nearest = np.abs(found[0] - vowel.formants[:, None]).argmin(1)
                errors[name].append(100 * np.abs(found[:, nearest] / (vowel.formants, _BANDWIDTHS) - 1))
        means = [np.mean(each, 0) for each in errors.values()]
        rows.append(
            (
                decibels,
                "yes" if emphasis else "no",
                *(slashed(each[0, :3], 1) for each in means),
                slashed(each[1, 0] for each in means),
            )
        )
    header = ("SNR, dB", "Pre-emphasis", "LP", "ARX", "OE", "B1: LP / ARX / OE")
    table("Figures 3.11 and 3.12: error of F1 / F2 / F3 in %, over nine vowels", header, rows)


def misalignment(shapes: list[Floats]) -> None:
    def snrs(vowel: Vowel, emphasis: float, delay: int, inputs: int) -> tuple[float, ...]:
        x, y, models = fitted(vowel.y, emphasis, delay, inputs)
        return snr(y, models["ARX"].predict(x, y)), *(snr(y, models[name].synthesise(x)[0]) for name in ("ARX", "OE"))

    rows = []
    for delay, inputs in ((0, 1), (1, 1), (-1, 1), (2, 1), (-2, 1), (4, 1), (-4, 1), (-4, 5)):
        means = np.mean(
            [[snrs(each, emphasis, delay, inputs) for emphasis in (0, 0.95)] for each in vowels(shapes, 30)], 0
        )
        rows.append((f"{delay}" + f", with {inputs} inputs" * (inputs > 1), *(slashed(each, 1) for each in means.T)))
    table(
        "Table 3.3: SNR in dB, without / with pre-emphasis",
        ("Delay, samples", "ARX prediction", "ARX synthesis", "OE synthesis"),
        rows,
    )


def other_starts(shapes: list[Floats]) -> None:
    """Whether pre-emphasised OE is held back by its start, or by the noise that the emphasis raises."""

    def snrs(vowel: Vowel, delay: int) -> list[float]:
        (x, y, models), plain = fitted(vowel.y, 0.95, delay), fitted(vowel.y, 0, delay)[2]["OE"]
        truth = true_filter(vowel.formants)
        return [snr(y, each.synthesise(x)[0]) for each in (models["OE"], fit_oe(x, y, plain), truth)]

    rows = ((delay, *np.mean([snrs(each, delay) for each in vowels(shapes, 30)], 0)) for delay in (-4, -2, 0, 2, 4))
    table(
        "Table 3.3: synthesis SNR with pre-emphasis, in dB",
        ("Delay, samples", "OE from ARX", "OE from the OE without emphasis", "The true filter"),
        rows,
    )


def pictures(bench: Bench, shape: Floats) -> None:
    truth = true_filter(shape)
    nasal = Linear.of(
        polynomial(np.r_[280, shape], np.r_[80, _BANDWIDTHS]), polynomial(np.array([1200.0]), np.array([120.0]))
    )
    x, y, models = fitted(noisy(truth, 20, 0), 0)
    for name in ("ARX", "OE"):
        bench.figure(
            f"burrows-3.7-{name.lower()}",
            draw_diagnostics(diagnose(models[name], x, y, RATE), f"{name} on “hawed” at 20 dB"),
        )
    figure, axes = grid_figure(3, 2, sharex=True)
    frequency = np.linspace(1, RATE / 2, 500)
    cases = (("“hawed”, 30 dB", truth, 30), ("“hawed”, 10 dB", truth, 10), ("Nasalised, 30 dB", nasal, 30))
    for panel, ((title, model, decibels), emphasis) in zip(
        axes, ((case, each) for case in cases for each in (0, 0.95)), strict=True
    ):
        found = fitted(noisy(model, decibels, 0), emphasis, 0, model.layout.inputs, model.layout.poles)[2]
        for name, each in {"true": model, **found}.items():
            level = 20 * np.log10(np.abs(each.response(frequency, RATE)))
            panel.plot(
                frequency,
                level - level.max(),
                label=name,
                **({"color": "0.8", "linewidth": 4} if each is model else {}),
            )
        panel.set(
            title=title + ", pre-emphasised" * bool(emphasis), xlabel="Frequency (Hz)", ylabel="dB", ylim=(-70, 3)
        )
    axes[0].legend(frameon=False)
    bench.figure("burrows-3.6-3.9-3.12", figure)
