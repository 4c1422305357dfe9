"""The pages that only read. A path that ends in a slash is HTML, and any other is a file."""

from skillgauge.view import list_pages, skill_pages, trial_pages
from skillgauge.view.site import Route

ROUTES = [
    Route("/", list_pages.findings),
    Route("/findings/<int:page>/", list_pages.findings),
    Route("/skills/", list_pages.skills),
    Route("/skills/<int:page>/", list_pages.skills),
    Route("/models/", list_pages.models),
    Route("/models/<int:page>/", list_pages.models),
    Route("/skill/<key>/", skill_pages.overview),
    Route("/skill/<key>/result/<int:trial>/", skill_pages.result),
    Route("/skill/<key>/edit/<old>/<new>/", skill_pages.edit),
    Route("/skill/<key>/lead/<name>/", skill_pages.lead),
    Route("/skill/<key>/errors/", skill_pages.errors),
    Route("/skill/<key>/finding/<name>/", trial_pages.finding),
    Route("/skill/<key>/finding/<name>/<int:trial>/", trial_pages.finding),
    Route("/skill/<key>/line/<name>/", trial_pages.line),
    Route("/skill/<key>/line/<name>/<int:trial>/", trial_pages.line),
    Route("/skill/<key>/trial/<int:trial>/", trial_pages.single),
    Route("/skill/<key>/trial/<int:trial>/file/<int:number>", trial_pages.file),
]
