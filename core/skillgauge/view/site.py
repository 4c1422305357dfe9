"""What every page is made with: its route, its links and its template."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple, Protocol, TypeVar

import jinja2
from attrs import field, frozen
from werkzeug.exceptions import NotFound

from skillgauge.html import environment
from skillgauge.stats.rates import wilson
from skillgauge.study import Stored
from skillgauge.study.cells import TONES, dollars, rate_with_count
from skillgauge.view.banner import Banner
from skillgauge.view.library import Library
from skillgauge.view.words import WORDS

T = TypeVar("T")

STATIC = {"viewer.css": "text/css", "viewer.js": "text/javascript", "viewer.svg": "image/svg+xml"}


class Link(Protocol):
    def __call__(self, path: str, /, **query: object) -> str:
        """The address of a route's path, as the page that is being made must write it."""


@frozen(kw_only=True)
class Visit:
    """One page being made."""

    stored: Stored
    library: Library
    path: str
    link: Link
    asked: Mapping[str, str] = field(factory=dict)
    """The query string. No page needs it to be read."""
    is_public: bool = False
    """Whether the page leaves out the user's history, the forms and local paths."""

    def render(self, template: str, /, **values: Any) -> bytes:
        store = self.stored.context.store
        return render(
            template,
            self.link,
            here=self.path,
            asked=self.asked,
            is_public=self.is_public,
            stored=self.stored,
            library=self.library,
            can_write=not (self.is_public or store.is_read_only),
            **values,
        )


class Route(NamedTuple):
    rule: str
    """Its path, in Flask's notation."""
    page: Callable[..., Any]
    """Takes a `Visit`, and the rule's variables by name."""
    method: str = "GET"


def render(template: str, link: Link, /, **values: Any) -> bytes:
    blank = {"here": "", "asked": {}, "is_public": False, "stored": None, "can_write": False}
    page = templates().get_template(f"{template}.html").render(blank | values, link=link)
    return page.encode(errors="replace")


@cache
def templates() -> jinja2.Environment:
    made = environment(str(__package__))
    made.globals |= WORDS | {
        "Banner": Banner,
        "TONES": TONES,
        "dollars": dollars,
        "rate": rate_with_count,
        "wilson": wilson,
        "command": lambda *words: shlex.join(["skillgauge", *words]),
    }
    return made


def first(found: Iterable[T], what: str) -> T:
    return required(next(iter(found), None), what)


def required(found: T | None, what: str) -> T:
    if found is None:
        raise NotFound(f"The store has no such {what}. It may have been pruned or forgotten.")
    return found
