"""Finding the few sections that matter, by cutting many and halving those that break a case.

Cuts add up: each is tried together with the others. So of two sections that say the same, the
second is found to be needed.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

from attrs import evolve

from skillgauge.kernel import Case, Snapshot
from skillgauge.repair.skill_text import Section
from skillgauge.study import Arm, Lane, Rule, Session, decide
from skillgauge.study.concurrent_questions import together

Cut = frozenset[Section]
NOTHING: Cut = frozenset()

_RULE = Rule(threshold_pp=30, most_pairs=12, names_every_case=False)
_MOST_ERRORS = 3
_MOST_FALSE_LEADS = 3
_PASSES_IN_DOUBT = 4


class UnfinishedError(Exception):
    """The budget is spent, or the model does not answer."""


class CutSearch:
    """A search for sections to cut.

    It reads only the trials that a first run would have by now, so a rerun goes the same way.
    """

    def __init__(
        self, session: Session, arm: Arm, cases: Sequence[Case], without: Callable[[Cut], Snapshot]
    ) -> None:
        self.needed: dict[Section, str] = {}
        """Each needed section, with the case that breaks without it."""
        self.unclear: dict[Section, str] = {}
        self._session, self._cases, self._without = session, cases, without
        self._arm = evolve(arm, selects=True)
        self._lanes: dict[Cut, Lane] = {}
        self._depths: Counter[tuple[Cut, str]] = Counter()

    def lane(self, cut: Cut) -> Lane:
        if cut not in self._lanes:
            arm = evolve(self._arm, snapshot=self._without(cut))
            self._lanes[cut] = self._session.lane(arm, self._cases)
        return self._lanes[cut]

    async def passing(self, cut: Cut, cases: Collection[str]) -> list[str]:
        failing = await together(self._fails(cut, case) for case in cases)
        return [case for case, fails in zip(cases, failing, strict=True) if not fails]

    async def removable(
        self, candidates: Sequence[Section], cases: Sequence[str], gone: Cut = NOTHING
    ) -> list[Section]:
        """The candidates that can be removed in addition to `gone`.

        Earlier ones are removed first.
        """
        left = list(candidates)
        for case in cases:
            left = await self.mend(left, case, gone)
        return left

    async def mend(
        self, cut: Sequence[Section], case: str, gone: Cut = NOTHING, *, is_doubted: bool = False
    ) -> list[Section]:
        """Puts back what the case needs. Where it is doubted, one pass does not clear a text."""
        left, false_leads = list(cut), 0
        while left:
            least = _PASSES_IN_DOUBT if is_doubted or false_leads > 1 else 1
            if not await self._fails(gone.union(left), case, least):
                break
            low, high = 0, len(left)  # Without the first `high` it fails, and `low` it does not.
            while high - low > 1:
                middle = (low + high) // 2
                fails = await self._fails(gone.union(left[:middle]), case, least)
                low, high = (low, middle) if fails else (middle, high)
            is_false = await self._fails(having := gone.union(left[:low]), case, 3)
            verdict = None if is_false else await self._compare(having, having | {left[low]}, case)
            if verdict == "degraded":
                self.needed[left.pop(low)] = case
            elif verdict != "watch" and false_leads < _MOST_FALSE_LEADS:
                false_leads += 1  # A lucky trial misled it, and has now been outvoted.
            else:
                self.unclear[left.pop(low)] = case
        return left

    async def _fails(self, cut: Cut, case: str, least: int = 1) -> bool:
        """Whether the case fails with this cut.

        One failure may be chance, and two more passes make up for it.
        """
        outcomes: list[bool] = []
        while True:
            outcomes = await self._outcomes(cut, case, len(outcomes) + 1)
            passes, failures = sum(outcomes), outcomes.count(False)
            if failures > 1 and 3 * failures > passes:
                return True
            if passes >= least + 2 * failures:
                return False

    async def _compare(self, having: Cut, lacking: Cut, case: str) -> str:
        depths = (1, 1)
        while True:
            old, new = await together(map(self._outcomes, (having, lacking), (case, case), depths))
            if (decision := decide([old], [new], _RULE)).wanted is None:
                return decision.verdict
            depths = (decision.wanted.old[0], decision.wanted.new[0])

    async def _outcomes(self, cut: Cut, case: str, least: int) -> list[bool]:
        depth = self._depths[cut, case] = max(least, self._depths[cut, case])
        lane, attempts = self.lane(cut), depth
        while True:
            await self._session.fill_cases({lane: {case: attempts}})
            graded = [each.passed for each in lane.results[case] if each.passed is not None]
            if len(graded) >= depth:
                return graded[:depth]
            if lane.stopped or attempts >= 2 * depth + _MOST_ERRORS:
                ungraded = (each.ungraded.reason for each in lane.results[case] if each.ungraded)
                reason = next(iter((*lane.errors[case], *ungraded)), "no reason was given")
                raise UnfinishedError(lane.stopped or f"{case} gave no grade: {reason}")
            attempts += 1
