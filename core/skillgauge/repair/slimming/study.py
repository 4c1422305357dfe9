"""`slim`: search for sections to cut, then prove the result on trials of its own."""

import time
from collections.abc import Mapping, Sequence
from functools import cache, partial
from math import ceil, inf, log2
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from skillgauge.files.times import DAY
from skillgauge.kernel import InputError, NoAnswerError, Snapshot, Target, Usage, listing_tokens
from skillgauge.repair.skill_text import Section, definition_of
from skillgauge.repair.slimming import coverage
from skillgauge.repair.slimming.report import (
    JudgedSection,
    SectionVerdict,
    SlimmedAsset,
    SlimProof,
    SlimReport,
    SlimStatus,
)
from skillgauge.repair.slimming.search import NOTHING, Cut, CutSearch, UnfinishedError
from skillgauge.repair.versions import diff, file_of, version_of, write_over
from skillgauge.store.conclusions import SearchRecord, TriedVersion
from skillgauge.study import (
    Comparison,
    Pair,
    PlannedArm,
    Recording,
    Rule,
    Session,
    Subject,
    conduct,
    load_subjects,
    recent_uses,
    summarise_lane,
    verdict_of,
    warn_of_losses,
)
from skillgauge.study.cells import points
from skillgauge.study.model_questions import Channel

_RULE = Rule(threshold_pp=15, ruled_out_pp=20, most_pairs=120, names_every_case=False)
_PROOF_ROUNDS = 3
_MOST_PROOFS = 4
_MOST_SECTIONS = 200
_DAYS = 30


class SlimChoices(NamedTuple):
    assume_covered: bool
    apply: bool
    frequency: float | None


async def slim(
    session: Session, path: Path, model: Target, suite: Path | None, choices: SlimChoices
) -> SlimReport:
    if choices.frequency is not None and not 0 <= choices.frequency < inf:
        raise InputError(f"--frequency must be at least 0: {choices.frequency:g}.")
    if session.options.case_ids and choices.assume_covered:
        raise InputError("--assume-covered speaks of the whole suite. Leave out --case.")
    subjects = load_subjects(session, [path], suite, targets=[model])
    if any(subject.snapshot.kind not in ("skill", "instructions") for subject in subjects):
        raise InputError(f"`slim` takes a skill, a CLAUDE.md or an AGENTS.md, and not {path}.")
    uses = recent_uses(session, _DAYS) if choices.frequency is None else None
    studies = [_Slimming(session, subject, model, choices, uses) for subject in subjects]
    assets, fields = await conduct(session, studies)
    return SlimReport(model=str(model), assets=assets, **fields)


