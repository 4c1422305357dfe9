"""Whether Codex shortens the descriptions in its listing of skills."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillgauge.kernel import Problem, Treatment
from skillgauge_adapters.hosts.loading.review import Assets, over_budget
from skillgauge_adapters.hosts.loading.rules import Rules
from skillgauge_adapters.manifests.untyped_json import dig, text

_BUDGET = 21_000
_BUILT_IN = 1_700
_LAST_WITH_DESCRIPTIONS, _FIRST_WITHOUT = (0, 173), (0, 177)
"""The releases in which each default was seen. Those between them were not tried."""
_LONGEST_FIRST_ROW = 1 << 20


def listing_problems(
    rules: Rules,
    home: Path,
    config: Mapping[str, Any],
    assets: Assets,
    treatments: Sequence[Treatment],
) -> tuple[Problem, ...]:
    size = _BUILT_IN + sum(
        len(f"- {treatment.name}:  (file: r0/{location.folder.name}/SKILL.md)\n")
        + min(len(manifest.description), rules.description_limit)
        for (location, manifest), treatment in zip(assets, treatments, strict=True)
        if treatment.loaded and manifest.kind == "skill"
    )
    omits = dig(config, "features", "omit_skill_descriptions")
    if size <= _BUDGET or omits is True:
        return ()
    effect = "descriptions are shortened"
    if omits is not False:
        release = _last_used_release(home)
        if release and release >= _FIRST_WITHOUT:
            return ()
        if not release or release > _LAST_WITH_DESCRIPTIONS:
            effect += ", unless your release lists none (0.177 and later do not)"
    return over_budget(rules, size, _BUDGET, effect)


def _last_used_release(home: Path) -> tuple[int, int] | None:
    """The release that began the newest conversation. A scan starts no program to ask it."""
    if newest := max(home.glob("sessions/*/*/*/rollout-*.jsonl"), default=None):
        with suppress(OSError, ValueError, RecursionError):
            if not newest.is_file():  # Opening a pipe would wait for ever.
                return None
            with newest.open("rb") as file:
                row = json.loads(file.readline(_LONGEST_FIRST_ROW))
            if found := re.match(r"(\d+)\.(\d+)", text(row, "payload", "cli_version")):
                return int(found[1]), int(found[2])
    return None
