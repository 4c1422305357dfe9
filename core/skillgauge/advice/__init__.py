"""Advice on taking a skill up."""

HELP_ROWS = [
    ("Installed skills", 30, "fit", "Check that this machine has what each skill needs."),
    ("Installed skills", 40, "vet", "Decide on a new skill: environment, triggering and lift."),
    ("Installed skills", 50, "suggest", "Find an installed asset for a need, or candidates."),
]
