"""`evidence audit`: what a window of production records shows, in bytes that never change."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from attrs import evolve, frozen

from skillgauge.files.canonical import canonical
from skillgauge.files.records import to_json_value
from skillgauge.files.times import DAY, Window, utc
from skillgauge.kernel import (
    LIVE,
    Block,
    Episode,
    Grade,
    Heading,
    InputError,
    Item,
    Outcome,
    Report,
    Table,
    Text,
    count,
)
from skillgauge.kernel.episodes import LOCAL
from skillgauge.kernel.evidence import AuditScope, Criterion, Finding, Tally
from skillgauge.production.grade_schema import GRADE_VERSION
from skillgauge.production.grades.current import invalidity, staleness
from skillgauge.production.products import Products
from skillgauge.store import Store
from skillgauge.store.episodes import Selection

AUDIT_VERSION = 3
PRODUCTION = "production"

_SHOWN_FINDINGS = 5


@frozen(kw_only=True)
class EpisodeCounts:
    episodes: int
    scans: int
    excluded: Mapping[str, int]
    """The window's other episodes, by `environment:run_kind`."""


@frozen(kw_only=True)
class EvidenceReport(Report):
    command = "evidence audit"
    canonical = True
    window: Mapping[str, str]
    strict: bool
    host: str | None
    criteria: Mapping[str, Criterion]
    counts: EpisodeCounts
    grade_version: int = GRADE_VERSION
    records_sha256: str
    """A digest of every episode and grade that was judged. The lists of findings do not cover them
    all."""
    sections: Mapping[str, Any]
    """A product's own keys, which the JSON has at its top level."""

    @property
    def outcome(self) -> Outcome:
        return "ok" if all(each.passed for each in self.criteria.values()) else "finding"

    def to_dict(self) -> dict[str, Any]:
        document = super().to_dict()
        return {**document.pop("sections"), **document, "schema_version": AUDIT_VERSION}

    def blocks(self) -> Iterator[Block]:
        met = sum(each.passed for each in self.criteria.values())
        verdict = "passed" if self.outcome == "ok" else "failed"
        yield Heading(f"Evidence audit {verdict}: {met} of {len(self.criteria)} criteria")
        episodes, scans = count(self.counts.episodes, "episode"), count(self.counts.scans, "scan")
        yield Text(
            f"[{self.window['from']}, {self.window['to']}): {episodes} in {scans}, "
            "in production and live."
        )
        if excluded := ", ".join(f"{n:,} {kind}" for kind, n in self.counts.excluded.items()):
            yield Text(f"Left out: {excluded}.", "muted")
        rows = [
            (
                name,
                Text("pass", "good") if each.passed else Text("FAIL", "bad"),
                f"{each.numerator:,}/{each.denominator:,}",
            )
            for name, each in self.criteria.items()
        ]
        yield Table(("criterion", "result", "met"), rows)
        for name, each in self.criteria.items():
            if each.findings:
                yield Heading(name)
                yield from (Text(_said(found)) for found in each.findings[:_SHOWN_FINDINGS])
                if len(each.findings) > _SHOWN_FINDINGS:
                    yield Text("The JSON lists more.", "muted")
        yield Text(f"Records: SHA-256 {self.records_sha256}", "muted")

    def items(self) -> Iterator[Item]:
        for name, each in self.criteria.items():
            share = f"{each.numerator} of {each.denominator}"
            detail = "\n".join(map(_said, each.findings))
            yield Item(name, "ok" if each.passed else "finding", share, detail)


@frozen(kw_only=True)
class AuditRequest:
    window: Window
    host: str | None
    min_days: int
    strict: bool
    products: Products
    approvals: Mapping[tuple[str, str], str]

    def qualifying(self) -> Selection:
        return Selection(
            since=self.window.start,
            until=self.window.end,
            host=self.host,
            environment=PRODUCTION,
            run_kind=LIVE,
        )


class Audited(NamedTuple):
    report: EvidenceReport
    exhibit: str | None


