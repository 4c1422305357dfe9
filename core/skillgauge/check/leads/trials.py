"""Confirming or clearing one skill's leads, with trials of the very prompts that raised them.

A few trials come first. The prompts become tasks of the skill only if they do worse there, so one
that no trial can do without the user's files never counts against it.
"""

import time
from collections.abc import Callable, Sequence
from math import ceil

from attrs import evolve

from skillgauge.cases.mining.drafting import MINED, is_named, needed_its_folder
from skillgauge.cases.mining.mine import DISMISSED
from skillgauge.check.leads.baselines import NO_BASELINE, LeadBaselines
from skillgauge.check.leads.evidence import TRIALS, Evidence, Trial, confirms, evidence_on
from skillgauge.findings.real_use import is_about
from skillgauge.findings.records import Standing
from skillgauge.history.prompts import SeenPrompts, stands_alone
from skillgauge.kernel import Case, Episode, Target
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.measure.audit.contrast import Reference
from skillgauge.store.inputs import digest
from skillgauge.store.lead_records import Lead, Outcome, Settlement
from skillgauge.study import Lane, PlannedArm, Question, Session, Subject, with_cases
from skillgauge.study.comparison import inconclusive_reason
from skillgauge.study.modes import can_be_chosen, mode_for

_NO_PROMPT = "none of its prompts makes sense outside its conversation"


