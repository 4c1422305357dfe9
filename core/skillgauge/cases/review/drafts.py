"""The drafts in the store, and what a person can do with one."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from skillgauge.cases.drafts import as_yaml
from skillgauge.cases.lint import lint_cases
from skillgauge.cases.mining.mine import DISMISSED
from skillgauge.findings.present import REVIEWED
from skillgauge.kernel import Case, InputError, Kernel
from skillgauge.kernel.cases import TRIED
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.study import Stored


def waiting_drafts(stored: Stored) -> Iterator[tuple[str, Case]]:
    """The drafts that wait for review.

    This includes the cases that `check` kept, which count before anyone has read them.
    """
    cases = stored.context.store.cases
    for name in (name for name in cases.assets() if not name.startswith(DISMISSED)):
        for case in cases.of_asset(name):
            if case.draft or (TRIED in case.extra and REVIEWED not in case.extra):
                yield name, case


def as_editable(case: Case) -> str:
    return as_yaml([evolve(case, draft=False, extra={})])


def settle_draft(stored: Stored, name: str, case: Case, action: str, text: str = "") -> None:
    """`yes`, `no`, `flip`, or `edit` with its new text."""
    cases = stored.context.store.cases
    now = cases.of_asset(name)
    if case not in now:
        return  # Forgotten meanwhile, and not to be brought back.
    if action == "no":
        cases.merge(DISMISSED + name, [case])
        cases.merge(name, [each for each in now if each != case], replace=True)
        return
    if action == "flip":
        opposite = not case.should_trigger
        case = Case(id=case.id, prompt=case.prompt, should_trigger=opposite, extra=case.extra)
    if action == "edit":
        if PROVENANCE in case.extra:  # By this copy, `forget` finds the trials of its old text.
            cases.merge(DISMISSED + name, [case])
        case = evolve(parse_edit(stored.context.kernel, text), id=case.id, extra=case.extra)
    mark = {REVIEWED: True} if TRIED in case.extra else {}
    cases.merge(name, [evolve(case, draft=False, extra={**case.extra, **mark})])


def parse_edit(kernel: Kernel, text: str) -> Case:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "cases.yaml")).write_bytes(text.encode(errors="replace"))
        try:
            found = kernel.suite_readers["cases.yaml"].read(path, path.parent) or ()
        except InputError as error:
            raise InputError(str(error).replace(f"{path}:", "Line ")) from None
    if len(found) != 1:
        raise InputError("The text must hold one case, under `cases:`.")
    if faults := [each for each in lint_cases(kernel, found, None) if each.severity == "error"]:
        raise InputError(f"{faults[0].message}.")
    return evolve(found[0], origin="")
