"""Measuring skills on models, and reading the stored results."""

HELP_ROWS = [
    ("Start here", 40, "audit", "Compare skills on two models, or before and after an edit."),
    ("Measure", 10, "run", "Run skills' suites on one model."),
    ("Measure", 20, "triggers", "Measure whether a model chooses each skill when it should."),
    ("Measure", 30, "ablate", "Measure what each skill adds, and what it costs."),
    (
        "Cases and results",
        40,
        "show",
        "Print a case's stored trials in full, or restore a workspace.",
    ),
    ("Cases and results", 50, "regress", "Show stored pass rates by fingerprint and model."),
    ("Cases and results", 60, "baseline", "Accept or deepen a baseline, or record one by hand."),
]
