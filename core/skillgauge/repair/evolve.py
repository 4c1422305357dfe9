"""`evolve`: search for a repair on some of a skill's cases, and test it once on the others."""

from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from attrs import evolve as changed

from skillgauge.files.records import to_json_value
from skillgauge.kernel import SKILL_FILE, Case, InputError, NoAnswerError, Target, count
from skillgauge.repair.aimed_search import AimedSearch
from skillgauge.repair.aims import Aims, aims_of
from skillgauge.repair.descriptions import UNSEEN_CHOICE, DescriptionSearch, SideEffects
from skillgauge.repair.drafted_holdout import TASKS, DraftedHoldout
from skillgauge.repair.evolve_report import EvolveReport, Part, Proof, Status
from skillgauge.repair.generator import Generator
from skillgauge.repair.holdout import (
    MIN_HELD_OUT,
    Evolutions,
    choose_held_out,
    held_out_negatives,
    split,
    task_of,
)
from skillgauge.repair.proving import RULE, UNHARMED, proof_of
from skillgauge.repair.search import MAX_RETRIES, MAX_ROUNDS, Limits, Search
from skillgauge.repair.skill_text import definition_of
from skillgauge.repair.verifier import Verifier
from skillgauge.repair.versions import Version, diff, file_of, write_over
from skillgauge.stats import verdicts
from skillgauge.stats.rule import likely_rounds
from skillgauge.stats.verdicts import MIN_REPEATS
from skillgauge.store.conclusions import EvolutionRecord, ProofRecord, SearchStep, recast
from skillgauge.store.inputs import digest
from skillgauge.study import (
    Lane,
    Pair,
    PlannedArm,
    Session,
    Subject,
    conduct,
    load_subjects,
)
from skillgauge.study.model_questions import Channel
from skillgauge.study.modes import mode_for
from skillgauge.study.rivals import installed_rivals

_MORE_CASES = "`skillgauge cases generate` and `skillgauge cases mine` add cases."


class Models(NamedTuple):
    model: Target
    generator: Target
    verifier: Target


class _Ending(NamedTuple):
    status: Status
    reason: str
    record: EvolutionRecord
    revision: Version | None = None


async def evolve(
    session: Session, path: Path, models: Models, limits: Limits, *, suite: Path | None, apply: bool
) -> EvolveReport:
    for flag, value, most in zip(limits._fields, limits, (MAX_ROUNDS, MAX_RETRIES), strict=True):
        if not 1 <= value <= most:
            raise InputError(f"--{flag} must be from 1 to {most}: {value}.")
    subject, *others = load_subjects(session, [path], suite, targets=[models.model])
    if others:
        raise InputError(f"{path} holds {len(others) + 1} skills. Name the folder of one.")
    if subject.snapshot.kind != "skill":
        raise InputError(f"{path} is not a skill, and `evolve` repairs only skills.")
    aims = aims_of(session, subject, models.model)
    parts = _parts(session, subject, models.model, aims)
    if parts == ["description"] and subject.has_only_tasks and not aims.findings:
        session.warn(
            f"{subject.name}: its last check found no instruction to repair. So this only tests "
            "whether the model chooses it, and revises its description if not."
        )
    for part in parts:
        evolution = _Evolution(session, subject, models, limits, part, aims)
        endings, fields = await conduct(session, [evolution])
        if any(ending.status != "not_needed" for ending in endings):
            break
    report = EvolveReport(
        name=subject.name,
        path=str(subject.path),
        fingerprint=subject.snapshot.fingerprint,
        model=str(models.model),
        part=evolution.part,
        aims=tuple(aims.findings or (aim.summary for aim in aims.in_the_work)),
        drafts_held_out=evolution.drafting is not None,
        selection_cases=tuple(case.id for case in evolution.split.selection),
        held_out_cases=tuple(case.id for case in evolution.split.held_out),
        **fields,
    )
    if not endings:
        return report
    [(status, reason, record, revision)] = endings
    proof = recast(record.proof, Proof) if record.proof else None
    if status == "not_needed" and aims.findings:
        status = "inconclusive"
        reason = "A finding is open, but its trials did not fail now. Run `skillgauge check`."
    report = changed(report, status=status, reason=reason, proof=proof, log=record.log)
    if report.drafts_held_out:
        names = tuple(name for name, _ in record.drafted)
        report = changed(report, held_out_cases=names, drafts_held_out=bool(names))
    if revision is None:
        return report
    old, new = evolution.original.definition.text, revision.definition.text
    if applied := apply and status in ("proven", "unproven"):
        write_over(file_of(subject), old, new, "evolve")
    folder = str(revision.snapshot.folder)
    return changed(report, diff=diff(SKILL_FILE, old, new), snapshot=folder, applied=applied)


