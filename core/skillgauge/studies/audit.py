"""`audit`: which skills got worse, from one model to another or from one version to the next."""

import os
from collections.abc import Sequence
from math import inf
from pathlib import Path

from attrs import evolve, frozen

from skillgauge.kernel.assets import Snapshot
from skillgauge.kernel.codec import to_json_value
from skillgauge.kernel.errors import InputError
from skillgauge.kernel.trials import Mode, Target
from skillgauge.replay.engine import Replay
from skillgauge.replay.lane import Lane
from skillgauge.replay.plan import PlannedArm
from skillgauge.replay.results import Results
from skillgauge.replay.reuse import Reuse
from skillgauge.stats.verdicts import FINDINGS, Rule
from skillgauge.store.studies import StoredStudy
from skillgauge.studies.attribution import Square
from skillgauge.studies.audit_report import AuditedAsset, AuditReport, Triggering
from skillgauge.studies.conclusion import conclude, with_standing_finding
from skillgauge.studies.conduct import conduct
from skillgauge.studies.pairing import Pair
from skillgauge.studies.pinning import shallowness
from skillgauge.studies.reading import Reading
from skillgauge.studies.rises import MIN_PAIRS
from skillgauge.studies.standing import model_of, same_cases, standing_audits
from skillgauge.studies.subjects import Subject, load_subjects, why_no_cases
from skillgauge.studies.summaries import TONES, ArmSummary
from skillgauge.studies.verdicts import baseline_reuse
from skillgauge.studies.versions import committed_version, stored_version


@frozen(kw_only=True)
class Design:
    """What is the same for every skill of an audit."""

    baseline: Target | None
    """None in a gate, which compares two versions on one model."""
    model: Target
    mode: Mode
    rule: Rule
    against: str | None = None
    max_cost_rise: float | None = None


async def audit(
    replay: Replay,
    paths: Sequence[Path],
    *,
    baseline: Target | None,
    model: Target,
    suite: Path | None,
    threshold: float,
    attribute: bool = False,
    against: str | None = None,
    max_cost_rise: float | None = None,
) -> AuditReport:
    require_threshold(threshold)
    attribute = attribute or against is not None
    if attribute and baseline == model and not replay.options.fresh:
        baseline = None
    if baseline:
        baseline_reuse(replay, baseline, model)
    elif not attribute:
        raise InputError(
            "There is nothing to compare with. Name the model that worked with --baseline, or "
            "the version that worked with --against GIT_REF."
        )
    if max_cost_rise is not None:
        _require_prices(replay, max_cost_rise, (model, baseline or model))
    mode = replay.mode(model, baseline or model)
    # The most used first, so that a budget is spent where a drop would hurt most.
    used = replay.context.store.sums.episodes_by_skill()
    subjects = load_subjects(replay, paths, suite, targets=[model, baseline or model])
    subjects.sort(key=lambda each: -used[each.name])

    def old_version(subject: Subject) -> Snapshot | None:
        if against is not None:
            return committed_version(replay.context, subject, against)
        return stored_version(replay.context, subject, baseline or model) if attribute else None

    olds = [old_version(subject) for subject in subjects]
    family = sum(
        bool(subject.positives and (baseline or _is_edited(subject, old)))
        + (baseline is None and _is_relisted(subject, old))
        for subject, old in zip(subjects, olds, strict=True)
    )
    design = Design(
        baseline=baseline,
        model=model,
        mode=mode,
        rule=Rule(threshold, family=family),
        against=against,
        max_cost_rise=max_cost_rise,
    )
    audits = []
    for subject, old in zip(subjects, olds, strict=True):
        if attribute and baseline and subject.positives and old is None:
            replay.warn(f"{subject.name}: no older version was found, so only the model changes.")
        audits.append(Audit(replay, design, subject, old))
    assets, fields = await conduct(replay, audits)
    return AuditReport(
        baseline=str(baseline or model),
        model=str(model),
        against=against,
        threshold_pp=threshold,
        max_cost_rise=max_cost_rise,
        baseline_note=shallowness([each.pair for each in audits if each.pair]) if assets else None,
        assets=assets,
        **fields,
    )


