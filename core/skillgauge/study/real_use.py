"""What the user's transcripts say of a skill. It calls no model."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from attrs import evolve

from skillgauge.discovery.lineage import Identity, lineage_of
from skillgauge.history.library import Source, UseLibrary
from skillgauge.history.series import Series
from skillgauge.history.signals import (
    TOOL_CALLS,
    finished,
    first_of_each_conversation,
    samples_of,
    signals_of,
)
from skillgauge.history.skill_uses import SkillUse
from skillgauge.kernel.cases import Instruction
from skillgauge.kernel.errors import InputError
from skillgauge.replay.options import Context
from skillgauge.store.inputs import digest
from skillgauge.store.lead_records import Comparison, Lead, RealUse, Settlement
from skillgauge.study.standings import release
from skillgauge.suites.instructions import instructions_of, instructions_signature

_UNUSED = RealUse()
_GRADED = 300
"""How many of a skill's newest conversations are graded by its assertions."""
_FEWER_CALLS = 2
"""One call less is no early stop. If it matters, an instruction names it."""


class SkillHistory:
    """One skill's real use. `source` is given if the skill is known to be installed there."""

    def __init__(
        self,
        context: Context,
        skill: Identity,
        source: Source | None = None,
        library: UseLibrary | None = None,
    ) -> None:
        self._context, self._store = context, context.store
        self._skill, self._source = skill, source
        self._library = library or UseLibrary.of(context.store)

    def real_use(self) -> RealUse:
        """It is worked out again only when the episodes, the skill or its instructions change."""
        if not self._library.names or self._library.names.isdisjoint(self._names):
            return _UNUSED
        store, skill = self._store, self._skill
        inputs = (release(), self._library.revision, skill.version)
        key = ":".join(self._source or ()), digest((inputs, instructions_signature(store, skill)))
        if (found := store.leads.cached(skill.place, *key)) is None:
            store.leads.cache(skill.place, *key, found := self._derive())
        return found

    @cached_property
    def uses(self) -> dict[str, list[SkillUse]]:
        """By host, oldest first."""
        return self._library.uses(self._names, Path(self._skill.path), self._source)

    def series(self, host: str) -> list[Series]:
        """Each signal's value in each conversation on this host."""
        from skillgauge.study.episode_grading import UseGrades, asserted, in_prose

        uses, grades = self.uses[host], UseGrades(self._context, self._skill.name)
        done, free = first_of_each_conversation(finished(uses)), asserted(self.instructions)
        grades.assert_on(done[-_GRADED:], free)
        return [
            *grades.series(done, [*free, *in_prose(self.instructions)]),
            self._library.requests(host).series(sorted({use.asset for use in uses})),
            *signals_of(uses),
        ]

    @cached_property
    def _names(self) -> list[str]:
        """Some hosts list a skill by the name of its folder."""
        return [*lineage_of(self._store, self._skill).names, Path(self._skill.path).name]

    @cached_property
    def instructions(self) -> Sequence[Instruction]:
        with suppress(InputError):  # A study, or `cases lint`, says what is wrong with them.
            if Path(self._skill.path).is_dir():
                return instructions_of(self._store, self._skill)
        return ()

    def _derive(self) -> RealUse:
        # Only now, since what is cached needs no statistics.
        from skillgauge.findings.lead_wording import summary_of
        from skillgauge.findings.leads import comparisons, find_leads

        leads: dict[tuple[str, ...], Lead] = {}
        compared: list[Comparison] = []
        settled: list[Settlement] = []
        labels = {each.id: each.label for each in self.instructions}
        settlements = self._store.leads.settlements(self._names)
        for host, uses in self.uses.items():
            every = self.series(host)
            # A namesake's settlements are filed under the same name.
            seen = {sample.episode for series in every for sample in series.samples}
            own = [each for each in settlements if not seen.isdisjoint(each.lead.episodes)]
            settled += (each for each in own if each.outcome != "undecided")
            for lead in find_leads(host, every, len(self._library.names), own):
                if _is_telling(lead):
                    worded = evolve(lead, summary=summary_of(lead, labels))
                    leads.setdefault(lead.key, worded)
            # A skill that is no longer chosen has only its misses after the change.
            missed = (s for e in every if e.signal == "choice" for s in e.samples if s.value)
            samples = sorted((*samples_of(uses, lambda _: 0), *missed), key=lambda each: each.at)
            compared += comparisons(host, samples)
        return RealUse(
            leads=tuple(leads.values()),
            comparisons=tuple(compared),
            conversations=len({use.conversation for uses in self.uses.values() for use in uses}),
            settled=tuple(sorted(settled, key=lambda each: each.at)),
        )


def _is_telling(lead: Lead) -> bool:
    if lead.signal == "choice":
        # Prompts that mostly missed it before are not its own, and the user may have moved on.
        return lead.before.typical <= 0.5
    if (lead.signal, lead.aspect) == ("stopped_early", TOOL_CALLS):
        return lead.before.typical - lead.now.typical >= _FEWER_CALLS
    return True
