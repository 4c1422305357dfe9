"""`shadow run`: what a skill that is not live would have done with recent prompts."""

import json
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from skillgauge.cases.mining.mine import require_limit
from skillgauge.discovery.assets import Asset
from skillgauge.discovery.snapshots import take_snapshot
from skillgauge.history.adoption import ADVISORY, SIMULATED, ShadowAdoption, shadow_adoption
from skillgauge.history.prompts import SeenPrompts, stands_alone
from skillgauge.history.transcripts import catch_up
from skillgauge.kernel import (
    Block,
    Case,
    InputError,
    Outcome,
    Snapshot,
    Table,
    Target,
    Text,
    Trace,
    count,
)
from skillgauge.kernel.episodes import LOCAL, PROVENANCE, ShadowVerdict
from skillgauge.store import Store
from skillgauge.store.episodes import Selection
from skillgauge.study import Arm, PlannedArm, Session, StudyReport, conduct
from skillgauge.study.asset_paths import find_skills
from skillgauge.study.cells import rate_with_count
from skillgauge.study.rivals import installed_rivals
from skillgauge.study.summaries import commonest
from skillgauge.study.workbench import as_paths

if TYPE_CHECKING:
    from skillgauge.advice.commands import ShadowRunRequest

_SIMULATE = (
    "\n\n(Nothing can be changed or sent from here. Where you would write a file or run a command, "
    "show it instead.)"
)
_MAX_CALL_CHARACTERS = 2000


@frozen(kw_only=True)
class PreviewedAsset:
    name: str
    path: str
    fingerprint: str
    fired: int
    quiet: int
    errors: int
    not_tried: int
    adoption: ShadowAdoption


@frozen(kw_only=True)
class PreviewReport(StudyReport):
    command = "shadow run"
    model: str
    prompts: int
    assets: tuple[PreviewedAsset, ...]

    @property
    def outcome(self) -> Outcome:
        """The outcome of a preview is never a finding."""
        measured = self.dry_run or any(asset.fired or asset.quiet for asset in self.assets)
        return "ok" if self.prompts and measured else "unmeasured"

    def blocks(self) -> Iterator[Block]:
        if not self.prompts:
            yield Text("The history has no prompt that stands alone: see `skillgauge usage`.")
            return
        if self.dry_run:
            yield from self.plan.blocks()
            return
        yield Text(f"Your last {count(self.prompts, 'prompt')}, in shadow on {self.model}.")
        rows = [
            (
                asset.name,
                rate_with_count(asset.fired, asset.quiet),
                str(asset.errors),
                str(asset.adoption),
            )
            for asset in self.assets
        ]
        yield Table(("skill", "would have fired", "errors", "adoption"), rows)
        if waiting := sum(asset.adoption.unreviewed for asset in self.assets):
            yield Text(f"Accept or override {count(waiting, 'verdict')} in `skillgauge review`.")
        yield ADVISORY
        yield from self.spend()


async def preview(session: Session, request: "ShadowRunRequest") -> PreviewReport:
    paths, model = as_paths(request.paths), session.target(request.model)
    require_limit(request.limit)
    if session.options.allowed_tools:
        raise InputError(
            "A shadow run only simulates writes, so it cannot be given more tools. "
            "Leave out --allow-tool."
        )
    if not paths:
        raise InputError("Name the folder of the skill to try.")
    session.mode(model, wanted="offered")
    context = session.context
    skills = find_skills(context, paths)
    for warning in catch_up(context, request.host).warnings:
        session.warn(warning)
    cases = _recent_prompts(context.store, request.host, request.limit)
    rivals = installed_rivals(session, model) if request.among_installed else []
    studies = [_Preview(session, skill, model, rivals, cases) for skill in skills if cases]
    assets, fields = await conduct(session, studies)
    return PreviewReport(model=str(model), prompts=len(cases), assets=assets, **fields)


