"""The queue in which a judge is corrected, and the form that does so beside a trial."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from flask import redirect, request

from skillgauge.cases.review.criteria import (
    STAKES,
    JudgedCriterion,
    Waiting,
    case_of,
    judged_criteria,
    rule_on,
    score_of,
)
from skillgauge.kernel import InputError, SkillgaugeError, count
from skillgauge.measure.show import steps_of
from skillgauge.store.inputs import digest
from skillgauge.study import Stored
from skillgauge.view.desk import Decision, Message, desk, go_back, sent, typed
from skillgauge.view.site import Route, Visit, first, required

_PAGE = "/grades"
_MOST_LIKE, _MOST_CHARACTERS = 20, 20_000
_GRADES = {"met": True, "unmet": False, "none": None}


class _Shown(NamedTuple):
    trial: int
    answer: str
    reason: str
    steps: Sequence[tuple[str, str]]


def _key(judged: JudgedCriterion) -> str:
    return f"{judged.trial}-{digest(judged.check)[:8]}"


def _grades(visit: Visit) -> bytes:
    own, stored = desk(), visit.stored
    queue, asked = own.grading_queue.waiting(stored), visit.asked.get("at")
    item = _next(queue, asked)
    like = [each for each in queue.by_kind[item.kind] if each is not item] if item else []
    shown = [_shown(stored, each) for each in (item, *like[:_MOST_LIKE]) if each]
    message = own.message(visit)
    return visit.render(
        "grades",
        item=item,
        case=item and required(case_of(stored, item), "case"),
        key=item and _key(item),
        stake=STAKES[item.stake] if item else "",
        trials=shown,
        waiting=len(queue.every),
        deciding=queue.deciding,
        can_skip=len(queue.by_kind) > 1,
        fault=message.fault,
        note=message.typed if item and asked == _key(item) else "",
        last=own.last_decision(_PAGE),
        judges=stored.context.store.rulings.agreement(),
    )


def _next(queue: Waiting, asked: str | None) -> JudgedCriterion | None:
    """The one that was asked for, or else the first that was not skipped."""
    trial = (asked or "").partition("-")[0]
    named = (each for each in queue.every if str(each.trial) == trial and _key(each) == asked)
    if asked and (found := next(named, None)):
        return found
    turn_of = desk().turn_of
    unseen = (kind for kind in queue.by_kind if not turn_of(kind))
    kind = next(unseen, None) or min(queue.by_kind, key=turn_of, default=None)
    return queue.by_kind[kind][0] if kind else None


def _shown(stored: Stored, judged: JudgedCriterion) -> _Shown:
    trace, score = stored.trace(judged.trial), score_of(stored, judged)
    steps = [(who, _clipped(text)) for who, text in steps_of(trace.messages or ())]
    return _Shown(judged.trial, _clipped(trace.output), score.detail if score else "", steps)


def _clipped(text: str) -> str:
    left = len(text) - _MOST_CHARACTERS
    return text if left <= 0 else f"{text[:_MOST_CHARACTERS]}\n({left:,} more characters)"


def _rule(visit: Visit) -> Any:
    own, form, note = desk(), request.form, typed("note").strip()
    trials = [form.get("trial", type=int)]
    trials += form.getlist("like", type=int) if form.get("all") else ()
    name, check = sent("name", str), sent("check", str)

    def among(names: Sequence[str]) -> list[JudgedCriterion]:
        every = (each for own in names for each in judged_criteria(visit.stored, own))
        return [each for each in every if each.trial in trials and each.check == check]

    # A trial keeps the name that its skill had.
    chosen = among([name]) or among(visit.stored.context.store.facts.present_names(name))
    item = first((each for each in chosen if each.trial == trials[0]), "grade")
    if form["grade"] == "skip":
        own.skip(item.kind)
        return redirect(visit.link(_PAGE), 303)
    met = _GRADES[first((each for each in _GRADES if each == form["grade"]), "grade")]
    rulings = visit.stored.context.store.rulings
    # A like trial that was graded elsewhere meanwhile keeps that grade.
    chosen = [each for each in chosen if each is item or not rulings.get(each.trial, each.check)]
    try:
        decision = _decide(visit.stored, item, chosen, met, note)
    except SkillgaugeError as error:
        return own.send(visit, _PAGE, _key(item), Message(str(error), note))
    if "back" in form:
        return go_back(visit)
    own.decided(decision)
    return redirect(visit.link(_PAGE), 303)


def _decide(
    stored: Stored,
    item: JudgedCriterion,
    chosen: Sequence[JudgedCriterion],
    met: bool | None,
    note: str,
) -> Decision:
    def grades(stored: Stored) -> list[Any]:
        return [stored.context.store.rulings.get(each.trial, each.check) for each in chosen]

    def undo(stored: Stored) -> None:
        store = stored.context.store
        with store.transaction():
            if grades(stored) != after:
                raise InputError("That grade has changed since, so it was left as it is.")
            for each, earlier in zip(chosen, before, strict=True):
                store.rulings.set(each.trial, each.check, *(earlier or (None, {})))

    before = grades(stored)
    rule_on(stored, chosen, met, note)
    after = grades(stored)
    did = "agreed with" if met == item.met else "overruled"
    summary = f"You {did} the judge on {count(len(chosen), 'trial')} of {item.case}."
    return Decision(_PAGE, _key(item), summary, undo, note)


ROUTES = [Route(_PAGE, _grades), Route("/grade", _rule, "POST")]
