"""Baselines that people record by hand: the checklist, its entries, and their import."""
