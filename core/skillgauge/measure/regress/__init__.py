"""`regress`: stored results by version and model."""
