"""Pages of version 1 kept decisions in the browser by each token's place in their list, under a digest of that list.

A new page finds those decisions only if it knows the list. So it takes the list from the page that it replaces.
"""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

import polars as pl

_DATA = re.compile(rb'<script type="application/json" id="data">(.*?)</script>', re.S)
_COLUMNS = ("file", "speaker", "token", "label", "start", "time")


def earlier_lists(page: Path, tokens: pl.DataFrame) -> list[dict[str, Any]]:
    """Each has its `identity`, its `tokens`, and when its page was `written`, which was before any decision in it.

    The last is the list that version 1 would have made of these very tokens, for a page that had another name.
    """
    own = hashlib.sha256(tokens.select("file", "speaker", "start", "time").write_csv().encode()).hexdigest()[:16]
    return [*_lists_in(page), {"identity": own, "tokens": None, "written": 0}]


def _lists_in(page: Path) -> list[dict[str, Any]]:
    try:
        found = _DATA.search(page.read_bytes())
        data = json.loads(found[1]) if found else {}
        if "identity" in data:
            tokens = {name: data["tokens"][name] for name in _COLUMNS}
            return [{"identity": data["identity"], "tokens": tokens, "written": page.stat().st_mtime}]
        # A newer page passes them on, since nobody may have opened it.
        return [each for each in data.get("earlier", ()) if each["tokens"]]
    except (OSError, ValueError, KeyError):
        return []
