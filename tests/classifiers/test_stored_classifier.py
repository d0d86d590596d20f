from pathlib import Path

import numpy as np
import polars as pl

import voxtract

STORED = Path(__file__).parent / "stored"


def test_a_classifier_of_version_1_decides_as_it_did():
    """Release 0.1.0 trained this model on simulated speech, and wrote the table for another simulated recording."""
    then = pl.read_csv(STORED / "version_1.csv")
    now = voxtract.classify(STORED / "version_1.flac", model=STORED / "version_1.npz")
    assert now.manner.tolist() == then["manner"].to_list()
    for column in ("time", "manner_probability", "phone_voicing"):
        np.testing.assert_allclose(getattr(now, column), then[column], atol=0.002)
