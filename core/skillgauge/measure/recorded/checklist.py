"""`baseline checklist`: the cases to replay by hand, in a file that takes their verdicts."""

import hashlib
import json
import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import frozen

from skillgauge.discovery.assets import Asset
from skillgauge.discovery.installed import installed_skills
from skillgauge.files.text import write_text
from skillgauge.kernel import Block, Case, InputError, Report, Table, Text, count
from skillgauge.kernel.reports import SCHEMA_VERSION
from skillgauge.replay.options import Context
from skillgauge.study.asset_paths import find_skills
from skillgauge.study.subjects import suite_of
from skillgauge.study.workbench import as_paths

if TYPE_CHECKING:
    from skillgauge.measure.commands import WriteChecklistRequest

MAX_REPEATS = 1000
_INSTRUCTIONS = (
    "Send each prompt in a new conversation, once for each slot in `runs`. Replace null with true "
    "if the answer meets everything in `expect`, and with false if not. Leave null for a replay "
    'that did not happen or ended in an error. Set `attribution` to "environment" where a '
    "missing program or service caused the failures."
)


@frozen(kw_only=True)
class ListedAsset:
    name: str
    fingerprint: str
    cases: int
    skipped_drafts: int


@frozen(kw_only=True)
class ChecklistReport(Report):
    command = "baseline checklist"
    file: str
    model: str
    repeats: int
    assets: tuple[ListedAsset, ...]

    def blocks(self) -> Iterator[Block]:
        yield Table(
            ("skill", "fingerprint", "cases", "drafts skipped"),
            [(a.name, a.fingerprint[:8], str(a.cases), str(a.skipped_drafts)) for a in self.assets],
        )
        replays = count(self.repeats * sum(asset.cases for asset in self.assets), "replay")
        yield Text(f"{self.file} lists {replays} on {self.model}. Fill in their `runs`.")
        yield Text(f"Next: skillgauge baseline record {shlex.quote(self.file)}")


def write_checklist(context: Context, request: "WriteChecklistRequest") -> ChecklistReport:
    paths, file = as_paths(request.paths), Path(request.to)
    if not 1 <= request.repeats <= MAX_REPEATS:
        raise InputError(f"--repeats must be from 1 to {MAX_REPEATS:,}: {request.repeats}.")
    if not (model := request.model.strip()):
        raise InputError("--model needs the name of the model that will answer.")
    assets: list[ListedAsset] = []
    rows: list[dict[str, Any]] = []
    warnings: list[str] = []
    skills = find_skills(context, paths) if paths else installed_skills(context)
    for asset in {(skill.name, skill.fingerprint): skill for skill in skills}.values():
        # As in every rate, negative cases have no part.
        positives = [case for case in suite_of(context, asset) if case.should_trigger]
        cases = [case for case in positives if request.allow_draft or not case.draft]
        drafts = len(positives) - len(cases)
        for case in (case for case in cases if case.blocker):
            warnings.append(f"{asset.name}: case {case.id!r} is left out: {case.blocker}.")
        listed = [_row(asset, case, model, request.repeats) for case in cases if not case.blocker]
        rows += listed
        assets.append(
            ListedAsset(
                name=asset.name,
                fingerprint=asset.fingerprint,
                cases=len(listed),
                skipped_drafts=drafts,
            )
        )
    if not rows:
        has_drafts = any(asset.skipped_drafts for asset in assets)
        way_out = "Add --allow-draft to list drafts" if has_drafts else "Add evals/cases.yaml"
        raise InputError(f"There is no positive case to replay. {way_out}.")
    _save(file, {"schema_version": SCHEMA_VERSION, "how": _INSTRUCTIONS, "results": rows})
    return ChecklistReport(
        file=str(file),
        model=model,
        repeats=request.repeats,
        assets=tuple(assets),
        warnings=tuple(warnings),
    )


def _row(asset: Asset, case: Case, model: str, repeats: int) -> dict[str, Any]:
    task = {
        "prompt": case.prompt,
        "files": [file.path for file in case.files],
        "expect": [*map(str, case.assertions), *case.rubric, *case.unrunnable],
        "reference": case.reference,
        "draft": case.draft,
    }
    # Approving a draft does not change what it asks.
    digest = hashlib.sha256(json.dumps({**task, "draft": None}).encode()).hexdigest()[:16]
    return {
        "skill": asset.name,
        "case_id": case.id,
        **{key: value for key, value in task.items() if value},
        "runs": [None] * repeats,
        "attribution": None,
        "model": model,
        "fingerprint": asset.fingerprint,
        "checks": digest,
    }


def _save(file: Path, document: object) -> None:
    if os.path.lexists(file):
        raise InputError(f"{file} exists, and may hold verdicts. Name another with --to.")
    write_text(file, json.dumps(document, indent=2, ensure_ascii=False) + "\n")
