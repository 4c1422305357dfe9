"""What a path or the store adds to a suite, and cases that could never be checked."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from skillgauge.discovery.assets import Asset, read_again, read_single_file
from skillgauge.discovery.lineage import Identity, stored_cases
from skillgauge.discovery.search import location_in, search
from skillgauge.kernel.assets import SKILL_FILE, SUITE_FOLDER
from skillgauge.kernel.cases import Assertion, Case, Instruction
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.manager import Kernel, explain
from skillgauge.kernel.trials import TRIGGER
from skillgauge.store import Store
from skillgauge.suites.prose import is_about_loading
from skillgauge.suites.scoring import without
from skillgauge.suites.search import Suites


def other_subject(kernel: Kernel, path: Path) -> Asset | None:
    """What a path with no skill in it is: a command, a subagent, instructions or a plugin."""
    readers, path = kernel.manifest_readers, Path(os.path.abspath(path))
    if path.is_file():
        return None if SUITE_FOLDER in path.parts[-3:] else read_single_file(path, readers)
    names = [n for each in readers.values() for n in each.filenames if n.endswith("plugin.json")]
    location = location_in(path, names)
    return read_again("plugin", location, readers) if location else None


def standalone_cases(
    kernel: Kernel, path: Path, repository: Path | None, warn: Callable[[str], None]
) -> list[Case]:
    """The cases at `path`, if it is a suite that needs no skill. Otherwise none."""
    if path.name == SKILL_FILE or (path.is_dir() and any(search(path, [SKILL_FILE]))):
        return []
    if not path.exists() or (path.is_file() and other_subject(kernel, path)):
        return []
    cases = (found := Suites(kernel, repository).at(path)).whole()
    if not (cases and all(case.standalone for case in cases)):
        return []
    for line in found.unread:
        warn(line)
    return cases


def stored_beside(own: Sequence[Case], store: Store, asset: Asset) -> list[Case]:
    """The cases that the store keeps for a skill, but for those whose id its folder has too."""
    taken = {case.id for case in own}
    version = store.fingerprints.filed_as(asset.fingerprint)
    skill = Identity(asset.name, asset.location.folder, version, asset.manifest.description)
    return [case for case in stored_cases(store, skill) if case.id not in taken]


class Fault(NamedTuple):
    case: Case
    code: str
    message: str

    def __str__(self) -> str:
        return f"{self.case.origin}: case {self.case.id!r}: {self.message}."


def faults(kernel: Kernel, cases: Iterable[Case]) -> Iterator[Fault]:
    """Everything that must be mended before money is spent on these cases."""
    first_use: dict[str, Case] = {}
    for case in cases:
        if (first := first_use.setdefault(case.id, case)) is not case:
            yield Fault(case, "duplicate-id", f"the case at {first.origin} has this id; rename one")
        yield from (Fault(case, *each) for each in assertion_faults(kernel, case.assertions))


def assertion_faults(kernel: Kernel, assertions: Iterable[Assertion]) -> Iterator[tuple[str, str]]:
    """The code and the message of each assertion that could never be checked."""
    for assertion in assertions:
        assertion_type = kernel.assertion_types.get(assertion.type)
        if assertion_type is None:
            known = ", ".join(sorted(kernel.assertion_types))
            reason = f"unknown assertion type {assertion.type!r}; use one of: {known}"
            yield "unknown-assertion", reason
            continue
        try:
            assertion_type.validate(assertion)
            _refuse_misspelt(assertion.options, getattr(assertion_type, "keys", ()))
        except Exception as error:
            reason = str(error) if isinstance(error, ValueError) else explain(error)
            yield "bad-assertion", f"{assertion.type}: {reason}"


def instruction_faults(kernel: Kernel, instructions: Iterable[Instruction]) -> Iterator[str]:
    for each in instructions:
        for _, message in assertion_faults(kernel, each.assertions):
            yield f"{each.origin or 'The store'}: instruction {each.id!r}: {message}."


def _refuse_misspelt(options: Iterable[str], known: Collection[str]) -> None:
    for key in (key for key in options if key not in known):
        near = [each for each in known if abs(len(each) - len(key)) <= 2]
        if meant := get_close_matches(key, near, 1, 0.8):
            raise ValueError(f"`{key}` is not one of its keys; write `{meant[0]}`, or rename it")


def require_sound(kernel: Kernel, cases: Iterable[Case]) -> None:
    if found := list(faults(kernel, cases)):
        raise InputError("\n".join(map(str, found)))


def outcome_checks_only(case: Case) -> Case:
    """The case without checks that pass only if the skill is present: they would fake a lift."""
    assertions = (
        assertion
        for assertion in case.assertions
        if str(assertion) not in case.with_skill_only
        and (assertion.type, str(assertion.target).lower()) != ("calls_tool", "skill")
    )
    rubric = (
        criterion
        for criterion in case.rubric
        if criterion not in case.with_skill_only and not is_about_loading(criterion)
    )
    # A task has only its instructions to show what the skill adds.
    instructions = () if case.assertions or case.rubric else case.instructions
    kept = evolve(case, assertions=tuple(assertions), rubric=tuple(rubric))
    dropped = {TRIGGER, *map(str, case.assertions), *case.rubric}
    return evolve(
        kept,
        scoring=without(case.scoring, dropped - {*map(str, kept.assertions), *kept.rubric}),
        expects=(),
        instructions=instructions,
        ignores_choice=bool(instructions),
    )


def unrunnable_checks(case: Case) -> list[str]:
    """The case's checks that no trial will run, each with the reason."""
    ignored = () if case.should_trigger or case.needs_every_check else case.assertions
    reason = "a negative case tests only that the skill is not chosen"
    return [*case.unrunnable, *(f"{assertion}: {reason}" for assertion in ignored)]


def unrunnable_warnings(cases: Iterable[Case]) -> Iterator[str]:
    """One line for each such check, however many cases have it."""
    having: dict[str, list[str]] = {}
    for case in cases:
        for check in unrunnable_checks(case):
            having.setdefault(check, []).append(case.id)
    for check, ids in having.items():
        where = ", ".join(map(repr, ids)) if len(ids) <= 3 else f"{len(ids)} cases"
        yield f"ungraded in {where}: {check}."
