"""Togneri and Deng (2004), section 5, as published: TIMIT, the ESPS tracker as teacher, fixed targets, and the filter.

The ESPS tracker is that of Snack, which WaveSurfer uses. It needs `tclsh` and Debian's `tcl-snack` or its like.
"""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

import voxtract
from experiments import timit
from experiments.output import Bench, slashed, table
from voxtract.arrays import Floats
from voxtract.dsp.cepstra import mel_cepstra
from voxtract.dsp.grids import interpolate
from voxtract.phones.ipa import MANNERS
from voxtract.phones.label_sets import recognise
from voxtract.phones.resonances import NEUTRAL
from voxtract.tracking import ekf, learning
from voxtract.tracking.balance import balanced
from voxtract.tracking.phone_model import PhoneModel, frame_units
from voxtract.tracking.utterances import ORAL_SONORANTS, Utterance
from voxtract.views.canvas import COLOURS, HALO, grid_figure
from voxtract.views.spectrograms import draw_part

# Snack prints its own remarks, so the tracks go to a file.
_ESPS = 'package require sound; snack::sound s -load in.wav; puts [open out.txt w] [join [s formant] "\\n"]'
_ESPS_DELAY = 0.0245  # seconds to the middle of its first window
_WOMAN = 1.2  # her targets over a man's: the paper's footnote
_PUBLISHED = learning.Learning(learn_targets=False, prior_frames=0)
_SHOWN = ("marc0_sa1", "faem0_sa1")
_PANELS = {
    "ESPS": "(a) ESPS",
    "As published": "(b) The EKF, as published",
    "The same, zero gain": "(c) Zero gain",
    "Shipped ekf": "(d) The shipped ekf",
}
_CONSONANTS = ("nasal", "fricative", "stop")


def run(bench: Bench) -> None:
    speakers = timit.speakers(bench.data)
    recordings = {each.path.stem: each for own in speakers.values() for each in own}
    utterances, tracks = {name: utterance(each) for name, each in recordings.items()}, {}
    default, familiar = {name: shipped(recordings[name], each) for name, each in utterances.items()}, {}
    for held_out in zip(*([code for code in speakers if code[0] == sex] for sex in "fm"), strict=True):
        # Everyone reads the two "sa" sentences, and the paper's test sentence was new to its model.
        lessons = {name: each for name, each in utterances.items() if not (name.startswith(held_out) or "_sa" in name)}
        model = trained(list(lessons.values()))
        others = departures(model, list(lessons.values()), [default[name] for name in lessons])
        for name, each in utterances.items():
            if name.startswith(held_out):
                tracks[name] = tracked(model, recordings[name], each) | {"Default": default[name]}
                tracks[name] |= {title: filtered(other, each) for title, other in others.items()}
            else:
                familiar[name] = filtered(model, each)
    for name, own in tracks.items():
        own["As published, but trained on these speakers"] = familiar[name]
    tables([tracks[name] for name in utterances], list(utterances.values()))
    figure(bench, [(recordings[name], tracks[name]) for name in _SHOWN])


def esps(sound: voxtract.Sound, times: Floats) -> Floats:
    with tempfile.TemporaryDirectory() as folder:
        soundfile.write(Path(folder, "in.wav"), sound.samples, sound.rate, "PCM_16")
        Path(folder, "track.tcl").write_text(_ESPS)
        subprocess.run(["tclsh", "track.tcl"], cwd=folder, capture_output=True, check=True)
        rows = np.loadtxt(Path(folder, "out.txt"))[:, :3]
    return interpolate(rows, ((times - _ESPS_DELAY) / 0.01).clip(0, len(rows) - 1))


