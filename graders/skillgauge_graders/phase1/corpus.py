"""Public: what a reader needs to make Phase 1 cases and dossiers from a corpus of its own."""

from skillgauge_graders.phase1.cases import Expected, Post, Write, make_case
from skillgauge_graders.phase1.dossier import Prohibition
from skillgauge_graders.phase1.marker import EXPECTED
from skillgauge_graders.phase1.matching import canonical_url, normalised, portable_regex
from skillgauge_graders.phase1.verifier import DEFAULT_PLATFORMS, Limit

__all__ = [
    "DEFAULT_PLATFORMS", "EXPECTED", "Expected", "Limit", "Post", "Prohibition", "Write",
    "canonical_url", "make_case", "normalised", "portable_regex",
]  # fmt: skip
