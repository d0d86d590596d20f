"""The checks that every test of a page relies on can fail."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.views import browser as browsers


class Empty(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()


def test_a_request_over_the_network_is_noticed_even_if_it_succeeds(page, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Empty) as server:  # since a browser may open an idle connection first
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/picture"
        (path := tmp_path / "asks.html").write_text(f'<!doctype html><img src="{url}">')
        page.open(path).collect_troubles()
        server.shutdown()
    assert page.troubles == [url]
    page.troubles.clear()


def test_where_browsers_are_required_a_missing_one_fails(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("VOXTRACT_REQUIRE_BROWSERS", "1")
    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception), match="not installed") as raised:
        browsers.firefox(tmp_path)
    assert raised.type is pytest.fail.Exception