def utterance(recording: timit.Recording) -> Utterance:
    """None of voxtract's networks has a part in it."""
    sound, tier = recording.sound, recording.phones
    cepstra, known = mel_cepstra(sound.samples, sound.rate, sound.rate // 100).astype(float), recognise(tier.labels)
    times = np.arange(len(cepstra)) * 0.01
    inside = times.clip(tier.starts[0], tier.ends[-1] - 1e-6)
    units, unit = frame_units([(tier, [known[label] for label in tier.labels])], inside)
    scale = np.full(len(times), _WOMAN if recording.path.name[0] == "f" else 1.0)
    vocalic = np.array([each.manner in ORAL_SONORANTS for each in units])[unit]
    return Utterance(cepstra, scale, units, unit, esps(sound, times), vocalic)


def trained(utterances: list[Utterance]) -> PhoneModel:
    """The approximate EM, with one R for all manners."""
    model = learning.first_model(utterances, _PUBLISHED)
    shares = np.bincount(np.concatenate([each.manner for each in utterances]), minlength=len(MANNERS))
    return replace(model, noise=np.broadcast_to(np.average(model.noise, 0, shares), model.noise.shape))


def departures(model: PhoneModel, utterances: list[Utterance], default: list[Floats]) -> dict[str, PhoneModel]:
    """The shipped model's changes. The factors are fitted in sonorants, since ESPS is wild elsewhere."""
    moments = [learning.Moments(each.tracked, each.reliable) for each in utterances]
    learnt = learning.with_dynamics(model, utterances, moments, learning.Learning())
    retaught = [  # the default has no tracks in pauses
        replace(each, tracked=np.where(np.isnan(own), each.tracked, own))
        for each, own in zip(utterances, default, strict=True)
    ]
    taught = trained(retaught)
    return {
        "As published, but with the three factors": balanced(model, utterances, ORAL_SONORANTS),
        "As published, but with learnt targets": learnt,
        "As published, but taught by the default": taught,
        "Taught by the default, with the three factors": balanced(taught, retaught),
    }


def filtered(model: PhoneModel, spoken: Utterance) -> Floats:
    return ekf.estimate(model, spoken.ekf_inputs(model), "filter").mean


def shipped(recording: timit.Recording, spoken: Utterance, **options: str) -> Floats:
    found = voxtract.formants(recording.path, labels=recording.labels, trust_labels=True, jobs=1, **options)
    return found.frequency[np.minimum(np.arange(len(spoken.unit)), len(found.time) - 1), :3]


def tracked(model: PhoneModel, recording: timit.Recording, spoken: Utterance) -> dict[str, Floats]:
    inputs = spoken.ekf_inputs(model)
    own_scale = np.median(spoken.tracked[spoken.manner == MANNERS.index("vowel"), 2]) / NEUTRAL[2]
    return {
        "ESPS": spoken.tracked,
        "As published": filtered(model, spoken),
        "The same, zero gain": ekf.estimate(model, inputs, "zero-gain").mean,
        "The same, with the smoother": ekf.estimate(model, inputs).mean,
        "As published, but scaled by the sentence's F3": filtered(
            model, replace(spoken, scale=np.full(len(spoken.unit), own_scale))
        ),
        "Shipped ekf": shipped(recording, spoken, method="ekf"),
    }


def tables(tracks: list[dict[str, Floats]], utterances: list[Utterance]) -> None:
    """The paper has only pictures. These are its claims as numbers."""
    joined = {name: np.concatenate([each[name] for each in tracks]) for name in tracks[0]}
    manner = np.array(MANNERS)[np.concatenate([each.manner for each in utterances])]
    vowel, consonant = manner == "vowel", np.isin(manner, _CONSONANTS)
    rows = (
        (
            name,
            *(slashed(np.nanmean(np.abs(own - joined[other])[vowel], 0)) for other in ("ESPS", "Default")),
            slashed(np.nanmean(np.abs(own - joined["Default"])[consonant], 0)),
            slashed(np.nanmean(np.abs(np.diff(own, axis=0))[consonant[1:] & consonant[:-1]], 0)),
        )
        for name, own in joined.items()
    )
    table(
        f"Means of F1 / F2 / F3 in Hz, in {len(tracks)} sentences, with a man and a woman held out at a time",
        ("Tracker", "Vowels: from ESPS", "From the default", "Consonants: from the default", "Step between frames"),
        rows,
    )


def figure(bench: Bench, shown: list[tuple[timit.Recording, dict[str, Floats]]]) -> None:
    picture, axes = grid_figure(len(_PANELS), 2, 2.3, sharey=True, sharex="col")
    for column, (who, (recording, tracks)) in enumerate(zip(("man", "woman"), shown, strict=True)):
        part, tier = voxtract.formants(recording.path, start=0.1, end=2.2).parts[0], recording.phones
        for panel, (name, title) in zip(axes[column::2], _PANELS.items(), strict=True):
            draw_part(panel, part, 4000)
            for track, colour in zip(tracks[name].T, COLOURS, strict=False):
                panel.plot(np.arange(len(track)) * 0.01, track, color=colour, linewidth=1.3, path_effects=HALO)
            panel.set_title(f"{title}: a {who}", loc="left")
            panel.label_outer()
        labelled = axes[4 + column]
        for n, (start, end, label) in enumerate(zip(tier.starts, tier.ends, tier.labels, strict=True)):
            labelled.axvline(start, color="0.3", linewidth=0.4)
            place = (start + end) / 2, 3800 - 230 * (n % 2)
            labelled.text(*place, label, ha="center", fontsize=6, clip_on=True, path_effects=HALO)
    bench.figure("togneri-deng", picture)
