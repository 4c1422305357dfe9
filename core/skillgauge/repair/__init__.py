"""Generating checks for a skill, diagnosing its failures, and repairing it."""

HELP_ROWS = [
    ("Start here", 50, "diagnose", "Say why stored trials failed, and where to mend the skill."),
    ("Start here", 60, "evolve", "Repair a copy of a skill, and prove it on held-out cases."),
    ("Measure", 40, "slim", "Find the sections that a model no longer needs."),
]
