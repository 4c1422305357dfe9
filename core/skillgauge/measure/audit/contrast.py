"""One skill against one baseline: its answers, and whether it is chosen."""

from collections.abc import Collection, Mapping, Sequence, Set
from typing import NamedTuple

from attrs import evolve, frozen

from skillgauge.findings.records import WORST_FIRST
from skillgauge.findings.tracks import Track
from skillgauge.findings.wording import of_trigger_test
from skillgauge.kernel import Case, Mode, Snapshot, Target
from skillgauge.measure.audit.attribution import Square
from skillgauge.measure.audit.conclusion import conclude, with_preference
from skillgauge.measure.audit.pairwise import PairwiseComparison, pairwise_comparison
from skillgauge.measure.audit.report import AuditedAsset, TriggeringComparison
from skillgauge.measure.audit.versions import has_same_content, is_edited
from skillgauge.replay.reuse import Reuse
from skillgauge.stats.verdicts import FINDINGS
from skillgauge.store.fact_records import Proof
from skillgauge.study import Comparison, Lane, Pair, PlannedArm, Rule, Session, Subject
from skillgauge.study.examination import Examination
from skillgauge.study.modes import can_be_chosen
from skillgauge.study.summaries import summarise_choice, summarise_lane

_ONLY_CHOICE = "it is still chosen, but no case could test the edit to its instructions"


@frozen(kw_only=True)
class Design:
    """What is the same for every skill of an audit."""

    model: Target
    mode: Mode
    rule: Rule
    against: str | None = None
    max_cost_rise: float | None = None
    with_triggering: bool = False
    pairwise: bool = False
    only_findings: bool = False
    """Whether it asks only if the open findings are fixed. Their cause is known already."""


class Reference(NamedTuple):
    """What a skill is compared with."""

    baseline: Target | None = None
    """None to compare two versions on one model."""
    old: Snapshot | None = None
    name: str | None = None
    """The name that the skill had then, if it had another."""
    hosts: tuple[str, ...] = ()
    """If set, only the trials that were stored under these versions of the host count."""


def is_relisted(subject: Subject, old: Snapshot | None) -> bool:
    """Whether the name or description, which a model sees when it chooses a skill, was edited."""
    new = subject.snapshot
    if old is None or not subject.suite or new.kind != "skill" or old.manual or new.manual:
        return False
    return (old.name, old.description) != (new.name, new.description)


def choice_cases(
    session: Session, subject: Subject, targets: Sequence[Target], mode: Mode
) -> list[Case]:
    """The cases whose own trials show whether the model chooses the skill.

    `mode` is that of the other trials. A task that offers the skill has shown it already.
    """
    is_shown = subject.has_only_tasks and mode == "offered"
    cases = subject.suite if can_be_chosen(session, subject, targets) else ()
    return [case for case in cases if not (case.blocker or (is_shown and case.should_trigger))]


class Lanes:
    """A skill's lanes. Two comparisons that need the same arm share its trials."""

    def __init__(
        self, session: Session, subject: Subject, mode: Mode, found_worse: Collection[int]
    ) -> None:
        self._session, self._subject, self._mode = session, subject, mode
        self._found_worse = found_worse
        self._made: dict[tuple[object, ...], Lane] = {}

    def get(
        self,
        version: Snapshot,
        target: Target,
        reuse: Reuse | None = None,
        choice: Sequence[Case] = (),
        hosts: tuple[str, ...] = (),
    ) -> Lane:
        """With `choice`, a lane in which the skill is only offered for those cases."""
        key = (version.name, version.fingerprint, target, reuse, bool(choice), hosts)
        if key not in self._made:
            arm = evolve(self._subject, snapshot=version).arm(target, self._mode)
            if choice:
                arm = evolve(arm, mode="offered", choice_only=True, doubt=None)
            self._made[key] = self._session.lane(arm, choice or self._subject.positives, reuse)
            self._made[key].distrust(self._found_worse)
            self._made[key].confine_to_hosts(hosts)
        return self._made[key]


_Sign = tuple[bool, str, str] | str
"""A check of a case, with whether it is about the choice of the skill; or else a size."""


