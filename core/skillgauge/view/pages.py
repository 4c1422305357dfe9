"""The pages that only read."""

import asyncio
import io
from collections import Counter
from collections.abc import Sequence
from typing import Any

from flask import Response, request, send_file

from skillgauge.kernel import Case
from skillgauge.study import Stored, StudyRecord
from skillgauge.study.graded_trials import graded
from skillgauge.view.history import measures, version_diff
from skillgauge.view.library import ORDERS, SkillRow
from skillgauge.view.site import Route, Visit, first, required
from skillgauge.view.trials import image_type, open_trial

_ROWS, _MODELS, _MEASURES = 50, 8, 30
_OF_A_FILE = "sandbox; default-src 'none'"


def _chosen(visit: Visit) -> dict[str, Any]:
    """The page of skills that the search, the filters and the order give."""
    every, asked = visit.library.rows(visit.stored), request.args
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


def _skills(visit: Visit) -> bytes:
    return visit.render("library", **_chosen(visit))


def _matrix(visit: Visit) -> bytes:
    chosen = _chosen(visit)
    seen = sorted(
        (each.study.id, each.arm, model)
        for row in chosen["rows"]
        for model, each in row.by_model.items()
    )
    models = list(dict.fromkeys(model for *_, model in seen))[-_MODELS:]
    return visit.render("matrix", models=models, **chosen)


def skill_row(visit: Visit) -> SkillRow:
    name = request.values["name"]
    return first((r for r in visit.library.rows(visit.stored) if r.name == name), "skill")


def _skill(visit: Visit) -> bytes:
    row = skill_row(visit)
    studies = visit.stored.studies(row.name)
    found = measures(studies)[-_MEASURES:]
    wanted = request.args.get("study", row.last.study.id if row.last else None, int)
    study = next((s for s in studies if s.id == wanted or (not wanted and s.how.trials)), None)
    return visit.render(
        "skill",
        row=row,
        points=[(each, *each.spend(visit.stored)) for each in found],
        grid=asyncio.run(graded(visit.stored, row.name, study)) if study else None,
    )


def _versions(visit: Visit) -> bytes:
    row = skill_row(visit)
    versions = list(dict.fromkeys(m.fingerprint for m in measures(visit.stored.studies(row.name))))
    old, new = (request.args[side] for side in ("old", "new"))
    folders = (visit.stored.version(each) if each in versions else None for each in (old, new))
    changes = list(version_diff(*(required(folder, "version") for folder in folders)))
    return visit.render("versions", row=row, versions=versions, changes=changes)


def _case(visit: Visit) -> bytes:
    name, asked = skill_row(visit).name, request.args
    study, case = case_of(visit.stored, name, asked["case"], asked.get("study", type=int))
    records = {
        each.id: each for each in visit.stored.trials(name, visit.stored.cases(study), case.id)
    }
    trials = {arm: {case.id: own.get(case.id, ())} for arm, own in study.how.trials.items()}
    grades = asyncio.run(graded(visit.stored, name, study, trials)).grades
    passed = {t: g.passed for own in grades.values() for t, g in own[case.id].items()}
    old, new = ([*own[case.id]] for own in _ends(grades, case.id))
    sides = [
        asked.get("left", _last_with(old, passed, True), int),
        asked.get("right", _last_with(new, passed, False), int),
    ]
    opened = [
        asyncio.run(open_trial(visit.stored, required(records.get(each), "trial"), case))
        for each in dict.fromkeys(filter(None, sides))
    ]
    errors = [each for each in records.values() if each.error][-10:]
    values = {"name": name, "case": case, "study": study, "grades": grades, "sides": sides}
    return visit.render("case", opened=opened, errors=errors, **values)


def _file(visit: Visit) -> Response:
    name, asked = request.args["name"], request.args
    study, case = case_of(visit.stored, name, asked["case"], asked.get("study", type=int))
    trial = own_trial(visit.stored, name, study, case, asked.get("trial", type=int))
    file = first(
        (f for f in visit.stored.trace(trial).files or () if f.path == asked["path"]), "file"
    )
    response = send_file(
        io.BytesIO(file.content),
        image_type(file.path) or "application/octet-stream",
        as_attachment=True,
        download_name="".join(filter(str.isprintable, file.path.rpartition("/")[2])) or "file",
    )
    response.headers["Content-Security-Policy"] = _OF_A_FILE
    return response


def case_of(stored: Stored, name: str, case: str, study: int | None) -> tuple[StudyRecord, Case]:
    studies = [s for s in stored.studies(name) if study in (None, s.id) and s.kind != "check"]
    studies.sort(key=lambda each: not each.how.trials or each.kind == "triggers")
    return first(((s, c) for s in studies for c in stored.cases(s) if c.id == case), "case")


def own_trial(stored: Stored, name: str, study: StudyRecord, case: Case, trial: int | None) -> int:
    records = stored.trials(name, stored.cases(study), case.id)
    return first((each.id for each in records if each.id == trial and not each.error), "trial")


def _ends(grades: Any, case: str) -> Sequence[Any]:
    arms = [*grades.values()] or [{case: {}}]
    return grades.get("baseline", arms[0]), grades.get("candidate", arms[-1])


def _last_with(trials: Sequence[int], passed: dict[int, bool | None], wanted: bool) -> int | None:
    return next(
        (t for t in reversed(trials) if passed[t] is wanted), trials[-1] if trials else None
    )


ROUTES = [
    Route("/", _skills),
    Route("/matrix", _matrix),
    Route("/skill", _skill),
    Route("/versions", _versions),
    Route("/case", _case),
    Route("/file", _file),
]
