"""`triggers`: whether a model chooses a skill when it should."""
