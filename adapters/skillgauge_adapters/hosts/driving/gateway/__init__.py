"""The gateway between a confined host and its model: what passes, and what it costs."""
