"""The model or the text that a lead says worked, as something that trials can run."""

from contextlib import suppress
from pathlib import Path

from attrs import evolve
from packaging.version import InvalidVersion, Version

from skillgauge.check.earlier_model import still_answers
from skillgauge.discovery.lineage import lineage_of
from skillgauge.history.library import text_version
from skillgauge.kernel import Snapshot, Target
from skillgauge.measure.audit.contrast import Reference
from skillgauge.measure.audit.versions import snapshot_of
from skillgauge.store.lead_records import Lead, SetupChange
from skillgauge.study import Session, Subject

NO_BASELINE = Reference()
"""A host's update cannot be undone, so its lead has trials on today's host alone."""
_OF_ONE_ARM = ("instruction", "choice")
"""A size needs a second arm: a trial may be small only because it lacks the user's files."""


class LeadBaselines:
    def __init__(self, session: Session, model: Target) -> None:
        self._session, self._model = session, model
        self._answers: dict[Target, bool] = {}

    async def of(self, subject: Subject, lead: Lead) -> Reference | str:
        """What came before the likeliest change that can be undone. Or else, why none can."""
        for change in lead.changes:
            if change.kind == "model" and (target := await self._earlier_model(change)):
                return Reference(target)
            if change.kind == "edit" and (old := self._earlier_text(subject, lead, change)):
                return Reference(None, old)
        if _update_in(lead) and lead.signal in _OF_ONE_ARM and self.has_update_of(lead):
            return NO_BASELINE
        return why_no_baseline(lead)

    def has_update_of(self, lead: Lead) -> bool:
        """Whether trials meet the host's update that may have caused the lead, if there is one."""
        if (update := _update_in(lead)) is None:
            return True
        if self._model.runner != lead.host:
            return False
        version = self._session.connection(self._model).info.host_version or ""
        with suppress(InvalidVersion):
            if Version(version) > Version(update.new) > Version(update.old):
                return True
        return version == update.new

    async def _earlier_model(self, change: SetupChange) -> Target | None:
        provider, slash, _ = self._model.model.rpartition("/")
        name = change.old if "/" in change.old else provider + slash + change.old
        if (target := evolve(self._model, model=name)) not in self._answers:
            self._answers[target] = await still_answers(self._session, target, self._model)
        return target if self._answers[target] else None

    def _earlier_text(self, subject: Subject, lead: Lead, change: SetupChange) -> Snapshot | None:
        context, now = self._session.context, subject.snapshot
        versions = lineage_of(context.store, subject.identity).versions - {now.fingerprint}
        seen = dict.fromkeys(each.version for each in context.store.facts.sightings())
        for version in (each for each in reversed(seen) if each in versions):
            if (old := snapshot_of(context, subject, version, subject.name)) is None:
                continue
            # Of a description, a transcript has only the length.
            if lead.signal == "choice" and old.description != now.description:
                return old
            if text_version(Path(old.folder)) == change.old:
                return old
        return None


def _update_in(lead: Lead) -> SetupChange | None:
    return next((change for change in lead.changes if change.kind == "host"), None)


def why_no_baseline(lead: Lead) -> str:
    if (update := _update_in(lead)) and lead.signal in _OF_ONE_ARM:
        return f"they must run on {lead.host} {update.new} or later, with --model {lead.host}:MODEL"
    change = lead.changes[0]
    return {
        "model": f"{change.old} does not answer, so there is nothing to compare with",
        "host": f"they cannot run version {change.old} of {lead.host}",
        "edit": "the text before the edit is not stored. If git has it, use `check --against`",
    }[change.kind]