def _signs(pair: Pair, comparison: Comparison, *, with_suspects: bool = False) -> set[_Sign]:
    checks = [*comparison.broken_checks, *comparison.fails_now]
    checks += comparison.suspect_checks if with_suspects else ()
    states = ("proven", "suspect") if with_suspects else ("proven",)
    growth = comparison.decision.growth if comparison.decision else ()
    return {
        *((pair.candidate.arm.choice_only, each.case, each.check) for each in checks),
        *(each.measure for each in growth if each.state in states),
    }


@frozen
class _AcrossHosts(Pair):
    """A pair whose baseline is from an older host on purpose: a drop is a finding all the same."""

    def _host_change(self, comparison: Comparison) -> None:
        return None


class Contrast:
    def __init__(
        self,
        session: Session,
        design: Design,
        examination: Examination,
        reference: Reference,
        lanes: Lanes,
        findings: Sequence[tuple[Track, Proof]],
    ) -> None:
        self._findings = findings
        self._session, self._design, self._lanes = session, design, lanes
        self._examination, self._subject = examination, examination.subject
        self.baseline = reference.baseline
        self.old = reference.old if is_edited(self._subject, reference.old) else None
        version = self.old or self._subject.snapshot
        self._before = evolve(version, name=reference.name or version.name)
        self._hosts = reference.hosts
        is_stored = self.baseline == design.model or self._hosts
        self._reuse: Reuse | None = "only" if is_stored else "any" if self.baseline else None
        self._own_reuse: Reuse | None = None
        if self.baseline == design.model and not (self.old or session.options.fresh):
            self._own_reuse = "unpinned"
        self._shows_choice = self._subject.has_only_tasks and design.mode == "offered"
        self._is_relisted = self.baseline is None and is_relisted(self._subject, self.old)
        # With one model and one description, the choice cannot have changed.
        may_differ = self._is_relisted or (design.with_triggering and self.baseline)
        is_chosen_part = design.with_triggering and self._subject.is_partial
        has_only_misses = is_chosen_part and not self._subject.positives
        needs_choice, needs_answers = may_differ or has_only_misses, True
        if design.only_findings and is_chosen_part:
            own = (track for track, _ in findings if track.target == examination.target)
            of_choice = [track.observation.setting.choice_only for track in own]
            needs_choice, needs_answers = any(of_choice), not all(of_choice)
            self._is_relisted &= needs_choice
        self.choosing = self._make_choosing_pair() if needs_choice else None
        has_pair = self._subject.positives and (needs_answers or self.choosing is None)
        self.pair = self._make_pair() if has_pair else None
        self.comparison: Comparison | None = None
        """The comparison of the answers, once it is measured."""
        self.proven: set[_Sign] = set()

    @property
    def candidates(self) -> list[Lane]:
        return [pair.candidate for pair in (self.pair, self.choosing) if pair]

    def tighten(self, factor: int) -> None:
        """Ask for this many times the evidence."""
        family = factor * self._design.rule.family
        self.pair, self.choosing = (
            pair and evolve(pair, shared_rule=evolve(pair.shared_rule, family=family))
            for pair in (self.pair, self.choosing)
        )

    async def may_show_more_than(self, proven: Set[_Sign]) -> bool:
        """Whether the stored trials hint at some other loss, or are too few to tell."""
        for pair in filter(None, (self.pair, self.choosing)):
            for lane in pair.lanes:
                await lane.load_stored()
            stored = pair.read()
            is_whole = len(stored.cases) == len(pair.candidate.cases)
            if not (is_whole and _signs(pair, stored, with_suspects=True) <= proven):
                return True
        return False

    async def plan(self, least: Mapping[Lane, float]) -> list[PlannedArm]:
        arms = await self.pair.plan(least) if self.pair else []
        if pairwise := self.pairwise():
            arms = await pairwise.plan(arms)
        for arm in await self.choosing.plan(least) if self.choosing else ():
            arms.append(evolve(arm, purpose=f"{arm.purpose}, offered".removeprefix("replay, ")))
        return arms

    async def measure(self, blank: AuditedAsset) -> AuditedAsset:
        """The row shows whichever of the two comparisons came out worse."""
        asset = blank
        if self.pair:
            self.comparison = await self.pair.measure()
            judged = None
            if not self.comparison.inconclusive_reason and (pairwise := self.pairwise()):
                judged, self.comparison = await pairwise.measure(self.comparison)
            self._examination.compared(self.pair, self.comparison)
            self.proven |= _signs(self.pair, self.comparison)
            asset = conclude(blank, self.pair, self.comparison)
            if judged:
                self._examination.add(judged)
                asset = with_preference(asset, judged)
            if self._shows_choice:
                chosen_for = summarise_choice(self.pair.candidate, self.comparison.candidate)
                asset = evolve(asset, chosen=chosen_for)
        must_show = self._is_relisted and not self._shows_choice
        if not (must_show or (self.choosing and asset.verdict != "inconclusive")):
            return asset
        if (pair := self.choosing) is None:
            reason = f"its name or description was edited, and {self._design.model} cannot show "
            reason += "whether it is still chosen: use a runner with the offered mode"
            is_finding = asset.verdict in FINDINGS
            return asset if is_finding else evolve(asset, verdict="inconclusive", reason=reason)
        comparison = await pair.measure()
        is_enough = self.pair or self._is_choice_enough
        self._examination.compared(
            pair, comparison, left_untested="" if is_enough else _ONLY_CHOICE
        )
        self.proven |= _signs(pair, comparison)
        chosen = conclude(blank, pair, comparison)
        own = {c.id: comparison.candidate[c.id] for c in pair.candidate.cases if c.should_trigger}
        triggering = TriggeringComparison(
            verdict=chosen.verdict, baseline=chosen.baseline, candidate=chosen.candidate
        )
        shown, rank = asset.chosen, WORST_FIRST.index
        is_telling = chosen.verdict not in ("failing", "unverified") or bool(chosen.fails_now)
        if self.pair:
            is_shown = is_telling and rank(chosen.verdict) < rank(asset.verdict)
        else:
            is_shown = self._is_choice_enough or (is_telling and chosen.verdict in FINDINGS)
        if is_shown:
            asset = evolve(chosen, reason=of_trigger_test(chosen.reason))
        for_own = summarise_lane(pair.candidate, own) if own else shown
        return evolve(asset, triggering=triggering, chosen=for_own)

    @property
    def _is_choice_enough(self) -> bool:
        """That a skill is still chosen says nothing of an edit to its instructions."""
        subject = self._subject
        return subject.is_partial or not self.old or has_same_content(self.old, subject.snapshot)

    def pairwise(self) -> PairwiseComparison | None:
        if self.pair is None or self._hosts:
            return None
        is_asked = self._design.pairwise
        return pairwise_comparison(self._examination, self.pair, self._findings, is_asked=is_asked)

    def _make_pair(self) -> Pair | None:
        session, design, lane = self._session, self._design, self._lanes.get
        new, model, baseline = self._subject.snapshot, design.model, self.baseline
        if not (baseline or self.old):
            return None
        limit = None if design.max_cost_rise is None else 1 + design.max_cost_rise / 100
        rule = evolve(design.rule, tests_size=True, cost_limit=limit)
        # On one model both are candidates, so that neither gains from an older day or host.
        before = lane(self._before, baseline or model, self._reuse, hosts=self._hosts)
        after = lane(new, model, self._own_reuse)
        if self._hosts:
            return _AcrossHosts(session, before, after, rule)
        if design.only_findings or not (baseline and self.old):
            return Pair(session, before, after, rule)
        edit_only, model_only = lane(new, baseline, self._reuse), lane(self._before, model)
        return Square(session, before, after, rule, edit_only=edit_only, model_only=model_only)

    def _make_choosing_pair(self) -> Pair | None:
        session, model = self._session, self._design.model
        targets = [model, self.baseline or model]
        if not (cases := choice_cases(session, self._subject, targets, self._design.mode)):
            return None
        before = self._lanes.get(
            self._before, self.baseline or model, self._reuse, cases, self._hosts
        )
        after = self._lanes.get(self._subject.snapshot, model, self._own_reuse, cases)
        return (_AcrossHosts if self._hosts else Pair)(session, before, after, self._design.rule)
