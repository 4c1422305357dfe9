"""The page on which drafted cases are approved."""

from itertools import islice
from typing import Any

from flask import redirect, request

from skillgauge.cases.review.cards import draft_card
from skillgauge.cases.review.drafts import settle_draft, waiting_drafts
from skillgauge.kernel import InputError
from skillgauge.view.site import Route, Visit, first


def _drafts(visit: Visit, text: str | None = None, fault: str = "") -> bytes:
    skip = max(0, request.values.get("skip", 0, int))
    name, case = next(islice(waiting_drafts(visit.stored), min(skip, 10**6), None), ("", None))
    card = draft_card(name, case, None, stored=True) if case else None
    text = text or (card.text if card else "")
    return visit.render("drafts", card=card, text=text, fault=fault, skip=skip)


def _settle(visit: Visit) -> Any:
    form, cases = request.form, visit.stored.context.store.cases
    case = first((c for c in cases.of_asset(form["name"]) if c.id == form["id"]), "draft")
    action = first((a for a in ("yes", "no", "flip", "edit") if a == form["action"]), "action")
    try:
        settle_draft(visit.stored, form["name"], case, action, form.get("text", ""))
    except InputError as error:
        return _drafts(visit, form.get("text"), str(error)), 400
    return redirect(visit.link("/drafts", skip=form.get("skip")), 303)


ROUTES = [Route("/drafts", _drafts), Route("/draft", _settle, "POST")]
