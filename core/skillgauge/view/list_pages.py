"""The pages about all skills: what is broken, every skill, and skills by model."""

from collections import Counter
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from skillgauge.findings.records import WORST_FIRST, Finding
from skillgauge.findings.report import lost_together
from skillgauge.stats.verdicts import FINDINGS
from skillgauge.view.library import Entry
from skillgauge.view.results import newest_by_target, present_result
from skillgauge.view.site import Visit

T = TypeVar("T")

_ROWS, _FINDINGS, _DOUBTS, _MODELS = 50, 20, 10, 8


class Paged(NamedTuple, Generic[T]):
    rows: Sequence[T]
    number: int
    last: int

    @classmethod
    def of(cls, rows: Sequence[T], number: int, size: int) -> "Paged[T]":
        last = max(1, -(-len(rows) // size))
        number = min(last, max(1, number))
        return cls(rows[(number - 1) * size : number * size], number, last)


class Broken(NamedTuple):
    finding: Finding | None
    """None for a skill that fails, though it never passed."""
    skills: list[Entry]
    """More than one for a finding of the model, or for copies of a skill."""
    others: Sequence[Finding] = ()
    """The instructions that broke with it."""


def findings(visit: Visit, page: int = 1) -> bytes:
    every = visit.library.skills(visit.stored)
    kept = [each for each in every if not each.is_retired]
    broken: dict[str, Broken] = {}
    for skill in kept:
        for finding, *others in lost_together(skill.findings):
            broken.setdefault(finding.id, Broken(finding, [], others)).skills.append(skill)
        if skill.verdict in FINDINGS and not skill.standing.findings:
            broken[skill.url] = Broken(None, [skill])
    doubts = [each for each in kept if each.verdict in ("inconclusive", "watch", "drift")]
    elsewhere = [(skill, each) for skill in kept for each in skill.standing.elsewhere]
    return visit.render(
        "findings",
        elsewhere=sorted(elsewhere, key=lambda each: each[1].since, reverse=True)[:_DOUBTS],
        more_elsewhere=len(elsewhere[_DOUBTS:]),
        paged=Paged.of(sorted(broken.values(), key=_severity), page, _FINDINGS),
        total=sum(1 + len(each.others) for each in broken.values()),
        affected=len({skill.key for each in broken.values() for skill in each.skills}),
        doubts=doubts[:_DOUBTS],
        more_doubts=len(doubts[_DOUBTS:]),
        tally=Counter(each.verdict for each in kept),
        unchecked=sum(not e.is_recorded and e.standing.stale == "never" for e in kept),
    )


def _severity(broken: Broken) -> tuple[int, bool, float]:
    """By verdict, then what is lost before what costs more, then the size of the fall."""
    finding, rank = broken.finding, WORST_FIRST.index(broken.skills[0].verdict)
    if finding is None:
        return rank, False, 0
    before, now = (
        c.passed / c.trials if c and c.trials else 0 for c in (finding.before, finding.now)
    )
    return rank, finding.kind == "tokens", now - before


def skills(visit: Visit, page: int = 1) -> bytes:
    every = visit.library.skills(visit.stored)
    paged = Paged.of(_matching(visit, every), page, _ROWS)
    results = {
        each.key: present_result(own, each.identity.version, each.standing.target)
        for each in paged.rows
        if not each.standing.stale and (own := visit.library.results(visit.stored, each))
    }
    tally = Counter(each.verdict for each in every)
    return visit.render("skills", paged=paged, results=results, tally=tally)


def models(visit: Visit, page: int = 1) -> bytes:
    every = visit.library.skills(visit.stored)
    studied = [each for each in _matching(visit, every) if each.standing.stale != "never"]
    paged = Paged.of(studied, page, _ROWS)
    results = {each.key: visit.library.results(visit.stored, each) for each in paged.rows}
    cells = {key: newest_by_target(own) for key, own in results.items()}
    rated = (each for key, own in results.items() for each in own if each.side.target in cells[key])
    targets = [*dict.fromkeys(each.side.target for each in sorted(rated, key=lambda e: e.at))]
    in_use = {each.standing.target for each in paged.rows}
    return visit.render(
        "models",
        paged=paged,
        cells=cells,
        targets=[each for each in targets if each in in_use or each in targets[-_MODELS:]],
        tally=Counter(each.verdict for each in every),
    )


def _matching(visit: Visit, every: Sequence[Entry]) -> Sequence[Entry]:
    if verdict := visit.asked.get("verdict"):
        every = [each for each in every if each.verdict == verdict]
    for word in visit.asked.get("q", "").casefold().split():
        every = [each for each in every if word in _words(each)]
    return every


def _words(skill: Entry) -> str:
    return " ".join((skill.name, *(each.summary for each in skill.findings))).casefold()
