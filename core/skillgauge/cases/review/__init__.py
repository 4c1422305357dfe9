"""A person's decisions on drafts, shadow verdicts and episodes."""
