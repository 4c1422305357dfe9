"""Writing a study into the store."""

import os
from collections.abc import Mapping, Sequence

from skillgauge.kernel.cases import Case
from skillgauge.kernel.codec import to_json_value
from skillgauge.replay.lane import Lane
from skillgauge.replay.results import Results
from skillgauge.replay.session import Session
from skillgauge.stats.verdicts import Rule
from skillgauge.store.studies import Circumstances
from skillgauge.study.subjects import Subject


class Recording:
    """Records a study.

    Create it before the first trial, so that an interrupted study still names its cases.
    """

    def __init__(
        self, session: Session, kind: str, subject: Subject, cases: Sequence[Case] | None = None
    ) -> None:
        self._session = session
        self._subject = subject
        # One that `--case` narrowed is filed apart, so that it is never a skill's verdict.
        self._studies = session.context.store.studies
        self._key = self._studies.key(
            f"partial {kind}" if subject.is_partial else kind,
            subject.name,
            subject.snapshot.fingerprint,
            subject.gradable if cases is None else cases,
        )
        self._id = None if self._studies.has(self._key) else self._studies.begin(self._key)

    def finish(
        self,
        conclusion: object,
        measured: Lane | None = None,
        trials: Mapping[str, Results] | None = None,
        rule: Rule | None = None,
    ) -> None:
        """`conclusion` is an attrs record. Keep outputs out of it, or `forget` would miss them.

        `trials` are those that it rests on, by arm. By default, those of `measured`.
        """
        if trials is None:
            trials = {"candidate": measured.results} if measured else {}
        how = Circumstances(
            path=os.path.abspath(self._subject.path),
            target=str(measured.arm.target) if measured else None,
            served=measured.served if measured else None,
            judges=tuple(map(str, self._session.judges)),
            doubt=self._subject.doubt,
            rule=rule,
            trials={
                arm: {case: tuple(each.trial for each in own) for case, own in results.items()}
                for arm, results in trials.items()
            },
        )
        found = to_json_value(conclusion)
        # A rerun that learned nothing adds nothing.
        if twin := self._studies.twin(self._key, found, how):
            self._studies.renew(twin, in_place_of=self._id)
            self._id = None
        else:
            self._id = self._id or self._studies.begin(self._key)
            self._studies.finish(self._id, found, how)
