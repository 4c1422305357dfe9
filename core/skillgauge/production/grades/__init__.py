"""People's grades of episodes, and the cases that they make."""
