"""Saying why cases do not run, in a few lines."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillgauge.kernel.cases import Case
from skillgauge.kernel.reports import count
from skillgauge.suites.search import Suites

_MOST_LINES = 5


def why_nothing_runs(
    said: Sequence[str], suites: Suites, paths: Sequence[Path], taken: Sequence[Case]
) -> list[str]:
    """The warnings when no case can run. `said` are those about the cases in `taken`."""
    lines = [*_for_no_skill(suites, paths, taken), *said]
    if len(lines) <= _MOST_LINES + 1:
        return lines
    more = count(len(lines) - _MOST_LINES, "more reason")
    return [*lines[:_MOST_LINES], f"No case can run. `skillgauge cases lint` gives {more}."]


def _for_no_skill(suites: Suites, paths: Sequence[Path], taken: Sequence[Case]) -> Iterator[str]:
    places = {os.path.abspath(case.origin) for case in taken}
    left = {
        file.path: cases
        for path in filter(Path.is_dir, paths)
        for file in suites.under(path).files
        if (cases := [case for case in file.cases if os.path.abspath(case.origin) not in places])
    }
    if left:
        others = f" and {count(len(left) - 1, 'other file')}" if len(left) > 1 else ""
        yield (
            f"No skill here is named by {count(sum(map(len, left.values())), 'case')} in "
            f"{min(left)}{others}. Name a suite's folder after its skill, or pass it with --cases."
        )
