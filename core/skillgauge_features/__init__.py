"""The built-in commands. Each folder is one plugin."""
