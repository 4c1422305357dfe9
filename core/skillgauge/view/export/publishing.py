"""Making every page that can be reached from the first, from a store with no history in it."""

import os
import posixpath
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path, PurePath

from attrs import evolve
from werkzeug.exceptions import NotFound
from werkzeug.routing import Map, Rule

from skillgauge.files.local_paths import LocalPaths
from skillgauge.findings.records import WORST_FIRST
from skillgauge.kernel import InputError, printable
from skillgauge.kernel.episodes import PROVENANCE
from skillgauge.replay.options import Context
from skillgauge.store.public_copy import public_copy
from skillgauge.study import Stored
from skillgauge.suites.search import FoundCases, Suites
from skillgauge.view.export.folder import place_site
from skillgauge.view.export.report import PublishedSkill, ViewExportReport
from skillgauge.view.library import Entry, Library, urgency
from skillgauge.view.pages import ROUTES
from skillgauge.view.site import STATIC, Visit, templates

_LONGEST_LABEL = 40
_UNPUBLISHED = "Results that are not published give this verdict."


class _WrittenSuites(Suites):
    """The skills' own cases, less the mined ones that were saved among them."""

    def of(self, folder: Path, name: str) -> FoundCases:
        return FoundCases(
            tuple(
                evolve(file, cases=tuple(c for c in file.cases if PROVENANCE not in c.extra))
                for file in super().of(folder, name).files
            )
        )


class _Chosen(Library):
    """The skills to publish. They are read once, so that all pages agree."""

    def __init__(self, stored: Stored, wanted: Sequence[Path], whole: Sequence[Entry]) -> None:
        """`whole` are the skills as they stand with the user's history."""
        super().__init__()
        known = {each.identity.place: each for each in whole}
        public = super().skills(stored)
        every = sorted((_no_better(s, known.get(s.identity.place, s)) for s in public), key=urgency)
        if unknown := [each for each in wanted if not any(_is_named(s, each) for s in every)]:
            raise InputError(f"No skill is known at {unknown[0]}. Run `skillgauge check` on it.")
        if wanted:
            self.entries = [s for s in every if any(_is_named(s, each) for each in wanted)]
        else:  # What is merely installed is no one else's business.
            studied = (s for s in every if s.is_recorded or s.standing.stale != "never")
            self.entries = list(studied)
        if not self.entries:
            raise InputError("The store has no results to publish. Run `skillgauge check` first.")

    def skills(self, stored: Stored) -> list[Entry]:
        return self.entries

    def skill(self, stored: Stored, key: str) -> Entry | None:
        return next((each for each in self.entries if each.key == key), None)


def _no_better(public: Entry, whole: Entry) -> Entry:
    """The skill with the worse of its two verdicts. Only that word is taken from `whole`."""
    if WORST_FIRST.index(public.verdict) <= WORST_FIRST.index(whole.verdict):
        return public
    standing = evolve(
        public.standing, verdict=whole.verdict, reason=_UNPUBLISHED, without_grades=None
    )
    return evolve(
        public,
        standing=standing,
        verdict=whole.verdict,
        is_recorded=False,
        rests_on_unpublished=True,
    )


def _is_named(skill: Entry, wanted: Path) -> bool:
    place = Path(skill.identity.place.path)
    return os.fspath(wanted) == skill.name or place.is_relative_to(os.path.realpath(wanted))


def publish(context: Context, folder: Path, wanted: Sequence[Path]) -> ViewExportReport:
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name another.")
    every = Library().skills(Stored(context))
    try:
        with public_copy(context.store) as store, tempfile.TemporaryDirectory() as scratch:
            stored = Stored(evolve(context, store=store, suites=_WrittenSuites(context.kernel)))
            library, site, pages = _Chosen(stored, wanted, every), Path(scratch), 0
            local = _local_paths(context, every, library.entries)
            for name, text in _files(stored, library):
                is_page = name.endswith(".html")
                (site / name).parent.mkdir(parents=True, exist_ok=True)
                shown = text if name in STATIC else local.removed_from(text)
                (site / name).write_bytes(shown.encode(errors="replace"))
                pages += is_page
            edited = place_site(site, folder)
    except OSError as error:
        reason = f"{error.filename or folder}: {error.strerror}"
        raise InputError(f"The site cannot be written ({reason}). Name another folder.") from error
    warnings = [
        f"{folder / name} is out of date, and stays since it was edited." for name in edited
    ]
    return ViewExportReport(
        folder=str(folder),
        pages=pages,
        assets=tuple(
            PublishedSkill(
                name=s.name, verdict=s.verdict, page=_file_of(s.url), badge=_file_of(s.badge)
            )
            for s in library.entries
        ),
        warnings=(*warnings, *_warnings(folder, library.entries, every)),
    )


