"""What is installed and set up, how each asset stands, and how much it is used."""

HELP_ROWS = [
    ("Start here", 20, "status", "Show what is installed, and what to do next (the default)."),
    (
        "Installed skills",
        10,
        "scan",
        "List installed skills and plugins, their problems and changes.",
    ),
    ("Installed skills", 20, "probe", "Look for failing assets in hosts' logs, or ask the host."),
    ("Installed skills", 60, "mark", "Keep a note or a retire mark on an asset."),
    ("Installed skills", 70, "fingerprint", "Show an asset's hash and the files that count."),
    ("Your history", 10, "usage", "Show each asset's real use and net value."),
    ("Set up", 10, "hosts", "Show each host and its folders, or add one."),
    ("Set up", 20, "model", "Notice when a host's model changes."),
    ("Set up", 30, "install", "Teach each host's agent to use skillgauge."),
    ("Set up", 40, "trust", "Trust this folder's skillgauge.toml."),
    ("Set up", 50, "plugins", "List plugins, what they add, and any that are broken."),
]
