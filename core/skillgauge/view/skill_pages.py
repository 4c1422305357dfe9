"""The pages about one skill: its marked text, its results, its edits and its errors."""

from collections import Counter

from skillgauge.measure.show_episode import show_episode
from skillgauge.stats.graded import WHOLE_CASE
from skillgauge.store.lead_records import Lead
from skillgauge.store.trial_headers import Header
from skillgauge.study.standings_today import StandingsToday
from skillgauge.view.grids import Grid, grid_of_check
from skillgauge.view.library import Entry, slug
from skillgauge.view.parting import aligned
from skillgauge.view.results import Result, present_result
from skillgauge.view.site import Visit, first, required
from skillgauge.view.source import edit_between, source_of
from skillgauge.view.timeline import timeline, usages_of
from skillgauge.view.trials import SkillTrials

_MOST_MOMENTS, _MOST_ERRORS = 100, 200


def skill_at(visit: Visit, key: str) -> Entry:
    return required(visit.library.skill(visit.stored, key), "skill")


def overview(visit: Visit, key: str) -> bytes:
    skill, store = skill_at(visit, key), visit.stored.context.store
    standing, results = skill.standing, visit.library.results(visit.stored, skill)
    shown = present_result(results, skill.identity.version, standing.target)
    uses = {} if visit.is_public else StandingsToday(visit.stored.context).history(skill.skill).uses
    usages = [each for own in uses.values() for each in usages_of(own)]
    moments = timeline(results, usages, standing)
    return visit.render(
        "skill",
        skill=skill,
        source=source_of(store, skill.identity, standing.instructions, is_public=visit.is_public),
        states=Counter(each.state for each in standing.instructions),
        result=shown,
        grid=shown and _grid(visit, shown),
        moments=moments[:_MOST_MOMENTS],
        more_moments=len(moments[_MOST_MOMENTS:]),
        has_usage=bool(usages),
        leads={} if visit.is_public else _leads(skill),
    )


def _leads(skill: Entry) -> dict[str, Lead]:
    return {slug(" ".join(each.key)): each for each in skill.standing.real_use.leads}


def lead(visit: Visit, key: str, name: str) -> bytes:
    """A real conversation that went well before a change, beside one that went badly after it."""
    skill, context = skill_at(visit, key), visit.stored.context
    found = required(None if visit.is_public else _leads(skill).get(name), "lead")
    named = (*found.earlier_episodes[:1], *found.episodes[:1])
    reports = [show_episode(context, each) for each in named if context.store.episodes.get(each)]
    steps = aligned([each.messages for each in reports]) if reports else None
    return visit.render("lead", skill=skill, lead=found, reports=reports, steps=steps)


def result(visit: Visit, key: str, trial: int) -> bytes:
    skill = skill_at(visit, key)
    results = visit.library.results(visit.stored, skill)
    found = first((each for each in results if trial in each.trials), "result")
    return visit.render("result", skill=skill, result=found, grid=_grid(visit, found))


def _grid(visit: Visit, result: Result) -> Grid:
    seen = result.observation
    grid = grid_of_check(seen, WHOLE_CASE, visit.stored.context.store.rulings.all())
    if result.side is seen.candidate:
        return grid
    return Grid([result.side], [r._replace(arms=r.arms[:1]) for r in grid.rows if r.arms[0]])


def edit(visit: Visit, key: str, old: str, new: str) -> bytes:
    skill = skill_at(visit, key)
    known = [each.side.version for each in visit.library.results(visit.stored, skill)]
    versions = [first((v for v in known if v[:12] == each), "version") for each in (old, new)]
    files = edit_between(visit.stored.context.store, *versions)
    return visit.render("edit", skill=skill, versions=versions, files=files)


def errors(visit: Visit, key: str) -> bytes:
    skill = skill_at(visit, key)
    trials, groups = SkillTrials(visit.stored, skill.identity), dict[object, list[Header]]()
    every = [each for each in trials.errors() if trials.case_of(each)]
    for each in every[:_MOST_ERRORS]:
        groups.setdefault((each.target, each.error), []).append(each)
    return visit.render(
        "errors", skill=skill, groups=[*groups.values()], case_of=trials.case_of, total=len(every)
    )
