import voxtract

NASTY = '<script>alert("&\'")<∕script>'


def test_a_notebook_shows_a_player_and_a_plot(words, labelled):
    shown = voxtract.Sound(words.samples, 16000, NASTY)._repr_html_()
    assert "<audio controls" in shown and "<script>" not in shown
    for job in (voxtract.pitch, voxtract.vowels, voxtract.analyse):
        assert job(labelled)._repr_png_().startswith(b"\x89PNG")