class LeadTrials:
    def __init__(self, session: Session, subject: Subject, model: Target) -> None:
        self._session, self._store = session, session.context.store
        self._subject, self._model = subject, model
        self.reference: Reference | None = None
        """What the trials compare with. None if no lead is tried."""
        self._tasks: dict[Lead, list[Case]] = {}
        self._evidence: dict[Lead, Evidence] = {}
        self._on_other_host: set[Lead] = set()
        """The leads that may come from a host's update, which their trials do not meet."""

    async def choose(
        self, leads: Sequence[Lead], baselines: LeadBaselines, named: Target | None
    ) -> None:
        """Those with another baseline than the first, or than `named`, wait for the next check."""
        for lead in leads:
            found = await baselines.of(self._subject, lead)
            if isinstance(found, str):
                self._evidence[lead] = Evidence("nothing", found)
            elif not (tasks := self._tasks_of(lead)):
                self._evidence[lead] = Evidence("nothing", _NO_PROMPT)
            elif self.reference in (None, found) and named in (None, found.baseline):
                self.reference, self._tasks[lead] = found, tasks
                if not baselines.has_update_of(lead):
                    self._on_other_host.add(lead)

    @property
    def tasks(self) -> list[Case]:
        return list({task.id: task for own in self._tasks.values() for task in own}.values())

    @property
    def targets(self) -> list[Target]:
        return [self._model, (self.reference and self.reference.baseline) or self._model]

    def plan(self) -> list[PlannedArm]:
        session, subject = self._session, self._subject
        each = sum(len(own) * ceil(TRIALS / len(own)) for own in self._tasks.values())

        def row(target: Target, purpose: str, calls: int) -> PlannedArm:
            body = subject.snapshot.body
            question = Question(asset=subject.name, purpose=purpose, target=target, prompt=body)
            session.quote(question, ())
            return session.questions.plan(question, calls // len(self._tasks), calls)

        targets = self.targets[:1] if self.reference == NO_BASELINE else self.targets
        trials = [row(target, "real use", each) for target in targets]
        return [*trials, *(row(judge, "judge", len(targets) * each) for judge in session.judges)]

    async def take(self, subject: Subject, as_task: Callable[[Case], Case]) -> Subject | None:
        """The subject with the prompts as tasks, if any did worse and so is worth a proof."""
        written = subject.written or ()
        known = {case.prompt: case for case in written if case.should_trigger and not case.draft}
        cases = {task.id: known.get(task.prompt) or as_task(task) for task in self.tasks}
        new = [case for case in cases.values() if case.prompt not in known]
        # There `history forget` finds their trials, and an export knows them to be private.
        self._store.cases.merge(DISMISSED + subject.name, new)
        subject = with_cases(self._session, subject, [*written, *new], self.targets)
        lanes: dict[bool, list[Lane]] = {}
        for lead, tasks in self._tasks.items():
            ids, of_choice = {cases[task.id].id for task in tasks}, lead.signal == "choice"
            if of_choice not in lanes:
                every = {case.id for case in cases.values()}
                lanes[of_choice] = self._lanes(subject, every, of_choice=of_choice)
            if found := await self._tried(lead, subject, lanes[of_choice], ids):
                self._evidence[lead] = found
        if not any(each.says == "worse" for each in self._evidence.values()):
            return None
        self._store.cases.merge(subject.name, new)
        return subject

    def settle(self, standing: Standing, *, is_cut_short: bool) -> list[Settlement]:
        """Store what became of each lead. `standing` has today's findings."""
        settlements = []
        for lead in (e for e in standing.real_use.leads if is_about(e, standing.target or "")):
            found = next((e for own, e in self._evidence.items() if own.key == lead.key), None)
            was_worse = found is not None and found.says == "worse"
            findings = (*standing.findings, *standing.model_findings)
            outcome: Outcome
            if proof := next((f for f in findings if confirms(f, lead, was_worse=was_worse)), None):
                outcome, note = "confirmed", proof.summary
            elif found is None or (was_worse and is_cut_short):
                continue
            else:
                outcome, note = "cleared" if found.says == "cleared" else "undecided", found.note
            if (outcome, note) != ("undecided", lead.note):
                settlements.append(
                    Settlement(lead=lead, outcome=outcome, at=time.time(), note=note)
                )
        if settlements:
            self._store.leads.settle(self._subject.name, settlements)
        return settlements

    def _tasks_of(self, lead: Lead) -> list[Case]:
        """Prompts that another lead has already, and then those that needed none of the files."""
        episodes = [each for name in lead.episodes if (each := self._store.episodes.get(name))]
        taken, seen, tasks = {task.id for task in self.tasks}, SeenPrompts(), []
        episodes.sort(key=lambda each: (_id_of(each) not in taken, needed_its_folder(each)))
        for episode in episodes:
            name, prompt = self._subject.name, episode.prompt
            if any(use.typed and is_named(use.asset, name) for use in episode.uses):
                prompt = f"Use the {name} skill. {prompt}".strip()
            if stands_alone(evolve(episode, prompt=prompt)) and prompt not in seen:
                seen.add(prompt)
                extra = {MINED: "fired", PROVENANCE: [episode.id]}
                tasks.append(Case(id=_id_of(episode), prompt=prompt, extra=extra))
        return tasks[:TRIALS]

    def _lanes(self, subject: Subject, ids: set[str], *, of_choice: bool) -> list[Lane]:
        """The baseline's and today's, as the audit makes them, so that it reuses their trials."""
        assert self.reference is not None
        session, targets = self._session, self.targets
        if of_choice and not can_be_chosen(session, subject, targets):
            return []
        mode = mode_for(session, subject, targets, session.mode(*targets))
        every = subject.suite if of_choice else subject.positives
        if not (cases := [case for case in every if case.id in ids and not case.blocker]):
            return []
        old = evolve(subject, snapshot=self.reference.old or subject.snapshot)
        arms = [old.arm(targets[1], mode), subject.arm(self._model, mode)]
        if of_choice and not (subject.has_only_tasks and mode == "offered"):
            arms = [evolve(arm, mode="offered", choice_only=True, doubt=None) for arm in arms]
        if self.reference == NO_BASELINE:
            return [session.lane(arms[1], cases)]
        before = session.lane(arms[0], cases, "any" if self.reference.baseline else None)
        return [before, session.lane(arms[1], cases)]

    async def _tried(
        self, lead: Lead, subject: Subject, lanes: Sequence[Lane], ids: set[str]
    ) -> Evidence | None:
        """None if an outage or the budget stopped the trials. The next check then goes on."""
        if not (
            runnable := [case.id for lane in lanes[:1] for case in lane.cases if case.id in ids]
        ):
            gaps = (case.blocker for case in subject.suite if case.id in ids and case.blocker)
            usual = f"{self._model} cannot show it, or the skill has no instruction to grade"
            return Evidence("nothing", f"its prompts are skipped: {next(gaps, usual)}")
        repeats = dict.fromkeys(runnable, ceil(TRIALS / len(runnable)))
        await self._session.fill_cases(dict.fromkeys(lanes, repeats))
        results = [{case: lane.results[case] for case in runnable} for lane in lanes]
        for lane, own in zip(lanes, results, strict=True):
            if reason := lane.stopped or inconclusive_reason(lane, own):
                self._session.warn(f"{subject.name}: a lead from real use is still open: {reason}.")
                return None
        *old, new = (
            [Trial(r.graded, self._tool_calls(r.trial)) for c in own for r in own[c] if r.graded]
            for own in results
        )
        found = evidence_on(lead, old[0] if old else None, new)
        if found.says == "cleared" and lead in self._on_other_host:
            return Evidence("nothing", f"{found.note}, but not on the updated {lead.host}")
        return found

    def _tool_calls(self, trial: int) -> int | None:
        calls = self._store.trials.trace(trial).tool_calls
        return None if calls is None else len(calls)


def _id_of(episode: Episode) -> str:
    return f"real-use-{digest(episode.id)[:8]}"
