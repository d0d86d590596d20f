import pytest

from tests.views import browser as browsers


@pytest.fixture(scope="session")
def running():
    """The browsers that have been started, since a start takes longer than most tests."""
    started = {}
    yield started
    for each in started.values():
        each.driver.quit()


@pytest.fixture
def browser(request):
    return getattr(request, "param", "chromium")


@pytest.fixture
def page(browser, running, tmp_path_factory, tmp_path):
    """In a small laptop's window, with nothing stored.

    It fails on any error, and in Chromium on any message in the console and any request that is not for a local file.
    """
    if browser not in running:
        downloads = tmp_path_factory.mktemp("downloads")
        running[browser] = browsers.Page(getattr(browsers, browser)(downloads), downloads)
    own, blank = running[browser], tmp_path / "blank.html"
    blank.write_text("<!doctype html>")
    own.open(blank).run("localStorage.clear(); sessionStorage.clear()")
    own.resize(1280, 590)
    own.mouse("html", (0, 0), click=False)  # or it would hover where the last test left it
    own.troubles.clear()
    yield own
    own.collect_troubles()
    assert own.troubles == []
