"""The page on which drafted cases and instructions are approved, edited or dropped."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from flask import redirect, request

from skillgauge.cases.review.cards import Action, ReviewCard, instruction_card, stored_draft_card
from skillgauge.cases.review.drafts import Undo, parse_edit, settle_draft, waiting_drafts
from skillgauge.cases.review.instructions import (
    parse_instruction,
    settle_instruction,
    waiting_instructions,
)
from skillgauge.kernel import SkillgaugeError
from skillgauge.store.inputs import digest
from skillgauge.study import Stored
from skillgauge.view.desk import Decision, Message, desk, typed
from skillgauge.view.site import Route, Visit, first

_PAGE = "/drafts"
_ACTIONS: tuple[Action, ...] = ("yes", "no", "flip", "skip")
_DONE = {"yes": "Approved", "edit": "Edited and approved", "no": "Dropped", "flip": "Approved"}


class _Draft(NamedTuple):
    key: str
    is_case: bool
    card: Callable[[], ReviewCard]
    settle: Callable[[str, str], Undo]
    """Takes an action and the edited text, and gives the function that undoes it."""


@cache
def _key(*names: str) -> str:
    return digest(names)[:16]


def _waiting(stored: Stored) -> list[_Draft]:
    cases = [
        _Draft(
            _key("case", name, case.id),
            True,
            partial(stored_draft_card, stored, name, case),
            partial(settle_draft, stored, name, case),
        )
        for name, case in waiting_drafts(stored, desk().drafted_cases)
    ]
    instructions = [
        _Draft(
            _key("instruction", each.skill.name, str(each.skill.path), each.drafted.instruction.id),
            False,
            partial(instruction_card, each),
            partial(settle_instruction, stored, each),
        )
        for each in waiting_instructions(stored.context.store, (), desk().drafted_instructions)
    ]
    return [*cases, *instructions]


def _drafts(visit: Visit) -> bytes:
    own, waiting = desk(), _waiting(visit.stored)
    asked, message = visit.asked.get("at"), own.message(visit)
    draft = min(waiting, key=lambda d: (d.key != asked, own.turn_of(d.key)), default=None)
    card = draft.card() if draft else None
    is_its_text = bool(draft and draft.key == asked) and not visit.stored.context.store.is_read_only
    line = re.match(r"Line (\d+)", message.fault)
    return visit.render(
        "drafts",
        key=draft and draft.key,
        card=card,
        seen=card and _version(card),
        cases=sum(each.is_case for each in waiting),
        instructions=sum(not each.is_case for each in waiting),
        fault=message.fault,
        line=line[1] if line else "",
        typed=message.typed if is_its_text else "",
        orphaned="" if is_its_text else message.typed,
        last=own.last_decision(_PAGE),
    )


def _version(card: ReviewCard) -> str:
    return digest([card.text, list(card.choices.items())])[:16]


def _settle(visit: Visit) -> Any:
    own, key, text = desk(), request.form["key"], typed("text")
    action = first((a for a in _ACTIONS if a == typed("action")), "action")
    if action == "skip":
        own.skip(key)
        return redirect(visit.link(_PAGE), 303)
    # Compared with what the page showed, since the store's draft may have changed.
    edited = text if text.strip() != typed("shown").strip() else None

    def refused(fault: str) -> Any:
        return own.send(visit, _PAGE, key, Message(fault, edited or ""))

    if (draft := next((d for d in _waiting(visit.stored) if d.key == key), None)) is None:
        return refused("That draft no longer waits, so nothing was changed.")
    if _version(card := draft.card()) != request.form["seen"]:
        return refused("This draft changed while the page was open. Read it, and decide again.")
    if action == "yes" and edited is not None:
        action = "edit"
    if action not in card.choices:
        return refused("Edit it so that it quotes the skill, or drop it.")
    try:
        if edited is not None and action != "no":
            parse = parse_edit if draft.is_case else parse_instruction
            if parse(visit.stored.context.kernel, edited).id != card.id:
                return refused(f"Its results are filed under its id, so keep `id: {card.id}`.")
        undo = draft.settle(action, edited or "")
    except SkillgaugeError as error:
        return refused(str(error))
    summary = f"{_DONE[action]} {card.id} of {card.asset}."
    own.decided(Decision(_PAGE, key, summary, undo, edited or ""))
    return redirect(visit.link(_PAGE), 303)


ROUTES = [Route(_PAGE, _drafts), Route("/draft", _settle, "POST")]
