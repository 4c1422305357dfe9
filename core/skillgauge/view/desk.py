"""What one viewer remembers between pages: what can be undone, was skipped, or was typed."""

import itertools
import json
import re
import secrets
import time
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

import msgspec
from flask import current_app, redirect, request
from werkzeug.exceptions import BadRequest

from skillgauge.cases.review.criteria import GradingQueue
from skillgauge.cases.review.instructions import Known
from skillgauge.kernel import Case, InputError
from skillgauge.study import Stored
from skillgauge.view.site import Route, Visit

T = TypeVar("T")

_MOST_KEPT = 200


class Decision(NamedTuple):
    page: str
    """The path of the page on which it was made."""
    item: str
    """The key of what was decided."""
    summary: str
    undo: Callable[[Stored], None]
    """Raises `InputError` if what it did has changed since."""
    typed: str = ""


class Message(NamedTuple):
    """What a form hands to the page after it.

    Every form is answered with a redirect, so that Back and Reload never send one again.
    """

    fault: str = ""
    typed: str = ""


class Desk:
    def __init__(self) -> None:
        self.grading_queue = GradingQueue()
        self.drafted_cases: dict[str, tuple[str, list[Case]]] = {}
        self.drafted_instructions: Known = {}
        self._decisions: dict[str, Decision] = {}
        self._messages: dict[str, Message] = {}
        self._skipped: dict[Hashable, float] = {}

    def decided(self, decision: Decision) -> None:
        _keep(self._decisions, decision)

    def last_decision(self, page: str) -> tuple[str, Decision] | None:
        own = (each for each in reversed([*self._decisions.items()]) if each[1].page == page)
        return next(own, None)

    def take_decision(self, key: str) -> Decision | None:
        return self._decisions.pop(key, None)

    def skip(self, item: Hashable) -> None:
        self._skipped[item] = time.monotonic()

    def turn_of(self, item: Hashable) -> float:
        """Sorts what was skipped after all else."""
        return self._skipped.get(item, 0.0)

    def send(self, visit: Visit, page: str, item: str, message: Message) -> Any:
        """Redirect to one item of a page, with a message."""
        return redirect(visit.link(page, at=item, message=_keep(self._messages, message)), 303)

    def message(self, visit: Visit) -> Message:
        return self._messages.get(visit.asked.get("message", ""), Message())


def desk() -> Desk:
    """The desk of the viewer that is answering."""
    own: Desk = current_app.extensions.setdefault(__name__, Desk())
    return own


def typed(field: str) -> str:
    """A form's text, with the line ends that the browser changed put back."""
    return request.form.get(field, "").replace("\r\n", "\n")


def sent(field: str, kind: type[T]) -> T:
    """A hidden field that holds JSON."""
    try:
        return msgspec.convert(json.loads(request.form[field]), kind)
    except (ValueError, RecursionError, msgspec.MsgspecError):
        raise BadRequest("The form is damaged. Reload its page.") from None


def go_back(visit: Visit) -> Any:
    """Redirect to the page that the form was on."""
    path, query = sent("back", tuple[str, dict[str, str]])
    is_ours = re.fullmatch(r"/(?!/)[^\\\x00-\x1f]*", path)
    return redirect(visit.link(path, **query) if is_ours else visit.link("/"), 303)


def _keep(kept: dict[str, Any], value: object) -> str:
    kept[key := secrets.token_hex(8)] = value
    for old in list(itertools.islice(kept, max(0, len(kept) - _MOST_KEPT))):
        kept.pop(old, None)
    return key


def _undo(visit: Visit) -> Any:
    page = "/grades" if request.form.get("page") == "/grades" else "/drafts"
    if (decision := desk().take_decision(request.form["decision"])) is None:
        fault = "That was undone already, or the viewer was restarted since."
        return desk().send(visit, page, "", Message(fault))
    try:
        decision.undo(visit.stored)
    except InputError as error:
        return desk().send(visit, page, "", Message(str(error)))
    return desk().send(visit, page, decision.item, Message(typed=decision.typed))


ROUTES = [Route("/undo", _undo, "POST")]
