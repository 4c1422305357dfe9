"""Reading a skill with a model: its instructions, its needs, and tasks that exercise them."""
