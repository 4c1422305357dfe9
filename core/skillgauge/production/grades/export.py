"""`grades export`: finalised grades as cases, each with the person's scores. It only reads."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from skillgauge.cases.drafts import write_drafts
from skillgauge.cases.mining.drafting import CORRECTION, bare_draft, draft_of_use
from skillgauge.files.times import utc
from skillgauge.history.prompts import stands_alone
from skillgauge.kernel import (
    Block,
    Case,
    Episode,
    Grade,
    InputError,
    Outcome,
    Report,
    Table,
    Text,
    count,
)
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.production.grade_schema import DETAILS, EVIDENCE
from skillgauge.production.grades.current import (
    EDITED,
    invalidity,
    is_from_review,
    staleness,
)
from skillgauge.production.products import Products
from skillgauge.store import Store
from skillgauge.store.episodes import Selection

_CHARACTERS_A_FILE = 400_000
"""Keeps each file under a suite's size limit, even if YAML must escape every character."""
_SHOWN = 10


@frozen(kw_only=True)
class HumanScore:
    dimension: str
    value: float
    source: str = "human"
    details: Mapping[str, str]


@frozen(kw_only=True)
class GradedCase:
    id: str
    suite: str
    """The skill, or the product's format."""
    episode: str
    scan: str
    prompt: str
    output: str
    observed_posture: str | None
    replay_ready: bool
    replay_unready_reason: str | None
    grade: Mapping[str, Any]
    revision: int
    graded_at: str
    scores: tuple[HumanScore, ...] | None
    """None for a grade from `review`, which names no dimension."""


@frozen
class Rejected:
    episode: str
    reason: str


@frozen(kw_only=True)
class GradesReport(Report):
    command = "grades export"
    cases: tuple[GradedCase, ...]
    """The graded cases, newest episode first."""
    rejected: tuple[Rejected, ...]
    not_finalised: int
    without_skill: int
    files: tuple[str, ...]

    @property
    def outcome(self) -> Outcome:
        return "finding" if self.rejected else "ok" if self.cases else "unmeasured"

    def blocks(self) -> Iterator[Block]:
        ready = sum(case.replay_ready for case in self.cases)
        yield Text(f"{count(len(self.cases), 'graded case')}, {ready:,} ready to replay.")
        vectors = [case.scores for case in self.cases if case.scores]
        passes = (sum(int(score.value) for score in row) for row in zip(*vectors, strict=True))
        rows = [(name, f"{n}/{len(vectors)}") for name, n in zip(DETAILS, passes, strict=False)]
        yield Table(("dimension", "passed by people"), rows)
        left_out = Counter(filter(None, (case.replay_unready_reason for case in self.cases)))
        left_out["the grade needs a regrade, or has an old version"] = self.not_finalised
        left_out["the episode used no skill"] = self.without_skill
        yield Table(("left out", "why"), [(f"{n:,}", why) for why, n in left_out.items() if n])
        for each in self.rejected[:_SHOWN]:
            yield Text(f"Rejected {each.episode}: {each.reason}.", "bad")
        if len(self.rejected) > _SHOWN:
            yield Text(f"The JSON lists all {len(self.rejected):,} that were rejected.", "bad")
        yield from (Text(f"Wrote {file}") for file in self.files)
        if self.files:
            yield Text("They hold real prompts, so read them before you share them.", "warning")
        elif ready:
            yield Text("Name a FOLDER to write them for `skillgauge run`.", "muted")


