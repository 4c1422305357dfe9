"""`check`: from no cases to a verdict, in one command."""

HELP_ROWS = [
    ("Start here", 10, "check", "Say which skills broke, even those with no cases."),
]
