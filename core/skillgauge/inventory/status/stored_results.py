"""What the store knows of an asset besides its standing: recorded verdicts, `ablate` and `vet`."""

import re
from collections.abc import Iterator, Sequence

from attrs import astuple, frozen

from skillgauge.discovery.lineage import Identity
from skillgauge.files.times import timestamp
from skillgauge.findings.records import UNDECIDED, Standing
from skillgauge.history.host_models import ModelState
from skillgauge.stats.verdicts import Rule, Verdict
from skillgauge.store import Store
from skillgauge.store.conclusions import ABLATION, AblationRecord, VetRecord
from skillgauge.store.recorded import RecordedCase
from skillgauge.store.studies import StudyRecord
from skillgauge.study.cells import rate_with_count

_ENVIRONMENT = re.compile(r"\benv|环境", re.IGNORECASE)


@frozen(kw_only=True)
class PassRate:
    at: float
    target: str
    passed: int
    failed: int
    obstacle: str | None = None
    """What the surroundings did to it: errors, or failures that were blamed on them."""

    def __str__(self) -> str:
        rate = rate_with_count(self.passed, self.failed)
        return f"{rate} on {self.target}, as of {timestamp(self.at)[:10]}"

    @property
    def rate(self) -> float | None:
        return self.passed / (self.passed + self.failed) if self.passed or self.failed else None


@frozen
class RecordedVerdict:
    verdict: Verdict
    model: str
    measured: PassRate


@frozen
class Conclusion:
    """What an ablation or `vet` decided."""

    word: str
    target: str
    reason: str


@frozen(kw_only=True)
class StoredEvidence:
    standing: Standing
    recorded: RecordedVerdict | None = None
    """What someone wrote down, if the standing has no result that outranks it."""
    has_outdated_record: bool = False
    ablation: Conclusion | None = None
    vetting: Conclusion | None = None

    @property
    def verdict(self) -> Verdict:
        return self.recorded.verdict if self.recorded else self.standing.verdict

    @property
    def measured(self) -> PassRate | None:
        """The pass rate of the present version and cases, on the target in use."""
        if self.recorded:
            return self.recorded.measured
        if (own := self.standing.measured) is None or self.standing.stale:
            return None
        # A stop at the user's own budget is inconclusive too, but the machine is not at fault.
        obstacle = own.note if own.errors and self.verdict in UNDECIDED else None
        return PassRate(
            at=own.at, target=own.target, passed=own.passed, failed=own.failed, obstacle=obstacle
        )

    @property
    def is_outdated(self) -> bool:
        """Whether it had a result before the host's model changed, and has none since."""
        return not self.measured and (self.standing.stale == "model" or self.has_outdated_record)


class Archive:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._recorded = set(store.recorded.assets())

    def evidence(self, skill: Identity, standing: Standing, model: ModelState) -> StoredEvidence:
        rows = self._store.recorded.of_asset(skill.name) if skill.name in self._recorded else []
        every = list(self._of_rows([row for row in rows if row.fingerprint == skill.version]))
        current = [each for each in every if not model.outdates(each.measured.at, [each.model])]
        newest = min(current, key=lambda r: (r.verdict in UNDECIDED, -r.measured.at), default=None)
        return StoredEvidence(
            standing=standing,
            recorded=newest if newest and standing.gives_way_to(newest.verdict) else None,
            has_outdated_record=len(current) < len(every),
            ablation=self._conclusion(skill, ABLATION, model),
            vetting=self._conclusion(skill, "vet", model),
        )

    def _of_rows(self, rows: Sequence[RecordedCase]) -> Iterator[RecordedVerdict]:
        if not rows:
            return
        # Only now, since most stores have none and so need no statistics.
        from skillgauge.measure.regress.matrix import judge, recorded_matrix

        for cell in judge(recorded_matrix(rows), None, Rule(family=len(self._recorded))):
            model = cell.target.partition(":")[2]
            own = [row for row in rows if row.model == model]
            causes = [row.cause or "" for row in own if not all(row.runs)]
            is_blamed = bool(causes) and all(map(_ENVIRONMENT.search, causes))
            measured = PassRate(
                at=max(row.recorded_at for row in own),
                target=cell.target,
                passed=cell.passed,
                failed=cell.failed,
                obstacle="every failure was blamed on the environment" if is_blamed else None,
            )
            yield RecordedVerdict(cell.verdict or "unverified", model, measured)

    def _conclusion(self, skill: Identity, kind: str, model: ModelState) -> Conclusion | None:
        """The latest conclusion on the host's model.

        What one model can do without says nothing about another.
        """
        for study in self._store.studies.of_asset(skill.name, kind):
            if not study.is_finished or study.fingerprint != skill.version:
                continue
            if kind == ABLATION:
                ablated = study.conclusion(AblationRecord)
                word, reason = str(ablated.verdict), ablated.reason
            else:
                word, reason = astuple(study.conclusion(VetRecord))
            is_on_it = model.current is None or _names(study) & {model.current, model.exact}
            if is_on_it and word not in ("inconclusive", "undecided"):
                return Conclusion(word, str(study.how.target), reason)
        return None


def _names(study: StudyRecord) -> frozenset[str]:
    return frozenset(filter(None, (str(study.how.target).partition(":")[2], study.how.served)))
