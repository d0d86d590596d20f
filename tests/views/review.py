"""Reading and working the review page."""

import json
import re

from tests.views.browser import DOWN


def tokens_of(path):
    """As the page holds them, in the order of the table."""
    columns = json.loads(re.search('id="data">(.*?)</script>', path.read_text("utf-8"))[1])["tokens"]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def in_hand(page):
    """The token's place in the table, once it is drawn."""
    return int(page.expect("document.body.dataset.token", bool))


def go_to(page, index):
    page.imported("corpus/tokens.js", f"!!(window.wanted = m.tokens[{index}])")
    page.imported("corpus/state.js", "m.reveal(wanted)")
    page.expect("document.body.dataset.token", str(index))


def step(page, *keys):
    """Gives the token that is in hand after these keys, or after one step down."""
    page.press(*keys or [DOWN])
    return in_hand(page)


def on_clip(page, time, hertz):
    in_hand(page)
    return page.imported("corpus/clip.js", f"[m.shown.spectrum.x({time}), m.shown.spectrum.y({hertz})]")


def values(page):
    return [float(each) for each in page.value("[0, 1, 2].map((n) => $('value-' + n).value)") if each]


def decided(table):
    return sorted((row["file"], float(row["start"]), row["decision"]) for row in table.iter_rows(named=True))
