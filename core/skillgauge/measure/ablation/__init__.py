"""`ablate`: what a skill adds, and what it costs."""
