"""Drafting the held-out tasks that a proof needs, once the repair is chosen."""

from collections.abc import Collection, Sequence

from attrs import evolve

from skillgauge.cases.drafting.drafter import Drafter
from skillgauge.kernel import Case, Instruction, Target
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.repair.aims import Aim
from skillgauge.repair.holdout import task_of
from skillgauge.repair.skill_text import definition_of
from skillgauge.repair.task_checks import TaskChecks
from skillgauge.study import PlannedArm, Session, Subject, with_cases

TASKS = 5


class DraftedHoldout:
    """The drafter reads the original skill. It sees no revision, and the generator none of these.

    They are not added to the skill's cases, so later checks cost no more.
    """

    def __init__(
        self,
        session: Session,
        subject: Subject,
        aims: Sequence[Aim],
        generator: Target,
        model: Target,
    ) -> None:
        """With no `aims`, only the choice of the skill is tested."""
        self._session, self._subject, self._model, self._aims = session, subject, model, aims
        own_checks = None
        # A check of one case means nothing in another, so such tasks get checks of their own.
        if not (subject.has_only_tasks or all(aim.instruction for aim in aims)):
            kernel, shell = session.context.kernel, session.options.sandbox
            own_checks = TaskChecks(kernel, definition_of(subject), shell, lambda *_: None)
        aimed = {case for aim in aims if not aim.instruction for case in aim.checks}
        self._mined = [c for c in subject.suite if c.id in aimed and PROVENANCE in c.extra]
        self._drafter = Drafter(
            session, subject, generator, [model], own_checks=own_checks, quoting=self._mined
        )

    def plan(self) -> list[PlannedArm]:
        return self._drafter.plan()

    async def tasks(self, earlier: Sequence[str], used: Collection[str]) -> list[Case]:
        """Tasks unlike the `earlier` prompts, and none that is `used`. Raises `NoAnswerError`."""
        subject = self._subject
        known = [*subject.suite, *(Case(id="", prompt=prompt) for prompt in earlier)]
        tasks = await self._drafter.more_tasks(self._focus(), TASKS, known)
        tasks = [task for task in tasks if task_of(task) not in used]
        # A mined check quotes the user, and so may a task that is written to exercise it.
        if episodes := [each for case in self._mined for each in case.extra[PROVENANCE]]:
            tasks = [evolve(task, extra={**task.extra, PROVENANCE: episodes}) for task in tasks]
        ready = with_cases(self._session, subject, tasks, [self._model])
        return ready.positives if self._aims else [c for c in ready.suite if not c.blocker]

    def _focus(self) -> list[Instruction]:
        focus = [aim.instruction for aim in self._aims if aim.instruction]
        own = (aim.checks.values() for aim in self._aims if not aim.instruction)
        checks = dict.fromkeys(check for each in own for listed in each for check in listed)
        instructions = {each.check: each for each in self._subject.instructions or ()}
        for number, check in enumerate(filter(None, checks), 1):
            lost = Instruction(id=f"lost-{number}", quote="", criterion=check)
            focus.append(instructions.get(check, lost))
        return focus
