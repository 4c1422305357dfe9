"""What the store already knows about one version of an asset. Nothing is graded again."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from attrs import frozen

from skillgauge.inventory.models import ModelState
from skillgauge.inventory.survey import Found
from skillgauge.stats.verdicts import Rule, Verdict
from skillgauge.store import Store
from skillgauge.store.recorded import RecordedCase
from skillgauge.store.studies import StoredStudy
from skillgauge.studies.matrix import RECORDED, is_imported, judge, recorded_matrix
from skillgauge.studies.standing import ACCEPTANCE, AUDITS, of_one_skill, standing_audits
from skillgauge.studies.summaries import rate_with_count

_ENVIRONMENT = re.compile(r"\benv|环境", re.IGNORECASE)


@frozen(kw_only=True)
class Measurement:
    """One asset on one model, and how that compared with a baseline if it had one."""

    at: float
    target: str
    models: frozenset[str]
    """The names that its model has: the one asked for, and the one served."""
    passed: int
    failed: int
    verdict: Verdict = "unverified"
    broken_cases: tuple[str, ...] = ()
    obstacle: str | None = None
    """What the surroundings did to it: errors, or failures that were blamed on them."""

    def __str__(self) -> str:
        return f"{rate_with_count(self.passed, self.failed)} on {self.target}"

    @property
    def is_recorded(self) -> bool:
        return self.target.startswith(f"{RECORDED}:")

    @property
    def rate(self) -> float | None:
        return self.passed / (self.passed + self.failed) if self.passed or self.failed else None


@frozen
class Conclusion:
    """What an ablation or `vet` decided."""

    word: str
    target: str
    reason: str


@frozen
class Evidence:
    current: Sequence[Measurement] = ()
    """Of this fingerprint, since the host's model last changed. Newest first."""
    outdated: Sequence[Measurement] = ()
    """Of this fingerprint, from before."""
    edited: bool = False
    """Another version of it was measured."""
    ablation: Conclusion | None = None
    vetting: Conclusion | None = None

    @property
    def is_measured(self) -> bool:
        return any(each.verdict != "inconclusive" for each in self.current)

    @property
    def deciding(self) -> Measurement | None:
        """An outage, or a run with no baseline, does not undo a verdict."""
        undecided = ("inconclusive", "unverified", "drift")
        last = min(self.current, key=lambda each: each.verdict in undecided, default=None)
        # Nor does a comparison of the same model with another baseline.
        findings = (each for each in self.current if each.verdict == "degraded")
        return next((each for each in findings if last and each.models & last.models), last)


class Archive:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._studied = set(store.studies.assets())
        self._recorded = set(store.recorded.assets())

    def evidence(self, found: Found, model: ModelState) -> Evidence:
        name, fingerprint = found.filed_as, found.asset.fingerprint
        if fingerprint and name in self._studied:
            fingerprint = self._store.fingerprints.filed_as(fingerprint)
        studies = self._store.studies.of_asset(name) if name in self._studied else []
        rows = self._store.recorded.of_asset(name) if name in self._recorded else []
        studies = of_one_skill(studies, str(found.location.folder), fingerprint or "")
        own = [study for study in studies if study.fingerprint == fingerprint]
        standing = standing_audits(own, fingerprint or "")
        measurements = [
            *filter(None, (_of_study(s) for s in own if s.kind not in AUDITS or s in standing)),
            *self._of_rows([row for row in rows if row.fingerprint == fingerprint]),
        ]
        measurements.sort(key=lambda each: each.at, reverse=True)
        outdated = [each for each in measurements if model.outdates(each.at, each.models)]
        versions = {study.fingerprint for study in studies} | {row.fingerprint for row in rows}
        return Evidence(
            [each for each in measurements if each not in outdated],
            outdated,
            any(other != fingerprint and not is_imported(other) for other in versions),
            ablation=_conclusion(own, "ablation", "verdict", model),
            vetting=_conclusion(own, "vet", "decision", model),
        )

    def _of_rows(self, rows: Sequence[RecordedCase]) -> Iterator[Measurement]:
        for cell in judge(recorded_matrix(rows), None, Rule(family=len(self._recorded))):
            model = cell.target.partition(":")[2]
            own = [row for row in rows if row.model == model]
            causes = [row.cause or "" for row in own if not all(row.runs)]
            blamed = bool(causes) and all(map(_ENVIRONMENT.search, causes))
            yield Measurement(
                at=max(row.recorded_at for row in own),
                target=cell.target,
                models=frozenset({model}),
                passed=cell.passed,
                failed=cell.failed,
                verdict=cell.verdict or "unverified",
                obstacle="every failure was blamed on the environment" if blamed else None,
            )


def _conclusion(
    studies: Sequence[StoredStudy], kind: str, key: str, model: ModelState
) -> Conclusion | None:
    """The latest on the host's model: what one model can do without says nothing of another."""
    for study in studies:
        result = study.result
        if study.kind != kind or not result or result[key] in ("inconclusive", "undecided"):
            continue
        names = {result["target"].partition(":")[2], result["served"]}
        if model.current is None or names & {model.current, model.exact}:
            return Conclusion(result[key], result["target"], result["reason"])
    return None


def _of_study(study: StoredStudy) -> Measurement | None:
    result = study.result
    if not result or study.kind not in (*AUDITS, "run", ACCEPTANCE):
        return None
    arm: Mapping[str, Any] = result.get("candidate", result)
    verdict: Verdict = "inconclusive" if result.get("inconclusive") else "unverified"
    verdict = result.get("verdict", verdict)
    # A stop at the user's own budget is inconclusive too, but nothing is wrong with the machine.
    erred = verdict == "inconclusive" and arm["errors"] > 0
    return Measurement(
        at=study.started_at,
        target=arm["target"],
        models=frozenset(filter(None, (arm["target"].partition(":")[2], arm["served"]))),
        passed=arm["passed"],
        failed=arm["failed"],
        verdict=verdict,
        broken_cases=tuple(case["id"] for case in result.get("broken_cases", ())),
        obstacle=(result.get("reason") or result.get("note")) if erred else None,
    )
