"""Mending a description, so that the skill is chosen more often and takes nobody's prompts."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from attrs import evolve

from skillgauge.kernel import Case, InputError, NoAnswerError, Snapshot
from skillgauge.repair.evolve_report import SideEffect
from skillgauge.repair.generator import Generator
from skillgauge.repair.search import ORACLE_REPEATS, is_malformed
from skillgauge.repair.versions import Version
from skillgauge.store.conclusions import SearchStep
from skillgauge.study import (
    Arm,
    Lane,
    Pair,
    PlannedArm,
    Results,
    Rule,
    Session,
    load_subjects,
    summarise_lane,
    tally,
    verdict_of,
)

UNSEEN_CHOICE = "No trial showed whether it was chosen, so its description is not tested."
_NEAR_MISSES = "its near misses"
_MOST_NEIGHBOURS, _PROMPTS_OF_A_NEIGHBOUR = 12, 5
_RULE = Rule(min_rounds=2, most_pairs=60, names_every_case=False)


def nearest(skill: Snapshot, rivals: Sequence[Snapshot]) -> list[Snapshot]:
    def words(text: str) -> set[str]:
        return set(re.findall(r"[a-z]{4,}|[^\W\d_a-z]", text.casefold()))

    own = words(f"{skill.description} {skill.body}")
    ranked = sorted(rivals, key=lambda each: -len(own & words(each.description)))
    return ranked[:_MOST_NEIGHBOURS]


class DescriptionSearch:
    """Like `Search`, for a description. A choice needs no checks, and so no verifier."""

    def __init__(
        self,
        session: Session,
        arm: Arm,
        cases: Sequence[Case],
        generator: Generator,
        original: Version,
        rounds: int,
    ) -> None:
        self.log: list[SearchStep] = []
        self.best = self._original = original
        self.stopped: str | None = None
        self.is_needed = False
        self._session, self._arm, self._cases = session, arm, cases
        self._generator, self._rounds = generator, rounds
        self._repeats = session.options.repeats or ORACLE_REPEATS

    async def plan(self) -> list[PlannedArm]:
        session, repeats = self._session, self._repeats
        unknown = session.lane(self._arm, self._cases, "none")
        [own] = await session.plan(self._lane(self._original), repeats, repeats)
        [revised] = await session.plan(unknown, repeats, repeats * self._rounds)
        return [
            evolve(own, purpose="triggering"),
            evolve(revised, purpose="descriptions"),
            self._generator.plan_descriptions(self._original, 1, self._rounds),
        ]

    async def run(self) -> None:
        best = await self._try(self._original, 0)
        self.is_needed = any(case.should_trigger for case in self._wrong(best))
        rivals = nearest(self._original.snapshot, self._arm.rivals)
        listing = "\n".join(f"- {each.name}: {each.description}" for each in rivals)
        for number in range(1, self._rounds + 1):
            if self.stopped or not (self.is_needed and self._wrong(best)):
                return
            mistakes = "\n\n".join(self._mistakes(best))
            try:
                revised = await self._generator.describe(self.best, mistakes, listing, number)
            except NoAnswerError as error:
                self.stopped = None if is_malformed(error) else str(error)
                fingerprint = self.best.snapshot.fingerprint
                self.log.append(SearchStep(number, "describe", fingerprint, note=str(error)))
                continue
            if all(step.fingerprint != revised.snapshot.fingerprint for step in self.log):
                results = await self._try(revised, number)
                if _merit(results) > _merit(best):
                    self.best, best = revised, results

    def _lane(self, version: Version) -> Lane:
        arm = evolve(self._arm, snapshot=version.snapshot, is_revision=version != self._original)
        return self._session.lane(arm, self._cases)

    async def _try(self, version: Version, number: int) -> Results:
        await self._session.fill([lane := self._lane(version)], self._repeats)
        results = {case: own[: self._repeats] for case, own in lane.results.items()}
        summary = summarise_lane(lane, results)
        errors = [error for own in lane.errors.values() for error in own]
        ungraded = (each.ungraded for own in results.values() for each in own)
        errors += [each.reason for each in ungraded if each and each.crashed]
        counts = summary.passed, summary.passed + summary.failed
        self.stopped = lane.stopped or (errors[0] if 4 * len(errors) > counts[1] else None)
        if not (self.stopped or counts[1]):
            self._session.warn(f"{self._arm.asset}: {UNSEEN_CHOICE}")
        fingerprint = version.snapshot.fingerprint
        self.log.append(SearchStep(number, "describe", fingerprint, *counts, "right choices"))
        return results

    def _wrong(self, results: Results) -> list[Case]:
        counts = ((case, tally(results[case.id])) for case in self._cases)
        return [case for case, each in counts if each.trials and 2 * each.passed <= each.trials]

    def _mistakes(self, results: Results) -> Iterator[str]:
        for case in self._wrong(results):
            takers = {name for each in results[case.id] for name in each.assets_used or ()}
            others = ", ".join(sorted(takers - {self._arm.asset})) or "no skill"
            fault = (
                f"Not triggered ({others} was chosen)" if case.should_trigger else "Over-triggered"
            )
            yield f"{fault}:\n{case.prompt}"


def _merit(results: Results) -> float:
    return sum(float(each.rate) for each in map(tally, results.values()) if each.trials)


class SideEffects:
    """What a new description could harm: the skill's near misses, and its neighbours' prompts."""

    def __init__(self, session: Session, arm: Arm, near_misses: Sequence[Case]) -> None:
        assert arm.snapshot is not None
        self._session, self._arm, self._original = session, arm, arm.snapshot
        self._near_misses = near_misses
        self._neighbours: dict[Snapshot, list[Case]] = {}
        for rival in nearest(arm.snapshot, arm.rivals):
            with suppress(InputError):
                [subject, *_] = load_subjects(
                    session, [Path(rival.name)], None, targets=[arm.target], choice_only=True
                )
                if own := [c for c in subject.suite if c.should_trigger and not c.blocker]:
                    self._neighbours[rival] = own[:_PROMPTS_OF_A_NEIGHBOUR]
        self.unchecked = tuple(each.name for each in arm.rivals if each not in self._neighbours)

    @property
    def can_be_seen(self) -> bool:
        return bool(self._near_misses or self._neighbours)

    async def plan(self) -> list[PlannedArm]:
        rows = []
        for _, arm, cases in self._arms(self._original):
            lane = self._session.lane(arm, cases, "none")
            worst = max(20, _RULE.max_rounds(len(cases)))
            rows += await self._session.plan(lane, 2 * _RULE.min_rounds, 2 * worst)
        return [evolve(row, purpose="side effects") for row in rows]

    async def measure(self, revised: Snapshot) -> tuple[SideEffect, ...]:
        found = []
        both = zip(self._arms(self._original), self._arms(revised), strict=True)
        for (name, old, cases), (_, new, _) in both:
            before, after = (self._session.lane(arm, cases) for arm in (old, new))
            comparison = await (pair := Pair(self._session, before, after, _RULE)).measure()
            verdict, reason = verdict_of(pair, comparison)
            summaries = map(summarise_lane, pair.lanes, comparison.results)
            found.append(SideEffect(name, verdict, reason, *summaries))
        return tuple(found)

    def _arms(self, version: Snapshot) -> Iterator[tuple[str, Arm, Sequence[Case]]]:
        if self._near_misses:
            arm = evolve(self._arm, snapshot=version, is_revision=version != self._original)
            yield _NEAR_MISSES, arm, self._near_misses
        for neighbour, cases in self._neighbours.items():
            rivals = (version, *(each for each in self._arm.rivals if each != neighbour))
            arm = evolve(self._arm, asset=neighbour.name, snapshot=neighbour, rivals=rivals)
            yield neighbour.name, arm, cases
