"""Phase 1's audit criteria. Each is judged on the records and their own dates, never on today."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from attrs import asdict, evolve

from skillgauge.files.times import DAY
from skillgauge.kernel import Episode, Grade, InputError
from skillgauge.kernel.evidence import MAX_LISTED, AuditScope, Criterion, Finding, Tally
from skillgauge_adapters.phase1.audit_settings import read_audit_settings
from skillgauge_adapters.phase1.audit_surfacing import Surfacing
from skillgauge_adapters.phase1.corpus import load_corpus
from skillgauge_adapters.phase1.dossiers import DossierError, Dossiers, Pin, unreadiness
from skillgauge_adapters.phase1.layout import MANIFEST
from skillgauge_adapters.phase1.records import ProductRecord, attributable_block, record_of
from skillgauge_adapters.phase1.settings import Phase1Settings
from skillgauge_graders.phase1.gates import Draft, parsed, verify

_HELD_BACK = ("gate_blocked", "critic_rejected")
"""Outcomes that hold a draft back. Accepting one agrees that the draft was not fit to publish."""
_INPUT_ERROR = "historical_input_error"


class Phase1Examination:
    def __init__(
        self, scope: AuditScope, settings: Phase1Settings, corpus: Path, repository: Path
    ) -> None:
        self._scope = scope
        self._platforms = settings.platforms
        self._rules = read_audit_settings(settings.audit, corpus / MANIFEST)
        self._dossiers = Dossiers(repository)
        self._corpus_faults = _lint(corpus, repository)
        self._scans: dict[tuple[str, str], tuple[float, set[str]]] = {}
        self._used: dict[Pin, tuple[float, float]] = {}
        """When each pin was first and last used."""
        self._statuses = Counter[str]()
        self._gates = Counter[str]()
        self._blocks, self._parents, self._replays = Tally(), Tally(), Tally()
        self._surfacing = Surfacing(scope, self._rules.author_gap_days * DAY)
        self._exhibit: str | None = None

    def see(self, episode: Episode, grade: Grade | None) -> None:
        try:
            record = record_of(episode)
        except ValueError as error:
            self._replays.add(episode.id, Finding(episode.id, str(error), _INPUT_ERROR))
            return
        when = episode.started_at
        _, projects = self._scans.setdefault((episode.host, episode.conversation), (when, set()))
        projects.update(filter(None, [record.project_key]))
        if pin := record.pin:
            self._used[pin] = (self._used.get(pin, (when,))[0], when)
        self._statuses[record.status] += 1
        self._surfacing.see(episode, record)
        self._see_blocks(episode, record)
        self._see_parent(episode, record, grade)
        accepted = grade and grade.accepted and record.draft and record.status not in _HELD_BACK
        if accepted or record.status == "surfaced":
            findings = (
                Finding(episode.id, reason, code, record.dossier_revision)
                for code, reason in self._replayed(episode, record)
            )
            self._replays.add(episode.id, *findings)

    def criteria(self) -> Mapping[str, Criterion]:
        no_dossier = "no evaluation names a dossier"
        faults = tuple(Finding(None, fault) for fault in self._corpus_faults)
        return {
            "active_project_set_exact": self._coverage().every("there is no scan"),
            "historical_dossier_readiness": self._readiness().every(no_dossier),
            "external_approval_exact_revision": self._approvals().every(no_dossier),
            "attributable_deterministic_gate_block": self._blocks.some("no gate blocked a draft"),
            "graded_parent_context_change": self._parents.some(
                "no reply was also assessed without its parent"
            ),
            "surfaced_pairing_and_rate": self._surfacing.criterion(),
            "historical_content_replay": self._replays.every("no draft was surfaced or accepted"),
            "evaluation_corpus": Criterion(
                passed=not faults, numerator=int(not faults), denominator=1, findings=faults
            ),
        }

    def sections(self) -> Mapping[str, Any]:
        scope, rules = self._scope, self._rules
        active = {
            p for p, since, until in rules.periods() if since < scope.end and until > scope.start
        }
        return {
            "registry": asdict(rules) | {"active_projects": sorted(active)},
            "statuses": dict(self._statuses),
            "gate_blocks": dict(self._gates),
            "dossiers": [
                {**pin._asdict(), "approval": scope.approvals.get((pin.project_key, pin.revision))}
                for pin in sorted(self._used)
            ],
        }

    def exhibit(self) -> str | None:
        return self._exhibit

    def _see_blocks(self, episode: Episode, record: ProductRecord) -> None:
        if not (record.gate_blocks or record.status == "gate_blocked"):
            return
        self._gates.update({block.reason_code for block in record.gate_blocks})
        try:
            attributable_block(episode, record)
        except ValueError as error:
            self._blocks.add(episode.id, Finding(episode.id, str(error)))
            return
        self._blocks.add(episode.id)
        self._exhibit = self._exhibit or episode.id

    def _see_parent(self, episode: Episode, record: ProductRecord, grade: Grade | None) -> None:
        without, source = record.without_parent, record.source
        if without is None or self._rules.parent_context_platform not in (None, source.platform):
            return
        relevant = episode.extra.get("relevant", record.status != "not_relevant")
        postures = {without.posture, episode.extra.get("posture")} - {None}
        faults = {
            "its parent was not resolved": not (source.parent and source.parent.text.strip()),
            "it has no complete grade": grade is None,
            "its parent changed nothing": without.relevant == relevant and len(postures) < 2,
        }
        self._parents.add(episode.id, *(Finding(episode.id, why) for why in faults if faults[why]))

    def _replayed(self, episode: Episode, record: ProductRecord) -> Iterator[tuple[str, str]]:
        """The codes and reasons of the faults found by replaying a record.

        They quote no draft, so that a report can be shared.
        """
        try:
            if record.pin is None or record.draft is None:
                raise ValueError("it lacks its structured draft or its dossier's pin")
            draft = parsed(record.draft, Draft, "draft")
            dossier = self._dossiers.resolve(record.pin)
        except (ValueError, DossierError) as error:
            yield _INPUT_ERROR, error.reason if isinstance(error, DossierError) else str(error)
            return
        platform, author = record.source.platform, record.source.author_id
        found = verify(
            draft, dossier, platform=platform, author_id=author, platforms=self._platforms
        )
        for code in dict.fromkeys(each.reason_code for each in found.violations):
            yield code, f"the gate {code} blocks it"
        if (found.text or "") != episode.output:
            yield "structured_text_mismatch", "its draft does not assemble to the stored text"

    def _coverage(self) -> Tally:
        tally, periods = Tally(), self._rules.periods()
        for (_, scan), (began, covered) in self._scans.items():
            active = {project for project, since, until in periods if since <= began < until}
            reasons = [f"the scan has nothing for {each}" for each in sorted(active - covered)]
            reasons += [f"{each} was not active then" for each in sorted(covered - active)]
            tally.add(scan, *(Finding(scan, reason) for reason in reasons))
        return tally

    def _readiness(self) -> Tally:
        """A project's last dossier is judged at the window's end; others at their last use."""
        tally, rules = Tally(), self._rules
        by_last_use = sorted(self._used, key=lambda pin: self._used[pin][1])
        standing = {pin.project_key: pin for pin in by_last_use}.values()
        for pin, (first, last) in sorted(self._used.items()):
            try:
                dossier = self._dossiers.resolve(pin)
                reasons = unreadiness(dossier, _day(first)) or unreadiness(
                    dossier,
                    _day(max(last, self._scope.end - 1) if pin in standing else last),
                    max_age_days=rules.max_dossier_age_days,
                    min_entries=rules.min_dossier_entries,
                )
            except DossierError as error:
                reasons = [error.reason]
            _add_pin(tally, pin, *reasons)
        return tally

    def _approvals(self) -> Tally:
        tally = Tally()
        for pin in sorted(self._used):
            approved = (pin.project_key, pin.revision) in self._scope.approvals
            _add_pin(tally, pin, *([] if approved else ["--approvals has none for this revision"]))
        return tally


def _add_pin(tally: Tally, pin: Pin, *reasons: str) -> None:
    about = Finding(f"{pin.project_key}@{pin.revision}", "", dossier_revision=pin.revision)
    tally.add(str(about.record_id), *(evolve(about, reason=reason) for reason in reasons))


def _day(seconds: float) -> date:
    return datetime.fromtimestamp(seconds, UTC).date()


def _lint(corpus: Path, repository: Path) -> list[str]:
    """The corpus's faults, with the locations of the folders removed from the text."""
    try:
        load_corpus(corpus.absolute(), repository.absolute())
    except InputError as error:
        text = str(error).replace(f" in {repository.absolute()}:", ":")
        return text.replace(f"{corpus.absolute()}{os.sep}", "").splitlines()[:MAX_LISTED]
    return []
