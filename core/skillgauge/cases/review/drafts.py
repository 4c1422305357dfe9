"""The drafts in the store, and what a person can do with one."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from functools import partial
from pathlib import Path

from attrs import evolve

from skillgauge.cases.drafts import as_yaml
from skillgauge.cases.lint import lint_cases, unknown_keys
from skillgauge.cases.mining.drafting import MINED
from skillgauge.cases.mining.mine import DISMISSED
from skillgauge.findings.present import REVIEWED
from skillgauge.kernel import Case, InputError, Kernel
from skillgauge.kernel.cases import TRIED
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.store import Store
from skillgauge.study import Stored

Undo = Callable[[Stored], None]
"""Takes a decision back. Raises `InputError` if its draft has changed since."""
_Filed = Mapping[str, tuple[int, Case | None]]
"""For a skill's cases and for its dismissed ones: where one case stands, and what it is."""
_OURS = (TRIED, REVIEWED, MINED, PROVENANCE)


def waiting_drafts(
    stored: Stored, known: dict[str, tuple[str, list[Case]]] | None = None
) -> Iterator[tuple[str, Case]]:
    """The drafts that wait for review.

    This includes the cases that `check` kept, which count before anyone has read them. `known`
    spares a later call the decoding of those that have not changed.
    """
    cases, known = stored.context.store.cases, {} if known is None else known
    for name, now in cases.documents().items():
        if name.startswith(DISMISSED):
            continue
        version, found = known.get(name, ("", []))
        if version != now:
            found = [
                case
                for case in cases.of_asset(name)
                if case.draft or (TRIED in case.extra and REVIEWED not in case.extra)
            ]
            known[name] = now, deepcopy(found)  # A copy holds its files, and outlasts the store.
        yield from ((name, case) for case in found)


def as_editable(case: Case) -> str:
    """Empty if the case cannot be written as text, as with a binary file."""
    try:
        return as_yaml([evolve(case, draft=False, extra={})])
    except InputError:
        return ""


def settle_draft(stored: Stored, name: str, case: Case, action: str, text: str = "") -> Undo:
    """`yes`, `no`, `flip`, or `edit` with its new text. A flip may come with an edit too."""
    store, new = stored.context.store, case
    if is_edited := action == "edit" or (action == "flip" and bool(text)):
        edited = parse_edit(stored.context.kernel, text)
        new = evolve(edited, id=case.id, extra={**case.extra, **edited.extra})
    if action == "flip":
        opposite = not case.should_trigger
        new = Case(id=case.id, prompt=new.prompt, should_trigger=opposite, extra=new.extra)
    mark = {REVIEWED: True} if TRIED in case.extra else {}
    with store.transaction():
        before = _filed(store, name, case.id)
        # If it was forgotten meanwhile, it is not brought back.
        if before[name][1] == case:
            # By the dismissed copy of an edited case, `forget` finds the trials of its old text.
            if action == "no" or (is_edited and PROVENANCE in case.extra):
                store.cases.put(DISMISSED + name, [case])
            if action == "no":
                store.cases.place(name, case.id, None)
            else:
                store.cases.put(name, [evolve(new, draft=False, extra={**new.extra, **mark})])
        after = _filed(store, name, case.id)
    return partial(_undo, name, case.id, deepcopy(before), deepcopy(after))


def _filed(store: Store, name: str, case: str) -> _Filed:
    def find(pile: str) -> tuple[int, Case | None]:
        own = enumerate(store.cases.of_asset(pile))
        return next(((at, each) for at, each in own if each.id == case), (0, None))

    return {pile: find(pile) for pile in (name, DISMISSED + name)}


def _undo(name: str, case: str, before: _Filed, after: _Filed, stored: Stored) -> None:
    store = stored.context.store
    with store.transaction():
        if any(now != after[pile][1] for pile, (_, now) in _filed(store, name, case).items()):
            raise InputError(f"{case} has changed since, so it was left as it is.")
        for pile, (at, earlier) in before.items():
            store.cases.place(pile, case, earlier, at)


def parse_edit(kernel: Kernel, text: str) -> Case:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "cases.yaml")).write_bytes(text.encode(errors="replace"))
        try:
            found = kernel.suite_readers["cases.yaml"].read(path, path.parent) or ()
        except InputError as error:
            raise InputError(str(error).replace(f"{path}:", "Line ")) from None
    if len(found) != 1:
        raise InputError("The text must hold one case, under `cases:`.")
    [case] = found
    # A key that nothing reads may be a misspelt one, whose checks would be lost.
    outside = [*case.suite_extra, *(key for key in _OURS if key in case.extra)]
    refuse_keys(text, [*unknown_keys(kernel, case), *((key, None) for key in outside)])
    if faults := [each for each in lint_cases(kernel, found, None) if each.severity == "error"]:
        raise InputError(f"{faults[0].message}.")
    return evolve(case, origin="")


def refuse_keys(text: str, unknown: Iterable[tuple[str, str | None]]) -> None:
    for key, meant in unknown:
        line = next((n for n, own in enumerate(text.split("\n"), 1) if f"{key}:" in own), 1)
        way_out = f"Is it `{meant}`?" if meant else "Correct or remove it."
        raise InputError(f"Line {line}: `{key}` is no known key here. {way_out}")
