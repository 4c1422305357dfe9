"""Whether a corpus covers what its manifest's `constraints` ask for."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import inf

from skillgauge_adapters.phase1.case_files import Faults, Rail, Response
from skillgauge_adapters.phase1.settings import Phase1Settings

_TAG_MINIMA = "coverage_minima"


def shortfalls(entries: Sequence[Rail | Response], settings: Phase1Settings) -> Faults:
    responses = [entry for entry in entries if isinstance(entry, Response)]
    counts = dict(_counts(entries, responses, settings))
    tags = Counter(tag for entry in entries for tag in entry.tags)
    for key, least in settings.constraints.items():
        if key == _TAG_MINIMA and isinstance(least, dict):
            for tag, number in least.items():
                yield from _at_least(key, number, tags[tag], f"cases tagged {tag}")
        elif key in counts:
            yield from _at_least(key, least, *counts[key])
        elif share := re.fullmatch("min_(.+)_pct", key):
            tagged = sum(share[1] in entry.tags for entry in responses)
            percent = Fraction(100 * tagged, len(responses) or 1)
            yield from _at_least(key, least, percent, f"percent of responses tagged {share[1]}")
        else:
            known = ", ".join((*counts, "min_TAG_pct", f"{_TAG_MINIMA} (a mapping)"))
            yield key, f"is no constraint; use {known}"


def _counts(
    entries: Sequence[Rail | Response], responses: Sequence[Response], settings: Phase1Settings
) -> Iterator[tuple[str, tuple[int, str]]]:
    yield "min_cases", (len(entries), "cases")
    yield "min_phase2_rail_cases", (len(entries) - len(responses), "rail cases")
    halves = {(each.pair_id, each.resource_state) for each in responses if each.pair_id}
    pairs = sum(states == 2 for states in Counter(pair for pair, _ in halves).values())
    yield "min_complete_resource_pairs", (pairs, "pairs with both resource states")
    for project in settings.dossiers:
        own = sum(each.project_key == project for each in responses)
        yield f"min_{project.replace('-', '_')}_cases", (own, f"responses about {project}")


def _at_least(key: str, least: object, found: int | Fraction, what: str) -> Faults:
    if isinstance(least, bool) or not isinstance(least, int | float) or not 0 <= least < inf:
        yield key, f"needs an unquoted number from 0 up, not {least!r}"
    elif found < Fraction(str(least)):
        yield key, f"asks for {least} {what}, and the corpus has {float(found):.6g}"
