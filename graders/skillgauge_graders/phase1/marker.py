"""What marks a case as one of Phase 1. Every command loads this, so it imports nothing."""

EXPECTED = "phase1"
"""The key of `Case.extra` that makes a case one of Phase 1."""
