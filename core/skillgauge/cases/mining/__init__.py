"""Draft cases from episodes."""
