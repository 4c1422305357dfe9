"""A product's own records: importing them, and turning them into cases and evidence."""

HELP_ROWS = [
    ("Your history", 30, "shadow", "Try what is not live, compare its verdicts, and fit weights."),
    ("Your history", 40, "grades", "Turn people's grades into cases."),
    ("Your history", 50, "evidence", "Audit production records, and bundle the proof."),
]
