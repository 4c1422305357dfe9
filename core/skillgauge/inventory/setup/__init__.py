"""Showing and changing how skillgauge is set up."""
