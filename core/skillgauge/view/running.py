"""The banner of the commands that are running."""

from skillgauge.view.site import Route, Visit


def banner(visit: Visit) -> bytes:
    return visit.render("running")


ROUTES = [Route("/running", banner)]
