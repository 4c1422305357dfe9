"""Which skill a case is for, and whether it is positive for that skill."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from attrs import evolve

from skillgauge.discovery.search import search
from skillgauge.files.text import read_text
from skillgauge.kernel import SKILL_FILE, Case, InputError
from skillgauge_adapters.manifests.frontmatter import split
from skillgauge_adapters.suites.builder import unjudged


def skills_in(folder: Path) -> list[Path]:
    return [found.folder for found in search(folder, [SKILL_FILE])]


def names_of(skill: Path) -> set[str]:
    """A skill is known by its folder and by its `name`, which often differ."""
    names = {Path(os.path.abspath(skill)).name}
    with suppress(InputError):
        names.add(split(read_text(skill / SKILL_FILE)).fields.spelling.get("name", ""))
    return {plain(name) for name in names if name}


def plain(name: str) -> str:
    """A skill's name without its plugin, which a host puts before a colon."""
    return name.rpartition(":")[2].strip().lower()


def as_seen_by(case: Case, names: Collection[str], exists: Callable[[str], bool]) -> Case:
    """The case as it applies to the skill that has these names, if any.

    `exists` tells whether another skill exists.
    """
    if not (case.expects or case.forbids):
        return case
    expects, forbids = ([*map(plain, each)] for each in (case.expects, case.forbids))
    names = names or ([plain(case.skill)] if case.skill else expects or forbids)
    if any(name in names for name in forbids) or (forbids == ["*"] and not expects):
        return _negative(case)
    if not expects or any(name in names for name in expects):
        others = (f"{name} is not chosen: only this skill is measured" for name in forbids)
        return evolve(case, forbids=(), unrunnable=(*case.unrunnable, *others))
    if any(map(exists, expects)):
        others = (f"{each}: it checks the answer of another skill" for each in case.assertions)
        unrunnable = (*case.unrunnable, *others)
        return _negative(evolve(case, assertions=(), unrunnable=unrunnable, scoring=None))
    reason = f"it expects the skill {case.expects[0]!r}, which is neither this one nor one near it"
    way_out = "correct the name, or mark the case as negative"
    return (
        evolve(case, blocker=case.blocker or f"{reason}: {way_out}")
        if case.should_trigger
        else case
    )


def _negative(case: Case) -> Case:
    unrunnable = (*case.unrunnable, *unjudged(case.rubric))
    return evolve(
        case, should_trigger=False, rubric=(), unrunnable=unrunnable, expects=(), forbids=()
    )