def _warnings(folder: Path, published: Sequence[Entry], every: Sequence[Entry]) -> Iterator[str]:
    verdicts = {each.identity.place: each.verdict for each in every}
    for skill in published:
        if (own := verdicts.get(place := skill.identity.place, skill.verdict)) != skill.verdict:
            yield (
                f"The site calls {skill.name} {skill.verdict}. With what comes from your "
                f"conversations, which it leaves out, the skill is {own}."
            )
        if skill.rests_on_unpublished:
            yield (
                f"The site calls {skill.name} {skill.verdict}, but cannot show why: that comes "
                "from your conversations, which it leaves out."
            )
        if place.path and Path(os.path.realpath(folder)).is_relative_to(place.path):
            yield (
                f"{folder} is inside {skill.name}, so writing it counts as an edit of the skill. "
                "Move it out, or have git ignore it."
            )


def _local_paths(context: Context, every: Sequence[Entry], shown: Sequence[Entry]) -> LocalPaths:
    machine = context.machine
    former = (each.path for each in context.store.facts.sightings())
    folders: list[str | Path] = [
        machine.home,
        machine.cwd,
        context.store.home,
        tempfile.gettempdir(),
        *former,
    ]
    folders += [each.identity.path for each in every]
    skills = {PurePath(each.identity.path): each.key for each in shown if each.identity.path}
    return LocalPaths((PurePath(each) for each in folders if each), skills)


def _file_of(path: str) -> str:
    """It names index.html, since a browser that reads files does not look for it."""
    return path[1:] + "index.html" * path.endswith("/")


def _files(stored: Stored, library: _Chosen) -> Iterator[tuple[str, str]]:
    """Each file of the site, with its text."""
    routes = Map([Rule(each.rule, endpoint=each.page) for each in ROUTES]).bind("")
    waiting, seen = ["/"], {"/"}

    def link(here: str, path: str, /, **query: object) -> str:
        if path.endswith("/") and path not in seen:
            seen.add(path)
            waiting.append(path)
        return posixpath.relpath(f"/{_file_of(path)}", here)

    while waiting:
        path = waiting.pop()
        own = partial(link, path)
        visit = Visit(stored=stored, library=library, path=path, link=own, is_public=True)
        try:
            page, variables = routes.match(path)
            made = page(visit, **variables)
        except NotFound:
            made = visit.render("error", message="This is not among the published results.")
        yield _file_of(path), made.decode()
    for name in STATIC:
        yield name, templates().get_template(name).render()
    for skill in library.entries:
        yield _file_of(skill.badge), _badge(skill)


def _badge(skill: Entry) -> str:
    label = "".join(each if each.isprintable() else "?" for each in printable(skill.name))
    label = label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"
    has_no_model = skill.standing.stale or skill.is_recorded or skill.rests_on_unpublished
    target = None if has_no_model else skill.standing.target
    model = "".join(filter(str.isprintable, (target or "").partition(":")[2]))[:_LONGEST_LABEL]
    message = f"{skill.verdict} on {model}" if model else skill.verdict
    texts = [(each, _width(each)) for each in (label, message)]
    return templates().get_template("badge.svg").render(texts=texts, verdict=skill.verdict)


def _width(text: str) -> int:
    """In pixels, roughly. The badge fits its text to this."""

    def of(character: str) -> float:
        if unicodedata.east_asian_width(character) in ("W", "F") or character in "mwMW@":
            return 10.5
        return 4 if character in "fijlrtI .,:;'|!-()" else 7

    return round(sum(map(of, text)))
