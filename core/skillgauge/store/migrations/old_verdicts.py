"""Turning the verdicts that formats 1 and 2 stored into facts.

Those releases kept no result of a single check, and their trials may be pruned. So each fact
carries what was proven, with people's grades already counted. The next audit names the checks.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby

from attrs import evolve, field, frozen

from skillgauge.files.canonical import sha256
from skillgauge.kernel.cases import DRAFTED_FOR, TRIED, Case
from skillgauge.kernel.errors import InputError, StoreError
from skillgauge.kernel.targets import Target
from skillgauge.stats.graded import WHOLE_CASE
from skillgauge.stats.verdicts import Rule, Verdict
from skillgauge.store import Store
from skillgauge.store.fact_records import (
    Aspect,
    CaseShape,
    Cause,
    Change,
    Command,
    Fact,
    Observation,
    Proof,
    Reading,
    Setting,
    Side,
)
from skillgauge.store.facts import Place, Sighting
from skillgauge.store.places import hidden
from skillgauge.store.studies import StudyRecord

ShapesOf = Callable[[Sequence[Case]], Mapping[str, CaseShape]]

_ANSWERS, _CHOICE = Setting(mode=None), Setting(mode="offered", choice_only=True)
_OF_CHOICE = "When it is only offered"
_SINGLE_ARMS: dict[str, Command] = {
    "first baseline": "check",
    "baseline accept": "accept",
    "run": "run",
}


@frozen(kw_only=True)
class _Arm:
    target: str = ""
    served: str | None = None
    passed: int = 0
    failed: int = 0
    errors: int = 0
    host_versions: tuple[str, ...] = ()
    inconclusive: bool = False
    note: str | None = None


@frozen(kw_only=True)
class _BrokenCase:
    id: str
    baseline_passed: int
    baseline_trials: int
    candidate_passed: int
    candidate_trials: int


@frozen(kw_only=True)
class _Comparison:
    verdict: Verdict
    reason: str = ""
    baseline: _Arm = field(factory=_Arm)
    candidate: _Arm = field(factory=_Arm)
    broken_cases: tuple[_BrokenCase, ...] = ()


@frozen(kw_only=True)
class _Audit(_Comparison):
    cause: Cause | None = None
    old_fingerprint: str | None = None
    triggering: _Comparison | None = None
    chosen: _Arm | None = None


@frozen(kw_only=True)
class _Share:
    hits: int
    trials: int


@frozen(kw_only=True)
class _Triggers:
    verdict: Verdict | None = None
    reason: str | None = None
    baseline: _Arm | None = None
    served: str | None = None
    recall_basis: _Share | None = None
    broken_cases: tuple[_BrokenCase, ...] = ()
    rivals: tuple[str, ...] = ()


@frozen(kw_only=True)
class _Check:
    target: str
    served: str | None
    judges: tuple[str, ...]
    reason: str
    in_vain: bool = False


def convert_verdicts(store: Store, shapes_of: ShapesOf) -> None:
    database = store.database
    if database.is_read_only:
        database.write("PRAGMA query_only = OFF")  # Its older format was converted in a copy.
    with database.transaction():
        # Read under the lock: another process may have done it meanwhile.
        rows = list(database.rows("SELECT asset, id FROM studies WHERE lacks_fact ORDER BY asset"))
        for asset, own in groupby(rows, key=lambda row: row[0]):
            ids = {number for _, number in own}
            studies = [each for each in reversed(store.studies.of_asset(asset)) if each.id in ids]
            _Conversion(store, asset, shapes_of, studies).run()
        database.write("UPDATE studies SET lacks_fact = 0 WHERE lacks_fact")
    store.facts.index = None
    if database.is_read_only:
        database.write("PRAGMA query_only = ON")


class _Conversion:
    def __init__(
        self, store: Store, asset: str, shapes_of: ShapesOf, studies: Sequence[StudyRecord]
    ) -> None:
        self._store, self._asset, self._shapes_of = store, asset, shapes_of
        self._studies = [each for each in studies if each.is_finished]
        self._checked: set[tuple[str, str | None, str]] = set()
        self._proven: list[tuple[Place, Fact, Observation]] = []

    def run(self) -> None:
        # A damaged row is left for its reader to report.
        for study in (each for each in self._studies if each.kind == "check"):
            with suppress(StoreError):
                found = study.conclusion(_Check)
                self._checked.add((study.fingerprint, found.served, found.reason))
        for study in self._studies:
            with suppress(StoreError, InputError):
                self._convert(study)

    def _convert(self, study: StudyRecord) -> None:
        path = study.how.path or ""
        place = Place(self._asset, os.path.realpath(path) if os.path.isabs(path) else "")
        self._store.facts.note(Sighting(*place, study.fingerprint))
        cases = self._store.studies.suite(study.suite)
        self._mark_drafts(cases, study.fingerprint)
        files = (case.origin.rpartition(":")[0] for case in cases)
        is_apart = (file for file in files if os.path.isabs(file) and not file.startswith(path))
        blank = Fact(
            at=study.started_at,
            command="audit",
            skill=sha256(json.dumps(place).encode())[:16],
            name=self._asset,
            version=study.fingerprint,
            asked=str(study.how.target),
            target=study.how.model or str(study.how.target),
            judges=study.how.judges or (),
            cases=self._shapes_of(cases),
            lists_every_case=False,
            source=next(map(hidden, is_apart), None),
            suite=study.suite,
        )
        if fact := self._fact(study, blank, place):
            Target.parse(fact.asked)
            self._proven += ((place, fact, o) for o in fact.observations if _has_proofs(o))
            if not self._store.facts.has(fact):
                self._store.facts.add(place, fact)

    def _mark_drafts(self, cases: Sequence[Case], version: str) -> None:
        """A draft belongs to the first skill of its name that was studied with it."""
        mark = f"$.extra.{TRIED}"
        for case in (each for each in cases if TRIED in each.extra):
            self._store.database.write(
                f"""UPDATE cases SET document = json_insert(document, '{mark}.{DRAFTED_FOR}', ?)
                    WHERE asset = ? AND id = ? AND json_valid(document)
                        AND json_type(document, '{mark}') = 'object'""",
                (version, self._asset, case.id),
            )

    def _fact(self, study: StudyRecord, blank: Fact, place: Place) -> Fact | None:
        if command := _SINGLE_ARMS.get(study.kind):
            arm = study.conclusion(_Arm)
            side = evolve(self._side(evolve(arm, target=blank.asked), blank), target=blank.target)
            seen = Observation(
                setting=_ANSWERS,
                candidate=side,
                obstacle="inconclusive" if arm.inconclusive else None,
                note=arm.note or "",
            )
            return evolve(blank, command=command, observations=(seen,))
        if study.kind == "check":
            found = study.conclusion(_Check)
            if found.served:
                return None  # Its audit, or its first baseline, is the fact.
            blank = evolve(blank, command="check", asked=found.target, target=found.target)
            return evolve(blank, judges=found.judges, note=found.reason, in_vain=found.in_vain)
        if study.kind in ("audit", "attribution"):
            audit = study.conclusion(_Audit)
            is_check = (study.fingerprint, study.how.served, audit.reason) in self._checked
            blank = evolve(blank, command="check" if is_check else "audit")
            observations = tuple(self._of_audit(study, blank, audit))
        elif study.kind == "triggers" and (own := self._of_triggers(study, blank)):
            blank, observations = evolve(blank, command="triggers"), (own,)
        else:
            return None
        side = observations[0].candidate
        refuting = (self._with_refutations(each, place) for each in observations)
        return evolve(blank, asked=side.asked, target=side.target, observations=tuple(refuting))

    def _of_audit(self, study: StudyRecord, fact: Fact, audit: _Audit) -> Iterator[Observation]:
        """The row of an audit showed the worse of its two comparisons."""
        is_of_choice = audit.reason.startswith(_OF_CHOICE)
        cause = audit.cause or ("unknown" if audit.old_fingerprint else "model")
        old = audit.old_fingerprint
        answers = self._compared(study, fact, audit, _ANSWERS, old, cause)
        if is_of_choice:
            answers = evolve(answers, reading=Reading(verdict="stable"))
        yield answers
        choice = audit if is_of_choice else audit.triggering
        if choice and choice.candidate.target:
            chosen = audit.chosen
            is_too_often = chosen is not None and chosen.passed >= 4 * chosen.failed
            yield self._compared(study, fact, choice, _CHOICE, old, cause, is_too_often)

    def _of_triggers(self, study: StudyRecord, fact: Fact) -> Observation | None:
        found = study.conclusion(_Triggers)
        if not (found.verdict and found.baseline and (recall := found.recall_basis)):
            return None
        missed = recall.trials - recall.hits
        comparison = _Comparison(
            verdict=found.verdict,
            reason=found.reason or "",
            baseline=found.baseline,
            candidate=_Arm(
                target=fact.asked, served=found.served, passed=recall.hits, failed=missed
            ),
            broken_cases=found.broken_cases,
        )
        setting = evolve(_CHOICE, among_rivals=bool(found.rivals))
        return self._compared(study, fact, comparison, setting, None, "model")

    def _side(self, arm: _Arm, fact: Fact, version: str | None = None) -> Side:
        target = Target.parse(arm.target)
        return Side(
            name=self._asset,
            version=version or fact.version,
            asked=arm.target,
            target=f"{target.runner}:{arm.served}{target.variant}" if arm.served else arm.target,
            hosts=arm.host_versions,
            passed=arm.passed,
            failed=arm.failed,
            errors=arm.errors,
        )

    def _compared(
        self,
        study: StudyRecord,
        fact: Fact,
        found: _Comparison,
        setting: Setting,
        old_version: str | None,
        cause: Cause,
        is_too_often: bool = False,
    ) -> Observation:
        proofs = self._proofs(study, fact, found, setting, is_too_often)
        verdict = found.verdict
        return Observation(
            setting=setting,
            baseline=self._side(found.baseline, fact, old_version),
            candidate=self._side(found.candidate, fact),
            rule=study.how.rule or Rule(names_every_case=False),
            obstacle=verdict if verdict in ("inconclusive", "drift", "unverified") else None,
            note=found.reason,
            reading=Reading(verdict=verdict, proofs=tuple(evolve(p, cause=cause) for p in proofs)),
        )

    def _proofs(
        self,
        study: StudyRecord,
        fact: Fact,
        found: _Comparison,
        setting: Setting,
        is_too_often: bool,
    ) -> Iterator[Proof]:
        def direction(case: str) -> Aspect:
            if not setting.choice_only:
                return ""
            return "too seldom" if case not in shapes or shapes[case].is_positive else "too often"

        if found.verdict != "degraded":
            return
        shapes = fact.cases
        named = study.how.trials.get("candidate", {})
        trials = [trial for own in named.values() for trial in own]
        trials = trials or sorted(self._store.studies.presumed_trials(study.id, "candidate"))
        [(first, last)] = self._store.database.rows(
            """SELECT min(ended_at), max(ended_at) FROM trials
               WHERE id IN (SELECT value FROM json_each(?))""",
            [json.dumps(trials)],
        )
        blank = Proof(
            kind="choice" if setting.choice_only else "check",
            changes=(),
            trials=tuple(trials),
            first_at=first or fact.at,
            last_at=last or fact.at,
        )
        for case in found.broken_cases:
            before, now = (max(1, n) for n in (case.baseline_trials, case.candidate_trials))
            change = Change(
                case=case.id,
                check=WHOLE_CASE,
                before=case.baseline_passed / before,
                before_trials=before,
                now=case.candidate_passed / now,
                now_trials=now,
            )
            own = named.get(case.id, blank.trials)
            blank = evolve(blank, aspect=direction(case.id))
            yield evolve(blank, changes=(change,), is_of_one_check=True, trials=own)
        cases = [case for case in shapes if shapes[case].is_positive != is_too_often] or [*shapes]
        if cases and not found.broken_cases:
            old, new = found.baseline, found.candidate
            before, now = (max(1, arm.passed + arm.failed) for arm in (old, new))
            changes = (
                Change(
                    case=case,
                    check=WHOLE_CASE,
                    before=old.passed / before,
                    before_trials=max(1, before // len(cases)),
                    now=new.passed / now,
                    now_trials=max(1, now // len(cases)),
                )
                for case in cases
            )
            blank = evolve(blank, kind="choice" if setting.choice_only else "rate")
            yield evolve(blank, aspect=direction(cases[0]), changes=tuple(changes))

    def _with_refutations(self, now: Observation, place: Place) -> Observation:
        if now.obstacle or now.reading is None:
            return now
        refuted = [
            fact.at
            for where, fact, then in self._proven
            if (where == place or fact.version == now.candidate.version) and _refutes(now, then)
        ]
        return evolve(now, reading=evolve(now.reading, refutes=tuple(refuted)))


def _has_proofs(observation: Observation) -> bool:
    return bool(observation.reading and observation.reading.proofs)


def _refutes(now: Observation, then: Observation) -> bool:
    """Whether it is the same comparison again, or an edit that won back most of the drop."""
    if not (now.baseline and then.baseline and now.reading) or now.setting != then.setting:
        return False
    if now.candidate.target != then.candidate.target:
        return False
    if now.candidate.version == then.candidate.version:
        return (now.baseline.target, now.baseline.version) == (
            then.baseline.target,
            then.baseline.version,
        )
    halfway = (_rate(then.baseline) + _rate(then.candidate)) / 2
    return now.reading.verdict in ("stable", "improved") and _rate(now.candidate) > halfway


def _rate(side: Side) -> float:
    return side.passed / max(1, side.passed + side.failed)