def audit(store: Store, request: AuditRequest) -> Audited:
    """Audit the evidence in one pass, with one episode in memory at a time.

    Call it inside `store.ledger.reading()`.
    """
    window, product, qualifying = request.window, request.products.product, request.qualifying()
    length = _length(request)
    scope = AuditScope(
        start=window.start,
        end=window.end,
        approvals=request.approvals,
        episodes_since=lambda since: store.episodes.select(
            evolve(qualifying, since=since, until=window.start)
        ),
    )
    examination = product.examination(scope) if product else None
    scans, grades, records = Tally(), Tally(), hashlib.sha256()
    known_scans: set[tuple[str, str]] = set()
    for episode in store.episodes.select(qualifying):
        if (episode.host, episode.conversation) not in known_scans:
            known_scans.add((episode.host, episode.conversation))
            scans.add(episode.conversation)
        grade = next(reversed(grades_by(store, episode, window.end)), None)
        records.update(canonical([as_recorded(episode), to_json_value(grade)]) + b"\n")
        fault = staleness(grade, of_product=bool(request.products.of(episode)))
        if grade and not fault:
            fault = invalidity(grade, episode)
        findings = [Finding(episode.id, f"at the window's end, {fault}")] if fault else []
        grades.add(episode.id, *findings)
        if examination:
            examination.see(episode, None if fault else grade)
    criteria = {
        f"window_at_least_{request.min_days}_days": length,
        "production_live_scans_present": scans.some("the window has no production, live episode"),
        "complete_current_grades": grades.every("there is no episode to grade"),
        **(examination.criteria() if examination else {}),
    }
    report = EvidenceReport(
        window={"from": utc(window.start), "to": utc(window.end), "interval": "[from,to)"},
        strict=request.strict,
        host=request.host,
        criteria=criteria,
        counts=EpisodeCounts(
            episodes=grades.seen, scans=scans.seen, excluded=_excluded(store, request)
        ),
        records_sha256=records.hexdigest(),
        sections=examination.sections() if examination else {},
        warnings=request.products.warnings,
    )
    return Audited(report, examination.exhibit() if examination else None)


def grades_by(store: Store, episode: Episode, end: float) -> list[Grade]:
    """The revisions that existed before `end`, lowest first."""
    return [grade for grade in store.grades.revisions(episode.id) if grade.graded_at < end]


def as_recorded(episode: Episode) -> dict[str, Any]:
    """The keys of its import line. Others, such as the next prompt, may change with later ones."""
    document = to_json_value(episode)
    keys = ("id", "host", "conversation", "previous", "environment", "run_kind", "prompt")
    return {
        **{key: document[key] for key in (*keys, "output", "model", "usage", "ending", "extra")},
        "started_at": utc(episode.started_at),
        "uses": [use.asset for use in episode.uses],
    }


def _length(request: AuditRequest) -> Criterion:
    if request.min_days < 0:
        raise InputError(f"--min-days must be at least 0: {request.min_days}.")
    seconds, needed = int(request.window.end - request.window.start), request.min_days * DAY
    short = f"the window {request.window} is shorter than {count(request.min_days, 'day')}"
    if seconds < needed and request.strict:
        raise InputError(f"--strict: {short}.")
    findings = (Finding(None, short),) if seconds < needed else ()
    return Criterion(passed=not findings, numerator=seconds, denominator=needed, findings=findings)


def _excluded(store: Store, request: AuditRequest) -> dict[str, int]:
    kinds = store.ledger.kinds(evolve(request.qualifying(), environment=None, run_kind=None))
    # Transcripts are read whenever some command happens to run, which must not change the report.
    return {
        kind: number
        for kind, number in kinds.items()
        if kind != f"{PRODUCTION}:{LIVE}" and not kind.startswith(f"{LOCAL}:")
    }


def _said(finding: Finding) -> str:
    return f"{finding.record_id}: {finding.reason}" if finding.record_id else finding.reason