def _parts(session: Session, subject: Subject, model: Target, aims: Aims) -> list[Part]:
    """What to try, in order, until something needs repair."""
    prompts = [case for case in subject.suite if not case.blocker]
    can_be_chosen = "offered" in session.connection(model).modes and not subject.snapshot.manual
    if aims.in_the_work and not (aims.is_passed_over and can_be_chosen):
        return ["skill"]
    if aims.is_passed_over and can_be_chosen:
        return ["description", "skill"] if aims.in_the_work else ["description"]
    if subject.has_only_tasks and not can_be_chosen:
        raise InputError(f"{subject.name} has nothing to repair: its last check found no fault.")
    parts: list[Part] = ["skill"] if subject.positives and not subject.has_only_tasks else []
    if can_be_chosen and any(case.should_trigger for case in prompts):
        # When it is only offered, a bad description fails every case and hides the rest.
        is_first = session.mode(model) == "offered" and not all(c.should_trigger for c in prompts)
        parts.insert(0 if is_first else 1, "description")
    if not parts:
        raise InputError(
            f"{subject.name} has nothing to repair against ({subject.why_no_cases}). "
            "Run `skillgauge check` first."
        )
    return parts


class _Evolution:
    def __init__(
        self,
        session: Session,
        subject: Subject,
        models: Models,
        limits: Limits,
        part: Part,
        aims: Aims,
    ) -> None:
        self._session = session
        self._subject = subject
        self.part = part
        self._aims = aims.in_the_work if part == "skill" else ()
        usual = mode_for(session, subject, [models.model], session.mode(models.model))
        mode = session.mode(models.model, wanted=session.options.mode or aims.mode or usual)
        self._arm = subject.arm(models.model, mode)
        self._evolutions = Evolutions(session, subject)
        self.original = Version(definition_of(subject), subject.snapshot)

        # Negative cases keep a repair from making the skill trigger on everything.
        can_offer = "offered" in session.connection(models.model).modes
        cases = subject.gradable if can_offer and not self._aims else subject.positives
        self._side_effects = None
        if part == "description":
            rivals = [r for r in installed_rivals(session, models.model) if r.name != subject.name]
            self._arm = changed(self._arm, mode="offered", rivals=(*rivals,), choice_only=True)
            near_misses = held_out_negatives(cases := [c for c in subject.suite if not c.blocker])
            cases = [case for case in cases if case not in near_misses]
            self._side_effects = SideEffects(session, self._arm, near_misses)
        options = session.options
        setup = digest(
            [
                subject.snapshot.fingerprint,
                [to_json_value(changed(case, origin="")) for case in cases],
                [*map(str, models), self._arm.mode, *limits],
                [options.repeats, options.judges, options.allowed_tools],
                *(["sandbox"] if options.sandbox else []),
                *([part] if part == "description" else []),
                *(sorted(aim.checks.items()) for aim in self._aims),
            ]
        )
        # A search that has chosen its revision is never run again: it could choose another.
        chosen = (
            each for each in self._evolutions.earlier if each.setup == setup and each.revision
        )
        resumed = None if options.fresh else next(chosen, None)
        # A case that does not show the fault could not show it mended.
        aimed = [case for case in cases if any(case.id in aim.checks for aim in self._aims)]
        pool = aimed or [case for case in cases if case.should_trigger]
        is_known = bool(self._aims or aims.is_passed_over or subject.has_only_tasks)
        can_draft = is_known and not options.case_ids
        if resumed:
            held_out = resumed.held_out
        elif can_draft and (
            len(self._aims) > 1 or not choose_held_out(pool, self._evolutions.used)
        ):
            held_out = ()
        else:
            held_out = self._hold_out(pool)
        self.split = split(cases, held_out)
        self.drafting = None
        if can_draft and not self.split.held_out:
            self.drafting = DraftedHoldout(
                session, subject, self._aims, models.generator, models.model
            )
        selection = tuple(map(task_of, self.split.selection))
        self._record = resumed or EvolutionRecord(
            setup=setup, selection=selection, held_out=held_out
        )
        name, shown = subject.name, self.split.selection
        verifier = Verifier(Channel(session, models.verifier, name, "verifier", shown))
        generating = Channel(session, models.generator, name, "generator", shown)
        self._generator = Generator(generating, subject)
        revising = (session, self._arm, shown, self._generator)
        self._search: Search | AimedSearch | DescriptionSearch
        if part == "description":
            self._search = DescriptionSearch(*revising, self.original, limits.rounds)
        elif self._aims:
            self._search = AimedSearch(*revising, self.original, limits.rounds, self._aims)
        else:
            self._search = Search(*revising, verifier, self.original, limits)

    async def plan(self) -> list[PlannedArm]:
        arms = [] if self._record.revision else await self._search.plan()
        cases, first = (
            self.split.held_out,
            self._lane(self.original) if self.split.held_out else None,
        )
        if self.drafting and not self._record.proof:
            arms += self.drafting.plan()
            # Its tasks are not written yet, and will be much like these.
            alike = cycle(case for case in self.split.selection if case.should_trigger)
            cases = [changed(next(alike), id=str(number)) for number in range(TASKS)]
        if cases and not self._record.proof:
            repeats = self._session.options.repeats
            likely = repeats or max(MIN_REPEATS, likely_rounds(len(cases), RULE))
            worst = repeats or max(verdicts.MAX_CASE_TRIALS, RULE.max_rounds(len(cases)))
            # The second stands for the revision, which has no trials yet.
            unknown = self._session.lane(self._arm, cases, "none")
            for lane in (first or unknown, unknown):
                rows = await self._session.plan(lane, likely, worst)
                arms += (changed(rows[0], purpose="held out"), *rows[1:])
            arms += await self._side_effects.plan() if self._side_effects else ()
        return arms

    async def measure(self) -> _Ending:
        record, search = self._record, self._search
        if record.revision is None:
            self._evolutions.write(record)
            await search.run()
            self._evolutions.write(record := changed(record, log=tuple(search.log)))
            best = None if search.best == self.original else search.best
            if search.stopped:
                reason = f"The search did not finish: {search.stopped}. The same command resumes."
                return _Ending("inconclusive", reason, record, best)
            if not search.is_needed:
                self._evolutions.write(changed(record, selection=()))  # No model was shown them.
                if not (search.log[0].total or self._subject.positives):
                    return _Ending("inconclusive", UNSEEN_CHOICE, record)
                reason = "It already passes the cases that were tried."
                if record.held_out:
                    reason += " The held-out ones were not tried: if they fail, add more like them."
                return _Ending("not_needed", reason, record)
            if best is None and (lack := self._lack(search.log[0])):
                reason = f"It may fail for what its trials lack: {lack}."
                return _Ending("inconclusive", reason, record)
            if best is None:
                return _Ending("not_found", "No revision beat the original on your cases.", record)
            self._evolutions.write(record := changed(record, revision=best.definition.text))
        assert record.revision is not None
        return await self._conclude(record, self._generator.version(record.revision))

    def _lack(self, original: SearchStep) -> str | None:
        """What its trials may need and do not get, if it fails nearly all of them."""
        is_failing = (original.passed or 0) < verdicts.FAILING_BELOW * (original.total or 0)
        return self._subject.doubt if is_failing and isinstance(self._search, Search) else None

    async def _conclude(self, record: EvolutionRecord, revision: Version) -> _Ending:
        if self.drafting and not record.proof:
            try:
                record = await self._draft(self.drafting, record)
            except NoAnswerError as error:
                reason = f"No held-out task was written: {error}. The same command resumes."
                return _Ending("inconclusive", reason, record, revision)
        if not record.held_out:
            proofs = (e.proof for e in self._evolutions.earlier if e.revision == record.revision)
            if any(proof and not proof.significant for proof in proofs):
                reason = "An earlier test on held-out cases rejected this very revision."
                return _Ending("rejected", reason, record, revision)
            reason = (
                f"It does better on the cases that chose it, which proves nothing. {_MORE_CASES}"
            )
            return _Ending("unproven", reason, record, revision)
        proof = recast(record.proof, Proof) if record.proof else None
        if proof is None:
            lanes = self._lane(revision), self._lane(self.original)
            found = await proof_of(self._session, *lanes, self._aims, self._side_effects)
            if isinstance(found, str):
                reason = f"The held-out test did not finish: {found}. The same command resumes."
                return _Ending("inconclusive", reason, record, revision)
            proof = found
            self._evolutions.write(record := changed(record, proof=recast(proof, ProofRecord)))
        cases = count(len(record.held_out), "held-out case")
        if harmed := [each for each in proof.side_effects if each.verdict not in UNHARMED]:
            reason = f"It may do harm on {harmed[0].name}: {harmed[0].reason}"
            return _Ending("rejected", reason, record, revision)
        if proof.significant and (effects := self._side_effects):
            if effects.unchecked:
                names = ", ".join(effects.unchecked)
                self._session.warn(f"Harm to these skills was not measured: {names}.")
            if not effects.can_be_seen:
                reason = f"Its recall rose on {cases}, but precision takes negative cases."
                return _Ending("unproven", f"{reason} {_MORE_CASES}", record, revision)
        if proof.significant:
            left = ", ".join(each.instruction for each in proof.instructions if not each.is_proven)
            reason = f"It beats the original on {cases}." + f" Not shown mended: {left}." * bool(
                left
            )
            return _Ending("proven", reason, record, revision)
        if proof.harm:
            return _Ending("rejected", f"On {cases}, it may break {proof.harm}.", record, revision)
        if not proof.shows_fault:
            reason = (
                f"It does better on the cases that chose it. On {cases}, the original passes too."
            )
            return _Ending("unproven", reason, record, revision)
        reason = f"It does better on the cases that chose it, but not significantly on {cases}."
        return _Ending("rejected", reason, record, revision)

    async def _draft(self, drafting: DraftedHoldout, record: EvolutionRecord) -> EvolutionRecord:
        """A resumed evolution asks the same question, and so gets its tasks from the store."""
        earlier = self._evolutions.earlier
        prompts = (each[1] for e in earlier for each in e.drafted if each not in record.drafted)
        used = self._evolutions.used.union(record.selection) - set(record.held_out)
        tasks = await drafting.tasks(list(dict.fromkeys(prompts)), used)
        tasks = tasks if len(tasks) >= MIN_HELD_OUT else []
        self.split = self.split._replace(held_out=tasks)
        drafted = tuple((task.id, task.prompt) for task in tasks)
        record = changed(record, held_out=tuple(map(task_of, tasks)), drafted=drafted)
        self._evolutions.write(record)
        return record

    def _lane(self, version: Version) -> Lane:
        arm = changed(self._arm, snapshot=version.snapshot, is_revision=version != self.original)
        return self._session.lane(arm, self.split.held_out)

    def _hold_out(self, positives: list[Case]) -> tuple[str, ...]:
        """Says what cannot be proven, before anything is spent."""
        session, name = self._session, self._subject.name
        tasks, used = set(map(task_of, positives)), self._evolutions.used
        if tested := len(tasks & self._evolutions.tested):
            session.warn(
                f"{name}: an earlier evolve tested {count(tested, 'held-out case')}. Those now "
                "help to choose the repair, and can never prove one again."
            )
        held_out = choose_held_out(positives, used)
        if not held_out:
            session.warn(
                f"{name}: too few cases, so any repair will be unproven. A proof takes "
                f"{2 * MIN_HELD_OUT} distinct positive cases, {MIN_HELD_OUT} of them new to "
                f"evolve; it has {len(tasks)}, with {len(tasks - used)} new. {_MORE_CASES}"
            )
        elif repeats := session.options.repeats:
            lane = session.lane(self._arm, split(positives, held_out).held_out)
            if "degraded" in Pair(session, lane, lane, RULE).unreachable(repeats):
                session.warn(
                    f"{name}: --repeats {repeats} is too few for a proof, so any repair will be "
                    "unproven. Raise it, or leave it out."
                )
                return ()
        return held_out