def _recent_prompts(store: Store, host: str | None, limit: int) -> list[Case]:
    """Recent prompts as cases, each with its episode's id.

    Typed commands are left out: the model made no choice to repeat.
    """
    cases: list[Case] = []
    seen = SeenPrompts()
    for each in store.episodes.select(Selection(host=host, environment=LOCAL), newest_first=True):
        if len(cases) == limit:
            break
        if stands_alone(each) and not any(u.typed for u in each.uses) and each.prompt not in seen:
            seen.add(each.prompt)
            prompt = each.prompt + _SIMULATE
            cases.append(Case(id=each.id, prompt=prompt, extra={PROVENANCE: [each.id]}))
    return cases


class _Preview:
    def __init__(
        self,
        session: Session,
        skill: Asset,
        model: Target,
        installed: Sequence[Snapshot],
        cases: Sequence[Case],
    ) -> None:
        self._session = session
        self._store = session.context.store
        self._skill = skill
        for problem in skill.problems:
            if problem.severity == "error":
                session.warn(f"{skill.name}: {problem}.")
        arm = Arm(
            asset=skill.name,
            target=model,
            snapshot=take_snapshot(skill, self._store),
            mode="offered",
            rivals=tuple(rival for rival in installed if rival.name != skill.name),
        )
        self._lane = session.lane(arm, cases)

    async def plan(self) -> list[PlannedArm]:
        return await self._session.plan(self._lane, 1, 1)

    async def measure(self) -> PreviewedAsset:
        lane, skill = self._lane, self._skill
        for episode, trial_input in lane.inputs.items():
            self._store.episodes.quoted_in(trial_input, [episode])
        try:
            await self._session.fill([lane], 1)
        finally:
            # Also when interrupted: what was paid for can be reviewed.
            verdicts = [v for case in lane.cases if (v := self._record(case.id))]
        if errors := [verdict.error for verdict in verdicts if verdict.error]:
            problem = f"{count(len(errors), 'prompt')} got no verdict, mostly: {commonest(errors)}"
            self._session.warnings.append(f"{skill.name}: {problem}")
        if not_tried := len(lane.cases) - len(verdicts):
            problem = f"{count(not_tried, 'prompt')} not tried: {lane.stopped}"
            self._session.warnings.append(f"{skill.name}: {problem}.")
        return PreviewedAsset(
            name=skill.name,
            path=str(skill.location.folder),
            fingerprint=skill.fingerprint,
            fired=sum(verdict.eligible is True for verdict in verdicts),
            quiet=sum(verdict.eligible is False for verdict in verdicts),
            errors=len(errors),
            not_tried=not_tried,
            adoption=shadow_adoption(self._store, skill.name, skill.fingerprint),
        )

    def _record(self, episode: str) -> ShadowVerdict | None:
        results, errors = self._lane.results[episode], self._lane.errors[episode]
        verdict = ShadowVerdict(
            episode=episode,
            subject=self._skill.name,
            version=self._skill.fingerprint,
            decided_at=results[-1].ended_at if results else time.time(),
        )
        if results:
            verdict = _decided(verdict, self._store.trials.trace(results[-1].trial))
        elif errors:
            verdict = evolve(verdict, error=errors[-1])
        else:
            return None
        # A rerun that finds the same trial must not ask for the same review again.
        earlier = self._store.shadows.of_episode(episode)
        if all(evolve(each, decided_at=verdict.decided_at) != verdict for each in earlier):
            self._store.shadows.add(verdict)
        return verdict


def _decided(verdict: ShadowVerdict, trace: Trace) -> ShadowVerdict:
    if trace.assets_used is None:
        return evolve(verdict, error="nothing shows whether the skill was chosen")
    fired = verdict.subject in trace.assets_used
    simulated = [
        f"{call.name} {json.dumps(call.input, ensure_ascii=False)}"[:_MAX_CALL_CHARACTERS]
        for call in trace.tool_calls or ()
        if trace.tools_offered is not None and call.name not in trace.tools_offered
    ]
    return evolve(
        verdict,
        eligible=fired,
        reason=f"the model chose {', '.join(trace.assets_used) or 'no skill'}",
        output=trace.output if fired else None,
        model=trace.model,
        extra={SIMULATED: simulated} if fired and simulated else {},
    )
