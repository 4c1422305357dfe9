"""`slim`: the sections that a model no longer needs."""
