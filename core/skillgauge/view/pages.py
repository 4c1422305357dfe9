"""Each page of the viewer: what it reads from the store, and what it writes."""

import asyncio
import functools
import io
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, TypeVar
from urllib.parse import urlencode

from flask import Flask, Response, redirect, request, send_file
from werkzeug.exceptions import HTTPException, NotFound

from skillgauge.cases.review.cards import draft_card
from skillgauge.cases.review.criteria import STAKES, judged_criteria, rule_on
from skillgauge.cases.review.drafts import settle_draft, waiting_drafts
from skillgauge.findings.report import headline
from skillgauge.html import environment
from skillgauge.kernel import Case, InputError, SkillgaugeError
from skillgauge.stats.rates import wilson
from skillgauge.study import Stored, StudyRecord
from skillgauge.study.cells import TONES, dollars, rate_with_count
from skillgauge.study.graded_trials import graded
from skillgauge.study.workbench import Workbench
from skillgauge.view.history import measures, version_diff
from skillgauge.view.library import ORDERS, Library, SkillRow
from skillgauge.view.trials import image_type, open_trial

T = TypeVar("T")
_Page = Callable[[Stored], Any]

_ROWS, _MODELS, _MEASURES, _QUEUED_SKILLS = 50, 8, 30, 3
_STATIC = {"viewer.css": "text/css", "viewer.js": "text/javascript", "viewer.svg": "image/svg+xml"}
_OF_A_FILE = "sandbox; default-src 'none'"


