"""The page on which a judge is corrected."""

import asyncio
from typing import Any

from flask import redirect, request

from skillgauge.cases.review.criteria import STAKES, judged_criteria, rule_on
from skillgauge.view.library import ORDERS
from skillgauge.view.pages import case_of, own_trial, skill_row
from skillgauge.view.site import Route, Visit, first

_QUEUED_SKILLS = 3


def _grades(visit: Visit) -> bytes:
    """The page of grades to review, for a few skills at a time, the worst first.

    Each skill's trials must be graded to show it.
    """
    judged = [row for row in visit.library.rows(visit.stored) if row.is_judged]
    start, skip = (max(0, request.args.get(key, 0, int)) for key in ("start", "skip"))
    rows = sorted(judged, key=ORDERS["verdict"])[start:]
    piles = (asyncio.run(judged_criteria(visit.stored, row.name)) for row in rows[:_QUEUED_SKILLS])
    queue = [each for pile in piles for each in pile if not each.by_person]
    queue.sort(key=lambda each: each.stake)
    item = queue[skip] if skip < len(queue) else None
    return visit.render(
        "grades",
        item=item,
        stake=STAKES[item.stake] if item else "",
        answer=visit.stored.trace(item.trial).output if item else "",
        skip=skip,
        start=start,
        later=start + _QUEUED_SKILLS if rows[_QUEUED_SKILLS:] else None,
        judges=visit.stored.context.store.rulings.agreement(),
    )


def _rule(visit: Visit) -> Any:
    form, name = request.form, skill_row(visit).name
    study, case = case_of(visit.stored, name, form["case"], form.get("study", type=int))
    trial = own_trial(visit.stored, name, study, case, form.get("trial", type=int))
    met = {"met": True, "unmet": False}.get(form["grade"])
    # By its place, since a browser changes the line ends of a text.
    place = form.get("criterion", type=int)
    criterion = first((c for at, c in enumerate(case.rubric) if at == place), "criterion")
    asyncio.run(rule_on(visit.stored, name, case, trial, criterion, met))
    visit.library.rows(visit.stored, changed=name)
    if form.get("back") == "case":
        sides = {side: form.get(side) for side in ("left", "right")}
        return redirect(visit.link("/case", name=name, case=case.id, study=study.id, **sides), 303)
    last = {
        "last_name": name,
        "last_case": case.id,
        "last_trial": trial,
        "last_criterion": place,
    }
    more = {
        "start": form.get("start"),
        "skip": form.get("skip"),
        **(last if met is not None else {}),
    }
    return redirect(visit.link("/grades", **more), 303)


ROUTES = [Route("/grades", _grades), Route("/grade", _rule, "POST")]
