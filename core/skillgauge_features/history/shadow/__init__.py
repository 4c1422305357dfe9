"""Trying a skill that is not live on recent prompts."""
