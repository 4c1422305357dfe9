"""`view`: the store in a browser."""

HELP_ROWS = [
    ("Start here", 30, "view", "Read the trials, correct the judge and see the trend."),
]
