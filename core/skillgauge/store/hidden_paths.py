"""What an export has in place of the paths of this machine, which name the user's folders."""

import json
import os
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from attrs import evolve

from skillgauge.files.local_paths import LocalPaths
from skillgauge.store.fact_records import Fact
from skillgauge.store.places import hidden


class PathHiding:
    """Hides the paths that skillgauge wrote. Prompts, checks and answers stay as they are."""

    def __init__(self, folders: Iterable[str | os.PathLike[str]]) -> None:
        self._local = LocalPaths((PurePath(each) for each in folders if each), {})

    def cases(self, document: str) -> str:
        """A case, or a list of them."""
        parsed = json.loads(document)
        for case in parsed if isinstance(parsed, list) else [parsed]:
            for written in (case, *case.get("instructions", ())):
                if origin := written.get("origin"):
                    file, _, line = origin.rpartition(":")
                    written["origin"] = f"{hidden(file)}:{line}"
            self._hide_in(case, "blocker")
        return _respelled(document, parsed)

    def study(self, document: str) -> str:
        """Hide the paths in a study's circumstances, or in its conclusion, as format 1 had them."""
        if isinstance(parsed := json.loads(document), dict):
            if isinstance(path := parsed.get("path"), str):
                parsed["path"] = hidden(os.path.realpath(path) if os.path.isabs(path) else path)
            self._hide_in(parsed, "doubt", "reason")
        return _respelled(document, parsed)

    def fact(self, fact: Fact) -> Fact:
        shown = self._local.removed_from
        return evolve(
            fact,
            source=fact.source and hidden(fact.source),
            note=shown(fact.note),
            observations=tuple(evolve(each, note=shown(each.note)) for each in fact.observations),
        )

    def error(self, document: str) -> str:
        return json.dumps(self._local.removed_from(json.loads(document)))

    def _hide_in(self, record: dict[str, Any], *keys: str) -> None:
        for key in keys:
            if isinstance(message := record.get(key), str):
                record[key] = self._local.removed_from(message)


def _respelled(document: str, parsed: object) -> str:
    is_same = parsed == json.loads(document)
    return document if is_same else json.dumps(parsed, separators=(",", ":"))
