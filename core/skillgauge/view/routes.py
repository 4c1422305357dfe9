"""Every route of the viewer."""

from skillgauge.view import desk, drafts, grades, pages, running

ROUTES = [*pages.ROUTES, *drafts.ROUTES, *grades.ROUTES, *running.ROUTES, *desk.ROUTES]
