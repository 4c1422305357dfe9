"""Confining a host: where it runs, and what it sees there."""
