"""The names in a corpus's folder."""

MANIFEST = "manifest.yaml"
CASES_FOLDER = "cases"
