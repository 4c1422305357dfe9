"""`baseline`: what audits compare with."""
