import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

import voxtract
from tests.speech import MAN, WORDS, run, save, say, sound
from voxtract.views import pages

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
NASTY = '<script>alert("&\'")<∕script>'
INK = """id => { const c = document.querySelector(id), copy = new OffscreenCanvas(c.width, c.height).getContext('2d');
    copy.drawImage(c, 0, 0);
    const d = copy.getImageData(0, 0, c.width, c.height).data;
    let sum = 0; for (let n = 3; n < d.length; n += 4) sum += d[n]; return sum / 255 / c.width / c.height; }"""


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    """Fails on any message in the console, any dialogue, and any request that is not for a local file."""
    context, troubles = browser.new_context(viewport={"width": 1280, "height": 800}), []
    page = context.new_page()
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda trouble: troubles.append(str(trouble)))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or troubles.append(request.url)
    )

    def opened(path):
        page.goto(path.as_uri())
        return page

    yield opened
    assert troubles == []
    context.close()


def test_a_recording_is_drawn_zoomed_played_and_read_off(visit, labelled, tmp_path):
    page = visit(voxtract.report(labelled, tmp_path / "r.html"))
    body, box = page.locator("body"), page.locator("#plot").bounding_box()
    expect(body).to_have_attribute("data-end", "1.350")
    ink = page.evaluate(INK, "#plot")
    assert ink > 0.1

    def x(time):
        return box["x"] + 52 + time / 1.35 * (box["width"] - 53)

    page.mouse.move(x(0.45), box["y"] + 200)
    row = voxtract.features(labelled).to_frame().row(45, named=True)
    expect(page.locator("#F2")).to_have_text(f"F2 {row['F2']:.1f} ± {row['F2_sd']:.1f}")
    expect(page.locator("#f0")).to_have_text(f"F0 {row['f0']:.2f}")
    page.keyboard.press("l")
    page.wait_for_timeout(200)
    assert page.evaluate(INK, "#plot") > ink
    page.mouse.click(x(0.9), box["y"] + box["height"] - 80)  # the word "seam"
    expect(body).to_have_attribute("data-playing", "0.450")
    page.keyboard.press("s")
    expect(body).to_have_attribute("data-start", "0.650")
    page.keyboard.press("ArrowLeft")
    expect(body).to_have_attribute("data-start", "0.537")
    page.keyboard.press("a")
    expect(body).to_have_attribute("data-start", "0.000")
    page.mouse.wheel(0, -400)
    expect(body).not_to_have_attribute("data-end", "1.350")
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_a_long_page_loads_its_parts_from_beside_it(visit, words, tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "_MOST_INLINE", 1000)
    soundfile.write(path := tmp_path / "long.wav", np.tile(sound(words).samples, 32), 16000)
    for _ in range(2):
        assert run("report", path, "-o", tmp_path / "a #%é.html").exit_code == 0
    assert len(list((tmp_path / "a #%é_files").rglob("*.js"))) == 2
    page = visit(tmp_path / "a #%é.html")
    page.keyboard.press("End")
    expect(page.locator("body")).to_have_attribute("data-end", "43.200")
    page.mouse.move(1130, 300)
    expect(page.locator("#time")).to_contain_text("42.1")
    time = float(page.locator("#time").inner_text().split()[0])
    expect(page.locator("#F1")).to_contain_text(f"F1 {voxtract.formants(path).to_frame()['F1'][round(time * 100)]:.1f}")


def test_decisions_survive_a_reload_and_reach_the_table(visit, words, tmp_path):
    corpus = tmp_path / "corpus"
    for seed in range(4):
        spoken = say(MAN, seed=seed)
        swapped = {"AE1": "IY0"} if seed == 2 else {}
        phones = replace(spoken.phones, labels=tuple(swapped.get(each, each) for each in spoken.phones.labels))
        save(corpus / '=a "b", c' / f"{seed}.wav", spoken, replace(WORDS, labels=("</script><b>", NASTY)), phones)
    page = visit(voxtract.report(corpus, tmp_path / "k.html"))
    rows = page.locator("tbody tr")
    expect(rows).to_have_count(8)
    expect(rows.first).to_contain_text("2.wav")  # the mislabelled token is the most doubtful
    expect(rows.first).to_contain_text("</script><b>")
    expect(page.locator("body")).to_have_attribute("data-token", "4")
    assert page.evaluate(INK, "#clip") > 0.15 and page.evaluate(INK, "#chart") > 0.002
    page.keyboard.press("r")
    rows.nth(1).click()
    expect(page.locator("body")).to_have_attribute("data-playing", re.compile("0.5"))
    page.fill("#F1", "9000")
    page.click("#correct")
    expect(page.locator("#trouble")).to_contain_text("must rise")
    page.fill("#F1", "345")
    page.click("#correct")
    page.reload()
    expect(page.locator("#tally")).to_have_text("2 decisions")
    with page.expect_download() as download:
        page.click("#export")
    plain, applied = (voxtract.vowels(corpus, corrections=each).table for each in (None, download.value.path()))
    assert applied["status"][4] == "rejected" and applied.filter(status="corrected")["F1"].to_list() == [345]
    assert f"{plain['F2'][4]:.1f} ± {plain['F2_sd'][4]:.1f}" in rows.first.inner_text() and applied["F2"].equals(
        plain["F2"]
    )


def test_models_are_heard_side_by_side_and_blind(visit, words, tmp_path):
    page = visit(
        voxtract.compare(voxtract.Sound(sound(words).samples, 16000, NASTY), tmp_path / "c.html", preset="thesis")
    )
    expect(page.locator("h1")).to_have_text(NASTY)
    names = page.locator(".group").first.locator("figcaption")
    expect(names).to_have_text(["Original", "LP", "ARX", "OE", "Constrained OE", "FNN", "RNN", "PSOLA"])
    expect(page.locator("audio")).to_have_count(40)
    expect(page.locator(".card").first).to_have_attribute("data-drawn", "true")
    assert page.evaluate(INK, "canvas") > 0.1
    page.locator("canvas").nth(2).click(position={"x": 30, "y": 50})
    assert page.evaluate("[...document.querySelectorAll('audio')].findIndex(each => !each.paused)") == 2
    page.check("#blind")
    assert "ARX" not in page.locator("main").inner_text() and "SNR" not in page.locator("main").inner_text()
    page.uncheck("#blind")
    expect(names.nth(2)).to_have_text("ARX")


def test_the_demo_has_a_page(visit, tmp_path):
    page = visit(voxtract.demo(tmp_path).files[-1])
    expect(page.locator("audio")).to_have_count(4)
    said = voxtract.formants(tmp_path / "voxtract-demo-say.wav", start=1.38, end=1.48).frequency[:, :2]
    np.testing.assert_allclose(said.mean(0), (520, 2350), rtol=0.05)


def test_a_notebook_shows_a_player_and_a_plot(words, labelled):
    shown = voxtract.Sound(words.samples, 16000, NASTY)._repr_html_()
    assert "<audio controls" in shown and "<script>" not in shown
    for job in (voxtract.pitch, voxtract.vowels, voxtract.analyse):
        assert job(labelled)._repr_png_().startswith(b"\x89PNG")
