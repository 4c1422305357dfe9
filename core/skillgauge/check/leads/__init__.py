"""Leads from real use: grading episodes, and the trials that confirm or clear a lead."""
