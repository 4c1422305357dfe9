"""Every route of the viewer."""

from skillgauge.view import drafts, grades, pages, running

ROUTES = [*pages.ROUTES, *drafts.ROUTES, *grades.ROUTES, *running.ROUTES]
