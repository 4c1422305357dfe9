"""The routes that keep the banner up to date."""

from typing import Any

from flask import request

from skillgauge.store.runs import Runs
from skillgauge.view.banner import Banner
from skillgauge.view.desk import go_back
from skillgauge.view.site import Route, Visit


def _banner(visit: Visit) -> Any:
    if Banner.of(visit.stored).state == visit.asked.get("state"):
        return "", 204
    return visit.render("running")


def _dismiss(visit: Visit) -> Any:
    runs = Runs(visit.stored.context.store)
    every = runs.all()
    named = next((each for each in every if each.id == request.form["run"]), None)
    for each in every if named and named.state != "running" else ():
        # An earlier result would take its place.
        if each is named or (named and each.state == named.state == "finished"):
            runs.dismiss(each.id)
    return go_back(visit)


ROUTES = [Route("/running", _banner), Route("/dismiss", _dismiss, "POST")]
