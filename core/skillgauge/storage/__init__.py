"""Keeping the store small, moving its results between machines, and forgetting history."""

HELP_ROWS = [
    ("Cases and results", 70, "store", "Free space, or move results to another machine."),
    ("Your history", 20, "history", "Import and forget episodes."),
]
