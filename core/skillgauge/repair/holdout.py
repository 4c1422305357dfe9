"""Which cases may still prove a repair. The store remembers those that `evolve` has used."""

from collections.abc import Sequence
from typing import NamedTuple

from skillgauge.kernel import Case
from skillgauge.store.conclusions import EvolutionRecord
from skillgauge.store.inputs import digest, optional_inputs
from skillgauge.study import Recording, Result, Session, Subject

MIN_HELD_OUT = 3
_KIND = "evolve"


class Evolutions:
    def __init__(self, session: Session, subject: Subject) -> None:
        self._session = session
        self._subject = subject
        self._recording: Recording | None = None
        self.earlier = [
            study.conclusion(EvolutionRecord)
            for study in session.context.store.studies.of_asset(subject.name)
            # One that `--case` narrowed has used up its cases all the same.
            if study.kind.endswith(_KIND) and study.is_finished
        ]
        """Earlier evolutions, newest first. They cover every version of the skill, since a repair
        carries what it has seen."""

    @property
    def used(self) -> set[str]:
        return self.tested.union(*(record.selection for record in self.earlier))

    @property
    def tested(self) -> set[str]:
        return {task for record in self.earlier if record.revision for task in record.held_out}

    def write(self, record: EvolutionRecord) -> None:
        # A description is also revised from cases with no checks, which `history forget` must find.
        cases = [case for case in self._subject.suite if not case.blocker]
        self._recording = self._recording or Recording(self._session, _KIND, self._subject, cases)
        trials: dict[str, dict[str, Sequence[Result]]] = {}
        for lane in self._session.lanes:
            if version := lane.arm.snapshot:
                trials.setdefault(version.fingerprint, {}).update(lane.results)
        self._recording.finish(record, None, trials)


class Split(NamedTuple):
    selection: list[Case]
    held_out: list[Case]


def task_of(case: Case) -> str:
    """A digest of a case's task.

    Renaming a case or changing its checks does not make it new, and identical cases are one task.
    """
    files = sorted((file.path, file.content.hex()) for file in case.files)
    return digest([case.prompt.casefold().split(), files, *optional_inputs(case)])


def choose_held_out(positives: Sequence[Case], used: set[str]) -> tuple[str, ...]:
    """Up to half of the tasks, in the order of their digests, or none if too few are unused."""
    tasks = set(map(task_of, positives))
    chosen = sorted(tasks - used)[: len(tasks) // 2]
    return tuple(chosen) if len(chosen) >= MIN_HELD_OUT else ()


def split(cases: Sequence[Case], held_out: Sequence[str]) -> Split:
    return Split(
        [case for case in cases if task_of(case) not in held_out],
        [case for case in cases if task_of(case) in held_out and case.should_trigger],
    )


def held_out_negatives(cases: Sequence[Case]) -> list[Case]:
    """Half of the negative cases, rounded up."""
    return sorted((case for case in cases if not case.should_trigger), key=task_of)[::2]
