"""The test kit that `skillgauge.testing` exports."""
