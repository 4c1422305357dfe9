"""`check`: every skill under one plan, one consent and one budget, those with leads first."""

import time
from collections import Counter
from typing import TYPE_CHECKING

from skillgauge.check.changes import Changes, may_send_history
from skillgauge.check.defaults import Choices
from skillgauge.check.earlier_model import earlier_model
from skillgauge.check.leads.baselines import LeadBaselines, why_no_baseline
from skillgauge.check.leads.evidence import confirms
from skillgauge.check.leads.trials import LeadTrials
from skillgauge.check.model_choice import learn_what_is_served
from skillgauge.check.one_skill import SkillCheck, Terms
from skillgauge.check.references import references_of
from skillgauge.check.report import CheckReport
from skillgauge.check.selection import select
from skillgauge.findings.real_use import is_about
from skillgauge.findings.records import Standing
from skillgauge.kernel import Target
from skillgauge.measure.audit.contrast import Reference
from skillgauge.measure.audit.pairwise import declared_cases
from skillgauge.measure.audit.rows import factors, shared_rises
from skillgauge.store.lead_records import RealUse
from skillgauge.study import Rule, Session, Subject, load_subjects, study_fields
from skillgauge.study.examination import Examination
from skillgauge.study.inheriting import is_available, newest_check
from skillgauge.study.real_use import SkillHistory
from skillgauge.study.standings import Standings
from skillgauge.study.workbench import as_paths

if TYPE_CHECKING:
    from skillgauge.check.commands import CheckRequest


_OWN = ("check", "accept")


async def check(
    session: Session, request: "CheckRequest", choices: Choices, changes: Changes | None
) -> CheckReport:
    model, options = choices.model, session.options
    named = session.target(request.baseline) if request.baseline else None
    for line in choices.said:
        session.say(line)
    only = changes.by_folder if changes else None
    paths, targets = as_paths(request.paths), [model, named or model]
    subjects = load_subjects(
        session, paths, None, targets=targets, only=only, against=request.against
    )
    subjects.sort(key=lambda subject: -choices.uses.get(subject.name, 0))
    standings = Standings(session.context.store)
    selection = select(session, request, subjects, model, named)
    subjects = [subject for subject, _ in selection.skills]
    earlier = (fact for subject in subjects for fact in standings.facts(subject.identity))
    # Even a name that is new may be an alias of a model that was checked.
    own = (fact for fact in earlier if fact.command in _OWN)
    if named is None and any(fact.observations or fact.asked == str(model) for fact in own):
        await learn_what_is_served(session, model)

    baselines = LeadBaselines(session, model)
    # A lead is the likeliest place of a loss, so those skills get the budget first.
    leads = {s.path: await _lead_trials(session, request, s, model, baselines) for s in subjects}
    selection.skills.sort(key=lambda each: not _real_use(session, each[0]).leads)

    is_compared = named or request.against is not None
    firsts = [] if is_compared else [s for s in subjects if _is_first(standings.of_subject(s))]
    before = await earlier_model(session, model) if firsts else None
    if before:
        session.say(f"A first check is compared with {before}, which you used before.")

    generator = session.target(request.generator) if request.generator else None
    if not generator and (last := newest_check(session.context, [s.identity for s in subjects])):
        as_before = Target.parse(last.generator) if last.generator else None
        generator = as_before if as_before and is_available(session, as_before) else None
    # Instructions and triggering are two comparisons, and a judge's preference is a third.
    family = sum(2 + bool(request.pairwise or declared_cases(each)) for each in subjects)
    terms = Terms(
        session,
        model,
        generator or model,
        Rule(family=max(family, 1)),
        request.save_cases,
        time.time(),
        request.pairwise,
        paths,
        request.against,
    )
    may_ask = options.yes or options.dry_run or session.context.confirm is not None
    skills = []
    for subject, scope in selection.skills:
        has_history = request.history and bool(choices.uses.get(subject.name))
        if has_history and not (may_ask or subject.positives):
            session.warn(f"{subject.name}: no case is drafted from your history without --yes.")
        examination = Examination(session, subject, "check", model, generator)
        standing = examination.standing()
        references = (
            [Reference(named)] if named else references_of(session, subject, standing, model)
        )
        if scope.old:
            references = [Reference(named, scope.old)]
        if before and not references and any(subject is each for each in firsts):
            references = [Reference(before)]
        untested = [each.id for each in standing.instructions if each.state == "untested"]
        skills.append(
            SkillCheck(
                terms,
                examination,
                references,
                scope,
                leads[subject.path],
                from_history=has_history and may_ask,
                more_for=untested if request.more_tasks and standing.measured else (),
            )
        )
    session.approve([row for skill in skills for row in await skill.plan()], ahead=True)

    if options.dry_run:
        assets = [skill.unmeasured("dry run") for skill in skills]
    else:
        assets = await session.drive(skill.measure() for skill in skills)
    model_rises = shared_rises([skill.growth for skill in skills])
    checked = tuple(s.row(a, factors(model_rises)) for s, a in zip(skills, assets, strict=True))
    compared_with = Counter(
        a.baseline.target for s, a in zip(skills, assets, strict=True) if s.references
    )
    return CheckReport(
        baseline=next((name for name, _ in compared_with.most_common(1)), None),
        model=str(model),
        threshold_pp=terms.rule.threshold_pp,
        chosen=choices.said,
        changes=changes.summary(subject.path for subject in subjects) if changes else None,
        skipped=changes.skipped if changes else (),
        assets=checked,
        against=request.against,
        suite_changes=selection.suite_changes,
        passed_over=selection.passed_over,
        is_partial=any(each.is_partial or scope.is_partial for each, scope in selection.skills),
        model_rises=model_rises,
        **study_fields(session, session.whole_plan),
    )


async def _lead_trials(
    session: Session,
    request: "CheckRequest",
    subject: Subject,
    model: Target,
    baselines: LeadBaselines,
) -> LeadTrials:
    options, trials = session.options, LeadTrials(session, subject, model)
    real_use = _real_use(session, subject)
    if not real_use.leads or request.failed or request.against is not None or options.case_ids:
        return trials
    standing = Examination(session, subject, "check", model).standing()
    wanted = [
        lead
        for lead in real_use.leads
        if is_about(lead, standing.target or "")
        if options.fresh or lead.note in ("", why_no_baseline(lead))  # An outage may have ended.
        if not any(confirms(each, lead, was_worse=False) for each in standing.findings)
    ]
    if not (wanted and request.history) or subject.fault:
        return trials
    if may_send_history(session) or (options.dry_run and not request.if_changed):
        named = session.target(request.baseline) if request.baseline else None
        await trials.choose(wanted, baselines, named)
    elif not (options.dry_run or all(lead.note for lead in wanted)):
        session.warn(f"{subject.name}: a lead from real use is not tried without --yes.")
    return trials


def _real_use(session: Session, subject: Subject) -> RealUse:
    return SkillHistory(session.context, subject.identity).real_use()


def _is_first(standing: Standing) -> bool:
    return standing.reference is None and standing.previous is None