def require_threshold(threshold: float) -> None:
    if not 1 <= threshold <= 100:
        raise InputError(f"--threshold is in percentage points, from 1 to 100: {threshold:g}.")


def _require_prices(replay: Replay, percent: float, targets: Sequence[Target]) -> None:
    if not 0 <= percent < inf:
        raise InputError(f"--max-cost-rise is a percentage, from 0 up: {percent:g}.")
    for target in targets:
        connection = replay.connection(target)
        # A host may report costs by itself.
        if not (connection.price(connection.last_served) or connection.info.host_version):
            raise InputError(
                f'--max-cost-rise needs the price of {target}. Add [prices."{target.model}"] '
                "with input and output (dollars per million tokens) to skillgauge.toml."
            )


def _is_edited(subject: Subject, old: Snapshot | None) -> bool:
    return old is not None and old.fingerprint != subject.snapshot.fingerprint


def _is_relisted(subject: Subject, old: Snapshot | None) -> bool:
    """What a model sees when it chooses among skills was edited."""
    new = subject.snapshot
    if old is None or not subject.suite or new.kind != "skill" or old.manual or new.manual:
        return False
    return (old.name, old.description) != (new.name, new.description)


class Audit:
    """One skill on two models, or beside its `old` version, or both."""

    def __init__(
        self, replay: Replay, design: Design, subject: Subject, old: Snapshot | None = None
    ) -> None:
        self._replay = replay
        self._design = design
        self._subject = subject
        self._has_old = old is not None
        self._old = old if _is_edited(subject, old) else None
        self._studies = replay.context.store.studies
        self._earlier = standing_audits(
            self._studies.of_asset(subject.name), subject.snapshot.fingerprint
        )
        self.pair = self._make_pair() if subject.positives else None
        self._is_relisted = design.baseline is None and _is_relisted(subject, self._old)
        self._choosing = self._make_choosing_pair() if self._is_relisted else None

    async def plan(self) -> list[PlannedArm]:
        arms = await self.pair.plan() if self.pair else []
        for arm in await self._choosing.plan() if self._choosing else ():
            arms.append(evolve(arm, purpose=f"{arm.purpose}, offered".removeprefix("replay, ")))
        return arms

    async def measure(self) -> AuditedAsset:
        asset, pair, subject = self._unmeasured(), self.pair, self._subject
        if pair is None and self._choosing is None:
            return asset
        kind = "attribution" if self._old else "audit"
        study = self._replay.begin_study(kind, asset.name, asset.fingerprint, subject.gradable)
        record = {"judges": list(self._replay.options.judges), "doubt": subject.doubt}
        if pair:
            reading = await pair.measure()
            asset = conclude(asset, pair, reading, self._design.max_cost_rise)
            if finding := self._earlier_finding(pair):
                asset = with_standing_finding(asset, finding, self._design.rule)
            record |= to_json_value({"rule": reading.rule, "trials": _trial_ids(reading)})
        if self._is_relisted:
            asset = await self._with_triggering(asset)
        # Outputs stay with their trials, so that forgetting a trial forgets them.
        worse = tuple(evolve(case, failure=None) for case in asset.worse_cases)
        stored = evolve(asset, path=os.path.abspath(subject.path), failure=None, worse_cases=worse)
        self._studies.finish(study, to_json_value(stored) | record)
        return asset

    async def _with_triggering(self, asset: AuditedAsset) -> AuditedAsset:
        """The row shows whichever of the two comparisons came out worse."""
        if (pair := self._choosing) is None:
            reason = f"its name or description was edited, and {self._design.model} cannot show "
            reason += "whether it is still chosen: use a runner with the offered mode"
            is_finding = asset.verdict in FINDINGS
            return asset if is_finding else evolve(asset, verdict="inconclusive", reason=reason)
        chosen = conclude(self._unmeasured(), pair, await pair.measure(), None)
        triggering = Triggering(
            verdict=chosen.verdict, baseline=chosen.baseline, candidate=chosen.candidate
        )
        rank = list(TONES).index
        is_telling = chosen.verdict not in ("failing", "unverified")
        if self.pair is None or (is_telling and rank(chosen.verdict) < rank(asset.verdict)):
            asset = evolve(chosen, reason=f"When it is only offered: {chosen.reason}")
        return evolve(asset, triggering=triggering)

    def _earlier_finding(self, pair: Pair) -> StoredStudy | None:
        """Of the same comparison, on the same cases."""
        models = [
            f"{lane.arm.target.runner}:{lane.served or lane.connection.last_served}"
            for lane in (pair.baseline, pair.candidate)
        ]
        old = self._old.fingerprint if self._old else None
        for study in () if self._replay.options.case_ids else self._earlier:
            result = study.result or {}
            arms = [model_of(result[arm]) for arm in ("baseline", "candidate")]
            if (result["verdict"], arms, result.get("old_fingerprint")) == (
                "degraded",
                models,
                old,
            ):
                is_same = same_cases(self._studies.suite(study.suite), self._subject.positives)
                return study if is_same else None
        return None

    def _make_pair(self) -> Pair | None:
        replay, design, old, new = self._replay, self._design, self._old, self._subject.snapshot
        baseline, model, rule, cases = (
            design.baseline,
            design.model,
            design.rule,
            self._subject.positives,
        )
        if design.max_cost_rise is not None:
            rule = evolve(rule, min_rounds=-(-2 * MIN_PAIRS // len(cases)))

        def lane(version: Snapshot, target: Target, reuse: Reuse | None = None) -> Lane:
            arm = evolve(self._subject, snapshot=version).arm(target, design.mode)
            return replay.lane(arm, cases, reuse)

        if baseline is None:
            if old is None:
                return None
            # Both as candidates, so that neither version has the benefit of an older day or host.
            pair = Pair(replay, lane(old, model), lane(new, model), rule)
        else:
            reuse = baseline_reuse(replay, baseline, model)
            before, after = lane(old or new, baseline, reuse), lane(new, model)
            pair = Pair(replay, before, after, rule)
            if old:
                corners = lane(new, baseline, reuse), lane(old, model)
                pair = Square(
                    replay, before, after, rule, edit_only=corners[0], model_only=corners[1]
                )
        if not ((finding := self._earlier_finding(pair)) and finding.result):
            return pair
        if not finding.result.get("rule", {}).get("names_every_case"):
            # Store format 1 proved it by whole rounds. That is not paid for a second time.
            return evolve(pair, shared_rule=evolve(rule, names_every_case=False))
        broken = frozenset(case["id"] for case in finding.result.get("broken_cases", ()))
        return evolve(pair, watched=broken)

    def _make_choosing_pair(self) -> Pair | None:
        replay, subject, model = self._replay, self._subject, self._design.model
        cases = [case for case in subject.suite if not case.blocker]
        if not (self._old and cases and "offered" in replay.connection(model).runner.modes):
            return None
        arm = evolve(subject.arm(model, "offered"), choice_only=True, doubt=None)
        old = replay.lane(evolve(arm, snapshot=self._old), cases)
        return Pair(replay, old, replay.lane(arm, cases), self._design.rule)

    def _unmeasured(self) -> AuditedAsset:
        subject, design = self._subject, self._design
        reason, unedited = why_no_cases(subject), False
        if design.baseline is None and self._old is None:
            if design.against is None:
                reason = "no older version is stored: name one with --against GIT_REF"
            else:
                state = "unchanged" if self._has_old else "new or moved"
                reason, unedited = f"{state} since {design.against}", True
        return AuditedAsset(
            name=subject.name,
            path=str(subject.path),
            fingerprint=subject.snapshot.fingerprint,
            verdict="unverified",
            reason=reason,
            baseline=ArmSummary(target=str(design.baseline or design.model)),
            candidate=ArmSummary(target=str(design.model)),
            old_fingerprint=self._old.fingerprint if self._old else None,
            unedited=unedited,
            negative_cases=len(subject.gradable) - len(subject.positives),
            ungraded_cases=subject.ungraded_cases,
            ungraded_criteria=subject.ungraded_criteria,
        )


def _trial_ids(reading: Reading) -> dict[str, list[int]]:
    def ids(arm: Results) -> list[int]:
        return sorted(result.trial for results in arm.values() for result in results)

    return {"baseline": ids(reading.trials[0]), "candidate": ids(reading.trials[-1])}
