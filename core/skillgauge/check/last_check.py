"""What `check` remembers of each skill, and so what it compares with next time."""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from skillgauge.findings.latest_verdict import of_one_skill
from skillgauge.kernel import Target
from skillgauge.store.conclusions import ACCEPTANCE, CHECK, CheckRecord
from skillgauge.study import Session, Subject


class LastCheck(NamedTuple):
    fingerprint: str
    found: CheckRecord

    @property
    def asked(self) -> Target:
        return Target.parse(self.found.target)

    def is_on(self, runner: str, served: str | None) -> bool:
        return (self.asked.runner, self.found.served) == (runner, served)

    def target(self, session: Session, today: Target) -> Target:
        """The check's target, by the name it was requested by, unless that now means another
        model."""
        asked = self.asked
        if asked != today and session.connection(asked).last_served == self.found.served:
            return asked
        return evolve(asked, model=str(self.found.served).removesuffix(asked.variant))


def last_checks(session: Session, subject: Subject) -> list[LastCheck]:
    """The skill's last checks, newest first.

    A finding no longer counts as one if its model was later accepted as the baseline.
    """
    stored = session.context.store.studies.of_asset(subject.name)
    studies = of_one_skill(stored, str(subject.path), subject.snapshot.fingerprint)
    accepted = {(s.fingerprint, s.how.served) for s in studies if s.kind == ACCEPTANCE}
    checks = []
    for study in (each for each in studies if each.kind == CHECK and each.is_finished):
        found = study.conclusion(CheckRecord)
        if found.verdict == "degraded" and (study.fingerprint, found.served) in accepted:
            found = evolve(found, verdict="unverified")
        checks.append(LastCheck(study.fingerprint, found))
    return checks


def reference_of(
    checks: Sequence[LastCheck], fingerprint: str, runner: str, served: str | None
) -> LastCheck | None:
    """The last check of another model or version. One that was found worse would hide that."""
    others = [
        each
        for each in checks
        if each.found.served
        and not (each.fingerprint == fingerprint and each.is_on(runner, served))
    ]
    return min(others, key=lambda each: each.found.verdict == "degraded", default=None)
