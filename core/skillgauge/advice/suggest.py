"""`suggest`: what is installed for a need, or else what could be. It never installs."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from attrs import asdict, evolve, frozen

from skillgauge.advice.catalogues import Catalogues
from skillgauge.advice.earlier_results import last_trigger_rates
from skillgauge.advice.environment import Environment
from skillgauge.advice.relevance import Match, kinds_for, rank
from skillgauge.advice.skill_kinds import WHERE_TO_LOOK
from skillgauge.discovery.assets import read_asset
from skillgauge.discovery.installed import Found, Survey, survey_hosts
from skillgauge.findings.report import headline
from skillgauge.history.host_models import model_state
from skillgauge.history.transcripts import catch_up
from skillgauge.inventory.status.stored_results import Archive, StoredEvidence
from skillgauge.inventory.usage.cards import cards_by_path
from skillgauge.inventory.usage.value import last_ablation
from skillgauge.kernel import Block, Heading, Report, Text, count
from skillgauge.replay.options import Context
from skillgauge.stats.verdicts import FAILING_BELOW
from skillgauge.study.cells import with_interval
from skillgauge.study.standings_today import StandingsToday

_MOST_SHOWN = 5
_MOST_NEAR_MISSES = 3
_DESCRIPTION_CHARACTERS = 300


@frozen(kw_only=True)
class Suggestion:
    name: str
    description: str
    source: str
    matched: tuple[str, ...]
    """The words of the need that its name, description or keywords have."""
    missed: tuple[str, ...]

    def blocks(self, place: str) -> Iterator[Block]:
        description = " ".join(self.description.split())
        cut = "…" if len(description) > _DESCRIPTION_CHARACTERS else ""
        lacks = f", but not {_quoted(self.missed)}" if self.missed else ""
        yield Heading(f"{self.name} ({place})")
        yield Text(description[:_DESCRIPTION_CHARACTERS] + cut or "It has no description.")
        yield Text(f"Why: it mentions {_quoted(self.matched)}{lacks}.")
        yield Text(f"Source: {self.source}", "muted")


@frozen(kw_only=True)
class InstalledSuggestion(Suggestion):
    host: str
    evidence: tuple[str, ...]
    obstacles: tuple[str, ...]
    """Why it cannot be used as it stands."""


@frozen(kw_only=True)
class Candidate(Suggestion):
    marketplace: str
    catalogue: str


@frozen(kw_only=True)
class SuggestReport(Report):
    command = "suggest"
    need: str
    answer: Literal["installed", "candidates", "nothing"]
    installed: tuple[InstalledSuggestion, ...]
    """The installed skills that cover the need, the usable ones first."""
    gap: str | None = None
    candidates: tuple[Candidate, ...] = ()
    near_misses: tuple[Suggestion, ...] = ()
    catalogues: tuple[str, ...] = ()
    """The files that were searched."""
    kinds: tuple[str, ...] = ()
    """If nothing fits: the kinds of skill to look for, or else the need itself."""
    where: tuple[str, ...] = ()

    def blocks(self) -> Iterator[Block]:
        if self.gap:
            yield Text(self.gap, "warning")
        else:
            yield Text(f"You already have {self.installed[0].name}. Install nothing.", "good")
        for each in self.installed:
            yield from each.blocks(f"installed in {each.host}")
            yield Text(f"Evidence: {'; '.join(each.evidence)}.")
            yield from (Text(f"Not usable now: {reason}.", "bad") for reason in each.obstacles)
        for candidate in self.candidates:
            yield from candidate.blocks(f"in the marketplace {candidate.marketplace}")
        if self.candidates:
            yield Text(
                "Nothing was installed, and these are their authors' words. Try one with "
                "`skillgauge fit PATH` and `skillgauge vet PATH`.",
                "muted",
            )
        elif self.gap and self.catalogues:
            yield Text(f"Nothing fits in {count(len(self.catalogues), 'catalogue')} either.")
        elif self.gap:
            yield Text("Nothing fits, and no catalogue was found. Name one with --catalog.")
        if self.where:
            yield Text(
                f"Look for a skill for {' or '.join(self.kinds)} in: {', '.join(self.where)}."
            )
            yield Text("Try one with `skillgauge vet PATH` before you install it.", "muted")
        for near in self.near_misses:
            yield Text(f"Not close enough: {near.name} has only {_quoted(near.matched)}.", "muted")


def _quoted(words: Sequence[str]) -> str:
    return ", ".join(f'"{word}"' for word in words)


def suggest(context: Context, need: str, host: str | None, named: Sequence[Path]) -> SuggestReport:
    surveys = survey_hosts(context, host)
    catalogues = Catalogues(context.kernel, [survey.host for survey in surveys], named)
    owned = [(s, found) for s in surveys for found in s.found if found.reading.manifest]
    names = {name for _, found in owned for name in (found.asset.name, found.filed_as)}
    listed = [e for entries in catalogues.files.values() for e in entries if e.name not in names]
    # One index for both, since BM25 needs many texts to tell which words are rare.
    texts = [(found.asset.name, _listed_as(found)) for _, found in owned]
    matches = rank(need, [*texts, *((e.name, f"{e.description} {e.keywords}") for e in listed)])

    warnings = [
        f"{survey.host.name}: {problem}."
        for survey in surveys
        for problem in survey.problems
        if problem.severity == "error"
    ]
    covering = [match for match in matches if match.covers and match.position < len(owned)]
    if covering:
        warnings += catch_up(context, host).warnings
    environment = Environment(context, surveys)
    # Past the first few, so that a usable one is not hidden behind broken ones.
    examined = (_installed(context, environment, *owned[m.position], m) for m in covering[:20])
    installed = tuple(sorted(examined, key=lambda each: bool(each.obstacles))[:_MOST_SHOWN])
    if installed and not installed[0].obstacles:
        return SuggestReport(
            need=need, answer="installed", installed=installed, warnings=tuple(warnings)
        )

    candidates: dict[tuple[str, str], Candidate] = {}
    near_misses = []
    for match in matches:
        if match.position < len(owned):
            asset = owned[match.position][1].asset
            name, description, source = asset.name, asset.description, asset.path
        else:
            entry = listed[match.position - len(owned)]
            name, description, source = entry.name, entry.description, entry.source
        card = Suggestion(
            name=name,
            description=description,
            source=source,
            matched=match.matched,
            missed=match.missed,
        )
        if not match.covers:
            near_misses.append(card)
        elif match.position >= len(owned):
            candidate = Candidate(
                **asdict(card), marketplace=entry.marketplace, catalogue=str(entry.catalogue)
            )
            candidates.setdefault((name, description), candidate)
    usable = " and can be used" if installed else ""
    return SuggestReport(
        need=need,
        answer="candidates" if candidates else "nothing",
        installed=installed,
        gap=f'None of your {count(len(owned), "installed asset")} covers "{need}"{usable}.'
        if owned
        else f'Nothing is installed, so nothing covers "{need}".',
        candidates=tuple(candidates.values())[:_MOST_SHOWN],
        near_misses=() if candidates else tuple(near_misses[:_MOST_NEAR_MISSES]),
        kinds=() if candidates else tuple(kinds_for(need) or [f'"{need}"']),
        where=() if candidates else WHERE_TO_LOOK,
        catalogues=tuple(map(str, catalogues.files)),
        warnings=(*warnings, *catalogues.warnings),
    )


def _listed_as(found: Found) -> str:
    declared = found.reading.manifest.declared if found.reading.manifest else {}
    return f"{found.asset.description} {declared.get('when_to_use', '')}"


def _installed(
    context: Context, environment: Environment, survey: Survey, found: Found, match: Match
) -> InstalledSuggestion:
    asset = found.asset
    if not asset.loaded:
        obstacles = ["its host does not load it" if asset.enabled else "it is switched off"]
    else:
        read = read_asset(found.location, context.kernel.manifest_readers)
        needs = environment.reconcile(read, asset.host).needs
        obstacles = [str(need) for need in needs if need.is_red_flag]
    if (mark := context.store.marks.all().get(asset.name)) and mark.retired:
        obstacles.append("you marked it as retired")
    model = model_state(context.store, survey.host)
    today = StandingsToday(context)
    (skill,) = today.on_host(evolve(survey, found=[found]), model)
    known = Archive(context.store).evidence(skill.identity, today.of(skill), model)
    if (measured := known.measured) and measured.rate is not None and measured.rate < FAILING_BELOW:
        obstacles.append(f"it passes only {measured}")
    return InstalledSuggestion(
        name=asset.name,
        description=asset.description,
        source=asset.path,
        matched=match.matched,
        missed=match.missed,
        host=asset.host,
        evidence=tuple(_evidence(context, survey, found, known)),
        obstacles=tuple(obstacles),
    )


def _evidence(
    context: Context, survey: Survey, found: Found, known: StoredEvidence
) -> Iterator[str]:
    store, asset = context.store, found.asset
    card = cards_by_path(store, survey).get((asset.path, asset.kind))
    if card is None or card.invocations is None:
        yield "its use is unknown"
    else:
        adoption = f", adopted {card.adoption}" if card.adoption else ""
        yield f"used {count(card.invocations, 'time')}{adoption}"
    measured = known.measured
    yield f"{known.verdict}, passing {measured}" if measured else "no pass rate on today's model"
    yield from (f"broken: {headline(each)[:-1]}" for each in known.standing.findings[:1])
    if (ablation := last_ablation(store, found)) and ablation.lift_pp is not None:
        lift = with_interval(ablation.lift_pp, ablation.interval_pp)
        yield f"{ablation.verdict} on {ablation.with_skill.target}, with a lift of {lift}"
    if rates := last_trigger_rates(store, found.filed_as, asset.fingerprint):
        yield str(rates)
