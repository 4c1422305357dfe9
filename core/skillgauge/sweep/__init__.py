"""Comparing configurations of models with a baseline."""

HELP_ROWS = [
    ("Measure", 50, "sweep", "Compare configurations of models with a baseline."),
]
