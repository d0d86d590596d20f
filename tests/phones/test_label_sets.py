import numpy as np
import pytest

from voxtract.phones.ipa import VOWEL_CHART, from_ipa
from voxtract.phones.label_sets import bare, recognise, stress
from voxtract.phones.targets import units

TIMIT = (
    "b d g p t k dx q bcl dcl gcl pcl tcl kcl jh ch s sh z zh f th v dh m n ng em en eng nx l r w y hh hv el "
    "iy ih eh ey ae aa aw ay ah ao oy ow uh uw ux er ax ix axr ax-h pau epi h#"
)
MFA = (
    "a aj aw aː bʲ c cʰ cʷ dʒ d̪ ej fʲ iː m̩ n̩ ow pʰ tʃ tʷ t̪ æ ç ð ŋ ɐ ɑː ɒ ɔj əw ɚ ɛː ɜ ɝ ɟ ɡʷ ɫ̩ ɱ ɲ ɹ ɾ̃ "
    "ʉː ʎ ʔ θ ts tɕʰ ʈʂ a˥˩ ɰ̃ i̥ ɯ k͈ spn"
)


@pytest.mark.parametrize("labels", [TIMIT, TIMIT.upper(), MFA, "AA0 AH1 ER2 NG ZH_B sil sp"])
def test_every_label_of_a_set_has_a_phone_with_rising_targets(labels):
    found = recognise(labels.split())
    assert [label for label, phone in found.items() if phone is None] == []
    assert all((np.diff(unit.target) > 100).all() for phone in found.values() for unit in units(phone))


@pytest.mark.parametrize(
    ("label", "manner", "voiced"),
    [
        *(
            ("t͡ʃː", "stop", False),
            ("ɡ͡b", "stop", True),
            ("ᵐb", "stop", True),
            ("kʼ", "stop", False),
            ("n̥", "nasal", False),
        ),
        *(
            ("ɛ̃ː", "vowel", True),
            ("ˈaʊ̯", "vowel", True),
            ("é", "vowel", True),
            ("ç", "fricative", False),
            ("r", "approximant", True),
        ),
    ],
)
def test_diacritics_and_sequences(label, manner, voiced):
    assert (from_ipa(label).manner, from_ipa(label).voiced) == (manner, voiced)


def test_one_set_serves_a_tier_and_nothing_is_guessed():
    assert recognise(["y", "uw", "hh"])["y"].manner == "approximant" and recognise(["y", "ʃ"])["y"].manner == "vowel"
    assert [recognise(["a", "ʃ", each])[each] for each in ("@U", "ba", "{", "ː", "cat", "V1")] == [None] * 6
    assert recognise(["@U", "a"], {"@U": from_ipa("əʊ")})["@U"].symbols == "əʊ"


def test_stress():
    assert [(stress(each), bare(each)) for each in ("AH0", "EY1_E", "ˌi", "a1", "T")] == [
        (0, "AH"),
        (1, "EY"),
        (2, "i"),
        (None, "a1"),
        (None, "T"),
    ]


def test_a_vowels_target_follows_its_place_on_the_chart():
    chart, targets = (
        np.array(list(VOWEL_CHART.values())),
        np.array([units(from_ipa(each))[0].target for each in VOWEL_CHART]),
    )
    assert np.corrcoef(chart[:, 0], targets[:, 0])[0, 1] > 0.9 and np.corrcoef(chart[:, 1], targets[:, 1])[0, 1] < -0.85
    assert units(from_ipa("ʏ"))[0].target[1] < units(from_ipa("ɪ"))[0].target[1]
    assert units(from_ipa("tʲ"))[0].target[1] > units(from_ipa("t"))[0].target[1] > units(from_ipa("p"))[0].target[1]