class _Slimming:
    def __init__(
        self,
        session: Session,
        subject: Subject,
        model: Target,
        choices: SlimChoices,
        uses: Mapping[str, int] | None,
    ) -> None:
        self._session, self._subject, self._choices = session, subject, choices
        self._cases, self._uses = subject.positives, uses
        self._definition = definition = definition_of(subject)
        self._sections = list(filter(definition.has_text, definition.sections))
        if len(self._sections) > _MOST_SECTIONS:
            raise InputError(f"{subject.name} has over {_MOST_SECTIONS} sections. Split it first.")
        self._arm = subject.arm(model, session.mode(model, wanted="loaded"))
        self._without = cache(self._snapshot)
        self._search = CutSearch(session, self._arm, self._cases, self._without)
        self._original = session.lane(self._arm, self._cases)
        reader = next(iter(session.judges), model)
        self._channel = Channel(session, reader, subject.name, "coverage", self._cases)
        self._uncovered: set[Section] = set()
        self._tried: list[Pair] = []

    async def plan(self) -> list[PlannedArm]:
        if not (self._cases and self._sections):
            return []
        session, cases, sections = self._session, len(self._cases), len(self._sections)
        proving = session.options.repeats or _PROOF_ROUNDS
        most = max(20, proving, _RULE.max_rounds(cases))
        # A needed section takes a few trials at each halving, and about ten to prove.
        halvings = ceil(log2(sections + 1))
        likely = 2 + ceil(ceil(sections / 4) * (2 * halvings + 10) / cases)
        worst = 9 + ceil(sections * (10 * halvings + 40) / cases)
        unknown = session.lane(self._arm, self._cases, "none")
        stages = {
            "search": await session.plan(unknown, likely, worst),
            "original": await session.plan(self._original, session.options.repeats or 1, most),
            "slimmed": await session.plan(unknown, proving, _MOST_PROOFS * most),
        }
        rows = [
            evolve(row, purpose=name) if row is own[0] else row
            for name, own in stages.items()
            for row in own
        ]
        if not self._choices.assume_covered:
            asked = coverage.question(self._channel, self._definition, self._sections, self._cases)
            rows.append(self._channel.plan(asked, 1, 1))
        return rows

    async def measure(self) -> SlimmedAsset:
        if not self._cases:
            return self._report("unverified", f"Not measured: {self._subject.why_no_cases}.")
        if not self._sections:
            return self._report("nothing_to_cut", "It has no instructions.")
        recording = Recording(self._session, "slim", self._subject)
        try:
            asset = await self._slimmed()
        except UnfinishedError as stop:
            reason = f"It did not finish: {stop}. The same command resumes."
            asset = self._report("inconclusive", reason)
        tried = {str(p.candidate.keys[self._cases[0].id].fingerprint): p for p in self._tried}
        trials = {name: pair.candidate.results for name, pair in tried.items()}
        record = SearchRecord(tuple(map(TriedVersion, tried)))
        recording.finish(record, None, {"original": self._original.results, **trials})
        return asset

    async def _slimmed(self) -> SlimmedAsset:
        search, name = self._search, self._subject.name
        passing = await search.passing(NOTHING, [case.id for case in self._cases])
        if failing := [case.id for case in self._cases if case.id not in passing]:
            if not passing:
                reason = "It fails every case as it is, so no cut could show. See `diagnose`."
                return self._report("unproven", reason)
            self._session.warn(
                f"{name} fails {', '.join(failing)} as it is, so no cut shows there."
            )
        if not self._choices.assume_covered:
            self._uncovered = set(self._sections) - await self._covered(passing)
        ranked = sorted(self._sections, key=lambda each: -self._tokens(each))
        cut = await search.removable([s for s in ranked if s not in self._uncovered], passing)
        # These stay whatever is found. One that breaks a case is exercised after all.
        await search.removable([s for s in ranked if s in self._uncovered], passing, frozenset(cut))
        while cut:
            pair, comparison = await self._prove(frozenset(cut))
            verdict, reason = verdict_of(pair, comparison)
            if verdict == "inconclusive":
                raise UnfinishedError(reason)
            warn_of_losses(pair, comparison)
            # A lesser harm to one case is no finding by the rule, and is still worth a look.
            before = cut
            for case in (case for case in _with_failures(pair) if case in passing):
                cut = await search.mend(cut, case, is_doubted=True)
            if cut == before and verdict in ("stable", "improved"):
                return self._proven(frozenset(cut), pair, comparison)
            if cut == before or len(self._tried) == _MOST_PROOFS:
                why = reason if cut == before else "each proof found another section to keep."
                return self._report("unproven", f"The slimmed text may be worse: {why}")
        return self._report("nothing_to_cut", "No section was shown to be unneeded.")

    async def _covered(self, passing: Sequence[str]) -> set[Section]:
        cases = [case for case in self._cases if case.id in passing]
        given = (self._definition, self._sections, cases)
        covered = coverage.by_wording(*given)
        parse = partial(coverage.by_answer, sections=self._sections, cases=len(cases))
        try:
            return covered | await self._channel.ask(
                coverage.question(self._channel, *given), parse
            )
        except NoAnswerError as error:
            self._session.warn(f"{self._subject.name}: coverage is judged by words alone: {error}")
            return covered

    async def _prove(self, cut: Cut) -> tuple[Pair, Comparison]:
        slimmed = self._session.lane(evolve(self._arm, snapshot=self._without(cut)), self._cases)
        self._tried.append(pair := Pair(self._session, self._original, slimmed, _RULE))
        await self._session.fill([slimmed], self._session.options.repeats or _PROOF_ROUNDS)
        return pair, await pair.measure()

    def _proven(self, cut: Cut, pair: Pair, comparison: Comparison) -> SlimmedAsset:
        reason = "On trials that took no part in the search, it is no worse and no case broke."
        asset = self._report("proven", reason, cut)
        old, new = self._definition.text, self._definition.without(cut)
        file = file_of(self._subject)
        if self._choices.apply:
            write_over(file, old, new, "slim")
        original, slimmed = map(summarise_lane, pair.lanes, comparison.results)
        drop, interval = points(comparison.drop)
        asset = evolve(
            asset,
            proof=SlimProof(original=original, slimmed=slimmed, drop_pp=drop, interval_pp=interval),
            diff=diff(file.name, old, new),
            applied=self._choices.apply,
        )
        if (uses := self._uses_per_month()) is None:
            return asset
        saved = asset.tokens_before - asset.tokens_after
        price = pair.candidate.connection.price(pair.candidate.served)
        return evolve(
            asset,
            uses_per_month=uses,
            monthly_tokens_saved=uses * saved,
            monthly_saving_usd=uses * price.of(Usage(saved)) if price else None,
        )

    def _uses_per_month(self) -> float | None:
        subject, sums = self._subject, self._session.context.store.sums
        if self._choices.frequency is not None:
            return self._choices.frequency
        if subject.snapshot.kind == "skill":
            return None if self._uses is None else self._uses.get(subject.name, 0)
        # In a host's own folder, such as ~/.claude, it holds for all that is beside that.
        folder = subject.path.resolve().parent
        folder = folder.parent if folder.name.startswith(".") else folder
        found = sums.conversations_by_folder(time.time() - _DAYS * DAY)
        return (
            sum(n for at, n in found.items() if Path(at).is_relative_to(folder)) if found else None
        )

    def _report(self, status: SlimStatus, reason: str, cut: Cut = NOTHING) -> SlimmedAsset:
        subject, definition = self._subject, self._definition
        return SlimmedAsset(
            name=subject.name,
            kind=subject.snapshot.kind,
            path=str(subject.path),
            fingerprint=subject.snapshot.fingerprint,
            status=status,
            reason=reason,
            tokens_before=listing_tokens(definition.text),
            tokens_after=listing_tokens(definition.without(cut)),
            sections=tuple(
                JudgedSection(s.titles[-1], s.lines.start + 1, self._tokens(s), *self._why(s, cut))
                for s in self._sections
            ),
        )

    def _why(self, section: Section, cut: Cut) -> tuple[SectionVerdict, str]:
        if section in cut:
            return "unneeded", ""
        if case := self._search.needed.get(section):
            return "needed", f"{case} breaks without it"
        if case := self._search.unclear.get(section):
            return "unclear", f"{case} may need it"
        if section in self._uncovered or not self._cases:
            return "uncovered", "no case exercises it"
        return "unclear", ""

    def _tokens(self, section: Section) -> int:
        return listing_tokens(self._definition.text_of(section))

    def _snapshot(self, cut: Cut) -> Snapshot:
        if not cut:
            return self._subject.snapshot
        return version_of(self._session, self._subject, self._definition.without(cut)).snapshot


def _with_failures(pair: Pair) -> list[str]:
    results = pair.candidate.results
    return [case for case in results if any(each.passed is False for each in results[case])]
