"""The stored form of a listing: the assets that a model was offered."""

import functools
import json
from collections.abc import Mapping
from typing import NamedTuple


class Listing(NamedTuple):
    """The fields of the same names in `Episode`."""

    offered: Mapping[str, int]
    description_versions: Mapping[str, str] | None

    def text(self) -> str:
        """JSON. An entry is its tokens, or its tokens and its description's version."""
        versions = self.description_versions or {}
        entries = {
            name: [tokens, versions[name]] if name in versions else tokens
            for name, tokens in self.offered.items()
        }
        return json.dumps(entries, separators=(",", ":"))


@functools.lru_cache(maxsize=16)
def read_listing(text: str) -> Listing:
    offered, versions = {}, {}
    for name, entry in dict(json.loads(text)).items():
        if isinstance(entry, list):
            offered[name], versions[name] = entry
        else:
            offered[name] = entry
    return Listing(offered, versions or None)
