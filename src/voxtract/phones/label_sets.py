"""From the labels of a tier to phones: ARPAbet, TIMIT, IPA, silence marks, and a user's own map."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from voxtract.phones.ipa import SILENCE, Phone, from_ipa

_PAIRS = (
    "aa ɑ, ae æ, ah ʌ, ao ɔ, aw aʊ, ay aɪ, eh ɛ, er ɝ, ey eɪ, ih ɪ, iy i, ow oʊ, oy ɔɪ, uh ʊ, uw u, "
    "b b, ch tʃ, d d, dh ð, f f, g ɡ, hh h, jh dʒ, k k, l l, m m, n n, ng ŋ, p p, r ɹ, s s, sh ʃ, t t, th θ, v v, "
    "w w, y j, z z, zh ʒ, "
    # TIMIT's own. A closure is the stop that it belongs to.
    "ax ə, ax-h ə, axr ɚ, ix ɨ, ux ʉ, dx ɾ, nx n, q ʔ, hv ɦ, el ɫ, em m, en n, eng ŋ, "
    "bcl b, dcl d, gcl ɡ, pcl p, tcl t, kcl k"
)
ARPABET = dict(pair.split() for pair in _PAIRS.split(", "))
_SILENCES = {"", "sil", "sp", "spn", "pau", "epi", "h#", "#", "_", "<sil>", "<eps>", "<p:>", "<unk>", "ssil", "brth"}
_SILENCES |= {"silence", "pause", "breath", "noise", "nsn", "ns", "br", "lg", "cg", "ls", "+nsn+", "+spn+"}
_ARPABET_LABEL = re.compile(r"([a-z-]+)([012])?(?:_[bies])?")  # with stress, and Kaldi's place in the word


def is_silence(label: str) -> bool:
    return re.sub(r"^[{\[](.+)[}\]]$", r"\1", label.strip()).lower() in _SILENCES


def from_arpabet(label: str) -> Phone | None:
    match = _ARPABET_LABEL.fullmatch(label.lower())
    if match is None or match[1] not in ARPABET:
        return None
    return from_ipa({"ah0": "ə", "er0": "ɚ"}.get(f"{match[1]}{match[2]}", ARPABET[match[1]]))


def stress(label: str) -> int | None:
    """1 for primary, 2 for secondary and 0 for none, where the label says."""
    if (match := _ARPABET_LABEL.fullmatch(label.strip().lower())) and match[2] and match[1] in ARPABET:
        return int(match[2])
    return 1 if "ˈ" in label else 2 if "ˌ" in label else None


def normal(label: str) -> str:
    """The form in which two labels are compared."""
    return unicodedata.normalize("NFC", label.strip())


def matches(wanted: Iterable[str], labels: Sequence[str], phones: Sequence[Phone | None]) -> list[bool]:
    """Whether each label is wanted: as it is, without its stress, by its manner, or by "*" if it is not empty."""
    names = {normal(each) for each in wanted}
    verdicts = {
        label: bool(names & {normal(label), bare(label)})
        or ("*" in names and bool(label.strip()))
        or (phone is not None and phone.manner in names)
        for label, phone in dict(zip(labels, phones, strict=True)).items()
    }
    return [verdicts[label] for label in labels]


def bare(label: str) -> str:
    """Without its stress."""
    return normal(label) if stress(label) is None else re.sub(r"[ˈˌ]|[012](_[BIESbies])?$", "", normal(label))


def recognise(labels: Iterable[str], own: Mapping[str, Phone] | None = None) -> dict[str, Phone | None]:
    """The phone of each label, or None, by the user's map and then the set that knows most of the labels.

    One set serves them all, since `y` is a vowel in IPA and a glide in TIMIT.
    """
    own, names = own or {}, {label: normal(label) for label in labels}
    rest = {name for name in names.values() if name not in own and not is_silence(name)}
    ipa, arpabet = ({name: read(name) for name in rest} for read in (from_ipa, from_arpabet))
    # On a tie, single letters are IPA, and `ae` or `iy` is not.
    lead = sum(map(bool, arpabet.values())) - sum(map(bool, ipa.values()))
    chosen = arpabet if lead > 0 or (lead == 0 and any(len(name) > 1 and arpabet[name] for name in rest)) else ipa
    return {label: own.get(name) or chosen.get(name, SILENCE) for label, name in names.items()}