class Pages:
    def __init__(self, bench: Workbench, token: str) -> None:
        self._bench, self._token = bench, token
        self._library = Library()
        self._templates = environment(str(__package__))
        self._templates.globals |= {
            "link": self._link,
            "TONES": TONES,
            "dollars": dollars,
            "rate": rate_with_count,
            "wilson": wilson,
            "headline": headline,
            "when": lambda at: f"{datetime.fromtimestamp(at).astimezone():%Y-%m-%d %H:%M}",
            "command": lambda *words: shlex.join(["skillgauge", *words]),
        }
        with bench.stored() as stored:
            self._library.rows(stored)

    def add_to(self, app: Flask) -> None:
        reading: dict[str, _Page] = {
            "/": self._skills,
            "/matrix": self._matrix,
            "/skill": self._skill,
            "/versions": self._versions,
            "/case": self._case,
            "/file": self._file,
            "/drafts": self._drafts,
            "/grades": self._grades,
            "/running": functools.partial(self._page, "running"),
        }
        writing: dict[str, _Page] = {"/draft": self._settle, "/grade": self._rule}
        for method, pages in (("GET", reading), ("POST", writing)):
            for path, page in pages.items():
                app.add_url_rule(path, path, functools.partial(self._serve, page), methods=[method])
        for name, kind in _STATIC.items():
            text = self._templates.get_template(name).render()
            app.add_url_rule(f"/{name}", name, functools.partial(Response, text, mimetype=kind))

    def _serve(self, page: _Page) -> Any:
        try:
            with self._bench.stored() as stored:
                return page(stored)
        except HTTPException as error:
            return self._page("error", None, message=error.description), error.code
        except SkillgaugeError as error:
            return self._page("error", None, message=str(error)), 409

    def _link(self, path: str, /, **arguments: object) -> str:
        given = {key: value for key, value in arguments.items() if value not in (None, "")}
        return f"{path}?{urlencode({**given, 'token': self._token}, errors='replace')}"

    def _page(self, template: str, stored: Stored | None, /, **values: Any) -> bytes:
        page = self._templates.get_template(f"{template}.html").render(
            here=request.path,
            asked={key: value for key, value in request.args.items() if key != "token"},
            running=stored.running() if stored else (),
            can_write=stored is not None and not stored.context.store.is_read_only,
            **values,
        )
        return page.encode(errors="replace")

    def _chosen(self, stored: Stored) -> dict[str, Any]:
        """The page of skills that the search, the filters and the order give."""
        every, asked = self._library.rows(stored), request.args
        words = asked.get("q", "").casefold().split()
        verdict, advice = asked.get("verdict"), asked.get("advice")
        rows = [row for row in every if not verdict or row.verdict == verdict]
        rows = [row for row in rows if row.advice == advice] if advice else rows
        for word in words:
            rows = [row for row in rows if word in " ".join((row.name, *row.broken)).casefold()]
        rows.sort(key=ORDERS.get(asked.get("sort", ""), ORDERS["verdict"]))
        pages = max(1, -(-len(rows) // _ROWS))
        page = min(pages, max(1, asked.get("page", 1, int)))
        return {
            "rows": rows[(page - 1) * _ROWS : page * _ROWS],
            "page": page,
            "pages": pages,
            "tally": Counter(row.verdict for row in every),
        }

    def _skills(self, stored: Stored) -> bytes:
        return self._page("library", stored, **self._chosen(stored))

    def _matrix(self, stored: Stored) -> bytes:
        chosen = self._chosen(stored)
        seen = sorted(
            (each.study.id, each.arm, model)
            for row in chosen["rows"]
            for model, each in row.by_model.items()
        )
        models = list(dict.fromkeys(model for *_, model in seen))[-_MODELS:]
        return self._page("matrix", stored, models=models, **chosen)

    def _row(self, stored: Stored) -> SkillRow:
        name = request.values["name"]
        return _first((r for r in self._library.rows(stored) if r.name == name), "skill")

    def _skill(self, stored: Stored) -> bytes:
        row = self._row(stored)
        studies = stored.studies(row.name)
        found = measures(studies)[-_MEASURES:]
        wanted = request.args.get("study", row.last.study.id if row.last else None, int)
        study = next((s for s in studies if s.id == wanted or (not wanted and s.how.trials)), None)
        return self._page(
            "skill",
            stored,
            row=row,
            points=[(each, *each.spend(stored)) for each in found],
            grid=asyncio.run(graded(stored, row.name, study)) if study else None,
        )

    def _versions(self, stored: Stored) -> bytes:
        row = self._row(stored)
        versions = list(dict.fromkeys(m.fingerprint for m in measures(stored.studies(row.name))))
        old, new = (request.args[side] for side in ("old", "new"))
        folders = (stored.version(each) if each in versions else None for each in (old, new))
        changes = list(version_diff(*(_required(folder, "version") for folder in folders)))
        return self._page("versions", stored, row=row, versions=versions, changes=changes)

    def _case(self, stored: Stored) -> bytes:
        name, asked = self._row(stored).name, request.args
        study, case = _case_of(stored, name, asked["case"], asked.get("study", type=int))
        records = {each.id: each for each in stored.trials(name, stored.cases(study), case.id)}
        trials = {arm: {case.id: own.get(case.id, ())} for arm, own in study.how.trials.items()}
        grades = asyncio.run(graded(stored, name, study, trials)).grades
        passed = {t: g.passed for own in grades.values() for t, g in own[case.id].items()}
        first, last = ([*own[case.id]] for own in _ends(grades, case.id))
        sides = [
            asked.get("left", _last_with(first, passed, True), int),
            asked.get("right", _last_with(last, passed, False), int),
        ]
        opened = [
            asyncio.run(open_trial(stored, _required(records.get(each), "trial"), case))
            for each in dict.fromkeys(filter(None, sides))
        ]
        errors = [each for each in records.values() if each.error][-10:]
        values = {"name": name, "case": case, "study": study, "grades": grades, "sides": sides}
        return self._page("case", stored, opened=opened, errors=errors, **values)

    def _file(self, stored: Stored) -> Response:
        name, asked = request.args["name"], request.args
        study, case = _case_of(stored, name, asked["case"], asked.get("study", type=int))
        trial = _own_trial(stored, name, study, case, asked.get("trial", type=int))
        file = _first(
            (f for f in stored.trace(trial).files or () if f.path == asked["path"]), "file"
        )
        response = send_file(
            io.BytesIO(file.content),
            image_type(file.path) or "application/octet-stream",
            as_attachment=True,
            download_name="".join(filter(str.isprintable, file.path.rpartition("/")[2])) or "file",
        )
        response.headers["Content-Security-Policy"] = _OF_A_FILE
        return response

    def _drafts(self, stored: Stored, text: str | None = None, fault: str = "") -> bytes:
        skip = max(0, request.values.get("skip", 0, int))
        name, case = next(islice(waiting_drafts(stored), min(skip, 10**6), None), ("", None))
        card = draft_card(name, case, None, stored=True) if case else None
        text = text or (card.text if card else "")
        return self._page("drafts", stored, card=card, text=text, fault=fault, skip=skip)

    def _settle(self, stored: Stored) -> Any:
        form, cases = request.form, stored.context.store.cases
        case = _first((c for c in cases.of_asset(form["name"]) if c.id == form["id"]), "draft")
        action = _first((a for a in ("yes", "no", "flip", "edit") if a == form["action"]), "action")
        try:
            settle_draft(stored, form["name"], case, action, form.get("text", ""))
        except InputError as error:
            return self._drafts(stored, form.get("text"), str(error)), 400
        return redirect(self._link("/drafts", skip=form.get("skip")), 303)

    def _grades(self, stored: Stored) -> bytes:
        """The page of grades to review, for a few skills at a time, the worst first.

        Each skill's trials must be graded to show it.
        """
        judged = [row for row in self._library.rows(stored) if row.is_judged]
        start, skip = (max(0, request.args.get(key, 0, int)) for key in ("start", "skip"))
        rows = sorted(judged, key=ORDERS["verdict"])[start:]
        piles = (asyncio.run(judged_criteria(stored, row.name)) for row in rows[:_QUEUED_SKILLS])
        queue = [each for pile in piles for each in pile if not each.by_person]
        queue.sort(key=lambda each: each.stake)
        item = queue[skip] if skip < len(queue) else None
        return self._page(
            "grades",
            stored,
            item=item,
            stake=STAKES[item.stake] if item else "",
            answer=stored.trace(item.trial).output if item else "",
            skip=skip,
            start=start,
            later=start + _QUEUED_SKILLS if rows[_QUEUED_SKILLS:] else None,
            judges=stored.context.store.rulings.agreement(),
        )

    def _rule(self, stored: Stored) -> Any:
        form, name = request.form, self._row(stored).name
        study, case = _case_of(stored, name, form["case"], form.get("study", type=int))
        trial = _own_trial(stored, name, study, case, form.get("trial", type=int))
        met = {"met": True, "unmet": False}.get(form["grade"])
        # By its place, since a browser changes the line ends of a text.
        place = form.get("criterion", type=int)
        criterion = _first((c for at, c in enumerate(case.rubric) if at == place), "criterion")
        asyncio.run(rule_on(stored, name, case, trial, criterion, met))
        self._library.rows(stored, changed=name)
        if form.get("back") == "case":
            sides = {side: form.get(side) for side in ("left", "right")}
            return redirect(
                self._link("/case", name=name, case=case.id, study=study.id, **sides), 303
            )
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
        return redirect(self._link("/grades", **more), 303)


def _first(found: Iterable[T], what: str) -> T:
    return _required(next(iter(found), None), what)


def _required(found: T | None, what: str) -> T:
    if found is None:
        raise NotFound(f"The store has no such {what}. It may have been pruned or forgotten.")
    return found


def _case_of(stored: Stored, name: str, case: str, study: int | None) -> tuple[StudyRecord, Case]:
    studies = [s for s in stored.studies(name) if study in (None, s.id) and s.kind != "check"]
    studies.sort(key=lambda each: not each.how.trials or each.kind == "triggers")
    return _first(((s, c) for s in studies for c in stored.cases(s) if c.id == case), "case")


def _own_trial(stored: Stored, name: str, study: StudyRecord, case: Case, trial: int | None) -> int:
    records = stored.trials(name, stored.cases(study), case.id)
    return _first((each.id for each in records if each.id == trial and not each.error), "trial")


def _ends(grades: Any, case: str) -> Sequence[Any]:
    arms = [*grades.values()] or [{case: {}}]
    return grades.get("baseline", arms[0]), grades.get("candidate", arms[-1])


def _last_with(trials: Sequence[int], passed: dict[int, bool | None], wanted: bool) -> int | None:
    return next(
        (t for t in reversed(trials) if passed[t] is wanted), trials[-1] if trials else None
    )
