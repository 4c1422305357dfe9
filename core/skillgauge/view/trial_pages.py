"""The pages that put two trials side by side: for a finding, a line of the skill, or a trial."""

import io
from collections.abc import Sequence
from typing import Any

from werkzeug import Response
from werkzeug.utils import send_file

from skillgauge.findings.evidence import evidence_of
from skillgauge.findings.present import Present
from skillgauge.findings.records import InstructionStanding
from skillgauge.findings.wording import finding_of
from skillgauge.kernel import Instruction
from skillgauge.stats.graded import WHOLE_CASE
from skillgauge.store.fact_records import Fact, Observation
from skillgauge.view.grids import Grid, grid_of, grid_of_check, grid_of_proof
from skillgauge.view.library import Entry, slug
from skillgauge.view.parting import aligned
from skillgauge.view.site import Visit, first, required
from skillgauge.view.skill_pages import skill_at
from skillgauge.view.source import edit_between
from skillgauge.view.trials import OpenTrial, SkillTrials, image_type


def finding(visit: Visit, key: str, name: str, trial: int | None = None) -> bytes:
    skill = visit.library.skill(visit.stored, key)
    if not (skill and skill.finding(name)):  # A finding outlasts a rename.
        skill = next((s for s in visit.library.skills(visit.stored) if s.finding(name)), skill)
    skill = required(skill, "finding")
    trials = SkillTrials(visit.stored, skill.identity)
    # A finding that people's grades have overturned keeps its page, on which they are taken back.
    evidence = evidence_of(name, trials.facts, trials.grades)
    is_overturned = evidence is None
    evidence = required(evidence or evidence_of(name, trials.facts, {}), "finding")
    found = skill.finding(name) or finding_of(
        evidence.latest, None, Present.at(evidence.latest.fact)
    )
    origin, latest = (grid_of_proof(each, trials.grades) for each in evidence)
    grid, track = latest, evidence.latest
    if trial is None or not latest.row_of(trial):
        opened = _open(trials, origin.pair(trial), evidence.first.fact)
        if len(opened) == 2 or trial:
            grid, track = origin, evidence.first
    opened = _open(trials, grid.pair(trial), track.fact)
    if trial and not opened:
        return single(visit, skill.key, trial)
    if not (opened or grid.rows):  # An earlier release noted only the failing trials.
        opened = _open(trials, found.trials[:1], None)
    old, new = (each.version for each in origin.sides)
    row = grid.row_of(opened[-1].header.id) if opened else None
    return _pair(
        visit,
        "finding",
        skill,
        opened,
        row.check if row else WHOLE_CASE,
        finding=found,
        is_overturned=is_overturned,
        grid=latest,
        label=trials.label,
        base=f"{skill.url}finding/{found.id}/",
        edited=old != new and edit_between(visit.stored.context.store, old, new),
    )


def line(visit: Visit, key: str, name: str, trial: int | None = None) -> bytes:
    skill = skill_at(visit, key)
    own = first((each for each in skill.standing.instructions if slug(each.id) == name), "line")
    trials = SkillTrials(visit.stored, skill.identity)
    check = Instruction(id=own.id, quote=own.quote).check
    fact, seen = _last_tested(trials, own, trial) or (None, None)
    grid = grid_of_check(seen, check, trials.grades) if seen else Grid([], [])
    if trial and not grid.row_of(trial):
        return single(visit, key, trial)
    base = f"{skill.url}line/{name}/"
    opened = _open(trials, grid.pair(trial), fact)
    return _pair(visit, "line", skill, opened, check, instruction=own, grid=grid, base=base)


def _last_tested(
    trials: SkillTrials, instruction: InstructionStanding, chosen: int | None
) -> tuple[Fact, Observation] | None:
    """The study that gave the instruction its state, or else one that has the chosen trial."""
    own = instruction.not_followed_in or instruction.followed_in or 0
    check = Instruction(id=instruction.id, quote="").check
    for wanted in (own, chosen or 0):
        uses = [each for each in trials.uses(wanted) if wanted and check in each.trials.checks]
        uses.sort(
            key=lambda use: (not use.fact.is_partial, use.fact.at, not use.observation.is_follow_up)
        )
        for use in reversed(uses):
            grid = grid_of_check(use.observation, check, trials.grades)
            if grid.row_of(wanted) and (chosen is None or grid.row_of(chosen)):
                return use.fact, use.observation
    return None


def single(visit: Visit, key: str, trial: int) -> bytes:
    """A trial, beside one of its case that ended otherwise in the first comparison that had it."""
    skill = skill_at(visit, key)
    trials = SkillTrials(visit.stored, skill.identity)
    own = required(trials.open(trial), "trial")
    grid, opened = Grid([], []), [own]
    if use := min(trials.uses(trial), key=lambda u: not u.observation.baseline, default=None):
        sides = [*filter(None, (use.observation.baseline, use.observation.candidate))]
        grid = grid_of(sides, {use.case: WHOLE_CASE}, trials.grades)
        opened = _open(trials, grid.pair(trial), None) or opened
    return _pair(visit, "trial", skill, opened, WHOLE_CASE, trial=own, grid=grid, base=None)


def _open(trials: SkillTrials, ids: Sequence[int], fact: Fact | None) -> list[OpenTrial]:
    return [own for each in ids if (own := trials.open(each, fact))]


def _pair(
    visit: Visit, template: str, skill: Entry, opened: list[OpenTrial], check: str, **values: Any
) -> bytes:
    fault = opened[-1].result(check) if opened else None
    blamed = fault.step if fault and fault.passed is False else None
    steps = aligned([each.messages for each in opened], blamed) if opened else None
    return visit.render(template, skill=skill, opened=opened, check=check, steps=steps, **values)


def file(visit: Visit, key: str, trial: int, number: int) -> Response:
    """A file that a trial wrote, as a download that no browser runs."""
    header = SkillTrials(visit.stored, skill_at(visit, key).identity).header(trial)
    files = visit.stored.trace(trial).files if header and not header.error else None
    found = first((files or ())[number : number + 1], "file")
    response = send_file(
        io.BytesIO(found.content),
        {"REQUEST_METHOD": "GET"},
        image_type(found.path) or "application/octet-stream",
        as_attachment=True,
        download_name="".join(filter(str.isprintable, found.path.rpartition("/")[2])) or "file",
    )
    response.headers["Content-Security-Policy"] = "sandbox; default-src 'none'"
    return response
