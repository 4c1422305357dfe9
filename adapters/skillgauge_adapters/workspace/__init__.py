"""Where a trial runs: its folders, its sandbox and its processes."""
