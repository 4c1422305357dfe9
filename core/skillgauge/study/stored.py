"""Reading stored studies and trials."""

import json
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from attrs import asdict, frozen

from skillgauge.kernel.cases import Case
from skillgauge.kernel.trials import Message, Trace
from skillgauge.replay.grading import stored_grading
from skillgauge.replay.options import Context
from skillgauge.store.inputs import case_inputs
from skillgauge.store.runs import Runs
from skillgauge.store.studies import StudyRecord
from skillgauge.suites.grading import Grading
from skillgauge.suites.trace_grades import TraceGrade


@frozen(kw_only=True)
class TrialRecord:
    """A stored trial, without its trace."""

    id: int
    ended_at: float
    asset: str
    fingerprint: str | None
    """None in an arm without the skill."""
    asked: str
    """The target, as it was named."""
    target: str
    """The runner and the model that was served. After an error, the same as `asked`."""
    choice_only: bool
    """Whether the trial tested only if the skill is chosen."""
    error: str | None


class Stored:
    """The store, to read. `Gauge.stored` opens it."""

    def __init__(self, context: Context) -> None:
        self._gradings = cache(partial(stored_grading, context))
        self.context = context
        self._store = context.store

    def assets(self) -> list[str]:
        """The names of the assets that have a study."""
        return self._store.studies.assets()

    def studied_since(self, study: int) -> tuple[list[str], int]:
        """The assets that have a later study than this one, and the id of the latest."""
        return self._store.studies.since(study)

    def running(self) -> list[dict[str, Any]]:
        """The `asset`, `calls`, `likely_calls` and `cost_usd` of each running command."""
        return [asdict(each) for each in Runs(self._store).running()]

    def version(self, fingerprint: str) -> Path | None:
        """The folder that holds the files of that version."""
        return self._store.snapshots.find(fingerprint)

    def grading(self, asset: str, study: StudyRecord) -> Grading:
        return self._gradings(asset, study.kind.endswith("triggers"), study.how.judges)

    def studies(self, asset: str) -> list[StudyRecord]:
        """The asset's studies, newest first."""
        return self._store.studies.of_asset(asset)

    def cases(self, study: StudyRecord) -> tuple[Case, ...]:
        """The cases that the study used."""
        return self._store.studies.suite(study.suite)

    def trials(self, asset: str, suite: Sequence[Case], case: str) -> list[TrialRecord]:
        """The trials of one case of this suite, on every arm, oldest first.

        Errors are among them.
        """
        return [
            TrialRecord(
                id=row.id,
                ended_at=row.ended_at,
                asset=asset,
                fingerprint=row.key.fingerprint or None,
                asked=f"{row.key.runner}:{row.models[0]}",
                target=f"{row.key.runner}:{row.models[-1]}",
                choice_only="stop_on_trigger" in json.loads(row.key.setup),
                error=row.error,
            )
            for row in self._store.trials.rows(asset, case_inputs(suite)[case])
        ]

    def trace(self, trial: int) -> Trace:
        """The trace of a trial that did not end in an error."""
        return self._store.trials.trace(trial)

    def messages_before_error(self, trial: int) -> tuple[Message, ...]:
        """The conversation of a trial that ended in an error, as far as it got."""
        return self._store.trials.messages_before_error(trial)

    async def grade(self, trial: TrialRecord, case: Case) -> TraceGrade:
        """Grade a trial by this case's checks and the stored answers of its last judges."""
        grading = self._gradings(trial.asset, trial.choice_only)
        return await grading.grade(case, self.trace(trial.id), trial.id)
