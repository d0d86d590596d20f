import pytest
import soundfile

from tests.speech import WOMAN, save, say, sound, vowels


@pytest.fixture(scope="session")
def speech():
    return vowels(WOMAN)


@pytest.fixture
def wav(tmp_path, speech):
    path = tmp_path / "in" / "a.wav"
    path.parent.mkdir()
    soundfile.write(path, sound(speech).samples, speech.rate)
    return path


@pytest.fixture(scope="session")
def words():
    return say()


@pytest.fixture
def labelled(tmp_path, words):
    return save(tmp_path / "in" / "w.wav", words)
