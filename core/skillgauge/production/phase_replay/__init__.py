"""Replaying a product's recorded phases."""
