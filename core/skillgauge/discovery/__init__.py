"""Finding assets and hosts, and fingerprinting what decides their behaviour."""
