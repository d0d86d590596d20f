import pytest
import soundfile

from tests.speech import WOMAN, sound, vowels


@pytest.fixture(scope="session")
def speech():
    return vowels(WOMAN)


@pytest.fixture
def wav(tmp_path, speech):
    path = tmp_path / "in" / "a.wav"
    path.parent.mkdir()
    soundfile.write(path, sound(speech).samples, speech.rate)
    return path