def export_grades(
    store: Store, products: Products, selection: Selection, since: float | None, folder: Path | None
) -> GradesReport:
    """Export grades as cases. `since` refers to when the grade was given."""
    if folder and folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Name a new folder: an export replaces nothing.")
    graded: list[GradedCase] = []
    rejected: list[Rejected] = []
    suites: defaultdict[str, list[Case]] = defaultdict(list)
    not_finalised = without_skill = 0
    with store.ledger.reading():
        for episode in store.episodes.select(selection, newest_first=True):
            grade = store.grades.latest(episode.id)
            if grade is None or (since is not None and grade.graded_at < since):
                continue
            if staleness(grade, of_product=bool(products.of(episode))):
                not_finalised += 1
                continue
            try:
                cases = _cases(products, episode, grade)
            except ValueError as error:
                rejected.append(Rejected(episode.id, str(error)))
                continue
            without_skill += not cases
            for suite, case in cases.items():
                graded.append(_described(suite, case, episode, grade))
                if folder and not case.blocker:
                    suites[suite].append(case)
    files = [
        write_drafts(folder / re.sub(r"[^\w-]", "_", suite), "graded", part)
        for suite, cases in sorted(suites.items())
        for part in _parts(cases)
        if folder
    ]
    return GradesReport(
        cases=tuple(graded),
        rejected=tuple(rejected),
        not_finalised=not_finalised,
        without_skill=without_skill,
        files=tuple(map(str, files)),
        warnings=products.warnings,
    )


def _cases(products: Products, episode: Episode, grade: Grade) -> dict[str, Case]:
    """The cases that a grade gives, by suite. Raises `ValueError`."""
    if fault := invalidity(grade, episode):
        raise ValueError(fault)
    if product := products.of(episode):
        made = {str(products.name): product.case(episode, grade)}
    else:
        skills = (use.asset.rpartition(":")[2] for use in episode.uses)
        made = {skill: _of_skill(episode, skill, grade) for skill in skills}
    return {
        suite: evolve(
            case,
            id=f"export-evaluation-{episode.id}",
            draft=False,
            extra={**case.extra, PROVENANCE: [episode.id]},
        )
        for suite, case in made.items()
    }


def _of_skill(episode: Episode, skill: str, grade: Grade) -> Case:
    """The case that mining would make, had the person said the same in `review`."""
    if grade.payload.get("relevance_judgment") == "false_positive":
        case = bare_draft("similar", episode).case
    elif edited := grade.payload.get(EDITED):
        case = draft_of_use(
            evolve(episode, output=edited), skill, evolve(grade, accepted=True)
        ).case
    elif is_from_review(grade):
        case = draft_of_use(episode, skill, grade).case
    else:
        said = (f"{key}: {grade.payload[key]}" for key in _explaining(grade, *DETAILS))
        note = "; ".join(filter(None, (grade.payload.get("failure_note"), *said)))
        case = draft_of_use(episode, skill, evolve(grade, payload={CORRECTION: note})).case
    blocker = None if stands_alone(episode) else "prompt_does_not_stand_alone"
    return evolve(case, blocker=blocker, extra={})


def _explaining(grade: Grade, *dimensions: str) -> list[str]:
    keys = [key for dimension in dimensions for key in DETAILS[dimension]]
    keys += [EVIDENCE] if "factual_support" in dimensions else []
    return [key for key in keys if grade.payload.get(key)]


def _described(suite: str, case: Case, episode: Episode, grade: Grade) -> GradedCase:
    scores = tuple(
        HumanScore(
            dimension=dimension,
            value=float(dimension not in (grade.payload.get("dimensions") or ())),
            details={key: grade.payload[key] for key in _explaining(grade, dimension)},
        )
        for dimension in DETAILS
    )
    return GradedCase(
        id=case.id,
        suite=suite,
        episode=episode.id,
        scan=episode.conversation,
        prompt=case.prompt,
        output=episode.output,
        observed_posture=episode.extra.get("posture"),
        replay_ready=not case.blocker,
        replay_unready_reason=case.blocker,
        grade=grade.payload,
        revision=grade.revision,
        graded_at=utc(grade.graded_at),
        scores=None if is_from_review(grade) else scores,
    )


def _parts(cases: Sequence[Case]) -> Iterator[list[Case]]:
    part: list[Case] = []
    size = 0
    for case in cases:
        own = len(json.dumps([case.prompt, case.reference, case.rubric, case.extra]))
        own += sum(len(file.content) for file in case.files)
        if part and size + own > _CHARACTERS_A_FILE:
            yield part
            part, size = [], 0
        part.append(case)
        size += own
    yield part
