"""Comparing and fitting the advisory verdicts of what is not live."""
