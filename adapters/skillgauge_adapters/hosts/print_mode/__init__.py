"""What Claude Code and CodeBuddy share: the `-p` mode, written on the public driver."""
