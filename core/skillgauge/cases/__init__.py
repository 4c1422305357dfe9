"""Listing, checking, mining and approving cases."""

HELP_ROWS = [
    ("Cases and results", 10, "cases", "List, lint, generate, mine and approve a skill's cases."),
    (
        "Cases and results",
        20,
        "review",
        "Approve drafts, judge shadow verdicts and grade episodes.",
    ),
    ("Cases and results", 30, "grade", "Check a saved response against one case."),
]
